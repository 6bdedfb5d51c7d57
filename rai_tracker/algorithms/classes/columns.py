"""How the class model reads each column: as answers, as a number, or not at all."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import xlogy

from rai_tracker.algorithms.classes.em import Cells
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.disclosure import FEWEST_ROWS, shortest_between
from rai_tracker.data.encoding.typed import TypedColumn, TypedTable
from rai_tracker.rules.classes import answer_codes

FEW_VALUES = 7
SPIKE_SHARE = 0.3
_BANDS_BESIDE_A_SPIKE, _BANDS = 3, 8
_COPY_SHARE, _COMPARED_ROWS = 0.9, 1_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Answers:
    """A category, or a number in bands."""

    position: int
    weight: float
    edges: np.ndarray
    kept: np.ndarray
    """The answers that enough rows gave. The others count as missing, so no model holds them."""
    codes: np.ndarray
    """Each row's place in `kept`, or -1."""

    @classmethod
    def of(cls, position: int, weight: float, column: TypedColumn, edges: np.ndarray) -> Self:
        codes = answer_codes(column, edges)
        is_kept = np.bincount(codes[codes >= 0], minlength=1) >= FEWEST_ROWS
        places = np.append(np.where(is_kept, np.cumsum(is_kept) - 1, -1), [-1, -1])
        return cls(position=position, weight=weight, edges=edges, kept=np.flatnonzero(is_kept), codes=places[codes])

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, codes=self.codes[rows])


@dataclass(frozen=True, kw_only=True, eq=False)
class Numbers:
    position: int
    weight: float
    mean: float
    spread: float
    standardised: np.ndarray


@dataclass(frozen=True, eq=False)
class ClassTable:
    """A table with its columns read."""

    typed: TypedTable
    answers: list[Answers]
    numbers: list[Numbers]
    taken: "tuple[ClassTable, np.ndarray] | None" = None
    """The table that these rows are from, and their positions in it."""

    @classmethod
    def of(cls, source: TypedTable | Dataset) -> Self:
        typed = source.typed if isinstance(source, Dataset) else source
        return cls(typed, *class_columns(typed))

    def take(self, rows: np.ndarray) -> "ClassTable":
        """For a refit. The reading stays, as the scaling of the points does in other algorithms' refits."""
        answers = [column.take(rows) for column in self.answers]
        numbers = [replace(n, standardised=n.standardised[rows]) for n in self.numbers]
        return ClassTable(self.typed.take(rows), answers, numbers, (self, rows))

    def only(self, positions: Collection[int]) -> Self:
        answers = [column for column in self.answers if column.position in positions]
        return replace(self, answers=answers, numbers=[n for n in self.numbers if n.position in positions])

    @cached_property
    def banded(self) -> list[Answers]:
        if self.taken is None:
            return class_columns(self.typed, in_bands=True)[0]
        return [column.take(self.taken[1]) for column in self.taken[0].banded]

    def cells(self) -> Cells:
        cells = as_cells(self.answers, self.numbers, len(self.typed))
        return cells if self.taken is None else cells.single  # A refit gives only labels.


def class_columns(table: TypedTable, *, in_bands: bool = False) -> tuple[list[Answers], list[Numbers]]:
    """The columns that vary, less the copies. With `in_bands`, every number is read as answers."""
    answers, numbers = [], []
    weights = np.square([feature.weight for feature in table.features])  # As in a squared distance.
    weights *= np.count_nonzero(weights) / (weights.sum() or 1)
    for position in np.flatnonzero(weights).tolist():
        column, weight = table.columns[position], float(weights[position])
        if (edges := _edges(column, in_bands)) is not None:
            answers.append(Answers.of(position, weight, column, edges))
        elif spread := float(np.nanstd(values := column.transformed)):
            mean = float(np.nanmean(values))
            standardised = (values - mean) / spread
            numbers.append(
                Numbers(position=position, weight=weight, mean=mean, spread=spread, standardised=standardised)
            )
    return _without_copies([column for column in answers if len(column.kept) > 1]), numbers


def as_cells(answers: list[Answers], numbers: list[Numbers], rows: int) -> Cells:
    columns: list[Answers | Numbers] = [*answers, *numbers]
    return Cells(
        codes=np.array([column.codes for column in answers], np.intp).reshape(-1, rows).T,
        levels=np.array([len(column.kept) for column in answers], np.intp),
        numbers=np.array([column.standardised for column in numbers]).reshape(-1, rows).T,
        weights=np.array([column.weight for column in columns]),
    )


def has_spike(counts: np.ndarray) -> bool:
    """Whether one of a number's many values is very common, as the zero of those who pay nothing is."""
    return bool(len(counts) > FEW_VALUES and counts.max() >= SPIKE_SHARE * counts.sum())


def _edges(column: TypedColumn, in_bands: bool) -> np.ndarray | None:
    """None for a number that is taken as normal. Edges are round figures between two values, so they are nobody's."""
    if column.kind == "category":
        return np.empty(0)
    values, counts = np.unique(column.values[~np.isnan(column.values)], return_counts=True)
    if column.kind == "scale" or len(values) <= FEW_VALUES:
        values = values[counts >= FEWEST_ROWS]
        lasts = np.arange(len(values))
    elif has_spike(counts):
        spike = counts.argmax()
        rest = _quantiles(np.where(np.arange(len(counts)) == spike, 0, counts), _BANDS_BESIDE_A_SPIKE)
        lasts = np.unique([spike - 1, spike, *rest])
    elif in_bands:
        lasts = np.unique(_quantiles(counts, _BANDS))
    else:
        return None
    lasts = lasts[(lasts >= 0) & (lasts < len(values) - 1)]
    return np.array([shortest_between(values[last], values[last + 1], may_be_low=False) for last in lasts])


def _quantiles(counts: np.ndarray, bands: int) -> np.ndarray:
    """The last value of each band but the highest."""
    return np.cumsum(counts).searchsorted(counts.sum() * np.arange(1, bands) / bands)


def _without_copies(answers: list[Answers]) -> list[Answers]:
    """A column that another one fixes, as a code and its label do, would make classes of that one fact.

    Each column stands in for one copy at most: where many agree, that is what classes are.
    """
    if len(answers) < 2:
        return answers
    cells = as_cells(answers, [], len(answers[0].codes))
    given = cells.take(np.arange(0, len(cells), 1 + len(cells) // _COMPARED_ROWS)).statistics[:, :-1]
    counts = given.T @ given

    def entropies(counts: np.ndarray, *axes: int) -> np.ndarray:
        """Times the rows, and less a constant, for each pair of columns."""
        terms = -xlogy(counts, counts)
        for axis in axes:
            terms = np.add.reduceat(terms, cells.starts, axis=axis)
        return terms

    by_answer = np.add.reduceat(counts, cells.starts, axis=1)
    alone = entropies(by_answer, 0)
    own = alone - entropies(np.add.reduceat(by_answer, cells.starts, axis=0))
    left = entropies(counts, 0, 1) - alone.T
    is_fixed = (left < (1 - _COPY_SHARE) * own) & (own >= _COPY_SHARE * np.diag(own)[:, None])
    free, copies = list[int](), set[int]()
    for column in np.argsort(-np.diag(own), kind="stable").tolist():
        if (original := next((other for other in free if is_fixed[column, other]), None)) is None:
            free.append(column)
        else:
            free.remove(original)
            copies.add(column)
    return [column for at, column in enumerate(answers) if at not in copies]
