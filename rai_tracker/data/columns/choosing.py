"""Each column's kind, role and values, decided from the table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rai_tracker.data.columns.conventions import Conventions
from rai_tracker.data.columns.kinds import Guess, Kind, guess_column
from rai_tracker.data.columns.personal import personal_details
from rai_tracker.data.columns.roles import NamedColumns
from rai_tracker.data.columns.values import Levels, Reading, Values, count_missing, is_missing, without_codes
from rai_tracker.data.files.cells import Cells
from rai_tracker.data.settings import Space
from rai_tracker.errors import DataError

Role = Literal["feature", "sensitive", "id", "outcome", "dropped"]
NOT_SELECTED = "not named in --feature"
_EMPTY = "it is empty"


@dataclass(frozen=True, kw_only=True)
class ColumnReport:
    name: str
    kind: Kind
    role: Role
    missing: int
    reason: str | None = None
    """Why a column is dropped, or that a sensitive one is also clustered on."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Column:
    name: str
    cells: Cells
    kind: Kind
    reading: Reading
    role: Role = "dropped"
    clustered: bool = False
    values: Values | None = None
    reason: str | None = None

    @property
    def holds_codes(self) -> bool:
        """Whether its numbers are read as a category, and not merely because there are two of them."""
        return self.reading.numeric and isinstance(self.values, Levels) and len(self.values.keys) > 2

    def report(self) -> ColumnReport:
        if self.values is not None:
            missing = count_missing(self.values)
        elif self.cells.holds_dates:
            missing = self.cells.array.null_count
        elif self.cells.numbers is not None:
            missing = np.isnan(self.cells.numbers).sum()
        else:
            missing = self.cells.counts[self.reading.absent(self.cells.texts)].sum()
        return ColumnReport(name=self.name, kind=self.kind, role=self.role, missing=int(missing), reason=self.reason)


def choose_columns(
    conventions: Conventions, named: NamedColumns, space: Space, left_out: Mapping[str, str]
) -> list[Column]:
    """`left_out` holds the reason for each column that is no feature unless --feature names it."""
    table, literal = conventions.table, space.encoding == "thesis"
    audits = literal or space.cluster_on_sensitive

    def read(name: str) -> Column:
        return guessed_column(table.columns[name], named, conventions, literal)

    chosen = {name: read(name) for name in named.features if name in table.columns}
    # Naming only what would be left out adds to the usual features; naming any ordinary column selects.
    selects = any(
        name not in (*named.sensitive, *left_out) and not _unfit(column, literal) for name, column in chosen.items()
    )
    if chosen:
        extent = "only the columns named in --feature" if selects else "the usual columns and those named in --feature"
        conventions.notes.append(f"Clustering on {extent}.")
    columns = []
    for name, cells in table.columns.items():
        if name in named.ids:
            column = id_column(cells)
        elif name in named.sensitive:
            clustered = name in chosen or (audits and not selects and name not in named.forbidden)
            reason = "also clustered on" if clustered else None
            column = used_column(chosen.get(name) or read(name), "sensitive", clustered, reason)
        elif name in named.outcomes:
            column = used_column(read(name), "outcome", False)
        elif name in chosen:
            column = used_column(chosen[name], "feature", True)
        elif name == named.labels:
            column = unused_column(cells, conventions, "holds the labels")
        elif name in named.forbidden:
            column = unused_column(cells, conventions, "among the forbidden_columns")
        elif name in named.drop or selects:
            column = unused_column(cells, conventions, "named in --drop" if name in named.drop else NOT_SELECTED)
        elif name in left_out:
            column = unused_column(cells, conventions, left_out[name])
        elif reason := _unfit(column := read(name), literal):
            column = replace(column, reason=reason)
            way_back = "" if reason == _EMPTY else " --feature brings it back."
            conventions.notes.append(f"Left out {name!r}: {reason}.{way_back}")
        else:
            column = used_column(column, "feature", True)
        columns.append(column)
    return columns


def guessed_column(cells: Cells, named: NamedColumns, conventions: Conventions, literal: bool) -> Column:
    name, missing = cells.name, conventions.answers.missing(cells.name)
    # Groups keep their words, so a scale is for a sensitive column only if that is clustered on or cut.
    keeps_words = name in named.categorical or (name in named.sensitive and name not in (*named.features, *named.bands))
    if conventions.answers.named_scale(name) and keeps_words:
        conventions.notes.append(f"--ordered has no effect on {name!r}, whose values are kept as groups or codes.")
    if not keeps_words and (order := conventions.answers.scale(cells)):
        guess = Guess("number", Reading(kind="number", order=order))
    else:
        guess = guess_column(_answered(cells, missing), conventions, named, literal=literal)
    reading = replace(guess.reading, missing=missing)
    if name in named.bands and guess.kind != "number":
        raise DataError(f"--bands needs a column of numbers, but {name!r} is read as {guess.kind}. Remove its bands.")
    kind = "id" if name in conventions.table.indexes else guess.kind
    values = None if kind in ("id", "text") else reading.read(cells)
    return Column(name=name, cells=cells, kind=kind, reading=reading, values=values)


def used_column(column: Column, role: Role, clustered: bool, reason: str | None = None) -> Column:
    values = column.reading.read(column.cells) if column.values is None else column.values
    return replace(column, role=role, clustered=clustered, values=values, reason=reason)


def unused_column(cells: Cells, conventions: Conventions, reason: str) -> Column:
    """Described as far as that goes: a fault in a column that is not used stops nothing."""
    cells = _answered(cells, conventions.answers.missing(cells.name))
    try:
        guess = guess_column(cells, replace(conventions, notes=[]), NamedColumns(), literal=False)
    except DataError:
        guess = Guess("text", Reading(kind="category"))
    return Column(name=cells.name, cells=cells, kind=guess.kind, reading=guess.reading, reason=reason)


def id_column(cells: Cells) -> Column:
    return Column(name=cells.name, cells=cells, kind="id", reading=Reading(kind="category"), role="id")


def _answered(cells: Cells, missing: tuple[str, ...]) -> Cells:
    cells = without_codes(cells, missing)
    return cells.worded() if cells.is_labelled else cells


def _unfit(column: Column, literal: bool) -> str | None:
    """Why the column is no feature unless the user insists."""
    values = column.values
    if values is None:
        return "it looks like an id" if column.kind == "id" else "it looks like free text"
    if literal:
        return None
    if reason := uninformative(values):
        return reason
    details = personal_details(column.cells, values)
    return details and f"it looks like {details}"


def uninformative(values: Values) -> str | None:
    if (gaps := is_missing(values)).all():
        return _EMPTY
    if isinstance(values, Levels):
        constant = np.count_nonzero(values.sizes) + gaps.any() == 1
    else:
        constant = ((values == values[gaps.argmin()]) | gaps).all()
    return "it is constant" if constant else None
