"""The files that are logged with a run. Its CSV files are safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from rai_tracker.data.files.writing import spreadsheet_safe
from rai_tracker.description.records import CountTable, Description, Segment, cluster_title
from rai_tracker.description.small_cells import count_ranges
from rai_tracker.reporting.charts.clusters import accuracy_sentence, sizes_svg, tree_svg
from rai_tracker.reporting.charts.sweep import sweep_charts
from rai_tracker.reporting.frames import column_order, trial_row
from rai_tracker.reporting.html.report import report_html
from rai_tracker.reporting.markup import one_line, writable
from rai_tracker.reporting.standings import objective_values, ranked
from rai_tracker.store.runs import Outcome, Run, Sweep

_ALL_ROWS = "all"
_MOST_SIZES = 50


def run_artifacts(run: Run) -> dict[str, str]:
    """Text by file name. A file with nothing to show is left out, so a failed trial has only its error."""
    evaluation, files = run.evaluation, dict[str, str]()
    if evaluation and evaluation.status == "failed":
        files["error.txt"] = f"{one_line(evaluation.error or 'Unknown error')}\n"
    elif evaluation:
        sizes = [*evaluation.sizes.items(), *[("noise", evaluation.noise_rows)] * bool(evaluation.noise_rows)]
        lines = [(name, rows, round(rows / evaluation.rows, 4)) for name, rows in sizes]
        files["cluster_sizes.csv"] = _csv([("cluster", "rows", "share"), *lines])
    if evaluation and evaluation.segments:
        files["segments.csv"] = _csv_of_rows([_segment_row(segment) for segment in evaluation.segments])
    if evaluation and run.description and run.description.clusters:
        files |= _described(run.description, evaluation.segment_names)
    if isinstance(run, Sweep) and run.outcome.trials:
        files["leaderboard.csv"] = _csv_of_rows(list(_leaderboard_rows(run.outcome)))
        files |= {f"{name}.svg": svg for name, svg in sweep_charts(run.outcome).items()}
        files["report.html"] = report_html(run)
    # Markup would escape whatever a caller adds to it.
    return {name: str(text) for name, text in files.items()}


def _described(description: Description, names: Mapping[int, str]) -> dict[str, str]:
    files = {
        "cluster_sizes.svg": sizes_svg(description, names),
        "groups.csv": _counts_csv(description, description.groups, "group"),
        "profiles.csv": _profiles_csv(description),
    }
    if description.outcome_counts:
        files["outcomes.csv"] = _counts_csv(description, description.outcome_counts, "value")
    if description.tree:
        rules = [f"{cluster_title(rule.cluster, names)}: {one_line(rule.text)}" for rule in description.rules]
        files["tree.svg"] = tree_svg(description, names)
        files["tree.json"] = description.model_dump_json(
            include={"tree", "tree_accuracy", "rules"}, exclude_none=True, indent=1
        )
        files["rules.txt"] = "\n".join([*rules, "", accuracy_sentence(description), ""])
    return files


def _segment_row(segment: Segment) -> dict[str, Any]:
    """An outcome takes a column for its mean, or one for each value's share; then one for each group."""
    row = segment.model_dump(exclude={"outcomes", "outcomes_by_group"})
    for column, found in segment.outcomes.items():
        figures = {f"={value}": share for value, share in found.items()} if isinstance(found, dict) else {"": found}
        row |= {f"outcome/{column}{value}": figure for value, figure in figures.items()}
    for outcome, groups in segment.outcomes_by_group.items():
        row |= {f"outcome/{outcome}/{group}": figure for group, figure in groups.items()}
    return row


def _counts_csv(description: Description, tables: list[CountTable], value_heading: str) -> str:
    """A line per column, cluster and value. `share` is of the cluster's rows; a hidden count has a range instead."""
    names, sizes = [*(c.name for c in description.clusters), _ALL_ROWS], [c.rows for c in description.clusters]
    lines: list[Sequence[object]] = [("column", "cluster", value_heading, "rows", "share", "share_range")]
    for table in tables:
        for name, counts, parts in zip(names, [*table.counts, table.totals], count_ranges(table, sizes), strict=True):
            for label, count, part in zip(table.labels, counts, parts, strict=True):
                share = (round(count / part.of, 4), None) if isinstance(count, int) else (None, part.share_text())
                lines.append((table.column, name, label, count, *share))
    return _csv(lines)


def _profiles_csv(description: Description) -> str:
    """A line per cluster. A category takes two columns: its most common value, and that value's share."""
    sizes = [cluster.rows for cluster in description.clusters]
    columns: list[Sequence[object]] = [
        ["cluster", *(cluster.name for cluster in description.clusters), _ALL_ROWS],
        ["rows", *sizes, sum(sizes)],
    ]
    for profile in description.profiles + description.outcome_means:
        columns.append([profile.column, *profile.values])
        if profile.shares:
            columns.append([f"{profile.column} (share)", *profile.shares])
    return _csv(list(zip_longest(*columns)))


def _leaderboard_rows(outcome: Outcome) -> Iterator[dict[str, Any]]:
    values = objective_values(outcome)
    for rank, trial in enumerate(ranked(outcome), start=1):
        sizes = " ".join(map(str, trial.cluster_sizes[:_MOST_SIZES])) + " …" * (len(trial.cluster_sizes) > _MOST_SIZES)
        standing = {"rank": rank if trial.status == "ok" else None, "objective": values[trial.number]}
        yield standing | trial_row(trial) | {"cluster_sizes": sizes}


def _csv_of_rows(rows: list[dict[str, Any]]) -> str:
    names = column_order(rows)
    return _csv([names, *([row.get(name) for name in names] for row in rows)])


def _csv(lines: Sequence[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(
        [cell if cell is None or isinstance(cell, int | float) else spreadsheet_safe(str(cell)) for cell in line]
        for line in lines
    )
    return writable(text.getvalue())
