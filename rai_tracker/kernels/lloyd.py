"""The steps of k-means, on rows that are stored without their zeros.

Rows gain a last axis that is always 1, and a centre c is the column (-2c, |c|²) of a table. Their product plus the
row's squared norm is then a squared distance. The table's width is a multiple of `LANES`.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8


class SparseRows(NamedTuple):
    starts: np.ndarray
    axes: np.ndarray
    values: np.ndarray
    norms: np.ndarray
    """Squared."""


def sparse_rows(points: np.ndarray, origin: np.ndarray) -> SparseRows:
    """`points - origin`. The room that zeros leave unused is never touched, so it costs no memory."""
    room = points.size + len(points)
    rows = SparseRows(
        np.zeros(len(points) + 1, np.uint64), np.empty(room, np.uint32), np.empty(room), np.empty(len(points))
    )
    _pack(points, origin, *rows)
    return rows


@njit(cache=True)
def _pack(
    points: np.ndarray, origin: np.ndarray, starts: np.ndarray, axes: np.ndarray, values: np.ndarray, norms: np.ndarray
) -> None:
    end = np.uint64(0)
    for row in range(len(points)):
        for axis in range(len(origin)):
            value = points[row, axis] - origin[axis]
            axes[end], values[end] = axis, value  # Written either way, as the processor could not predict a branch.
            end += np.uint64(value != 0)
        norm = 0.0
        for entry in range(starts[row], end):
            norm += values[entry] * values[entry]
        axes[end], values[end], norms[row] = len(origin), 1, norm
        end += np.uint64(1)
        starts[row + 1] = end


@intrinsic
def _multiply(_: Any, *arguments: Any) -> tuple[Any, Any]:
    """With (axes, values, start, stop, table, column, out), for the entries from start to stop:

        out[column : column + LANES] = values @ table[axes, column : column + LANES]

    Written as vector instructions, because Numba would keep so short a sum in memory rather than in registers.
    """

    def generate(context: Any, builder: Any, signature: Any, packed: Any) -> None:
        given, kinds = cgutils.unpack_tuple(builder, packed[0]), signature.args[0]
        axes, values, table, out = (context.make_array(kinds[i])(context, builder, given[i]) for i in (0, 1, 4, 6))
        start, stop, column = given[2], given[3], given[5]
        vector = ir.VectorType(ir.DoubleType(), LANES)
        zeros = ir.Constant(vector, None)

        def lanes_at(array: Any, offset: Any) -> Any:
            return builder.bitcast(builder.gep(array.data, [offset]), vector.as_pointer())

        width = builder.extract_value(table.shape, 1)
        total = cgutils.alloca_once_value(builder, zeros)
        with cgutils.for_range(builder, stop, start=start) as loop:
            axis = builder.zext(builder.load(builder.gep(axes.data, [loop.index])), width.type)
            value = builder.insert_element(
                zeros, builder.load(builder.gep(values.data, [loop.index])), ir.IntType(32)(0)
            )
            spread = builder.shuffle_vector(value, zeros, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None))
            weights = builder.load(lanes_at(table, builder.add(builder.mul(axis, width), column)), align=8)
            builder.store(builder.fadd(builder.load(total), builder.fmul(spread, weights)), total)
        builder.store(builder.load(total), lanes_at(out, column), align=8)

    return types.void(types.StarArgTuple.from_types(arguments)), generate


@njit(cache=True)
def try_seeds(
    rows: SparseRows, table: np.ndarray, closest: np.ndarray, lowered: np.ndarray, products: np.ndarray
) -> None:
    """Fills `lowered[seed]` with each row's squared distance to its closest centre, were that seed added."""
    starts, axes, values, norms = rows
    for row in range(len(norms)):
        for column in range(0, table.shape[1], LANES):
            _multiply(axes, values, starts[row], starts[row + 1], table, column, products)
        norm, before = norms[row], closest[row]
        for seed in range(len(lowered)):
            lowered[seed, row] = min(products[seed] + norm, before)


@njit(cache=True)
def relabel(
    rows: SparseRows,
    table: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
    expiry: np.ndarray,
    travel: np.ndarray,
    doubtful: np.ndarray,
    products: np.ndarray,
    tie: float,
) -> int:
    """Gives rows their nearest centres, updates `sums`, and counts the moves. -1 means that rounding would decide.

    A row is measured only once the `travel` of its cluster has used up its lead over the next centre (Hamerly's bound).
    """
    starts, axes, values, norms = rows
    count = len(sums)
    doubts = moves = 0
    for row in range(len(labels)):
        doubtful[np.uint64(doubts)] = row
        doubts += expiry[row] <= travel[labels[row]]
    for doubt in range(doubts):
        row = doubtful[doubt]
        start, stop = starts[row], starts[row + np.uint32(1)]
        for column in range(0, table.shape[1], LANES):
            _multiply(axes, values, start, stop, table, column, products)
        least = second = np.inf
        for cluster in range(count):
            second = min(second, max(least, products[cluster]))
            least = min(least, products[cluster])
        if second - least <= tie:
            return -1
        own = labels[row]
        if own == count or products[own] != least:
            moves += 1
            for cluster in range(count):
                if products[cluster] == least:
                    labels[row] = cluster
            for entry in range(start, stop):
                sums[labels[row], axes[entry]] += values[entry]
                if own < count:
                    sums[own, axes[entry]] -= values[entry]
        lead = np.sqrt(max(0.0, second + norms[row] - tie)) - np.sqrt(least + norms[row] + tie)
        expiry[row] = travel[labels[row]] + lead
    return moves


@njit(cache=True)
def move_centres(sums: np.ndarray, table: np.ndarray, travel: np.ndarray) -> float:
    """Moves the centres to their means and gives the squared shift, or -1 if a cluster is empty.

    A cluster's `travel` grows by the most that any of its rows can have lost of its lead.
    """
    count, last = len(sums), len(table) - 1
    shift = longest = next_longest = 0.0
    fastest = 0
    for cluster in range(count):
        if sums[cluster, last] == 0:
            return -1.0
        squared_step = norm = 0.0
        for axis in range(last):
            mean = sums[cluster, axis] / sums[cluster, last]
            gap = mean + table[axis, cluster] / 2
            squared_step += gap * gap
            norm += mean * mean
            table[axis, cluster] = -2 * mean
        table[last, cluster] = norm
        shift += squared_step
        step = np.sqrt(squared_step)
        travel[cluster] += step
        if step > longest:
            fastest, longest, next_longest = cluster, step, longest
        elif step > next_longest:
            next_longest = step
    for cluster in range(count):
        travel[cluster] += next_longest if cluster == fastest else longest
    return shift
