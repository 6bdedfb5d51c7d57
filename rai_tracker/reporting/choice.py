"""One page on a sweep's winner, and on what the other choices gain and cost."""

from collections.abc import Callable, Iterator
from functools import partial

from rai_tracker.errors import counted
from rai_tracker.evaluation.record import ASPECTS, Evaluation
from rai_tracker.reporting import verdict
from rai_tracker.reporting.figures import ABSENT, label, model_name, score
from rai_tracker.reporting.markup import render
from rai_tracker.reporting.progress import against_sentence, changes_text, figure_text, ruler_free_sentence, signed
from rai_tracker.reporting.reasons import ROLES, natural_sentence, settings_sentence, top_sentence, why_sentence
from rai_tracker.reporting.standings import chosen, objective_label, objective_values, places, ranked
from rai_tracker.reporting.terminal.table import sizes_cell
from rai_tracker.reporting.verdict import PASSED_OVER
from rai_tracker.store.runs import Outcome, Sweep

CHOICE_PAGE = "choice.html"
_BESIDE = {
    "cluster_stability": "Weakest cluster's stability",
    "outcome_separation": "Outcome separation",
    "tree_explainability": "Rule accuracy",
}
_LEADERS = 10


def choice_html(sweep: Sweep, best: Evaluation) -> str:
    outcome = sweep.outcome
    columns: dict[int | None, tuple[str, Evaluation]] = {}
    for role, trial in chosen(outcome).items():
        columns.setdefault(trial.number, (ROLES[role].removeprefix("the ").capitalize(), trial))
    progress, standing, values = sweep.progress, places(sweep), objective_values(outcome)
    leaders = [trial for trial in ranked(outcome) if trial.status == "ok"][:_LEADERS]
    return render(
        "choice.html",
        name=sweep.name,
        headline=verdict.headline(sweep),
        why=_sentences(why_sentence(outcome), top_sentence(outcome), verdict.ties_sentence(outcome)),
        heading=[(role, model_name(trial)) for role, trial in columns.values()],
        rows=list(_rows(outcome, [trial for _, trial in columns.values()])),
        fairness=_sentences(outcome.fair_alternative is None and verdict.fair_alternative_sentence(outcome)),
        settings=settings_sentence(outcome),
        natural=natural_sentence(sweep),
        segments=best.segments,
        progress=_sentences(
            progress and progress.since and f"Changed: {changes_text(progress)}.",
            against_sentence(sweep),
            progress and progress.against and ruler_free_sentence(progress.against, best),
        ),
        objective=objective_label(outcome),
        leaders=[
            (
                standing[t.number],
                model_name(t),
                PASSED_OVER.get(t.passed_over or ""),
                score(values[t.number], 3),
                _impact(t),
                sizes_cell(t),
            )
            for t in leaders
        ],
        trials=counted(len(outcome.trials), "trial"),
    )


def _rows(outcome: Outcome, trials: list[Evaluation]) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each figure, with its difference from the winner's."""
    values = objective_values(outcome)
    keys = {name: key for key, name in _BESIDE.items()}
    figures: dict[str, Callable[[Evaluation], float | None]] = {
        "Disparate impact": lambda trial: trial.scores.get("disparate_impact"),
        "RAI score": lambda trial: trial.rai,
    }
    objective = objective_label(outcome)
    figures.setdefault(objective[0].upper() + objective[1:], lambda trial: values.get(trial.number))
    for key in ASPECTS:
        figures[label(key).capitalize()] = partial(Evaluation.score_of, key=key)
    for key, name in _BESIDE.items():
        figures[name] = partial(_value, key=key)
    for name, figure in figures.items():
        found = list(map(figure, trials))
        key = keys.get(name) or name.lower().replace(" ", "_")
        texts = [ABSENT if value is None else figure_text(key, value) for value in found]
        if set(texts) != {ABSENT}:
            # Of the figures as they are printed, so that the reader's own sum agrees.
            changes = ["" if ABSENT in (t, texts[0]) else signed(float(t) - float(texts[0])) for t in texts[1:]]
            yield name, list(zip(texts, ["", *changes], strict=True))
    yield "Reads a sensitive column", [("yes" if trial.uses_sensitive else "no", "") for trial in trials]
    yield "Sizes", [(sizes_cell(trial), "") for trial in trials]
    codes = [", ".join(dict.fromkeys(label(finding.code) for finding in trial.findings)) for trial in trials]
    yield "Findings", [(text or "none", "") for text in codes]


def _value(trial: Evaluation, key: str) -> float | None:
    return trial.values.get(key)


def _impact(trial: Evaluation) -> str:
    impact = trial.scores.get("disparate_impact")
    return ABSENT if impact is None else figure_text("disparate_impact", impact)


def _sentences(*sentences: object) -> list[str]:
    return [sentence for sentence in sentences if isinstance(sentence, str)]
