"""The CSV artifacts, which are safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rai_tracker.data.files.writing import spreadsheet_safe
from rai_tracker.description.records import CountTable, Description, Profile
from rai_tracker.description.small_cells import count_ranges
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting.frames import column_order, trial_row
from rai_tracker.reporting.markup import writable
from rai_tracker.reporting.standings import objective_values, ranked
from rai_tracker.store.runs import Outcome

ALL_ROWS = "all"


def sizes_csv(evaluation: Evaluation) -> str:
    sizes = [*evaluation.sizes.items(), *[("noise", evaluation.noise_rows)] * bool(evaluation.noise_rows)]
    total = sum(rows for _, rows in sizes)
    return _csv(["cluster", "rows", "share"], ([name, rows, round(rows / total, 4)] for name, rows in sizes))


def segments_csv(evaluation: Evaluation) -> str:
    """An outcome takes a column for its mean, or one for each value's share; then one for each group."""
    rows = [
        segment.model_dump(exclude={"outcomes", "outcomes_by_group"})
        | {
            f"outcome/{column}" + f"={value}" * bool(value): figure
            for column, found in segment.outcomes.items()
            for value, figure in (found if isinstance(found, dict) else {"": found}).items()
        }
        | {
            f"outcome/{outcome}/{group}": figure
            for outcome, groups in segment.outcomes_by_group.items()
            for group, figure in groups.items()
        }
        for segment in evaluation.segments
    ]
    names = list(dict.fromkeys(name for row in rows for name in row))
    return _csv(names, ([row.get(name) for name in names] for row in rows))


def counts_csv(description: Description, tables: list[CountTable], value_heading: str) -> str:
    """A line per column, cluster and value. `share` is of the cluster's rows; a hidden count has a range instead."""
    names, sizes = [*(c.name for c in description.clusters), ALL_ROWS], [c.rows for c in description.clusters]
    lines = (
        [
            table.column,
            name,
            label,
            count,
            *([round(part.least / part.of, 4), None] if isinstance(count, int) else [None, part.share_text()]),
        ]
        for table in tables
        for name, counts, parts in zip(names, [*table.counts, table.totals], count_ranges(table, sizes), strict=True)
        for label, count, part in zip(table.labels, counts, parts, strict=True)
    )
    return _csv(["column", "cluster", value_heading, "rows", "share", "share_range"], lines)


def profiles_csv(description: Description, profiles: list[Profile]) -> str:
    """A line per cluster. A category takes two columns: its most common value, and that value's share."""
    sizes = [cluster.rows for cluster in description.clusters]
    columns: list[Sequence[object]] = [
        ["cluster", *(cluster.name for cluster in description.clusters), ALL_ROWS],
        ["rows", *sizes, sum(sizes)],
    ]
    for profile in profiles:
        columns.append([profile.column, *profile.values])
        if profile.shares:
            columns.append([f"{profile.column} (share)", *profile.shares])
    heading, *lines = zip_longest(*columns)
    return _csv(heading, lines)


def leaderboard_csv(outcome: Outcome) -> str:
    values = objective_values(outcome)
    rows = [
        {"rank": rank if trial.status == "ok" else None, "objective": values.get(trial.number)}
        | trial_row(trial)
        | {"cluster_sizes": " ".join(map(str, trial.cluster_sizes[:50])) + " …" * (len(trial.cluster_sizes) > 50)}
        for rank, trial in enumerate(ranked(outcome), start=1)
    ]
    names = column_order(rows)
    return _csv(names, ([row.get(name) for name in names] for row in rows))


def _csv(heading: Sequence[object], lines: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(
        [cell if cell is None or isinstance(cell, int | float) else spreadsheet_safe(str(cell)) for cell in line]
        for line in (heading, *lines)
    )
    return writable(text.getvalue())
