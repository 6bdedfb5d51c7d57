"""Why a sweep's winner won, and what the other choices gain and cost: as sentences, and as one page."""

from collections.abc import Callable, Iterator
from functools import partial

from rai_tracker.errors import counted
from rai_tracker.evaluation.findings.wording import listed, percent
from rai_tracker.evaluation.importances import importances
from rai_tracker.evaluation.record import ASPECTS, Evaluation, Segment
from rai_tracker.reporting import verdict
from rai_tracker.reporting.figures import ABSENT, label, model_name, score
from rai_tracker.reporting.markup import render
from rai_tracker.reporting.progress import against_sentence, changes_text, figure_text, ruler_free_sentence, signed
from rai_tracker.reporting.standings import Place, chosen, objective_label, objective_values, places, ranked
from rai_tracker.reporting.terminal.table import sizes_cell
from rai_tracker.reporting.verdict import PASSED_OVER
from rai_tracker.store.runs import Outcome, Run

CHOICE_PAGE = "choice.html"
_ROLES = {"winner": "the winner", "fair": "the fair alternative", "top": "the highest score", "finalist": "a finalist"}
_BESIDE = {
    "cluster_stability": "Weakest cluster's stability",
    "outcome_separation": "Outcome separation",
    "tree_explainability": "Rule accuracy",
}
_LEADERS = 10


def why_sentence(outcome: Outcome) -> str | None:
    if outcome.best is None:
        return None
    rivals = sum(trial.status == "ok" and trial.passed_over is None for trial in outcome.trials)
    if rivals == 1:
        return "It is the only trial that could win."
    if outcome.objective == "pareto":
        among = f"on the Pareto front, which holds {len(outcome.pareto_front)} of the {rivals} trials that could win"
    else:
        among = f"of the {rivals} trials that could win" + ", as a mean over fresh seeds" * bool(outcome.best.confirmed)
    return f"It has the highest {objective_label(outcome)} {among}."


def top_sentence(outcome: Outcome) -> str | None:
    if (top := outcome.highest_score) is None or top.passed_over is None:
        return None
    value = score(objective_values(outcome)[top.number])
    return (
        f"The highest, {value}, is that of {model_name(top)}, which {PASSED_OVER[top.passed_over]} and was passed over."
    )


def natural_sentence(run: Run) -> str | None:
    if run.natural is None:
        return None
    if run.natural.clusters == 1:
        return "No gap was found in the table, so these are cuts through one population."
    return f"The table has {run.natural.clusters} natural segments."


def segment_text(segment: Segment) -> str:
    return f"{segment.cluster}{f' {segment.name}' if segment.name else ''}: {segment.description}"


def settings_sentence(outcome: Outcome) -> str:
    # Worked out anew, since the shares in a record of release 1.0 are false.
    if not (shares := importances(outcome.trials, outcome.objective_values)):
        return "No setting's effect could be told from chance in these trials."
    named = listed([f"{name} ({percent(share)})" for name, share in shares.items()], 5)
    return f"Settings that mattered, with their share of the {objective_label(outcome)}'s variance: {named}."


def place_sentence(place: Place, trial: Evaluation) -> str:
    barred = f"; passed over, as it {PASSED_OVER[trial.passed_over]}" if trial.passed_over else ""
    roles = listed([_ROLES[role] for role in place.roles])
    return f"Rank {place.rank} of {place.among}" + f": {roles}" * bool(roles) + f"{barred}."


def is_tested(evaluation: Evaluation) -> bool:
    """Costly tests run only on the models that a sweep names, so the others' lack of findings says little."""
    return evaluation.agreement is not None or evaluation.structure is not None


def choice_html(sweep: Run) -> str:
    outcome = sweep.outcome
    assert outcome is not None and outcome.best is not None
    columns: dict[int | None, tuple[str, Evaluation]] = {}
    for role, trial in chosen(outcome).items():
        columns.setdefault(trial.number, (_ROLES[role].removeprefix("the ").capitalize(), trial))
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
        segments=outcome.best.segments,
        progress=_sentences(
            progress and progress.since and f"Changed: {changes_text(progress)}.",
            against_sentence(sweep),
            progress and progress.against and ruler_free_sentence(progress.against, outcome.best),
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
