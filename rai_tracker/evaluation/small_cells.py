"""Hides counts of 1 to 4 rows, and whatever else would let a reader work them out by subtraction."""

import numpy as np

from rai_tracker.evaluation.description import Count

SMALLEST_SHOWN = 5


def is_small(counts: np.ndarray) -> np.ndarray:
    return (counts > 0) & (counts < SMALLEST_SHOWN)


def published(count: int, hidden: bool) -> Count:
    """A hidden zero reads `<5` too, so that `<5` never proves that someone is there."""
    if not hidden:
        return int(count)
    return "<5" if count < SMALLEST_SHOWN else "hidden"


def hidden_in_list(counts: np.ndarray) -> np.ndarray:
    """Which of these counts to hide, when their sum is known.

    The hidden ones add up to at least 5, so that their pooled mean describes no small set of people either.
    """
    hidden = is_small(counts)
    # Fours can only be fewer, so a sum of nothing but fours would spell them out.
    if hidden.any() and (counts[hidden].sum() < SMALLEST_SHOWN or (counts[hidden] == SMALLEST_SHOWN - 1).all()):
        larger = np.flatnonzero(counts >= SMALLEST_SHOWN)
        if len(larger):
            hidden[larger[np.argmin(counts[larger])]] = True
    return hidden


def hidden_in_table(counts: np.ndarray) -> np.ndarray:
    """Which cells to hide, when the sums of the rows and of the columns are known.

    Each small cell gets a rectangle of hidden cells around which one person could be moved without changing
    anything that is shown. The rectangle chosen is the one that hides the fewest further people.
    """
    totals = counts.sum(axis=0)
    hidden = is_small(counts) | is_small(counts.sum(axis=1))[:, None]
    # A hidden total stays so only if its column cannot be added up where the small groups are.
    hidden |= np.outer(counts[:, is_small(totals)].any(axis=1), hidden_in_list(totals))
    if min(counts.shape) == 1 or not hidden.any():
        return hidden
    everyone = float(counts.sum())
    # A zero is poor cover, so it is the last resort.
    price = np.where(hidden, 0.0, np.where(counts == 0, everyone, counts))
    # A move must leave each cell's label true; where none can, a rectangle still stops plain subtraction.
    barred_gain = 4 * everyone * (counts == SMALLEST_SHOWN - 1)
    barred_loss = 4 * everyone * ((counts == 0) | (counts == SMALLEST_SHOWN))
    for row, column in np.argwhere(is_small(counts)):
        gain, loss = price + barred_gain, price + barred_loss
        costs = np.minimum(
            loss[row, column] + gain[row] + gain[:, [column]] + loss,
            gain[row, column] + loss[row] + loss[:, [column]] + gain,
        )
        costs[row] = costs[:, column] = np.inf
        other_row, other_column = divmod(int(costs.argmin()), counts.shape[1])
        corners = [row, other_row, other_row], [other_column, column, other_column]
        hidden[corners], price[corners] = True, 0.0
    return hidden
