"""Agglomeration, with SciPy's arithmetic and its order among ties."""

import numpy as np
from numba import njit

_LINKAGES = ("ward", "average", "complete")
_WARD, _AVERAGE = 0, 1


def merges(distances: np.ndarray, members: np.ndarray, linkage: str) -> np.ndarray:
    """The merges of SciPy's `linkage` on these ascending rows and columns, each as a member from either side."""
    rows, count = len(distances), len(members)
    sizes, gone = np.zeros(rows), np.full(rows, np.inf)
    sizes[members], gone[members] = 1, 0
    pairs, heights = np.empty((count - 1, 2), np.intp), np.empty(count - 1)
    if linkage == "single":
        _span(distances, members[0], gone, np.full(rows, np.inf), pairs, heights)
    else:
        # Only merged clusters need distances of their own, and the lines that none takes are never touched.
        lines = np.empty((count // 2, rows)), np.full(rows, -1), np.full(count // 2, -1)
        scratch = np.empty(count, np.intp), np.empty(rows), np.empty(rows)
        _chain(distances, _LINKAGES.index(linkage), sizes, gone, *lines, *scratch, pairs, heights)
    return members.searchsorted(pairs[np.argsort(heights, kind="stable")])


@njit(cache=True)
def _first_least(distances: np.ndarray) -> np.int64:
    """The first place of the least. Distances order as their bits do, and a search among integers vectorises."""
    bits = distances.view(np.int64)
    least, place = bits[0], np.uint64(0)
    for i in range(len(bits)):
        least = min(least, bits[i])
    while bits[place] != least:
        place += np.uint64(1)
    return np.int64(place)


@njit(cache=True)
def _span(
    distances: np.ndarray, x: int, gone: np.ndarray, near: np.ndarray, pairs: np.ndarray, heights: np.ndarray
) -> None:
    """Prim's spanning tree, for single linkage."""
    for merge in range(len(pairs)):
        gone[x] = np.inf
        for i in range(len(near)):
            near[i] = min(near[i], distances[x, i]) + gone[i]
        y = _first_least(near)
        pairs[merge, 0], pairs[merge, 1], heights[merge], x = x, y, near[y], y


@njit(cache=True, error_model="numpy")
def _chain(
    distances: np.ndarray,
    linkage: int,
    sizes: np.ndarray,
    gone: np.ndarray,
    lines: np.ndarray,
    line_of: np.ndarray,
    owners: np.ndarray,
    chain: np.ndarray,
    near: np.ndarray,
    other: np.ndarray,
    pairs: np.ndarray,
    heights: np.ndarray,
) -> None:
    """Follows nearest neighbours until two are each other's, and merges those."""
    length = first = used = 0
    for merge in range(len(pairs)):
        while sizes[first] == 0:
            first += 1
        if length == 0:
            chain[0], length = first, 1
        while True:
            x = chain[length - 1]
            _distances_from(x, distances, gone, lines, line_of, owners[:used], near)
            nearest = _first_least(near)
            if length > 1 and near[chain[length - 2]] == near[nearest]:
                break
            chain[length] = nearest
            length += 1
        length -= 2
        y = chain[length]
        _distances_from(y, distances, gone, lines, line_of, owners[:used], other)
        height, from_x, from_y = near[y], near, other
        if x > y:
            x, y, from_x, from_y = y, x, other, near
        pairs[merge, 0], pairs[merge, 1], heights[merge] = x, y, height
        for merged in (x, y):
            if line_of[merged] >= 0:
                owners[line_of[merged]] = -1
        line = 0
        while line < used and owners[line] >= 0:
            line += 1
        _merged_distances(linkage, from_x, from_y, height, sizes[x], sizes[y], sizes, lines[line])
        for at in range(used):
            if owners[at] >= 0:
                lines[at, y] = lines[line, owners[at]]
        line_of[y], owners[line], used = line, y, max(used, line + 1)
        sizes[x], sizes[y], gone[x] = 0, sizes[x] + sizes[y], np.inf


@njit(cache=True)
def _distances_from(
    x: int,
    distances: np.ndarray,
    gone: np.ndarray,
    lines: np.ndarray,
    line_of: np.ndarray,
    owners: np.ndarray,
    out: np.ndarray,
) -> None:
    known = distances[x] if line_of[x] < 0 else lines[line_of[x]]
    for i in range(len(out)):
        out[i] = known[i] + gone[i]
    for line in range(len(owners) if line_of[x] < 0 else 0):
        if owners[line] >= 0:
            out[owners[line]] = lines[line, x]
    out[x] = np.inf


@njit(cache=True, error_model="numpy")
def _merged_distances(
    linkage: int,
    from_x: np.ndarray,
    from_y: np.ndarray,
    height: float,
    size_x: float,
    size_y: float,
    sizes: np.ndarray,
    out: np.ndarray,
) -> None:
    """Lance and Williams' update."""
    if linkage == _WARD:
        for i in range(len(out)):
            a, b, size = from_x[i], from_y[i], sizes[i]
            t = 1.0 / (size_x + size_y + size)
            out[i] = np.sqrt(
                abs((size + size_x) * t * a * a + (size + size_y) * t * b * b - size * t * height * height)
            )
    elif linkage == _AVERAGE:
        for i in range(len(out)):
            out[i] = (size_x * from_x[i] + size_y * from_y[i]) / (size_x + size_y)
    else:
        for i in range(len(out)):
            out[i] = max(from_x[i], from_y[i])
