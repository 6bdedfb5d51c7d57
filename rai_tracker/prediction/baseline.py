"""How each feature was spread at the fit, in cells too coarse to show a person."""

from typing import Any

import numpy as np
import pandas as pd

from rai_tracker.data.columns.dates import as_numbers
from rai_tracker.data.disclosure import FEWEST_ROWS, shortest_between
from rai_tracker.data.files.text import fold

BINS = 10


def column_baseline(column: pd.Series) -> dict[str, Any]:
    """The `edges` of a number's bins or the common `categories`, and the `counts` of rows in them."""
    cells: dict[str, Any]
    if isinstance(column.dtype, pd.CategoricalDtype):
        sizes = column.value_counts()
        cells = {"categories": sizes.index[sizes >= FEWEST_ROWS].tolist()}
    else:
        cells = {"edges": _edges(as_numbers(column.to_numpy()))}
    return {**cells, "counts": _rounded(_without_small_cells(_cell_counts(column, cells))).tolist()}


def counts_now(column: pd.Series, baseline: dict[str, Any]) -> np.ndarray:
    """New rows in the baseline's cells. Those that the fit left empty are treated as they were then."""
    return _without_small_cells(_cell_counts(column, baseline), among=np.equal(baseline["counts"], 0))


def _cell_counts(column: pd.Series, cells: dict[str, Any]) -> np.ndarray:
    """Rows in each bin or category, then those in any other category, then the missing ones."""
    if "categories" in cells:
        other = len(cells["categories"])
        exact = {name: cell for cell, name in enumerate(cells["categories"])}
        folded = {fold(name): cell for name, cell in exact.items()}
        by_code = [exact.get(name, folded.get(fold(name), other)) for name in column.cat.categories]
        codes = np.array([*by_code, other])[column.cat.codes]
    else:
        other = len(cells["edges"]) + 1
        codes = np.searchsorted(cells["edges"], as_numbers(column.to_numpy()))
    return np.bincount(np.where(column.isna(), other + 1, codes), minlength=other + 2)


def _rounded(counts: np.ndarray) -> np.ndarray:
    """Or two models one row apart would give that row's cell. The steps stay within what chance does to a count."""
    steps = FEWEST_ROWS * np.maximum(np.sqrt(counts) // (2 * FEWEST_ROWS), 1).astype(int)
    return (counts + steps // 2) // steps * steps


def _without_small_cells(counts: np.ndarray, among: np.ndarray | bool = True) -> np.ndarray:
    """Cells of 1 to 4 rows are added to the largest, where subtraction cannot find them."""
    kept = np.where(among & (counts < FEWEST_ROWS), 0, counts)
    kept[counts.argmax()] += counts.sum() - kept.sum()
    return kept


def _edges(numbers: np.ndarray) -> list[float]:
    """Cuts near the deciles, each a round figure between two neighbouring values. Halfway would give one away."""
    values, sizes = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    below, total = np.cumsum(sizes)[:-1], sizes.sum()
    edges, passed = [], 0
    # Both sides of a value that spans several deciles are tried, so that it gets a bin of its own.
    after = np.searchsorted(below, np.arange(1, BINS) * total / BINS)
    for gap in np.union1d(after, after[sizes[after] > total / BINS] - 1) if len(below) else ():
        if 0 <= gap < len(below) and min(below[gap] - passed, total - below[gap]) >= FEWEST_ROWS:
            edges.append(shortest_between(float(values[gap]), float(values[gap + 1]), may_be_low=False))
            passed = int(below[gap])
    return edges
