"""From a file, frame or array to a Dataset, with an account of every choice made."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from rai_tracker.data.columns.choosing import Column, ColumnReport, choose_columns
from rai_tracker.data.columns.conventions import Conventions
from rai_tracker.data.columns.given import with_columns
from rai_tracker.data.columns.labels import labels_column, read_labels
from rai_tracker.data.columns.names import looks_sensitive
from rai_tracker.data.columns.roles import NamedColumns, resolve_roles
from rai_tracker.data.columns.values import Values, to_pandas
from rai_tracker.data.dataset import Dataset, Grouping
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.encoding.fitting import fit_features
from rai_tracker.data.encoding.frozen import frozen_columns
from rai_tracker.data.encoding.groups import GroupRule, fit_cut
from rai_tracker.data.encoding.identity import data_id
from rai_tracker.data.encoding.treatment import check_treatment
from rai_tracker.data.files.cells import as_text
from rai_tracker.data.files.sources import Source, read_table
from rai_tracker.data.files.table import NO_HINTS, Table
from rai_tracker.data.remarks import column_remarks, id_remarks
from rai_tracker.data.settings import ReadOptions, Roles, Space
from rai_tracker.errors import DataError, counted

MIN_ROWS = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class Prepared:
    dataset: Dataset
    columns: tuple[ColumnReport, ...]
    notes: tuple[str, ...]
    """Safe to publish: no folder, no id, no free text and no count of a small group."""
    ids: pd.DataFrame
    labels: np.ndarray | None
    looks_sensitive: tuple[str, ...]
    """Columns that are not audited, but whose names suggest that they should be."""


def prepare(
    source: Source,
    roles: Roles = Roles(),  # noqa: B008 (The three defaults are frozen.)
    space: Space = Space(),  # noqa: B008
    options: ReadOptions = ReadOptions(),  # noqa: B008
    *,
    seed: int = 0,
    labels: object = None,
    encoder: Encoder | None = None,
    forbidden: tuple[str, ...] = (),
    added_columns: Mapping[str, pa.Array] | None = None,
) -> Prepared:
    """Read and encode a table. A given `encoder` is applied as it is; `roles` can then only add audits."""
    table = with_columns(read_table(source, options, encoder.hints if encoder else NO_HINTS), added_columns or {})
    if len(table) < MIN_ROWS:
        raise DataError(
            f"There are only {counted(len(table), 'row')} in {table.source}; at least {MIN_ROWS} are needed."
        )
    named = resolve_roles(roles, table, forbidden)
    conventions = Conventions(table, options)
    held_in = labels_column(labels, table)
    if held_in in (encoder.features if encoder else named.features) + named.sensitive + named.outcomes:
        raise DataError(f"--labels names the column {held_in!r}, which has another role. Give it only one.")
    if encoder:
        columns = frozen_columns(table, encoder, named, conventions)
    else:
        columns = choose_columns(table, named, space, conventions, held_in)
    check_treatment(named, columns, space, encoder)
    values = {
        column.name: column.values for column in columns if column.values is not None and column.role != "dropped"
    }
    trained_names = {column.cells.name: column.name for column in columns}
    assigned = [rule.assign(values) for rule in _group_rules(named, trained_names, values, space, encoder)]
    rules = tuple(rule for rule, _ in assigned)
    uses = {column.name: f"{column.role} {column.clustered}" for column in columns}
    identity = data_id(values, uses, rules)
    fitted = encoder or _fit_encoder(columns, values, rules, named, space, table)
    reports = tuple(column.report() for column in columns)
    if (megabytes := len(table) * len(fitted.axes) * 8 / 1e6) > options.max_unpacked_mb:
        raise DataError(
            f"Encoded as {len(fitted.axes):,} numbers a row, {table.source} needs {megabytes:,.0f} MB. "
            "Use fewer rows or columns, or raise data.max_unpacked_mb."
        )
    ids = pd.DataFrame(
        {column.name: as_text(column.cells.array).to_pandas() for column in columns if column.role == "id"},
        index=pd.RangeIndex(len(table)),
    )
    given_labels = None if labels is None else read_labels(labels, table, options)
    notes = (*table.notes, *conventions.notes, *column_remarks(columns, fitted), *id_remarks(ids))
    # The cells' text can outweigh the points, so it goes before they come.
    del table, conventions, columns
    pa.default_memory_pool().release_unused()
    frame = pd.DataFrame({name: to_pandas(column) for name, column in values.items()})
    # So do the numbers, of which the frame has made a copy.
    values |= {name: frame[name].to_numpy() for name in values if isinstance(values[name], np.ndarray)}
    pa.default_memory_pool().release_unused()
    points = fitted.encode(values).points
    dataset = Dataset(
        points=points,
        axes=fitted.axes,
        table=frame,
        features=fitted.features,
        outcomes=tuple(column.name for column in reports if column.role == "outcome"),
        groupings=tuple(_grouping(rule, codes, space) for rule, codes in assigned),
        encoder=fitted,
        space=space,
        data_id=identity,
        draw_order=np.random.default_rng(seed).permutation(len(points)),
    )
    return Prepared(
        dataset=dataset,
        columns=reports,
        notes=notes,
        ids=ids,
        labels=given_labels,
        looks_sensitive=tuple(
            column.name for column in reports if column.role != "sensitive" and looks_sensitive(column.name)
        ),
    )


def _group_rules(
    named: NamedColumns, names: dict[str, str], values: dict[str, Values], space: Space, encoder: Encoder | None
) -> list[GroupRule]:
    rules = [rule for rule in (encoder.rules if encoder else ()) if set(rule.columns) <= set(values)]
    for columns in named.groupings:
        if {names[name] for name in columns} not in [set(rule.columns) for rule in rules]:
            cuts = tuple(
                fit_cut(names[name], values[names[name]], named.bands.get(name, ()), space.max_group_values)
                for name in columns
            )
            rules.append(GroupRule(name="*".join(cut.column for cut in cuts), cuts=cuts))
    return rules


def _fit_encoder(
    columns: list[Column],
    values: dict[str, Values],
    rules: tuple[GroupRule, ...],
    named: NamedColumns,
    space: Space,
    table: Table,
) -> Encoder:
    if not any(column.clustered for column in columns):
        fates = "; ".join(f"{column.name!r}: {column.reason or column.role}" for column in columns[:10])
        raise DataError(f"No column of {table.source} is left to cluster on ({fates}). Name one with --feature.")
    features = {column.name: values[column.name] for column in columns if column.clustered}
    return Encoder(
        readings={column.name: column.reading for column in columns if column.role in ("feature", "sensitive")},
        encodings=fit_features(features, space, named.transforms, named.weights),
        rules=rules,
        ids=_in_role(columns, "id"),
        outcomes=_in_role(columns, "outcome"),
        transforms=named.transforms,
        weights=named.weights,
        layout=table.layout,
    )


def _grouping(rule: GroupRule, codes: np.ndarray, space: Space) -> Grouping:
    counted = np.bincount(codes, minlength=len(rule.labels)) >= max(1, space.min_group_rows)
    return Grouping(name=rule.name, columns=rule.columns, labels=rule.labels, codes=codes, counted=counted)


def _in_role(columns: list[Column], role: str) -> tuple[str, ...]:
    return tuple(column.name for column in columns if column.role == role)
