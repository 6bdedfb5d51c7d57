"""One page on a sweep or an evaluation, for MLflow's narrow frame: what won, what else was tried, and what changed."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting import reasons, verdict
from rai_tracker.reporting.charts.sweep import sweep_charts
from rai_tracker.reporting.figures import ABSENT, label, model_name, score
from rai_tracker.reporting.html.report import page
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.reporting.html.tables import LEADERS, sizes_text, trial_rows, why_not
from rai_tracker.reporting.progress import against_sentence, figure_text, side_effects_sentence
from rai_tracker.reporting.standings import chosen, objective_label, objective_values
from rai_tracker.store.runs import EvaluationRun, Outcome, Sweep, outcome_of

OVERVIEW = "overview.html"
MOST_STEPS = 30
MOST_TRIALS = 1_500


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
        rows = list(trial_rows(run))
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
            "others": [row for row in rows[LEADERS:MOST_TRIALS] if not row.has_role],
            "unlisted": sum(not row.has_role for row in rows[MOST_TRIALS:]),
            "settings": reasons.settings_sentence(outcome),
            "charts": sweep_charts(outcome).values(),
        }
    return page(OVERVIEW, Subject(run), **values)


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
        "Why it did not win": [why_not(trial) or ABSENT for trial in trials],
        "Sizes": list(map(sizes_text, trials)),
    }
    return ((name[0].upper() + name[1:], cells) for name, cells in rows.items() if set(cells) != {ABSENT})


def _figure(key: str, value: float | None) -> str:
    return ABSENT if value is None else figure_text(key, value)


def _said(*sentences: object) -> list[str]:
    return [sentence for sentence in sentences if isinstance(sentence, str)]
