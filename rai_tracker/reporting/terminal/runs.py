"""What the commands that look at earlier runs print."""

from collections.abc import Iterator, Sequence

from rai_tracker.comparison.gate import Verdict
from rai_tracker.comparison.history import Step
from rai_tracker.comparison.leaderboard import Leaderboard
from rai_tracker.comparison.references import scored
from rai_tracker.comparison.side_by_side import Difference, Movement, SideBySide
from rai_tracker.errors import counted
from rai_tracker.reporting.terminal.table import ASPECT_HEADINGS, aligned, aspect_cells, sizes_cell
from rai_tracker.store.runs import Run

_MOST_CLUSTERS = 21
_MOST_KEYS = 25


def side_by_side_lines(comparison: SideBySide) -> Iterator[str]:
    runs, pairings = comparison.runs, comparison.pairings
    evaluations = [scored(run) for run in runs]
    rows = [
        ["", *(run.name for run in runs)],
        ["run", *((run.run_id or "-")[:8] for run in runs)],
        ["model", *(e.title for e in evaluations)],
        ["status", *(e.status for e in evaluations)],
        *(
            [p, *(str(e.params.get(p, "-")) for e in evaluations)]
            for p in {p: 0 for e in evaluations for p in e.params}
        ),
        ["sizes", *map(sizes_cell, evaluations)],
        ["findings", *(", ".join(dict.fromkeys(f.code for f in e.findings)) or "none" for e in evaluations)],
    ]
    totals = {"rai": 0, "min_aspect": 0} | {aspect: 0 for e in evaluations for aspect in e.aspects}
    for keys in (totals, {metric: 0 for e in evaluations for metric in e.scores}):
        rows.append([""])
        for key in keys:
            changes = [None, *(pairing.differences.get(key) for pairing in pairings)]
            rows.append(
                [key, *(_figure(e.score_of(key), change) for e, change in zip(evaluations, changes, strict=True))]
            )
    yield from [*aligned(rows), ""]
    if changes_shown := [change for pairing in pairings for change in pairing.differences.values()]:
        known = any(change.noise is not None for change in changes_shown)
        noise = (
            "* marks those beyond the metrics' noise"
            if known
            else "their noise is unknown, as no run was measured twice"
        )
        yield f"Changes are from {runs[0].name}; {noise}."
    for run, pairing in zip(runs[1:], pairings, strict=True):
        if not pairing.comparable:
            yield f"! {run.name} is not comparable with {runs[0].name}: {pairing.reason}."
        elif pairing.shared:
            ours, theirs = (shared["rai"] for shared in pairing.shared)
            yield f"{run.name} is {pairing.reason}: rai {theirs:.3f} against {ours:.3f}."
        if pairing.movement is not None:
            yield from _movement(pairing.movement, runs[0], run)
    if differing := list(comparison.config_differences.items()):
        yield from [
            "",
            "Config keys that differ:",
            *aligned([[key, *values] for key, values in differing[:_MOST_KEYS]]),
        ]
        if len(differing) > _MOST_KEYS:
            yield f"  and {len(differing) - _MOST_KEYS} more, which --json lists"


def leaderboard_lines(board: Leaderboard, most: int) -> Iterator[str]:
    yield (
        f"{board.sweep}: {counted(len(board.runs), 'trial')} within the limits, ranked by {board.objective}; "
        f"{board.left_out} rejected or failed"
    )
    other = [] if board.objective in ("rai", "pareto") else [board.objective]
    rows = [["", "run", "model", *other, "RAI", *ASPECT_HEADINGS, "sizes", "findings"]]
    for place, (run, value) in enumerate(zip(board.runs[:most], board.values, strict=False), start=1):
        trial = scored(run)
        totals = [*(_figure(value) for _ in other), _figure(trial.rai)]
        findings = ", ".join(dict.fromkeys(finding.code for finding in trial.findings))
        rows.append([str(place), run.name, trial.title, *totals, *aspect_cells(trial), sizes_cell(trial), findings])
    yield from ["", *aligned(rows)]
    if board.runs and scored(board.runs[0]).confirmed is not None:
        yield "\nThe winner leads by its mean over fresh seeds; the figures are each trial's own."


def history_lines(steps: Sequence[Step], most: int) -> Iterator[str]:
    shown = steps[-most:]
    which = f"the last {len(shown)} of " if len(shown) < len(steps) else ""
    yield from [f"{steps[0].run.experiment}: {which}{counted(len(steps), 'run')}, oldest first", ""]
    rows = [["time", "run", "name", "commit", "model", "RAI", "change", *ASPECT_HEADINGS]]
    for step in shown:
        run, evaluation = step.run, scored(step.run)
        commit = (run.git_commit or "-")[:7] + "+dirty" * bool(run.git_dirty)
        change = "" if step.change is None else f"{step.change:+.3f}"
        identity = [f"{run.time.astimezone():%Y-%m-%d %H:%M}", (run.run_id or "-")[:8], run.name, commit]
        status = "" if evaluation.status == "ok" else evaluation.status
        rows.append([*identity, evaluation.title, _figure(evaluation.rai), change, *aspect_cells(evaluation), status])
    heading, *lines = aligned(rows)
    yield heading
    for step, line in zip(shown, lines, strict=True):
        if step.break_reason:
            yield f"  --- not comparable across this line: {step.break_reason} ---"
        yield line
    yield ""


def gate_lines(run: Run, verdict: Verdict) -> Iterator[str]:
    yield from (f"{'pass' if check.passed else 'FAIL'}  {check.name}: {check.message}" for check in verdict.checks)
    yield f"{run.name} {'passes' if verdict.passed else 'fails'} the gate."


def _figure(value: float | None, difference: Difference | None = None) -> str:
    if value is None:
        return "-"
    if difference is None or round(difference.change, 3) == 0:
        return f"{value:.3f}"
    return f"{value:.3f} ({difference.change:+.3f}){' *' * bool(difference.exceeds_noise)}"


def _movement(movement: Movement, first: Run, other: Run) -> Iterator[str]:
    yield f"\nRows by cluster in {first.name} (down) and {other.name} (across); ARI {movement.adjusted_rand:.2f}"
    if max(len(movement.from_clusters), len(movement.to_clusters)) > _MOST_CLUSTERS:
        yield "  Too many clusters to print; --json has the table."
        return
    down, across = (
        ["noise" if c < 0 else str(c) for c in side] for side in (movement.from_clusters, movement.to_clusters)
    )
    yield from aligned([["", *across], *([name, *row] for name, row in zip(down, movement.rows, strict=True))])
