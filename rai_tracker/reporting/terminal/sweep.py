"""What a sweep prints: the choices made, the answer, the segments, then the warnings. A multirun lists its winners."""

from collections.abc import Iterator, Mapping, Sequence

from rai_tracker.comparison.policy_checks import own_verdict
from rai_tracker.evaluation.ranking import STABILITY, near_counts
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting import reasons, verdict
from rai_tracker.reporting.figures import ABSENT, impact_text, model_name, score, score_text, sizes_text
from rai_tracker.reporting.preparation import table_lines
from rai_tracker.reporting.progress import progress_sentence
from rai_tracker.reporting.standings import objective_label, objective_values
from rai_tracker.reporting.terminal.segments import finding_lines, segment_lines
from rai_tracker.reporting.terminal.table import ASPECT_HEADINGS, aligned, aspect_cells, wrapped
from rai_tracker.store.runs import Outcome, Sweep
from rai_tracker.wording import percent

_MOST_FRONT = 10


def sweep_lines(sweep: Sweep) -> Iterator[str]:
    outcome = sweep.outcome
    trials = reasons.trials_sentence(outcome, with_reasons=outcome.best is None)
    yield from wrapped(*table_lines(sweep.setup), " ".join(filter(None, [reasons.reference_sentence(sweep), trials])))
    if (best := outcome.best) is not None:
        headline = verdict.headline(sweep.model_copy(update={"evaluation": best}))  # An interrupted sweep has none.
        remarks = verdict.fairness_sentence(best), reasons.lifted_sentence(outcome), progress_sentence(sweep.progress)
        yield from ["", *wrapped(headline, *remarks), "", *segment_lines(best, sweep.description), ""]
        is_natural = sweep.reference is not None and sweep.reference.kind == "natural"
        if outcome.pareto_front:
            yield from [*aligned(_front_rows(outcome)), ""]
        elif is_natural:
            yield from [f"For finer segments, sweep again with --clusters {len(best.sizes) + 1:d} or more.", ""]
        elif len(near := near_counts(outcome.best_by_clusters, best)) > 1:
            yield from [*aligned(_count_rows(outcome, near)), ""]
    alternatives = reasons.fair_alternative_sentence(outcome), reasons.blind_alternative_sentence(outcome)
    yield from wrapped(*finding_lines(outcome.findings), *alternatives)


def _count_rows(outcome: Outcome, shown: list[Evaluation]) -> list[list[str]]:
    """The best model of each count, with what helps to choose among them."""
    values = objective_values(outcome)
    objective = "RAI" if outcome.objective == "rai" else objective_label(outcome)
    rows = [["--clusters", *(str(len(trial.sizes)) for trial in shown)]]
    rows.append([objective, *(score(values[trial.number]) for trial in shown)])
    rows.append(["stability", *(score_text(STABILITY, trial.scores.get(STABILITY)) for trial in shown)])
    rows.append(["disparate impact", *map(impact_text, shown)])
    if all("outcome_separation" in trial.scores for trial in shown):
        rows.append(["outcome explained", *(percent(trial.scores["outcome_separation"]) for trial in shown)])
    return [row for row in rows if set(row[1:]) != {ABSENT}]


def _front_rows(outcome: Outcome) -> list[list[str]]:
    front = sorted((t for t in outcome.trials if t.number in outcome.pareto_front), key=lambda t: -(t.rai or 0))
    rows = [[model_name(trial), score(trial.rai), *aspect_cells(trial)] for trial in front[:_MOST_FRONT]]
    return [["front", "RAI", *ASPECT_HEADINGS], *rows]


def multirun_lines(sweeps: Sequence[tuple[Mapping[str, str], Sweep]]) -> list[str]:
    """Each comes with the values that set it apart. Those of the same data and scoring form a block, best first."""
    blocks: dict[tuple[str, str], list[list[str]]] = {(s.setup.data_id, s.setup.scoring_id): [] for _, s in sweeps}
    for values, sweep in sorted(sweeps, key=lambda pair: -((pair[1].evaluation and pair[1].evaluation.rai) or 0)):
        blocks[sweep.setup.data_id, sweep.setup.scoring_id].append([*values.values(), *_winner_cells(sweep)])
    rows = [[*sweeps[0][0], "winner", "RAI", *ASPECT_HEADINGS, "sizes", "name"]]
    for block in blocks.values():
        rows += [[], *block] if len(rows) > 1 else block
    lines = aligned(rows)
    if len(blocks) > 1:
        what = " and ".join(w for at, w in enumerate(("data", "scoring")) if len({ids[at] for ids in blocks}) > 1)
        lines.append(f"Scores compare only within a block: the blocks differ in their {what}.")
    verdicts = {sweep.name: own_verdict(sweep) for _, sweep in sweeps if sweep.evaluation}
    return lines + [f"{name} fails the policy." for name, v in verdicts.items() if v is not None and not v.passed]


def _winner_cells(sweep: Sweep) -> list[str]:
    if (best := sweep.evaluation) is None:
        why = "none within the limits" if sweep.state == "finished" else "interrupted"
        return [why, *[ABSENT] * (len(ASPECT_HEADINGS) + 2), sweep.name]
    return [best.title, score(best.rai, 3), *aspect_cells(best), sizes_text(best), sweep.name]
