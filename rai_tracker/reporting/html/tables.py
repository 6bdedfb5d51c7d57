"""The tables of the report, as cells of text."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rai_tracker.evaluation.description import Count, CountTable, Description, Profile, cluster_title
from rai_tracker.evaluation.findings.wording import percent
from rai_tracker.evaluation.record import ASPECTS, Evaluation
from rai_tracker.reporting.charts.text_layout import clipped
from rai_tracker.reporting.figures import ABSENT, label, model_name, number, parameters, score
from rai_tracker.reporting.standings import objective_label, objective_values, ranked
from rai_tracker.store.runs import Outcome

COLUMNS_PER_TABLE = 7
"""More would not fit on paper, so a wide table continues in further ones."""
WIDEST_VALUE = 280
LEADERS = 10


class Cell(NamedTuple):
    text: str
    aside: str = ""
    tone: str = ""
    """`low` or `high` for a share that stands out."""


class Table(NamedTuple):
    caption: str
    heading: list[Cell]
    rows: list[list[Cell]]


def _in_parts(table: Table) -> Iterator[Table]:
    """The first column is repeated in each part, and the parts are about equally wide."""
    count = len(table.heading) - 1
    width = -(-count // -(-count // COLUMNS_PER_TABLE))
    for start in range(1, count + 1, width):
        heading, *rows = ([row[0], *row[start : start + width]] for row in (table.heading, *table.rows))
        yield Table(table.caption + " (continued)" * (start > 1), heading, rows)


def profile_tables(description: Description, profiles: Sequence[Profile], caption: str) -> list[Table]:
    total = sum(cluster.rows for cluster in description.clusters)
    heading = [Cell(cluster_title(cluster.name), f"{cluster.rows:,} rows") for cluster in description.clusters]
    rows = []
    for profile in profiles:
        shares = profile.shares or [None] * len(profile.values)
        cells = [
            Cell(_typical(value), "" if share is None else percent(share))
            for value, share in zip(profile.values, shares, strict=True)
        ]
        rows.append([Cell(profile.column, profile.statistic), cells[-1], *cells[:-1]])
    table = Table(caption, [Cell("Column"), Cell("All", f"{total:,} rows"), *heading], rows)
    return list(_in_parts(table)) if rows else []


def _typical(value: float | str | None) -> str:
    if isinstance(value, float):
        return f"{value:{',' * (abs(value) >= 10_000)}.15g}"
    return ABSENT if value is None else clipped(value, WIDEST_VALUE)


def share_tables(description: Description, tables: Sequence[CountTable]) -> list[Table]:
    total, parts = sum(cluster.rows for cluster in description.clusters), list[Table]()
    for table in tables:
        rows = [
            [
                Cell(cluster_title(cluster.name)),
                *(_share(count, cluster.rows, whole, total) for count, whole in zip(counts, table.totals, strict=True)),
            ]
            for cluster, counts in zip(description.clusters, table.counts, strict=True)
        ]
        rows.append([Cell("All rows"), *(_share(count, total, count, total) for count in table.totals)])
        parts += _in_parts(Table(table.column, [Cell(""), *map(Cell, table.labels)], rows))
    return parts


def _share(count: Count, size: int, overall: Count, total: int) -> Cell:
    if not isinstance(count, int):
        return Cell(count)
    ratio = count * total / (size * overall) if isinstance(overall, int) and overall else 1
    return Cell(percent(count / size), f"({count:,})", "low" if ratio < 0.8 else "high" if ratio > 1.25 else "")


def by_column_tables(evaluation: Evaluation, sensitive: Sequence[str]) -> list[Table]:
    measured = dict.fromkeys(column for results in evaluation.by_column.values() for column in results)
    columns = [column for column in measured if column in sensitive]
    rows = [
        [Cell(label(metric).capitalize())]
        + [Cell(score(r.score), f"value {number(r.value)}") if (r := results.get(c)) else Cell(ABSENT) for c in columns]
        for metric, results in evaluation.by_column.items()
        if results
    ]
    table = Table("Scores for each sensitive column alone", [Cell("Measure"), *map(Cell, columns)], rows)
    return list(_in_parts(table)) if columns else []


def alternatives_table(outcome: Outcome, shown: Evaluation | None, leaders: int = LEADERS) -> Table:
    """The leaders, then the best of each algorithm, the fair alternative and the model that the page is about."""
    trials, values = ranked(outcome), objective_values(outcome)
    roles = {"winner": outcome.best, "fair alternative": outcome.fair_alternative, "this model": shown}
    first_of_algorithm = {trial.algorithm: trial.number for trial in reversed(trials)}
    wanted = {*first_of_algorithm.values(), *(model.number for model in roles.values() if model)}
    has_objective = outcome.objective not in ("rai", "pareto", *ASPECTS)
    keys = [key for key in ("rai", *ASPECTS, "disparate_impact") if any(t.score_of(key) is not None for t in trials)]
    rows = []
    for rank, trial in enumerate(trials, start=1):
        if rank <= leaders or trial.number in wanted:
            remarks = [role for role, model in roles.items() if model and model.number == trial.number]
            remarks += ["tied"] * (bool(trial.tied_with_best) and "winner" not in remarks)
            remarks += [f"rejected: {violation.reason}" for violation in trial.violations[:1]]
            remarks += ["uses a sensitive column"] * trial.uses_sensitive
            name = model_name(trial) + f": {', '.join(remarks)}" * bool(remarks)
            figures = [values.get(trial.number)] * has_objective + [trial.score_of(key) for key in keys]
            place = f"{rank}. " * (trial.status == "ok")
            rows.append([Cell(place + name, parameters(trial)), *(Cell(score(figure, 3)) for figure in figures)])
    titles = [objective_label(outcome)] * has_objective + list(map(label, keys))
    return Table("", [Cell("Model"), *(Cell(title[0].upper() + title[1:]) for title in titles)], rows)


def drift_tables(drift: Mapping[str, Any]) -> list[Table]:
    shares = [
        [Cell(cluster_title(entry["cluster"])), *(Cell(percent(entry[key])) for key in ("share_at_fit", "share_now"))]
        for entry in drift.get("clusters", [])
    ]
    features = [
        [Cell(entry["column"]), Cell(score(entry["psi"], 3)), Cell(_shift_in_words(entry["psi"]))]
        for entry in sorted(drift.get("features", []), key=lambda entry: -entry["psi"])
    ]
    tables = [
        Table("Share of the rows in each cluster", [Cell(""), Cell("At the fit"), Cell("Now")], shares),
        Table("Change in each column", [Cell("Column"), Cell("Stability index"), Cell("Shift")], features),
    ]
    return [table for table in tables if table.rows]


def _shift_in_words(psi: float) -> str:
    return "little" if psi < 0.1 else "moderate" if psi < 0.25 else "large"
