"""What may be published of a table: no value that few rows hold, and no figure fine enough to show one row."""

import math

import numpy as np
from numpy.typing import ArrayLike

FEWEST_ROWS = 5
"""Nothing that is published describes a smaller set of rows."""
RARE_VALUE = "(rare value)"
MASKED = "(rare value "
"""Begins the name that stands for a value which many rows but few people hold."""
RARE_GROUP = "(rare group "
OTHER_VALUES = "(other values)"
MISSING = "(missing)"
_FINEST_STEP = 2.0**-40
_MOST_OPTIMISM = 0.09
"""How much likelier a model's own rows may be than new ones, in standard deviations.

Twice this tells them apart at an AUC of 0.55, and a fit that also chooses its clusters about doubles it.
"""


def rare_group(code: int) -> str:
    return f"{RARE_GROUP}{code + 1})"


def coarse(figures: ArrayLike, influence: ArrayLike, shift: ArrayLike = 0.0) -> np.ndarray:
    """Rounded so that the error can be as large as `influence`, the most that one row moves each figure.

    Steps are powers of two, so they seldom change with one row. `shift` moves the grid by a part of a step.
    """
    step = np.exp2(np.ceil(np.log2(np.maximum(np.multiply(influence, 2), _FINEST_STEP))))
    return (np.round(np.asarray(figures) / step - shift) + shift) * step + 0.0


def remembers_rows(figures: float, columns: int, rows: int) -> bool:
    """Whether a model with so many free figures may tell its own rows from new ones."""
    # A fit raises its own rows' mean log-likelihood by its free figures over the rows; theirs spreads by √(d/2).
    return bool(figures / rows / np.sqrt(columns / 2) > _MOST_OPTIMISM)


def shortest_between(low: float, high: float, *, may_be_low: bool) -> float:
    """The number with the fewest digits that is above `low` (or, if allowed, equal to it) and below `high`."""
    middle = low / 2 + high / 2
    coarsest = -math.floor(math.log10(max(abs(low), abs(high)))) - 2
    for decimals in range(coarsest, coarsest + 19):
        for number in (round(middle, decimals), round(low, decimals)):
            if low < number < high or (may_be_low and number == low):
                return number + 0.0
    return low


def rounded_median(median: float, numbers: np.ndarray) -> float:
    """Unless many share it, a round figure between the two nearest values. No limit between values changes its side."""
    values, holders = np.unique(numbers, return_counts=True)
    nearest = np.argsort(np.abs(values - median))[:2]
    if holders[nearest[:1] if median in values else nearest].min() >= FEWEST_ROWS:
        return median
    return shortest_between(float(values[nearest].min()), float(values[nearest].max()), may_be_low=False)


def round_mean(mean: float, influence: float) -> float:
    """`coarse` for a figure that people read: its step is 1, 2 or 5 times a power of ten."""
    least = max(2 * influence, _FINEST_STEP)
    decimals = -math.floor(math.log10(least))
    step = next(step for digit in (1, 2, 5, 10) if (step := digit * 10.0**-decimals) >= least)
    return round(round(mean / step) * step, decimals) + 0.0
