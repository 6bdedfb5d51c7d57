"""The tables of the report, as cells of text."""

from collections.abc import Iterator
from typing import NamedTuple

from rai_tracker.description.small_cells import Range, count_ranges
from rai_tracker.evaluation.ranking import CONDITIONS
from rai_tracker.evaluation.record import ASPECTS, Evaluation
from rai_tracker.evaluation.verdict import FOUR_FIFTHS
from rai_tracker.reporting.figures import label, model_name, number, parameters, score
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.reporting.standings import objective_label, objective_values, ranked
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


def profile_tables(subject: Subject) -> list[Table]:
    description, rows = subject.description, []
    heading = [Cell(subject.title(cluster.name), f"{cluster.rows:,} rows") for cluster in description.clusters]
    for profile in description.profiles:
        shares = ["" if share is None else percent(share) for share in profile.shares] or [""] * len(profile.values)
        *cells, overall = map(Cell, profile.texts, shares)
        rows.append([Cell(profile.column, profile.statistic), overall, *cells])
    return list(_in_parts(Table("Typical values", [Cell("Column"), Cell("All rows"), *heading], rows))) if rows else []


def share_tables(subject: Subject) -> Iterator[Table]:
    description = subject.description
    names = [*(subject.title(cluster.name) for cluster in description.clusters), "All rows"]
    for table in (*description.groups, *description.outcome_counts):
        lines = count_ranges(table, [cluster.rows for cluster in description.clusters])
        rows = [[Cell(name), *map(_share, line, lines[-1])] for name, line in zip(names, lines, strict=True)]
        yield from _in_parts(Table(table.column, [Cell(""), *map(Cell, table.labels)], rows))


def outcome_tables(subject: Subject) -> Iterator[Table]:
    """Each outcome by segment and group."""
    segments = subject.evaluation.segments
    for outcome, groups in segments[0].outcomes_by_group.items() if segments else ():
        written = number if outcome in segments[0].outcomes else percent
        rows = [
            [Cell(subject.title(segment.cluster))]
            + [Cell("withheld" if v is None else written(v)) for v in segment.outcomes_by_group[outcome].values()]
            for segment in segments
        ]
        yield from _in_parts(Table(f"{outcome}, by group", [Cell(""), *map(Cell, groups)], rows))


def _share(count: Range, overall: Range) -> Cell:
    ratio = count.share / overall.share if count.share is not None and overall.share else 1
    mark = "low" if ratio < FOUR_FIFTHS else "high" if ratio > 1 / FOUR_FIFTHS else ""
    return Cell(count.share_text(), f"({count.rows_text()})", mark)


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
        yield f"passed over as it {CONDITIONS[trial.passed_over].one}"
    if trial.uses_sensitive and trial.passed_over != "uses_sensitive":
        yield CONDITIONS["uses_sensitive"].one


def drift_tables(subject: Subject) -> list[Table]:
    drift = subject.evaluation.drift or {}
    shares = [
        [Cell(subject.title(entry["cluster"])), *(Cell(percent(entry[key])) for key in ("share_at_fit", "share_now"))]
        for entry in drift.get("clusters", [])
    ]
    features = [
        [Cell(entry["column"]), Cell(_shift_in_words(entry["psi"]), beside(entry["psi"], 0.1, 0.25, decimals=3))]
        for entry in sorted(drift.get("features", []), key=lambda entry: -entry["psi"])
    ]
    tables = [
        Table("Share of the rows in each segment", [Cell(""), Cell("At the fit"), Cell("Now")], shares),
        Table("Change in each column", [Cell("Column"), Cell("Change")], features),
    ]
    return [table for table in tables if table.rows]


def _shift_in_words(psi: float) -> str:
    return "little" if psi < 0.1 else "moderate" if psi < 0.25 else "large"
