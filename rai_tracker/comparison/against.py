"""Whether a run beats another. Both are measured alike, so if one is better, the other never is."""

import math
from collections.abc import Callable, Iterator

from rai_tracker.comparison.changes import changes
from rai_tracker.comparison.leaderboard import objective_of
from rai_tracker.comparison.noise import LEAST_NOISE, frozen_noise, rai_noise
from rai_tracker.comparison.references import emptiness, features_of, restated_columns, scored
from rai_tracker.errors import ConfigError, DataError, RunError
from rai_tracker.evaluation.limits import breaks, floor_figure
from rai_tracker.evaluation.record import Evaluation, Scores
from rai_tracker.evaluation.verdict import Verdict
from rai_tracker.store.progress import Against, Figure, Judgement, Measured, Progress
from rai_tracker.store.runs import Run, Sweep
from rai_tracker.wording import listed, percent, rounded_down

_FIGURES = ("disparate_impact", "cluster_stability", "outcome_separation", "tree_explainability")
_LEAST_IMPACT_MOVE = 0.05
_FEWEST_COLUMNS = 3
_OUTCOME_ERRORS, _OUTCOME_KEPT = 3.0, 0.75


class NoComparison(RunError):
    """Its message is fit to be stored."""


Measure = Callable[[Run, Run], Measured]
"""Scores two runs anew, on one table."""


def incomparability(first: Evaluation, second: Evaluation) -> str | None:
    """Why their own scores say nothing about each other."""
    changed = [
        f"{what} ({field} {getattr(first, field)[:8]} against {getattr(second, field)[:8]})"
        for what, field in (("other data", "data_id"), ("another scoring", "scoring_id"))
        if getattr(first, field) != getattr(second, field)
    ]
    return " and ".join(changed) or None


def _is_frozen_from(run: Run, earlier: Run) -> bool:
    """Whether the run applies the very model that the earlier one fitted, or applied."""
    if (origin := scored(run).origin) is None:
        return False
    fit = scored(earlier).origin or scored(earlier)
    is_same_run = origin.run_id is not None and origin.run_id in (earlier.run_id, fit.run_id)
    return is_same_run or (origin.data_id, origin.partition_id) == (fit.data_id, fit.partition_id)


def from_records(run: Run, earlier: Run, measure: Measure | None = None) -> Progress:
    """How the run stands against another. Only `measure` reads a table, where the records do not tell."""
    is_stored = run.progress is not None and _is_about(run.progress.against, earlier)
    progress = run.progress.model_copy() if run.progress and is_stored else Progress(changes=changes(earlier, run))
    try:
        progress.against = compared(run, earlier, measure)
    except (RunError, DataError, ConfigError) as why:  # The table may have changed, or a user's metric be gone.
        # An earlier release's comparison then stays, for want of a better one.
        progress.reason = None if is_stored else str(why)
    progress.since = progress.against.name if progress.against else earlier.name
    return progress


def compared(run: Run, other: Run, measure: Measure | None) -> Against:
    ours, theirs = scored(run), scored(other)
    if "failed" in (ours.status, theirs.status):
        raise NoComparison("One of them failed.")
    stored = _stored(run, other) or (back.swapped() if (back := _stored(other, run)) else None)
    if _is_frozen_from(run, other):
        return _against_fit(ours)
    if not incomparability(ours, theirs):
        noise, kept = rai_noise(run, other), stored.kept_share if stored else None
        stored = Measured(**dict(Scores.of(theirs)), own=Scores.of(ours), basis="record", noise=noise, kept_share=kept)
    if stored:
        return judged(run, other, stored)
    if measure is None:
        raise NoComparison("They have other data or scoring, and were not measured again.")
    return judged(run, other, measure(run, other))


def _stored(run: Run, other: Run) -> Measured | None:
    """What the run measured when it ended."""
    known = run.progress.against if run.progress else None
    return known if known and not known.is_outdated and known.basis != "fit" and _is_about(known, other) else None


def _is_about(against: Against | None, run: Run) -> bool:
    return against is not None and (against.key, against.number) == (run.family, scored(run).number)


def judged(run: Run, other: Run, measured: Measured) -> Against:
    ours, theirs = scored(run), scored(other)
    change = (measured.own.rai or 0) - (measured.rai or 0)
    noise = max(measured.noise or 0, LEAST_NOISE) if measured.noise is not None or abs(change) <= LEAST_NOISE else None
    exceeds = None if noise is None else abs(change) > noise
    fairer = _fairer_by(measured.own.fairness, measured.fairness)
    lost = _lost_rule(measured.own.fairness, measured.fairness)
    less_fair = list(dict.fromkeys([*_fairer_by(measured.fairness, measured.own.fairness), *lost]))
    own_flaw, their_flaw, doubt = _flaw(run, other), _flaw(other, run), None
    # An empty model's score counts for nothing, unless it falls or the other model is as empty.
    is_higher, is_lower = (exceeds is not False and sign * change > 0 for sign in (1, -1))
    gains = bool(fairer) or (is_higher and not own_flaw)
    loses = bool(less_fair) or (is_lower and (bool(own_flaw) or not their_flaw))
    traded = [*_asked_for(run, theirs), *(f"fairness by {name}" for name in fairer)] if loses else []
    verdict: Judgement
    if ours.status != "ok":
        verdict = "rejected"
    elif traded or (gains and loses):
        verdict = "trade"
    elif own_flaw and not loses and (gains or is_higher or not their_flaw):
        verdict, doubt = "unsure", f"this model {own_flaw}"
    elif not (gains or loses):
        verdict, doubt = ("unsure", f"that model {their_flaw}") if their_flaw and not own_flaw else ("same", None)
    elif exceeds is None and not (fairer or less_fair):
        verdict, doubt = "unsure", "neither was measured twice, so it may be noise"
    else:
        verdict = "better" if gains else "worse"
    before, after = ({finding.code: None for finding in evaluation.findings} for evaluation in (theirs, ours))
    return Against(
        **measured.model_dump(include=set(Measured.model_fields) - {"noise"}),
        run_id=other.run_id,
        name=other.name,
        key=other.family,
        number=theirs.number,
        change=change,
        noise=noise,
        exceeds_noise=exceeds,
        verdict=verdict,
        fairer_by=fairer,
        less_fair_by=less_fair,
        traded_for=traded,
        doubt=doubt,
        lost_rule=lost,
        their_restates=[] if _restated(run, other) else _restated(other, run),
        restates=[] if _restated(other, run) else _restated(run, other),
        # What needs refits depends on no scoring, so there each run's own figure stands.
        figures=_figures(theirs.values | measured.values, ours.values | measured.own.values),
        cluster_sizes=list(theirs.sizes.values()),
        findings_gained=[code for code in after if code not in before and _was_absent(theirs, code)],
        findings_lost=[code for code in before if code not in after and _was_absent(ours, code)],
    )


def _against_fit(evaluation: Evaluation) -> Against:
    """A frozen model against its own fit, on the metrics that need no refit. It can only hold up, or be worse."""
    origin, own = evaluation.origin, Scores.of(evaluation)
    if origin is None or origin.rai is None:
        raise NoComparison("It is scored otherwise than at its fit.")
    change, fallen = (own.rai or 0) - origin.rai, falls(evaluation)
    noise = frozen_noise(origin.rows, evaluation.rows)
    return Against(
        **dict(origin.fit),
        run_id=origin.run_id,
        name=origin.name,
        key=origin.key,
        number=origin.number,
        basis="fit",
        own=own,
        left_out=list(origin.of_refits),
        change=change,
        noise=noise,
        exceeds_noise=abs(change) > noise,
        verdict="worse" if fallen else "same" if evaluation.status == "ok" else "rejected",
        less_fair_by=_fairer_by(origin.fit.fairness, own.fairness),
        falls=fallen,
        figures=_figures(origin.fit.values, own.values),
        cluster_sizes=list(evaluation.sizes.values()),
        findings_gained=[finding.code for finding in evaluation.findings if finding.code == "drift"],
    )


def falls(evaluation: Evaluation) -> list[str]:
    """What a frozen model has lost since its fit, beyond chance. Each is a reason to fit it again."""
    if (origin := evaluation.origin) is None:
        return []
    fallen, then, now = [], origin.fit.fairness, evaluation.verdict
    if origin.rai is not None and origin.rai - (evaluation.rai or 0) > frozen_noise(origin.rows, evaluation.rows):
        fallen.append(f"its score fell from {origin.rai:.2f} to {evaluation.rai or 0:.2f} (both without refits)")
    # Other rows move the impact too, so here a loss of the rule counts only where it is proven.
    unfair = [name for name in _lost_rule(now, then) if now.columns[name].answer == "no"]
    for name in dict.fromkeys([*_fairer_by(then, now), *unfair]):
        before, after = (rounded_down(verdict.columns[name].expected) for verdict in (then, now))
        fallen.append(f"its disparate impact by {name} fell from {before} to {after}")
    first, second = (values.get("outcome_separation") for values in (origin.fit.values, evaluation.values))
    if first is not None and second is not None and second < _OUTCOME_KEPT * first:
        # The root of an explained share is a correlation, whose Fisher transform has a variance of 1 / rows.
        gap = math.atanh(math.sqrt(min(first, 0.999))) - math.atanh(math.sqrt(second))
        if gap > _OUTCOME_ERRORS * math.sqrt(1 / origin.rows + 1 / evaluation.rows):
            fallen.append(f"the share of the outcome that it explains fell from {percent(first)} to {percent(second)}")
    return fallen


def _lost_rule(now: Verdict, then: Verdict) -> list[str]:
    """The sensitive columns by which the four-fifths rule was met, and no longer is."""
    shared = [name for name in then.columns if name in now.columns and now.columns[name].new_people]
    return [n for n in shared if then.columns[n].reaches(now.bar) and not now.columns[n].reaches(now.bar)]


def _fairer_by(one: Verdict, other: Verdict) -> list[str]:
    """The columns in which one's interval lies wholly above the other's, by enough to matter."""
    fairer = []
    for name in (name for name in one.columns if name in other.columns):
        ours, theirs = one.columns[name].new_people, other.columns[name].new_people
        if ours and theirs and ours.low > theirs.high:
            fairer += [name] * (ours.disparate_impact - theirs.disparate_impact >= _LEAST_IMPACT_MOVE)
    return fairer


def _flaw(run: Run, other: Run) -> str | None:
    if scored(run).status == "rejected":
        return "is outside the limits"
    return f"only restates {listed(columns, 3)}" if (columns := _restated(run, other)) else emptiness(scored(run))


def _restated(run: Run, other: Run) -> list[str]:
    """The column or two that its clusters come down to: by its finding, or as it has no more where the other has."""
    if columns := restated_columns(scored(run)):
        return columns
    ours, theirs = (features_of(scored(one), one.setup) for one in (run, other))
    return ours if len(ours) < _FEWEST_COLUMNS <= len(theirs) and not scored(run).is_bare_labels else []


def _asked_for(run: Run, theirs: Evaluation) -> Iterator[str]:
    """What the run had to have, and the other model lacks."""
    limits, ours = run.setup.config["limits"], scored(run)
    for key, floor in limits["at_least"].items():
        if not isinstance(figure := floor_figure(theirs, key), str) and breaks("at_least", figure.value, floor):
            yield f"{key} of {floor:g} or more"
    barred = {trial.passed_over for trial in run.outcome.trials} if isinstance(run, Sweep) else set()
    if theirs.uses_sensitive and not ours.uses_sensitive and (limits.get("blind") or "uses_sensitive" in barred):
        yield "reading no sensitive column"
    if run.kind == "evaluation":  # Its count is the choice that is being judged, and it has no objective.
        return
    fewest, most = limits["min_clusters"], limits["max_clusters"]
    if not fewest <= len(theirs.sizes) <= most:
        yield f"{fewest} clusters" if fewest == most else f"{fewest} to {most} clusters"
    if (objective := objective_of(run.setup)).name not in ("rai", "pareto"):
        before, after = objective.value(theirs), objective.value(ours)
        if before is not None and after is not None and after > before + LEAST_NOISE:
            yield f"a higher {objective.name}"


def _was_absent(evaluation: Evaluation, code: str) -> bool:
    return code in evaluation.checks and evaluation.checks[code].status != "not_tested"


def _figures(before: dict[str, float], after: dict[str, float]) -> dict[str, Figure]:
    return {
        key.replace("tree_explainability", "rule_accuracy"): Figure(before=before[key], after=after[key])
        for key in _FIGURES
        if key in before and key in after
    }
