"""From the column names that the user typed to the table's own."""

import math
import re
import shlex
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations

from rai_tracker.data.columns.summary import OWN_COLUMNS
from rai_tracker.data.files.table import Table
from rai_tracker.data.files.text import find_name, fold, tidy
from rai_tracker.data.settings import Roles
from rai_tracker.errors import DataError, suggestion


@dataclass(frozen=True, kw_only=True)
class NamedColumns:
    groupings: tuple[tuple[str, ...], ...] = ()
    features: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()
    """Never features, whatever other role they have."""
    ids: tuple[str, ...] = ()
    outcomes: tuple[str, ...] = ()
    labels: str | None = None
    bands: dict[str, tuple[float, ...]] = field(default_factory=dict)
    transforms: dict[str, str] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)

    @property
    def sensitive(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for columns in self.groupings for column in columns))


def resolve_roles(roles: Roles, table: Table, forbidden: tuple[str, ...], labels: str | None) -> NamedColumns:
    columns = partial(named_columns, table=table)
    groupings: dict[frozenset[str], tuple[str, ...]] = {}
    for entry in _listed(roles.sensitive, table):
        parts = tuple(dict.fromkeys(_column("--sensitive", name, table) for name in _split(entry, "*", table)))
        groupings.setdefault(frozenset(parts), parts)
    named = NamedColumns(
        groupings=tuple(groupings.values()),
        features=columns("--feature", roles.features),
        drop=columns("--drop", roles.drop),
        categorical=columns("--categorical", roles.categorical),
        forbidden=tuple(_column("forbidden_columns", name, table) for name in forbidden),
        ids=columns("--id", roles.id),
        outcomes=columns("--outcome", roles.outcome),
        labels=labels,
        bands={_column("--bands", name, table): _edges(name, edges) for name, edges in roles.bands.items()},
        transforms={_column("--transform", name, table): kind for name, kind in roles.transform.items()},
        weights={_column("--weight", name, table): weight for name, weight in roles.weight.items()},
    )
    _refuse_conflicts(named)
    return named


def named_columns(flag: str, entries: tuple[str, ...], table: Table) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_column(flag, name, table) for name in _listed(entries, table)))


def _listed(entries: tuple[str, ...], table: Table) -> list[str]:
    return [name for entry in entries for name in _split(str(entry), ",", table)]


def _split(entry: str, sign: str, table: Table) -> list[str]:
    if sign not in entry or find_name(tidy(entry), table.columns):
        return [entry]
    return [part for part in entry.split(sign) if part.strip()] or [entry]


def _column(flag: str, given: str, table: Table) -> str:
    given = tidy(str(given))
    if found := find_name(given, table.columns):
        return found
    if given in OWN_COLUMNS and flag in ("--feature", "--drop", "--transform", "--weight"):
        return given
    if found := find_name(re.sub("^(mean|usual|latest) ", "", given), table.columns):  # As a summary shows it.
        return found
    if alike := [name for name in table.columns if fold(name) == fold(given)]:
        raise DataError(f"{flag} {given!r} could mean {' or '.join(map(repr, alike))}. Spell it exactly.")
    raise DataError(
        f"{flag} names the column {given!r}, but {table.source} has no such column.\n{suggestion(given, table.columns)}"
    )


def _edges(name: str, edges: tuple[float, ...]) -> tuple[float, ...]:
    if not edges or not all(map(math.isfinite, edges)):
        raise DataError(f"--bands needs finite edges for {name!r}, as in --bands 'age=30,50,65', but got {edges}.")
    return tuple(sorted(set(map(float, edges))))


def _refuse_conflicts(named: NamedColumns) -> None:
    by_flag = {
        "--sensitive": named.sensitive,
        "--feature": named.features,
        "--drop": named.drop,
        "--id": named.ids,
        "--outcome": named.outcomes,
    }
    for one, other in combinations(by_flag, 2):
        both = [name for name in by_flag[one] if name in by_flag[other]]
        if both and {one, other} != {"--sensitive", "--feature"}:
            raise DataError(f"The column {both[0]!r} is named in both {one} and {other}. Remove it from one of them.")
    for name in set(named.forbidden) & set(named.features):
        raise DataError(f"--feature names {name!r}, which is among the forbidden_columns. Remove it from --feature.")
    for name in named.bands:
        if name not in named.sensitive:
            flag = f"--sensitive {shlex.quote(name)}"
            raise DataError(f"--bands cuts {name!r} into groups, but it is not audited. Add {flag}.")
