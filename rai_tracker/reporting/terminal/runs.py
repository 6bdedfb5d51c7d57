"""What the commands that look at earlier runs print."""

from collections.abc import Iterator, Sequence

from rai_tracker.comparison.against import from_records
from rai_tracker.comparison.gate import GateResult
from rai_tracker.comparison.history import Step
from rai_tracker.comparison.leaderboard import Leaderboard
from rai_tracker.comparison.movement import Movement
from rai_tracker.comparison.noise import Difference
from rai_tracker.comparison.references import scored
from rai_tracker.comparison.side_by_side import SideBySide
from rai_tracker.errors import counted
from rai_tracker.reporting.progress import (
    changes_text,
    figure_text,
    progress_sentence,
    ruler_free_sentence,
    verdict_sentence,
)
from rai_tracker.reporting.terminal.table import ASPECT_HEADINGS, aligned, aspect_cells, sizes_cell
from rai_tracker.reporting.verdict import fairness_sentence
from rai_tracker.store.runs import Run
from rai_tracker.wording import percent

_MOST_CLUSTERS = 21
_MOST_KEYS = 25
_BESIDE = {"disparate_impact": "impact", "cluster_stability": "stable", "outcome_separation": "outcome"}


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
        yield f"{run.name} changed: {changes_text(pairing.progress)}."
        # Whichever came later has measured the other.
        later, measured = (run, pairing.progress.against)
        if measured is None:
            later, measured = runs[0], from_records(runs[0], run).against
        if measured is not None:
            beside = ruler_free_sentence(measured, scored(later))
            yield from (f"  {text}" for text in (f"{later.name}: {verdict_sentence(measured)}", beside) if text)
        if not pairing.comparable:
            own = "'s own scores are" if measured else " is"
            yield f"! {run.name}{own} not comparable with {runs[0].name}: {pairing.reason}."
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
        passed_over = [f"passed over: {trial.passed_over}"] if trial.passed_over else []
        findings = ", ".join(dict.fromkeys([*passed_over, *(finding.code for finding in trial.findings)]))
        rows.append([str(place), run.name, trial.title, *totals, *aspect_cells(trial), sizes_cell(trial), findings])
    yield from ["", *aligned(rows)]
    if board.runs and scored(board.runs[0]).confirmed is not None:
        yield "\nThe winner leads by its mean over fresh seeds; the figures are each trial's own."


def history_lines(steps: Sequence[Step], most: int) -> Iterator[str]:
    shown = steps[-most:]
    which = f"the last {len(shown)} of " if len(shown) < len(steps) else ""
    yield from [f"{steps[0].run.experiment}: {which}{counted(len(steps), 'run')}, oldest first", ""]
    beside = {key: name for key, name in _BESIDE.items() if any(key in scored(step.run).values for step in shown)}
    rows = [["time", "run", "name", "commit", "model", "RAI", *beside.values(), *ASPECT_HEADINGS]]
    for step in shown:
        run, evaluation = step.run, scored(step.run)
        commit = (run.git_commit or "-")[:7] + "+dirty" * bool(run.git_dirty)
        identity = [f"{run.time.astimezone():%Y-%m-%d %H:%M}", (run.run_id or "-")[:8], run.name, commit]
        figures = [figure_text(key, evaluation.values[key]) if key in evaluation.values else "-" for key in beside]
        status = "" if evaluation.status == "ok" else evaluation.status
        rows.append([*identity, evaluation.title, _figure(evaluation.rai), *figures, *aspect_cells(evaluation), status])
    heading, *lines = aligned(rows)
    yield heading
    for step, line in zip(shown, lines, strict=True):
        progress = step.progress
        if step.break_reason and not (progress and progress.against):
            yield f"  --- not comparable across this line: {step.break_reason} ---"
        yield line
        if progress and progress.since:
            kept = progress.against and progress.against.kept_share
            stayed = f" {percent(kept).capitalize()} of rows stay." if kept else ""
            yield f"      Changed: {changes_text(progress)}. {progress_sentence(progress)}{stayed}"
        elif step.change is not None:
            yield f"      RAI {step.change:+.3f}"
    yield ""
    if any(step.break_reason and step.progress and step.progress.against for step in shown):
        yield "Each RAI is on its own run's table and scoring. For each change, the earlier model was scored there too."


def gate_lines(run: Run, verdict: GateResult) -> Iterator[str]:
    yield from (f"{'pass' if check.passed else 'FAIL'}  {check.name}: {check.message}" for check in verdict.checks)
    yield from filter(None, [run.evaluation and fairness_sentence(run.evaluation)])
    if verdict.against is not None:
        yield from filter(None, [ruler_free_sentence(verdict.against, scored(run))])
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
