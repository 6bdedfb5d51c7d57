"""One page on a sweep or an evaluation, for MLflow's narrow frame: what won, what else was tried, and what changed."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from rai_tracker.evaluation.ranking import CONDITIONS
from rai_tracker.evaluation.record import ASPECTS, Evaluation
from rai_tracker.reporting import reasons, verdict
from rai_tracker.reporting.charts.sweep import sweep_charts
from rai_tracker.reporting.figures import ABSENT, label, model_name, parameters, score
from rai_tracker.reporting.html.report import page
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.reporting.progress import against_sentence, figure_text, side_effects_sentence
from rai_tracker.reporting.standings import chosen, objective_label, objective_values, places, ranked
from rai_tracker.store.runs import EvaluationRun, Outcome, Sweep, outcome_of
from rai_tracker.wording import shortened

OVERVIEW = "overview.html"
MOST_STEPS = 30
MOST_TRIALS = 1_500
_LEADERS = 6
_MOST_SIZES = 12


class Step(NamedTuple):
    """A sweep or an evaluation of the experiment, in the words that MLflow's tags hold."""

    name: str
    time: datetime
    is_winner: bool
    model: str
    score: str
    impact: str
    changed: str
    against: str


class _TrialRow(NamedTuple):
    rank: int | None
    name: str
    has_role: bool
    remark: str
    detail: str
    figures: list[str]


def overview_html(run: Sweep | EvaluationRun, steps: Sequence[Step] = ()) -> str:
    """`steps` are this run and up to `MOST_STEPS` before it, newest first."""
    evaluation, outcome, against = run.evaluation, outcome_of(run), run.progress and run.progress.against
    values: dict[str, object] = {
        "outcome": outcome,
        "headline": verdict.headline(run),
        "fairness": evaluation and verdict.fairness_sentence(evaluation),
        "natural": reasons.reference_sentence(run),
        "rules": verdict.main_rules(run),
        "progress": _said(against_sentence(run), against and evaluation and side_effects_sentence(against, evaluation)),
        "steps": steps[:MOST_STEPS],
        "has_more_steps": len(steps) > MOST_STEPS,
    }
    if isinstance(run, Sweep):
        outcome, roles = run.outcome, dict[int | None, tuple[str, Evaluation]]()
        rows = list(_trial_rows(run))
        for role, trial in chosen(outcome).items():
            roles.setdefault(trial.number, (reasons.ROLES[role].removeprefix("the ").capitalize(), trial))
        values |= {
            "trade": _said(reasons.fairer_sentence(outcome), reasons.blind_alternative_sentence(outcome)),
            "beside": [(role, model_name(trial)) for role, trial in roles.values()],
            "beside_rows": list(_side_by_side(outcome, [trial for _, trial in roles.values()])),
            "why": _said(
                reasons.trials_sentence(outcome),
                reasons.why_sentence(outcome),
                reasons.top_sentence(outcome),
                reasons.lifted_sentence(outcome),
                reasons.ties_sentence(outcome),
            ),
            "headings": [*_totals(outcome), *ASPECTS, *["disparate impact"] * bool(run.setup.sensitive)],
            "leaders": [row for at, row in enumerate(rows) if at < _LEADERS or row.has_role],
            "others": [row for row in rows[_LEADERS:MOST_TRIALS] if not row.has_role],
            "unlisted": sum(not row.has_role for row in rows[MOST_TRIALS:]),
            "settings": reasons.settings_sentence(outcome),
            "charts": sweep_charts(outcome).values(),
        }
    return page(OVERVIEW, Subject(run), **values)


def _totals(outcome: Outcome) -> list[str]:
    """What ranks the trials, then the RAI score if that is something else."""
    return list(dict.fromkeys([objective_label(outcome), label("rai")]))


def _side_by_side(outcome: Outcome, trials: list[Evaluation]) -> Iterator[tuple[str, list[str]]]:
    values = objective_values(outcome)
    rows = {
        "Fair?": [verdict.ANSWERS[trial.verdict.answer] for trial in trials],
        "Disparate impact": [_figure("disparate_impact", t.scores.get("disparate_impact")) for t in trials],
        "... to expect on new people": [
            _figure("disparate_impact", t.new_people.disparate_impact) if t.new_people else ABSENT for t in trials
        ],
        objective_label(outcome): [score(values[trial.number]) for trial in trials],
        label("rai"): [score(trial.rai) for trial in trials],
        "Weakest segment's stability": [
            _figure("cluster_stability", t.scores.get("cluster_stability")) for t in trials
        ],
        "Reads people's group": ["yes" if trial.uses_sensitive else "no" for trial in trials],
        "Why it did not win": [_remark(trial) or ABSENT for trial in trials],
        "Sizes": list(map(_sizes, trials)),
    }
    return ((name[0].upper() + name[1:], cells) for name, cells in rows.items() if set(cells) != {ABSENT})


def _trial_rows(sweep: Sweep) -> Iterator[_TrialRow]:
    values, standing, totals = objective_values(sweep.outcome), places(sweep), len(_totals(sweep.outcome))
    for trial in ranked(sweep.outcome):
        place = standing.get(trial.number)
        figures = [score(total, 3) for total in (values[trial.number], trial.rai)[:totals]]
        figures += [score(trial.aspects.get(aspect)) for aspect in ASPECTS]
        figures += [_figure("disparate_impact", trial.scores.get("disparate_impact"))] * bool(sweep.setup.sensitive)
        roles = [reasons.ROLES[role] for role in (place.roles if place else ()) if role != "finalist"]
        remark = "; ".join(filter(None, [*roles, _remark(trial)]))
        detail = "; ".join(filter(None, [_sizes(trial), shortened(parameters(trial), 200)]))
        yield _TrialRow(
            place.rank if place else None,
            model_name(trial),
            bool(roles),
            remark[:1].upper() + remark[1:],
            detail,
            figures,
        )


def _remark(trial: Evaluation) -> str:
    if trial.status == "ok":
        return CONDITIONS[trial.passed_over].one if trial.passed_over else ""
    return f"{trial.status}: {', '.join(violation.reason for violation in trial.violations) or 'see its error.txt'}"


def _sizes(trial: Evaluation) -> str:
    sizes = [f"{rows:,}" for rows in trial.sizes.values()]
    more = [f"{len(sizes) - _MOST_SIZES} more"] * (len(sizes) > _MOST_SIZES)
    return " / ".join([*sizes[:_MOST_SIZES], *more, *[f"{trial.noise_rows:,} noise"] * bool(trial.noise_rows)])


def _figure(key: str, value: float | None) -> str:
    return ABSENT if value is None else figure_text(key, value)


def _said(*sentences: object) -> list[str]:
    return [sentence for sentence in sentences if isinstance(sentence, str)]
