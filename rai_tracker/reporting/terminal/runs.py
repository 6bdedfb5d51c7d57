"""What the commands that look at earlier runs print."""

from collections.abc import Iterator, Sequence

from rai_tracker.comparison.against import incomparability
from rai_tracker.comparison.gate import GateResult
from rai_tracker.comparison.history import Step
from rai_tracker.comparison.leaderboard import Leaderboard
from rai_tracker.comparison.references import emptiness, scored
from rai_tracker.comparison.side_by_side import Movement, SideBySide
from rai_tracker.errors import counted
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting.figures import impact_text, score, score_text
from rai_tracker.reporting.progress import changes_text, progress_sentence, side_effects_sentence, verdict_sentence
from rai_tracker.reporting.terminal.table import ASPECT_HEADINGS, aligned, aspect_cells, wrapped
from rai_tracker.reporting.verdict import fairness_claims, fairness_sentence
from rai_tracker.store.runs import Run
from rai_tracker.wording import percent, shortened

_MOST_CLUSTERS = 12
_LONGEST_NAME = 24
_BESIDE = {"cluster_stability": "stable", "outcome_separation": "outcome"}


def side_by_side_lines(comparison: SideBySide) -> Iterator[str]:
    """The runs' own scores are shown only where they can be compared."""
    first, *others = runs = comparison.runs
    models = [scored(run) for run in runs]
    are_alike = not any(incomparability(models[0], model) for model in models)
    beside = {key: name for key, name in _BESIDE.items() if any(key in model.values for model in models)}
    rows = [["run", "model", *["RAI", *ASPECT_HEADINGS] * are_alike, "impact", *beside.values()]]
    for run, model in zip(runs, models, strict=True):
        own = [score(model.rai), *aspect_cells(model)] * are_alike
        figures = [score_text(key, model.values.get(key)) for key in beside]
        status = [model.status] * (model.status != "ok")
        rows.append([shortened(run.name, _LONGEST_NAME), model.title, *own, impact_text(model), *figures, *status])
    yield from [*aligned(rows), ""]
    for run, pairing in zip(others, comparison.pairings, strict=True):
        progress = pairing.progress
        yield from wrapped(f"{run.name} changed: {changes_text(progress)}.")
        yield from wrapped(progress_sentence(progress), indent="  ")
        if len(others) == 1 and progress.against:
            yield from wrapped(side_effects_sentence(progress.against, scored(run)), indent="  ")
        if len(others) == 1 and pairing.movement is not None:
            yield from _movement(pairing.movement, first, run)
    yield "\nEvery metric and setting is in --json."


def leaderboard_lines(board: Leaderboard, most: int) -> Iterator[str]:
    yield (
        f"{board.sweep}: {counted(len(board.runs), 'trial')} within the limits, ranked by {board.objective}; "
        f"{board.left_out} rejected or failed"
    )
    other = [] if board.objective in ("rai", "pareto") else [board.objective]
    rows = [["", "run", "model", *other, "RAI", *ASPECT_HEADINGS, "impact", "passed over"]]
    for place, (run, value) in enumerate(zip(board.runs[:most], board.values, strict=False), start=1):
        trial = scored(run)
        totals = [*(score(value, 3) for _ in other), score(trial.rai, 3)]
        passed_over = [trial.passed_over] if trial.passed_over else []
        name = shortened(run.name, _LONGEST_NAME)
        rows.append([str(place), name, trial.title, *totals, *aspect_cells(trial), impact_text(trial), *passed_over])
    yield from ["", *aligned(rows)]
    if board.runs and scored(board.runs[0]).confirmed is not None:
        yield "\nThe winner leads by its mean over fresh seeds; the figures are each trial's own."


def history_lines(steps: Sequence[Step], most: int) -> Iterator[str]:
    shown = steps[-most:]
    which = f"the last {len(shown)} of " if len(shown) < len(steps) else ""
    yield f"{steps[0].run.experiment}: {which}{counted(len(steps), 'run')}, oldest first"
    for step, previous in zip(shown, [None, *steps][-len(shown) - 1 :], strict=False):
        run, model, progress = step.run, scored(step.run), step.run.progress
        commit = f", commit {run.git_commit[:7]}{'+dirty' * bool(run.git_dirty)}" if run.git_commit else ""
        when = f"{run.time.astimezone():%Y-%m-%d %H:%M}, run {(run.run_id or '-')[:8]}{commit}"
        yield from ["", *wrapped(f"{run.name}: {model.title} ({when})")]
        # A run's own score stands only where there is no pair that it could be mistaken for.
        own = None if progress and progress.against else f"Its RAI score is {score(model.rai)}."
        changed = None
        if progress and progress.since:
            since = "" if previous and previous.run.name == progress.since else f' since "{progress.since}"'
            changed = f"Changed{since}: {changes_text(progress)}."
        faults = f"Rejected: {model.violations[0].message}." if model.violations else None
        yield from wrapped(changed, own, progress_sentence(progress), faults, _standing(model), indent="  ")
    yield ""
    if any((made := step.run.progress) and made.against and made.against.basis != "record" for step in shown):
        yield from wrapped("Each pair is scored on terms that both share, so a model's score can differ between steps.")


def _standing(model: Evaluation) -> str:
    """What depends on no scoring, and so can be read down the list."""
    parts = [fairness_claims(model.verdict)]
    if (stability := model.values.get("cluster_stability")) is not None:
        parts.append(f"Stability {score_text('cluster_stability', stability)}.")
    if (explained := model.values.get("outcome_separation")) is not None:
        parts.append(f"It explains {percent(explained)} of the outcome.")
    if flaw := emptiness(model):
        parts.append(f"It {flaw}.")
    return " ".join(filter(None, parts))


def gate_lines(run: Run, result: GateResult) -> Iterator[str]:
    for check in result.checks:
        yield f"{'pass' if check.passed else 'FAIL'}  {check.name}: {check.message}"
    if run.evaluation is not None:
        yield from wrapped(fairness_sentence(run.evaluation))
    if result.against is not None:
        yield from wrapped(verdict_sentence(result.against))
    yield f"{run.name} {'passes' if result.passed else 'fails'} the gate."


def _movement(movement: Movement, first: Run, other: Run) -> Iterator[str]:
    yield f"\nRows by cluster in {first.name} (down) and {other.name} (across); ARI {movement.adjusted_rand:.2f}"
    if max(len(movement.from_clusters), len(movement.to_clusters)) > _MOST_CLUSTERS:
        yield "  Too many clusters to print; --json has the table."
        return
    down, across = (
        ["noise" if c < 0 else str(c) for c in side] for side in (movement.from_clusters, movement.to_clusters)
    )
    yield from aligned([["", *across], *([name, *row] for name, row in zip(down, movement.rows, strict=True))])


def policy_lines(verdict: GateResult | None) -> list[str]:
    if verdict is None:
        return []
    if verdict.passed:
        return [f"It meets the policy ({counted(len(verdict.checks), 'check')})."]
    broken = [f"FAIL  {check.name}: {check.message}" for check in verdict.checks if not check.passed]
    return ["It does not meet the policy:", *broken]
