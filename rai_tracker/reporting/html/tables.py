"""The tables of the report, as cells of text."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rai_tracker.description.records import CountTable, Description, Profile, cluster_title
from rai_tracker.description.small_cells import Range, count_ranges
from rai_tracker.evaluation.record import ASPECTS, Evaluation
from rai_tracker.evaluation.verdict import FOUR_FIFTHS
from rai_tracker.reporting.figures import ABSENT, label, model_name, number, parameters, score
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.reporting.standings import objective_label, objective_values, ranked
from rai_tracker.reporting.verdict import PASSED_OVER
from rai_tracker.wording import beside, percent

COLUMNS_PER_TABLE = 6
"""More would not fit on paper, so a wide table continues in further ones."""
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
            Cell(typical(value), "" if share is None else percent(share))
            for value, share in zip(profile.values, shares, strict=True)
        ]
        rows.append([Cell(profile.column, profile.statistic), cells[-1], *cells[:-1]])
    table = Table(caption, [Cell("Column"), Cell("All", f"{total:,} rows"), *heading], rows)
    return list(_in_parts(table)) if rows else []


def typical(value: float | str | None) -> str:
    if isinstance(value, float):
        return f"{value:{',' * (abs(value) >= 10_000)}.15g}"
    return ABSENT if value is None else "withheld" if value in ("<5", "hidden") else value


def share_tables(description: Description, tables: Sequence[CountTable]) -> list[Table]:
    names = [*(cluster_title(cluster.name) for cluster in description.clusters), "All rows"]
    parts = list[Table]()
    for table in tables:
        lines = count_ranges(table, [cluster.rows for cluster in description.clusters])
        rows = [[Cell(name), *map(_share, line, lines[-1])] for name, line in zip(names, lines, strict=True)]
        parts += _in_parts(Table(table.column, [Cell(""), *map(Cell, table.labels)], rows))
    return parts


def _share(count: Range, overall: Range) -> Cell:
    ratio = count.share / overall.share if count.share is not None and overall.share else 1
    mark = "low" if ratio < FOUR_FIFTHS else "high" if ratio > 1 / FOUR_FIFTHS else ""
    return Cell(count.share_text(), f"({count.rows_text()})", mark)


def by_column_tables(subject: Subject, sensitive: Sequence[str]) -> list[Table]:
    by_column = subject.evaluation.by_column
    measured = dict.fromkeys(column for results in by_column.values() for column in results)
    columns = [column for column in measured if column in sensitive]
    rows = [
        [Cell(label(metric).capitalize())]
        + [
            Cell(subject.figure(metric, r.score), raw_value(r.value, r.score))
            if (r := results.get(c))
            else Cell(ABSENT)
            for c in columns
        ]
        for metric, results in by_column.items()
        if results.keys() & columns
    ]
    table = Table("Scores for each sensitive column alone", [Cell("Measure"), *map(Cell, columns)], rows)
    return list(_in_parts(table)) if columns else []


def raw_value(value: float | None, its_score: float | None) -> str:
    """Left out where it is the score, which would then stand twice, rounded in two ways."""
    return "" if value == its_score else f"value {number(value)}"


def alternatives_table(subject: Subject, leaders: int = LEADERS) -> Table:
    """The leaders, then the best of each algorithm, the fair alternative and the model that the page is about."""
    outcome = subject.outcome
    assert outcome is not None
    trials, values = ranked(outcome), objective_values(outcome)
    shown = subject.run.evaluation if subject.run.kind == "trial" else None
    roles = {"winner": outcome.best, "fair alternative": outcome.fair_alternative, "this model": shown}
    if (top := outcome.highest_score) is not None and top.passed_over:
        roles["highest score"] = top
    first_of_algorithm = {trial.algorithm: trial.number for trial in reversed(trials)}
    wanted = {*first_of_algorithm.values(), *(model.number for model in roles.values() if model)}
    has_objective = outcome.objective not in ("rai", "pareto", "disparate_impact", *ASPECTS)
    keys = [key for key in ("rai", "disparate_impact", *ASPECTS) if any(t.score_of(key) is not None for t in trials)]
    rows, twins = [], dict[str | None, Evaluation]()
    for rank, trial in enumerate(trials, start=1):
        if rank <= leaders or trial.number in wanted:
            remarks = [role for role, model in roles.items() if model and model.number == trial.number]
            remarks += _standing(trial, twins.setdefault(trial.partition_id, trial), "winner" in remarks)
            name = model_name(trial) + f": {', '.join(remarks)}" * bool(remarks)
            figures = [score(values.get(trial.number))] * has_objective
            figures += [subject.figure(key, trial.score_of(key)) for key in keys]
            place = f"{rank}. " * (trial.status == "ok")
            rows.append([Cell(place + name, parameters(trial)), *map(Cell, figures)])
    titles = [objective_label(outcome)] * has_objective + list(map(label, keys))
    return Table("", [Cell("Model"), *(Cell(title[0].upper() + title[1:]) for title in titles)], rows)


def _standing(trial: Evaluation, twin: Evaluation, is_winner: bool) -> Iterator[str]:
    """Why a model stands where it does, if its score does not say so."""
    if trial.violations:
        yield f"rejected: {trial.violations[0].reason}"
    if trial.confirmed:
        tied = " (tied)" * (bool(trial.tied_with_best) and not is_winner)
        yield f"finalist at {trial.confirmed.mean:.3f} when measured again{tied}"
    if twin is not trial and trial.partition_id is not None:
        yield f"the same clusters as trial {twin.number}"
    if trial.passed_over:
        yield f"passed over as it {PASSED_OVER[trial.passed_over]}"
    if trial.uses_sensitive and trial.passed_over != "uses_sensitive":
        yield PASSED_OVER["uses_sensitive"]


def drift_tables(drift: Mapping[str, Any]) -> list[Table]:
    shares = [
        [Cell(cluster_title(entry["cluster"])), *(Cell(percent(entry[key])) for key in ("share_at_fit", "share_now"))]
        for entry in drift.get("clusters", [])
    ]
    features = [
        [Cell(entry["column"]), Cell(_shift_in_words(entry["psi"]), beside(entry["psi"], 0.1, 0.25, decimals=3))]
        for entry in sorted(drift.get("features", []), key=lambda entry: -entry["psi"])
    ]
    tables = [
        Table("Share of the rows in each cluster", [Cell(""), Cell("At the fit"), Cell("Now")], shares),
        Table("Change in each column", [Cell("Column"), Cell("Change")], features),
    ]
    return [table for table in tables if table.rows]


def _shift_in_words(psi: float) -> str:
    return "little" if psi < 0.1 else "moderate" if psi < 0.25 else "large"
