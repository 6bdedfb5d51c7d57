"""What a sweep prints: the choices made, the answer, the segments, then the warnings."""

from collections.abc import Iterator

from rai_tracker.evaluation.ranking import near_counts
from rai_tracker.evaluation.record import ASPECTS, Evaluation
from rai_tracker.reporting import reasons, verdict
from rai_tracker.reporting.figures import model_name, score, score_of
from rai_tracker.reporting.progress import against_sentence
from rai_tracker.reporting.standings import objective_label, objective_values
from rai_tracker.reporting.terminal.preparation import table_lines
from rai_tracker.reporting.terminal.segments import finding_lines, segment_lines
from rai_tracker.reporting.terminal.table import ASPECT_HEADINGS, aligned, aspect_cells
from rai_tracker.store.runs import Outcome, Sweep
from rai_tracker.wording import percent

_MOST_FRONT = 10


def sweep_lines(sweep: Sweep) -> Iterator[str]:
    outcome = sweep.outcome
    yield from table_lines(sweep.setup)
    trials = reasons.trials_sentence(outcome, with_reasons=outcome.best is None)
    yield " ".join(filter(None, [reasons.reference_sentence(sweep), trials]))
    if (best := outcome.best) is not None:
        yield from ["", _winner_sentence(outcome, best)]
        yield from filter(
            None, [verdict.fairness_sentence(best), reasons.lifted_sentence(outcome), against_sentence(sweep)]
        )
        yield from ["", *segment_lines(best, sweep.description), ""]
        if outcome.pareto_front:
            yield from [*aligned(_front_rows(outcome)), ""]
        elif len(near := near_counts(outcome.best_by_clusters, best)) > 1 and not _is_natural(sweep):
            yield from [*aligned(_count_rows(outcome, near)), ""]
    yield from finding_lines(outcome.findings)
    yield from filter(None, [reasons.fair_alternative_sentence(outcome), reasons.blind_alternative_sentence(outcome)])


def _winner_sentence(outcome: Outcome, best: Evaluation) -> str:
    noise = (
        f" ±{margin:.2f}" if best.confirmed and (margin := best.confirmed.high - best.confirmed.mean) >= 0.005 else ""
    )
    figures = f"RAI {score(best.rai)}{noise}"
    if outcome.objective not in ("rai", "pareto"):
        value = objective_values(outcome)[best.number]
        figures = f"{objective_label(outcome)} {score(value)}{noise}, RAI {score(best.rai)}"
    weakest = min((name for name in ASPECTS if name in best.aspects), key=best.aspects.__getitem__, default=None)
    aspect = f"; the weakest aspect is {weakest} ({score(best.aspects[weakest])})" if weakest else ""
    return f"{'Best so far' if outcome.stopped == 'interrupted' else 'Winner'}: {model_name(best)}, {figures}{aspect}."


def _is_natural(sweep: Sweep) -> bool:
    return sweep.reference is not None and sweep.reference.kind == "natural"


def _count_rows(outcome: Outcome, shown: list[Evaluation]) -> list[list[str]]:
    """The best model of each count, with what helps to choose among them."""
    values = objective_values(outcome)
    objective = "RAI" if outcome.objective == "rai" else objective_label(outcome)
    rows = [["--clusters", *(str(len(trial.sizes)) for trial in shown)]]
    rows.append([objective, *(score(values[trial.number]) for trial in shown)])
    for key, heading in (("cluster_stability", "stability"), ("disparate_impact", "disparate impact")):
        if any(key in trial.scores for trial in shown):
            rows.append([heading, *(score_of(key, trial.scores.get(key), {}) for trial in shown)])
    if all("outcome_separation" in trial.scores for trial in shown):
        rows.append(["outcome explained", *(percent(trial.scores["outcome_separation"]) for trial in shown)])
    return rows


def _front_rows(outcome: Outcome) -> list[list[str]]:
    front = sorted((t for t in outcome.trials if t.number in outcome.pareto_front), key=lambda t: -(t.rai or 0))
    rows = [[model_name(trial), score(trial.rai), *aspect_cells(trial)] for trial in front[:_MOST_FRONT]]
    return [["front", "RAI", *ASPECT_HEADINGS], *rows]
