"""Places the rows of a file, of any length, and says what had to be made up for them."""

import os
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rai_tracker.algorithms.clustering import NOISE
from rai_tracker.data.chunks import read_chunks
from rai_tracker.data.columns.summary import of_rows
from rai_tracker.data.columns.values import Values, is_missing
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.data.files.sources import Source
from rai_tracker.data.files.text import fold
from rai_tracker.data.files.writing import refuse_overwrite
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import counted
from rai_tracker.evaluation.record import Finding
from rai_tracker.metrics.contingency import Contingency
from rai_tracker.metrics.groups import Balance, DisparateImpact
from rai_tracker.prediction.model import Model
from rai_tracker.prediction.output import table_writer
from rai_tracker.prediction.ranges import RangeCheck

CHUNK_CELLS = 5_000_000


@dataclass(frozen=True, kw_only=True)
class PredictionSummary:
    rows: int
    cluster_sizes: list[int]
    """Rows for each of the model's clusters, by its number; some may be 0."""
    noise_rows: int
    unanswered_rows: int = 0
    """They have no feature at all, and get -1 as noise does."""
    missing: dict[str, int]
    """Rows per column that had no value."""
    unseen: dict[str, int]
    """Rows per column, or per grouping that the model uses, with a category that the fit never saw."""
    balance: dict[str, float]
    """Per audited grouping in the file, over the groups that counted at the fit. Noise is one cluster."""
    disparate_impact: dict[str, float]
    """Of the same groups."""
    notes: list[str]
    findings: list[Finding] = field(default_factory=list)


def predict_file(
    model: Model,
    source: Source,
    output: str | os.PathLike[str],
    options: ReadOptions,
    *,
    ignore_groups: bool = False,
    explain: bool = False,
) -> PredictionSummary:
    """Writes the source's rows, in their order and as the user wrote them, with `cluster` and any explanation."""
    refuse_overwrite(output, [source])
    tally = _Tally(model, uses_groups=bool(model.needs_sensitive) and not ignore_groups)
    notes: list[str] = []
    parsed = {column for column, reading in model.encoder.raw_readings.items() if reading.holds_no_words}
    chunk_rows = max(1000, min(2**17, CHUNK_CELLS // len(model.encoder.axes if explain else model.encoder.readings)))
    with table_writer(Path(output), parsed=parsed) as write:
        for chunk in read_chunks(source, options, model.encoder, chunk_rows):
            notes += [note for note in chunk.notes if note not in notes]
            if explain:
                added = dict(model.explain_values(chunk.values, ignore_groups=ignore_groups).items())
            else:
                labels = model.predict_values(chunk.values, ignore_groups=ignore_groups)
                added = {"cluster": labels, **model.segment_column(labels)}
            names = chunk.original.column_names
            kept_names = _clear_of(added, names)
            write(_extended(chunk.original, kept_names, added))
            tally.add(chunk.values, np.asarray(added["cluster"]))
    renamed = [(old, new) for old, new in zip(names, kept_names, strict=True) if old != new]
    return tally.summary(notes + [f"The file's own column {old!r} is kept as {new!r}." for old, new in renamed])


def _extended(original: pa.Table, names: list[str], added: Mapping[str, Any]) -> pa.Table:
    """Of the source's notes on the whole table, pandas' still hold; Spark's would hide the new columns."""
    table = original.rename_columns(names)
    for name, column in added.items():
        table = table.append_column(name, pa.array(column))
    notes = (original.schema.metadata or {}) if names == original.column_names else {}
    return table.replace_schema_metadata({key: note for key, note in notes.items() if key in (b"pandas", b"geo")})


def _clear_of(added: Collection[str], names: list[str]) -> list[str]:
    kept: list[str] = []
    for name in names:
        if fold(name) in added:
            while name in names or name in kept:
                name += " (before)"
        kept.append(name)
    return kept


class _Tally:
    """Counts over all chunks. Arrays have a row per cluster, and a last one for noise."""

    def __init__(self, model: Model, *, uses_groups: bool) -> None:
        self.model, self.uses_groups = model, uses_groups
        self.sizes = np.zeros(max(model.cluster_sizes) + 2, dtype=np.int64)
        self.group_sizes: dict[str, np.ndarray] = {}
        self.missing, self.unseen = Counter[str](), Counter[str]()
        self.unsteered = self.unanswered = 0
        self.ranges = RangeCheck(model)

    def add(self, values: dict[str, Values], labels: np.ndarray) -> None:
        if (gaps := self.model.encoder.unanswered(values)) is not None:
            self.unanswered += int(gaps.sum())
            values, labels = {name: of_rows(own, np.flatnonzero(~gaps)) for name, own in values.items()}, labels[~gaps]
        made_up = self.model.encoder.adjustments(values)
        np.add.at(self.sizes, labels, 1)
        self.ranges.add(values)
        self.missing.update(made_up["missing"])
        self.unseen.update(made_up["unseen"])
        unsteered = np.zeros(len(labels), dtype=bool)
        for name, column in self.model.group_codes(values).items():
            members = column[:, None] == np.array(self.model.audited[name])
            rows, groups = np.nonzero(members)
            table = self.group_sizes.setdefault(name, np.zeros((len(self.sizes), members.shape[1])))
            np.add.at(table, (labels[rows], groups), 1)
            unsteered |= ~members.any(axis=1)
            if self.uses_groups and name not in self.model.encoder.features:
                blank = is_missing(values[name]) if name in values else np.zeros(len(labels), dtype=bool)
                self.missing += Counter({name: int(blank.sum())})
                self.unseen += Counter({name: int(((column < 0) & ~blank).sum())})
        self.unsteered += int(unsteered.sum()) if self.uses_groups else 0

    def summary(self, notes: list[str]) -> PredictionSummary:
        tables = {name: table for name, table in self.group_sizes.items() if table.any(axis=0).sum() > 1}
        return PredictionSummary(
            rows=int(self.sizes.sum()) + self.unanswered,
            unanswered_rows=self.unanswered,
            cluster_sizes=self.sizes[:NOISE].tolist(),
            noise_rows=int(self.sizes[NOISE]),
            missing=dict(self.missing),
            unseen=dict(self.unseen),
            balance={name: Balance().of_column(Contingency.of_counts(table)).value for name, table in tables.items()},
            disparate_impact={name: _disparate_impact(table) for name, table in tables.items()},
            notes=self._notes() + notes,
            findings=self.ranges.findings(),
        )

    def _notes(self) -> list[str]:
        model, notes = self.model, []
        needed = ", ".join(model.needs_sensitive)
        if self.uses_groups:
            notes.append(f"This model uses {needed} to place people.")
        elif needed:
            unchecked = "" if self.group_sizes else f" Without {needed} in the file, their fairness is unknown."
            notes.append(f"Placed without {needed}, so the clusters need not be as fair as at the fit.{unchecked}")
        if self.unanswered:
            notes.append(f"{counted(self.unanswered, 'row')} with nothing to go by got the cluster -1.")
        if self.unsteered:
            notes.append(
                f"For {counted(self.unsteered, 'row')} the group is new, or was too small at the fit, "
                "so the model does nothing to balance it."
            )
        if absent := sorted(set(model.cluster_sizes) - {NOISE, *model.rule.clusters.tolist()}):
            notes.append(f"No row is placed in {counted(len(absent), 'cluster')} that had too few rows to be stored.")
        return notes


def _disparate_impact(table: np.ndarray) -> float:
    """As in the metric, tiny clusters are left out, unless a file of a few rows has no others."""
    is_large = table.sum(axis=1) >= FEWEST_ROWS
    return DisparateImpact().of_column(Contingency.of_counts(table[is_large] if is_large.any() else table)).value
