"""Hides counts of 1 to 4 rows, and whatever else would let a reader work them out by subtraction."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rai_tracker.data.disclosure import FEWEST_ROWS, MISSING, OTHER_VALUES
from rai_tracker.description.records import Count, CountTable, Description
from rai_tracker.wording import percent


def is_small(counts: np.ndarray) -> np.ndarray:
    return (counts > 0) & (counts < FEWEST_ROWS)


def published(count: int, hidden: bool) -> Count:
    """A hidden zero reads `<5` too, so that `<5` never proves that someone is there."""
    if not hidden:
        return int(count)
    return "<5" if count < FEWEST_ROWS else "hidden"


def hidden_in_list(counts: np.ndarray) -> np.ndarray:
    """Which of these counts to hide, when their sum is known.

    The hidden ones add up to at least 5, so that their pooled mean describes no small set of people either.
    """
    hidden = is_small(counts)
    # Fours can only be fewer, so a sum of nothing but fours would spell them out.
    if hidden.any() and (counts[hidden].sum() < FEWEST_ROWS or (counts[hidden] == FEWEST_ROWS - 1).all()):
        larger = np.flatnonzero(counts >= FEWEST_ROWS)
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
    barred_gain = 4 * everyone * (counts == FEWEST_ROWS - 1)
    barred_loss = 4 * everyone * ((counts == 0) | (counts == FEWEST_ROWS))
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


class Range(NamedTuple):
    """What can safely be said of a hidden count: the range that the published counts already give away."""

    least: int
    most: int
    of: int
    """The rows that it is a part of."""

    @property
    def share(self) -> float | None:
        return self.least / self.of if self.least == self.most else None

    def share_text(self) -> str:
        if self.share is not None:
            return percent(self.share)
        low, high = 100 * self.least // self.of, min(math.ceil(100 * self.most / self.of), 100)
        if self.least == 0 and self.most < self.of:
            return f"under {100 * self.most // self.of + 1}%"
        return f"{low}–{high}%"

    def rows_text(self) -> str:
        if self.share is not None:
            return f"{self.least:,}"
        return f"{self.least:,} to {self.most:,}" if self.least else f"under {self.most + 1}"


def count_ranges(table: CountTable, sizes: Sequence[int]) -> list[list[Range]]:
    """A line for each cluster, whose `sizes` are given, then one for all rows."""
    cells, wholes = [*table.counts, table.totals], np.array([*sizes, sum(sizes)])[:, None]
    labels: dict[Count, tuple[int, int]] = {"<5": (0, FEWEST_ROWS - 1), "hidden": (FEWEST_ROWS, sum(sizes))}
    bounds = np.array([[labels.get(count, (count, count)) for count in line] for line in cells], int)
    low, high = bounds[..., 0], bounds[..., 1]
    for _ in range(len(cells) + len(table.totals)):  # Each sum narrows its parts, and they narrow the other sums.
        before = low.sum(), high.sum()
        low, high = _narrowed(low, high, wholes, wholes, axis=1)
        low[:-1], high[:-1] = _narrowed(low[:-1], high[:-1], low[-1], high[-1], axis=0)
        if before == (low.sum(), high.sum()):
            break
    is_few = np.array(cells, object) == "<5"  # Such a count keeps its whole range, so that it proves nobody there.
    low, high = np.where(is_few, 0, low), np.where(is_few, FEWEST_ROWS - 1, high)
    return [
        list(map(Range, *line))
        for line in zip(low.tolist(), high.tolist(), wholes.repeat(low.shape[1], 1).tolist(), strict=True)
    ]


def _narrowed(
    low: np.ndarray, high: np.ndarray, least: np.ndarray, most: np.ndarray, axis: int
) -> tuple[np.ndarray, np.ndarray]:
    """The bounds of parts whose sum lies between `least` and `most`."""
    others_low, others_high = (bound.sum(axis=axis, keepdims=True) - bound for bound in (low, high))
    return np.maximum(low, least - others_high), np.minimum(high, most - others_low)


def telling_value(description: Description, table: CountTable) -> tuple[int, Sequence[Range]]:
    """The place of the rarer of two values, or else of the one whose share differs most; its shares, then overall."""
    columns = list(zip(*count_ranges(table, [cluster.rows for cluster in description.clusters]), strict=True))
    answers = [at for at, label in enumerate(table.labels) if label not in (MISSING, OTHER_VALUES)]

    def interest(at: int) -> float:
        shares = [share.least / share.of for share in columns[at]]
        return -shares[-1] if len(answers) == 2 else max(shares) - min(shares)

    at = max(answers, key=interest, default=0)
    return at, columns[at]
