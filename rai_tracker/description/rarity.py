"""What only a few rows hold or decide, and so may not be recorded."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from rai_tracker.data.dataset import Dataset
from rai_tracker.data.disclosure import FEWEST_ROWS, RARE_VALUE, round_mean
from rai_tracker.data.files.text import fold
from rai_tracker.description.small_cells import is_small

DOMINATING_SHARE = 0.99
"""Of a column's variance. With it, the spread gives the farthest value to half a percent."""
RAISED = re.compile(r"\b([A-Z]\w*): .+", re.DOTALL)
"""The part of a failure's message that is another program's exception, as `cause_of` writes it."""
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[+-]?\d+)?", re.IGNORECASE)
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+)?")


def is_dominated(numbers: np.ndarray) -> bool:
    """Whether fewer than five rows all but decide the mean and the spread, which then give their values back."""
    present = numbers[~np.isnan(numbers)]
    if len(present) < FEWEST_ROWS:
        return len(present) > 0
    squares = np.square(present - np.median(present))
    farthest = np.partition(squares, -FEWEST_ROWS + 1)[-FEWEST_ROWS + 1 :]
    return bool(farthest.sum() > DOMINATING_SHARE * squares.sum())


def coarse_means(numbers: np.ndarray, codes: np.ndarray, rows: np.ndarray, finest_step: float = 0) -> list[float]:
    """The mean of each code, which has so many `rows`. Coarse, or a mean times its rows could be one person's value."""
    means, farthest = np.bincount(codes, numbers, len(rows)) / rows.clip(1), np.zeros(len(rows))
    # Without the view, `at` is forty times slower on an array that came to a worker by pickle.
    np.maximum.at(farthest, codes, np.abs(numbers - means[codes]).view(float))
    return list(map(round_mean, means.tolist(), np.maximum(farthest / rows.clip(1), finest_step / 2).tolist()))


def coarse_mean(numbers: np.ndarray, finest_step: float) -> float:
    """`coarse_means` of one code, in a fifth of the time."""
    mean = float(numbers.mean()) if len(numbers) else 0.0
    farthest = max(numbers.max(initial=mean) - mean, mean - numbers.min(initial=mean))
    return round_mean(mean, max(float(farthest) / max(len(numbers), 1), finest_step / 2))


def without_rare_values(text: str, dataset: Dataset, settings: Iterable[object] = ()) -> str:
    """Another program's message, less what it may have quoted from a row. The numbers in `settings` may stay."""
    numbers, folded = [], fold(text)
    for column in dataset.table:
        sizes = dataset.table[column].value_counts()
        rare = sizes.index[is_small(sizes.to_numpy())]
        if isinstance(rare, pd.CategoricalIndex):
            quoted = {form for label in rare for form in (label, repr(label)[1:-1]) if fold(form) in folded}
            for label in sorted(quoted, key=len, reverse=True):
                forms = f"{re.escape(label)}|{re.escape(fold(label))}"
                text = re.sub(rf"(?<!\w)(?:{forms})(?!\w)", RARE_VALUE, text, flags=re.IGNORECASE)
        elif not isinstance(rare, pd.DatetimeIndex):
            numbers.append(rare.to_numpy())
    held = np.concatenate([[], *numbers])
    known = {len(dataset), *(value for value in settings if isinstance(value, int | float))}

    def shown(match: re.Match[str]) -> str:
        number = float(match[0].replace(",", ""))
        # A long figure may be a cell that was rounded, or scaled.
        digits = len(re.sub(r"\D", "", match[0].lower().partition("e")[0]).strip("0"))
        return match[0] if number in known or (digits < 4 and number not in held) else RARE_VALUE

    return _NUMBER.sub(shown, _DATE.sub(RARE_VALUE, text))
