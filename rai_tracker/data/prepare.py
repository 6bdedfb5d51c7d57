"""From a file, frame or array to a Dataset, with an account of every choice made."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from rai_tracker.data.columns.choosing import Column, ColumnReport
from rai_tracker.data.columns.conventions import Conventions
from rai_tracker.data.columns.guesses import ChosenColumns, prepared_columns, telling_features
from rai_tracker.data.columns.labels import common_names, labels_column, read_labels
from rai_tracker.data.columns.logs import Log, find_log, repeating_keys, with_rare_values_masked
from rai_tracker.data.columns.names import looks_sensitive
from rai_tracker.data.columns.people import summarised
from rai_tracker.data.columns.roles import NamedColumns, resolve_roles
from rai_tracker.data.columns.summary import People, of_rows
from rai_tracker.data.columns.ticks import as_named, with_options, without_rare_options
from rai_tracker.data.columns.values import Levels, Values, to_pandas
from rai_tracker.data.dataset import Dataset, Grouping, data_id, one_row_each
from rai_tracker.data.encoding.encoder import Encoder, without_any
from rai_tracker.data.encoding.features import Number
from rai_tracker.data.encoding.fitting import check_treatment, fit_features
from rai_tracker.data.encoding.frozen import frozen_columns
from rai_tracker.data.encoding.groups import GroupRule, fit_cut
from rai_tracker.data.files.cells import Cells, as_text
from rai_tracker.data.files.sources import Source, read_table
from rai_tracker.data.files.table import Layout, ReadHints, Table
from rai_tracker.data.remarks import column_remarks, id_remarks
from rai_tracker.data.settings import Choice, ReadOptions, Roles, Space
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
    label_names: dict[int, str]
    """Each label as it was written, if enough people have it for that to be published."""
    headings: tuple[str, ...]
    """The table's own columns, which a summary of each person renames."""
    looks_sensitive: tuple[str, ...]
    """Columns that are not audited, but whose names suggest that they should be."""
    preparation: tuple[Choice, ...]
    group_proxies: dict[str, str]
    """Features that by themselves tell a sensitive column, so that to read one is to read that column."""
    positions: np.ndarray | None
    """For each row of the table, its row of the dataset, or -1 for none. None where they are the same rows."""
    unanswered_rows: int
    """Rows of the table that are in no cluster: they have no feature at all, or no person."""

    def clustered(self, by_row: np.ndarray) -> np.ndarray:
        """From one label for each row of the table, one for each row of the dataset."""
        if self.positions is None:
            return by_row
        labels = np.empty(len(self.dataset) + 1, by_row.dtype)
        labels[self.positions] = by_row
        return labels[:-1]


def by_table_row(labels: np.ndarray, positions: np.ndarray | None) -> np.ndarray:
    """The reverse of `Prepared.clustered`. A row that was not clustered gets -1."""
    return labels if positions is None else np.append(labels, -1)[positions]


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
    roles = replace(roles, as_is=roles.as_is or space.encoding == "thesis")
    table = read_table(source, options, encoder.hints if encoder else ReadHints(layout=Layout(as_is=roles.as_is)))
    table = table if encoder else with_options(table)
    table.columns.update({name: Cells(name, array, "sensitive=") for name, array in (added_columns or {}).items()})
    if len(table) < MIN_ROWS:
        raise DataError(
            f"There are only {counted(len(table), 'row')} in {table.source}; at least {MIN_ROWS} are needed."
        )
    given_labels, label_names = (None, {}) if labels is None else read_labels(labels, table, options)
    headings = tuple(table.columns)
    table, named = as_named(table, resolve_roles(roles, table, forbidden, labels_column(labels, table)))
    if named.labels in (encoder.features if encoder else named.features) + named.sensitive + named.outcomes:
        raise DataError(f"--labels names the column {named.labels!r}, which has another role. Give it only one.")
    if log := _log(table, roles, named, encoder, given_labels):
        named = replace(named, ids=tuple(dict.fromkeys([*named.ids, log.key])))
    columns, named, choices, notes, summary, proxies = _chosen(table, named, space, options, encoder, log)
    choices = [log.choice(summary), *choices] if log else choices
    if summary is not None:  # A flag names a column as the user's table does.
        own = {part.source: part.name for part in summary.parts if part.how not in ("count", "span")}
        transforms = {own.get(name, name): kind for name, kind in named.transforms.items()}
        named = replace(named, transforms=transforms, weights={own.get(n, n): w for n, w in named.weights.items()})
    check_treatment(named, columns, space, encoder)
    features = () if roles.as_is and log is None else tuple(column.name for column in columns if column.clustered)
    answers = encoder.answers if encoder else features
    gaps = without_any(c.values for c in columns if c.name in answers and c.values is not None)
    columns, positions, people = _clustered_rows(columns, log, gaps)
    choices += [] if gaps is None else [Choice(None, "unanswered", "they have no feature at all", "--as-is")]
    if (rows := len(table) if positions is None else int(positions.max()) + 1) < MIN_ROWS:
        raise DataError(f"Only {rows} of the people in {table.source} have any feature; {MIN_ROWS} are needed.")
    draw_order = np.random.default_rng(seed).permutation(rows)
    drawn = slice(None) if people is None else one_row_each(people, draw_order)
    values = {
        column.name: column.values for column in columns if column.values is not None and column.role != "dropped"
    }
    trained_names = {column.cells.name: column.name for column in columns}
    uses = {column.name: f"{column.role} {column.clustered}" for column in columns}
    identified = values | ({} if people is None else {"": people.astype(float)})  # Scores depend on whose a row is.
    # Also where each row is taken for a person, what is published must be held by five real ones.
    owners = log or next(iter(repeating_keys(table, named) if roles.as_is and positions is None else ()), None)
    if owners and not log:
        values = {name: with_rare_values_masked(own, owners.people) for name, own in values.items()}
    if given_labels is not None:
        label_names = common_names(given_labels, label_names, owners.people if owners else None)
    # Bounds, medians and quartiles are published, so one person's many rows must not set them.
    measured = {name: own if isinstance(own, Levels) else own[drawn] for name, own in values.items()}
    assigned = [rule.assign(values) for rule in _group_rules(named, trained_names, measured, space, encoder)]
    rules = tuple(rule for rule, _ in assigned)
    identity = data_id(identified, uses | {"": "person"}, rules)
    fitted = encoder or replace(
        _fit_encoder(columns, measured, rules, named, space, table),
        answers=answers,
        summary=summary and summary.keeping(values),
        layout=table.layout.keeping(summary.keeping(values).sources if summary else values),
    )
    reports = tuple(column.report() for column in columns)
    if (megabytes := rows * len(fitted.axes) * 8 / 1e6) > options.max_unpacked_mb:
        raise DataError(
            f"Encoded as {len(fitted.axes):,} numbers a row, {table.source} needs {megabytes:,.0f} MB. "
            "Use fewer rows or columns, or raise data.max_unpacked_mb."
        )
    ids = pd.DataFrame(
        {column.name: as_text(column.cells.array).to_pandas() for column in columns if column.role == "id"},
        index=pd.RangeIndex(len(table)),
    )
    notes = [*table.notes, *notes, *column_remarks(columns, fitted), *(() if log else id_remarks(ids))]
    # The cells' text can outweigh the points, so it goes before they come.
    del table, columns, measured, identified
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
        groupings=tuple(_grouping(rule, codes, codes[drawn], space) for rule, codes in assigned),
        encoder=fitted,
        space=space,
        data_id=identity,
        draw_order=draw_order,
        people=people,
    )
    prepared = Prepared(
        dataset=dataset,
        columns=reports,
        notes=tuple(notes),
        ids=ids,
        labels=given_labels,
        label_names=label_names,
        headings=headings,
        looks_sensitive=tuple(
            column.name for column in reports if column.role != "sensitive" and looks_sensitive(column.name)
        ),
        preparation=(*choices, *(() if encoder or roles.as_is else _mended(dataset))),
        group_proxies=proxies,
        positions=positions,
        unanswered_rows=0 if positions is None else int((positions < 0).sum()),
    )
    return prepared if given_labels is None else replace(prepared, labels=prepared.clustered(given_labels))


def _log(
    table: Table, roles: Roles, named: NamedColumns, encoder: Encoder | None, labels: np.ndarray | None
) -> Log | None:
    if encoder and encoder.summary:
        keys = encoder.find(table)[encoder.summary.key]
        return Log(keys.name, People.of(keys, encoder.summary.nobody), "person")
    if roles.as_is and not roles.per:
        return None
    return find_log(table, named, roles.per, labels, may_summarise=encoder is None)


def _chosen(
    table: Table, named: NamedColumns, space: Space, options: ReadOptions, encoder: Encoder | None, log: Log | None
) -> ChosenColumns:
    if log and not encoder:
        table = without_rare_options(table, log.people)
    for name in {*named.features, *named.drop, *named.transforms, *named.weights}.difference(table.columns):
        if log is None or log.per != "person":
            raise DataError(f"{name!r} is a column of a summary by person, and {table.source} is not summarised.")
    if encoder is None:
        return prepared_columns(table, named, space, options, log)
    conventions = Conventions(table, options)
    columns = frozen_columns(table, encoder, named, conventions)
    if encoder.summary and log:
        columns = summarised(columns, log, encoder.summary.keeping(encoder.readings), conventions.notes)
    return ChosenColumns(columns, named, [], conventions.notes, encoder.summary, telling_features(columns, "sensitive"))


def _clustered_rows(
    columns: list[Column], log: Log | None, gaps: np.ndarray | None
) -> tuple[list[Column], np.ndarray | None, np.ndarray | None]:
    """The columns without the rows at `gaps`, `Prepared.positions` and `Dataset.people`."""
    positions = people = None
    if log is not None and log.per == "person":
        positions = log.people.codes
    elif log is not None:  # A row without a key is a person of its own.
        people = np.where(keyless := log.people.codes < 0, log.people.count + np.cumsum(keyless) - 1, log.people.codes)
    if gaps is None:
        return columns, positions, people
    kept, moved = np.flatnonzero(~gaps), np.where(gaps, -1, np.cumsum(~gaps) - 1)
    columns = [c if c.values is None else replace(c, values=of_rows(c.values, kept)) for c in columns]
    return columns, by_table_row(moved, positions), None if people is None else people[kept]


def _mended(dataset: Dataset) -> Iterator[Choice]:
    """What `scoring=robust` made of the numbers."""
    encoder = dataset.encoder
    for feature in encoder.encodings:
        name, transform = feature.column, feature.transform if isinstance(feature, Number) else None
        if transform is not None and name not in encoder.transforms:
            undo, numbers = f"--transform {shlex.quote(f'{name}=none')}", dataset.numbers(name)
            if transform.unit:
                yield Choice(name, "log", "a long tail", undo)
            elif ((numbers < transform.bounds[0]) | (numbers > transform.bounds[1])).any():  # Every date has bounds.
                yield Choice(name, "clip", "extreme values", undo)
        if feature.weight != 1 and name not in encoder.weights:
            yield Choice(name, "weighted", "other columns record the same", f"--weight {shlex.quote(f'{name}=1')}")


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
        encodings=fit_features(
            features, {column.name: column.reading for column in columns}, space, named.transforms, named.weights
        ),
        rules=rules,
        ids=_in_role(columns, "id"),
        outcomes=_in_role(columns, "outcome"),
        transforms=named.transforms,
        weights=named.weights,
    )


def _grouping(rule: GroupRule, codes: np.ndarray, by_person: np.ndarray, space: Space) -> Grouping:
    counted = np.bincount(by_person, minlength=len(rule.labels)) >= max(1, space.min_group_rows)
    return Grouping(name=rule.name, columns=rule.columns, labels=rule.labels, codes=codes, counted=counted)


def _in_role(columns: list[Column], role: str) -> tuple[str, ...]:
    return tuple(column.name for column in columns if column.role == role)
