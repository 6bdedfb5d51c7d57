"""FasterPAM (Schubert and Rousseeuw, 2021) on some rows of a distance matrix, which need not be copied out."""

import numpy as np
from numba import njit

_ROUNDING = 1e-11
_BANKS = 4
"""Neighbouring rows add to different sums, so that none waits for the last."""


def swapped_medoids(
    distances: np.ndarray, members: np.ndarray, start: np.ndarray, most_rounds: int
) -> tuple[np.ndarray, float, int] | None:
    """The medoids among two or more `start` positions in `members`, their loss, and the rounds that it took.

    None where rounding would decide a swap.
    """
    rows, medoids = len(distances), members[start]
    # A row that is left out is at 0 from its two nearest medoids, so no swap gains or loses by it.
    state = np.zeros(rows, np.uint32), np.zeros(rows), np.zeros(rows)
    rounds = _swap(distances, members, medoids, most_rounds, *state, np.empty(rows), np.empty(len(start) * _BANKS))
    return None if rounds < 0 else (members.searchsorted(medoids), float(state[1].sum()), rounds)


@njit(cache=True)
def _swap(
    distances: np.ndarray,
    members: np.ndarray,
    medoids: np.ndarray,
    most_rounds: int,
    banks: np.ndarray,
    least: np.ndarray,
    second: np.ndarray,
    losses: np.ndarray,
    sums: np.ndarray,
) -> int:
    tie, last_swap = _assign(distances, members, medoids, banks, least, second), -1
    for rounds in range(1, most_rounds + 1):
        swaps = 0
        for candidate in members:
            if candidate == last_swap:
                break
            if candidate == medoids[banks[candidate] // _BANKS]:
                continue
            gain = _gain(distances[candidate], least, second, losses)
            for bank in range(len(sums)):
                sums[bank] = 0.0
            for row in range(len(losses)):
                sums[banks[row]] += losses[row]
            dropped, loss, next_loss = 0, np.inf, np.inf
            for medoid in range(len(medoids)):
                lost = 0.0
                for bank in range(_BANKS):
                    lost += sums[medoid * _BANKS + bank]
                if lost < loss:
                    dropped, loss, next_loss = medoid, lost, loss
                else:
                    next_loss = min(next_loss, lost)
            if loss - gain > tie:
                continue
            if not (gain - loss > tie and next_loss - loss > tie):
                return -1
            medoids[dropped], last_swap, swaps = candidate, candidate, swaps + 1
            tie = _assign(distances, members, medoids, banks, least, second)
        if not swaps:
            return rounds
    return most_rounds


@njit(cache=True)
def _assign(
    distances: np.ndarray,
    members: np.ndarray,
    medoids: np.ndarray,
    banks: np.ndarray,
    least: np.ndarray,
    second: np.ndarray,
) -> float:
    """Finds each row's two nearest medoids, and gives the change of loss that rounding could make up."""
    total = 0.0
    for row in members:
        nearest, low, high = 0, np.inf, np.inf
        for medoid in range(len(medoids)):
            distance = distances[medoids[medoid], row]
            nearest = medoid if distance < low else nearest
            low, high = min(low, distance), min(high, max(low, distance))
        banks[row], least[row], second[row] = nearest * _BANKS + row % _BANKS, low, high
        total += high
    return _ROUNDING * total


@njit(cache=True, fastmath={"reassoc"})
def _gain(line: np.ndarray, least: np.ndarray, second: np.ndarray, losses: np.ndarray) -> float:
    """What a new medoid at these distances saves. Fills in what each row would then lose with its present medoid."""
    gain = 0.0
    for row in range(len(line)):
        nearest = min(line[row], least[row])
        gain += least[row] - nearest
        losses[row] = min(line[row], second[row]) - nearest
    return gain
