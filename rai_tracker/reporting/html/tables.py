"""The tables of the pages, as cells of text."""

from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

from rai_tracker.description.small_cells import Range, count_ranges
from rai_tracker.evaluation.checks.drift import NOTABLE_PSI
from rai_tracker.evaluation.ranking import CONDITIONS
from rai_tracker.evaluation.record import ASPECTS, Evaluation
from rai_tracker.evaluation.verdict import FOUR_FIFTHS
from rai_tracker.reporting.figures import (
    ABSENT,
    capitalised,
    group_outcome,
    impact_text,
    label,
    model_name,
    number,
    score,
    score_text,
    sizes_text,
)
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.reporting.standings import chosen, objective_label, objective_values, places, ranked
from rai_tracker.reporting.verdict import ANSWERS
from rai_tracker.store.runs import Outcome, Sweep
from rai_tracker.wording import beside, percent, shortened

COLUMNS_PER_TABLE = 6
"""More would not fit on paper, so a wide table continues in further ones."""
_LEADERS = 6
_PSI_BOUNDS = (NOTABLE_PSI, 0.25)
_ROLES = {"winner": "winner", "fair": "fair alternative", "top": "highest score"}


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
    heading = [Cell(subject.title(cluster.name), subject.counted(cluster.rows)) for cluster in description.clusters]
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
        rows = [
            [Cell(subject.title(segment.cluster))]
            + [Cell(group_outcome(segment, outcome, group, "withheld")) for group in groups]
            for segment in segments
        ]
        yield from _in_parts(Table(f"{outcome}, by group", [Cell(""), *map(Cell, groups)], rows))


def _share(count: Range, overall: Range) -> Cell:
    ratio = count.share / overall.share if count.share is not None and overall.share else 1
    mark = "low" if ratio < FOUR_FIFTHS else "high" if ratio > 1 / FOUR_FIFTHS else ""
    return Cell(count.share_text(), f"({count.rows_text()})", mark)


class TrialRow(NamedTuple):
    rank: int | None
    name: str
    is_leader: bool
    """It is among the first, or the sweep names it."""
    remark: str
    detail: str
    figures: dict[str, str]


def trial_rows(sweep: Sweep) -> Iterator[TrialRow]:
    outcome, values, standing = sweep.outcome, objective_values(sweep.outcome), places(sweep)
    for at, trial in enumerate(ranked(outcome)):
        rank, roles = standing.get(trial.number, (None, ()))
        named = [f"the {_ROLES[role]}" for role in roles if role in _ROLES]
        yield TrialRow(
            rank=rank,
            name=model_name(trial),
            is_leader=at < _LEADERS or bool(named),
            remark=capitalised("; ".join(filter(None, [*named, _why_not(trial)]))),
            detail="; ".join(filter(None, [sizes_text(trial), shortened(parameters(trial), 200)])),
            figures={objective_label(outcome): score(values[trial.number], 3), label("rai"): score(trial.rai, 3)}
            | {aspect: score(trial.aspects.get(aspect)) for aspect in ASPECTS}
            | ({"impact to expect": impact_text(trial)} if sweep.setup.sensitive else {}),
        )


def side_by_side(outcome: Outcome) -> Table | None:
    """The trials that the sweep names, if there are several."""
    trials: dict[int | None, tuple[str, Evaluation]] = {}
    for role, trial in chosen(outcome).items():
        trials.setdefault(trial.number, (_ROLES[role].capitalize(), trial))
    values = objective_values(outcome)
    columns = [
        {
            "Fair?": ANSWERS[trial.verdict.answer],
            "Disparate impact": score_text("disparate_impact", trial.scores.get("disparate_impact")),
            "... to expect on new people": impact_text(trial),
            objective_label(outcome): score(values[trial.number]),
            label("rai"): score(trial.rai),
            "Weakest segment's stability": score_text("cluster_stability", trial.scores.get("cluster_stability")),
            "Reads people's group": "yes" if trial.uses_sensitive else "no",
            "Why it did not win": _why_not(trial) or ABSENT,
            "Sizes": sizes_text(trial),
        }
        for _, trial in trials.values()
    ]
    if len(columns) < 2:
        return None
    shown = [name for name in columns[0] if any(column[name] != ABSENT for column in columns)]
    rows = [[Cell(capitalised(name)), *(Cell(column[name]) for column in columns)] for name in shown]
    return Table("", [Cell(role, model_name(trial)) for role, trial in trials.values()], rows)


def parameters(evaluation: Evaluation) -> str:
    return ", ".join(f"{name}={number(value)}" for name, value in evaluation.params.items())


def _why_not(trial: Evaluation) -> str:
    if trial.status == "ok":
        return CONDITIONS[trial.passed_over].one if trial.passed_over else ""
    return f"{trial.status}: {', '.join(violation.reason for violation in trial.violations) or 'see its error.txt'}"


def drift_tables(subject: Subject) -> list[Table]:
    drift = subject.evaluation.drift or {}
    shares = [
        [Cell(subject.title(entry["cluster"])), *(Cell(percent(entry[key])) for key in ("share_at_fit", "share_now"))]
        for entry in drift.get("clusters", [])
    ]
    features = [
        [Cell(entry["column"]), Cell(_shift_in_words(entry["psi"]), beside(entry["psi"], *_PSI_BOUNDS, decimals=3))]
        for entry in sorted(drift.get("features", []), key=lambda entry: -entry["psi"])
    ]
    tables = [
        Table("Share of the rows in each segment", [Cell(""), Cell("At the fit"), Cell("Now")], shares),
        Table("Change in each column", [Cell("Column"), Cell("Change")], features),
    ]
    return [table for table in tables if table.rows]


def _shift_in_words(psi: float) -> str:
    return ("little", "moderate", "large")[bisect(_PSI_BOUNDS, psi)]
