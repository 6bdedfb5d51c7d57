"""A run as MLflow's metrics, params and tags. Users' text is only ever a value, as a bad key loses a whole batch."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime

from rai_tracker.comparison.leaderboard import objective_of
from rai_tracker.evaluation.limits import Limits
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting.figures import ABSENT, score
from rai_tracker.reporting.overview import Step
from rai_tracker.reporting.progress import changes_text, figure_text, verdict_cell
from rai_tracker.reporting.reasons import is_tested, segment_text
from rai_tracker.reporting.standings import Place
from rai_tracker.store.runs import Run, Setup, Trial, outcome_of

KEY = "rai.key"
FAMILY = "rai.family"
KIND = "rai.kind"
NAME = "rai.name"
STATUS = "rai.status"
TRIAL = "rai.trial"
TIME = "rai.time"
DATA_ID = "rai.data_id"
SCORING_ID = "rai.scoring_id"
GIT_COMMIT = "mlflow.source.git.commit"
GIT_DIRTY = "rai.git_dirty"
NOTE = "mlflow.note.content"
RUN_NAME = "mlflow.runName"
RANK = "rank"
ROLE = "rai.role"
SCORE = "rai.score"
FAIR = "rai.fair"
CHANGED = "rai.changed"
RELEASE = "rai.release"
"""The release that last wrote the run's pages."""
MODEL_ID = "rai.model_id"
RECORD_FILE = "record.json"
MODEL_FOLDER = "model"
LONGEST_VALUE = 5_000

_CUT = f" ... (cut short; {RECORD_FILE} has all of it)"
_LONGEST_SCHEMA = 65_535
_COLUMN_TYPES = {"number": "double", "date": "datetime"}
_FIGURES = {"disparate_impact": "rai.impact", "cluster_stability": "rai.stability", "outcome_separation": "rai.outcome"}


def title(run: Run, place: Place | None = None) -> str:
    """A reload costs a view its columns, so a trial's name leads with what they would say."""
    if not isinstance(run, Trial):
        return run.name
    trial, objective = run.evaluation, objective_of(run.setup)
    model = f"{trial.title} #{trial.number}"
    if trial.status != "ok":
        return f"{trial.violations[0].reason}: {model}" if trial.violations else model
    named = "" if place is None else next((f" {role}" for role in place.roles if role != "finalist"), "")
    value = trial.rai if objective.name == "disparate_impact" else objective.value(trial)
    impact = trial.scores.get("disparate_impact")
    figures = score(value) + ("" if impact is None else f" DI {figure_text('disparate_impact', impact)}")
    return f"{f'{place.rank}.{named} ' if place else ''}{figures} {model}{' (passed over)' * bool(trial.passed_over)}"


def is_own_title(name: str, trial: Trial) -> bool:
    """Whether this or an earlier release gave the trial that name. Any other is a person's, and stays."""
    figures = r"(\d+\.( winner| fair| top)? )?(-?\d\.\d\d|–)( DI \d\.\d\d)? "
    remarks = "passed over|merges natural segments|cuts through a natural segment|reads a sensitive column"
    model = re.escape(trial.evaluation.title)
    return bool(re.fullmatch(rf"{model}|{figures}{model} #{trial.number}( \(({remarks})\))?", name))


def identifying_tags(run: Run) -> dict[str, str]:
    """Set when the run is created, so that one left unfinished by a kill is found again."""
    return {KEY: run.key, FAMILY: run.family, KIND: run.kind, NAME: run.name, "rai.screened": "true"}


def tags(run: Run) -> dict[str, str]:
    evaluation, setup = run.evaluation, run.setup
    found = {
        NAME: run.name,
        KIND: run.kind,
        RELEASE: str(run.release),
        TIME: run.time.isoformat(),
        DATA_ID: setup.data_id,
        SCORING_ID: setup.scoring_id,
        GIT_COMMIT: run.git_commit,
        GIT_DIRTY: None if run.git_dirty is None else str(run.git_dirty).lower(),
        "mlflow.source.name": "rai-tracker",
        STATUS: "no_winner" if run.state == "finished" else run.state,
    }
    if evaluation is not None:
        found |= {
            STATUS: evaluation.status,
            "rai.findings": ", ".join(dict.fromkeys(finding.code for finding in evaluation.findings)),
            "rai.cluster_sizes": " ".join(map(str, evaluation.cluster_sizes)),
            "rai.violations": "; ".join(violation.message for violation in evaluation.violations) or None,
            "rai.error": evaluation.error,
            # Also when it is empty, or the last name to be removed would stay.
            "rai.segments": json.dumps(evaluation.segment_names, ensure_ascii=False)
            if evaluation.agreement is not None or evaluation.segment_names
            else None,
        }
        found |= readable_tags(run)
        if run.kind == "trial":
            found[TRIAL] = str(evaluation.number)
        elif run.kind == "sweep":
            # Tags, as params cannot change and more trials can bring another winner.
            found |= {
                "rai.winner": evaluation.title,
                "rai.winner_params": json.dumps(evaluation.params),
                "rai.winner_run_id": evaluation.run_id,
            }
    elif outcome_of(run):
        found |= readable_tags(run)
    return {key: fitted(value) for key, value in found.items() if value is not None}


def readable_tags(run: Run) -> dict[str, str]:
    """The views' columns. MLflow prints a metric with all of its digits, and logged metrics stay exact."""
    found: dict[str, str | None] = {}
    if (evaluation := run.evaluation) is not None and evaluation.status != "failed":
        again, objective = evaluation.confirmed, objective_of(run.setup)
        ranked_by = objective.name.replace("pareto", "rai")
        found = {
            SCORE: score(evaluation.rai, 3) if evaluation.status == "ok" else evaluation.status,
            "rai.objective": None
            if run.kind == "evaluation"
            else f"{score(objective.value(evaluation), 3)} {ranked_by}",
            "rai.model": evaluation.title,
            **tested(evaluation),
            FAIR: evaluation.verdict.answer,
            "rai.passed_over": evaluation.passed_over,
            "rai.who": "; ".join(segment_text(segment) for segment in evaluation.segments) or None,
            "rai.confirmed": f"{ranked_by} {again.mean:.3f} ±{again.high - again.mean:.3f}" if again else None,
            **{
                tag: figure_text(key, evaluation.values[key])
                for key, tag in _FIGURES.items()
                if key in evaluation.values
            },
        }
    elif outcome_of(run):
        found = {SCORE: "no winner"}
    if run.natural is not None:
        found["rai.natural"] = f"{run.natural.clusters} segments" if run.natural.clusters > 1 else "no gap found"
    if (progress := run.progress) is not None and progress.since is not None:
        found |= {
            CHANGED: changes_text(progress),
            "rai.against": "not compared" if progress.against is None else verdict_cell(progress.against),
            "rai.against_run": progress.since,
        }
    return {key: fitted(value) for key, value in found.items() if value is not None}


def step_of(tags: Mapping[str, str]) -> Step:
    """A sweep or an evaluation, from its tags. One of release 1 that was never synced has few of them."""
    return Step(
        name=tags[NAME],
        time=datetime.fromisoformat(tags[TIME]),
        is_winner=(tags[KIND], tags[STATUS]) == ("sweep", "ok"),
        model=tags.get("rai.model") or tags.get("rai.winner", ""),
        score=tags.get(SCORE, ABSENT),
        impact=tags.get("rai.impact", ""),
        changed=tags.get(CHANGED, ""),
        against=tags.get("rai.against", ""),
    )


def dataset(source: str, data_id: str) -> tuple[str, str]:
    """Its name and digest."""
    return source[:500], data_id[:36]


def schema(setup: Setup) -> tuple[str | None, str]:
    """A dataset's schema, unless it is more than an older server takes, and its profile."""
    columns = [
        {"name": c.name, "type": _COLUMN_TYPES.get(c.kind, "string"), "required": not c.missing} for c in setup.columns
    ]
    text = json.dumps({"mlflow_colspec": columns})
    return text if len(text) <= _LONGEST_SCHEMA else None, json.dumps({"num_rows": setup.rows})


def fitted(text: str) -> str:
    """As a tag or a param can hold it."""
    return text if len(text) <= LONGEST_VALUE else text[: LONGEST_VALUE - len(_CUT)] + _CUT


def tested(evaluation: Evaluation) -> dict[str, str]:
    return {"rai.tested": "yes" if is_tested(evaluation) else "not tested"}


def params(run: Run) -> dict[str, str]:
    if run.kind == "sweep" or run.evaluation is None:
        config = run.setup.config
        found = {"objective": config["objective"]["name"], "scoring": config["scoring"]["name"], "seed": config["seed"]}
        found |= _choices(run.setup) if run.kind == "sweep" else {}
    else:
        found = {**run.evaluation.params, "algorithm": run.evaluation.algorithm}
        if "algorithm" in run.evaluation.params:  # As k-means has one.
            found["estimator.algorithm"] = run.evaluation.params["algorithm"]
    return {_param_key(key): fitted(str(value)) for key, value in found.items()}


def _param_key(name: str) -> str:
    return re.sub(r"[^\w.\-]", "_", name, flags=re.ASCII)[:250]


def _choices(setup: Setup) -> dict[str, str]:
    """What a person changes between sweeps."""
    data, limits = setup.config["data"], setup.config["limits"]
    usual = asdict(Limits())
    found = {
        "features": [column.name for column in setup.columns if column.role == "feature"],
        "dropped": [column.name for column in setup.columns if column.role == "dropped"],
        "sensitive": setup.sensitive,
        "transforms": [f"{kind}({column})" for column, kind in data.get("transform", {}).items()],
        "weights": [f"{column}={weight:g}" for column, weight in data.get("weight", {}).items()],
        "limits": [
            *(f"{key}>={floor:g}" for key, floor in limits["at_least"].items()),
            *(
                f"{key}={value}"
                for key, value in limits.items()
                if key != "at_least" and not _same(value, usual.get(key))
            ),
        ],
        "algorithms": setup.config["algorithms"],
    }
    return {key: ", ".join(parts) or ("default" if key == "limits" else "none") for key, parts in found.items()}


def _same(logged: object, default: object) -> bool:
    return logged == default or not (logged or default)


def metrics(run: Run) -> dict[str, float]:
    found = {} if run.evaluation is None else evaluation_metrics(run.evaluation)
    if outcome := outcome_of(run):
        statuses = [trial.status for trial in outcome.trials]
        found |= {f"trials/{status}": statuses.count(status) for status in ("ok", "rejected", "failed")}
        found |= {} if outcome.structure is None else {"structure": outcome.structure}
    found |= {} if run.natural is None else {"natural/clusters": run.natural.clusters}
    return found | progress_metrics(run)


def progress_metrics(run: Run) -> dict[str, float]:
    if not (against := run.progress and run.progress.against) or against.verdict == "rejected":
        return {}
    found = {"against/change": against.change, "against/rai": against.rai, "against/kept_share": against.kept_share}
    return {key: value for key, value in found.items() if value is not None}


def evaluation_metrics(evaluation: Evaluation) -> dict[str, float]:
    if evaluation.status == "failed":
        return {}
    # Under another name, no sort or search by `rai` can return a rejected model.
    prefix = "rejected/" if evaluation.status == "rejected" else ""
    sizes, noise = list(evaluation.sizes.values()), evaluation.noise_rows
    drift = evaluation.drift or {}
    found = {
        f"{prefix}rai": evaluation.rai,
        f"{prefix}min_aspect": evaluation.min_aspect,
        **{f"aspect/{name}": score for name, score in evaluation.aspects.items()},
        **{f"score/{name}": score for name, score in evaluation.scores.items()},
        **{f"value/{name}": value for name, value in evaluation.values.items()},
        **{f"confirmed/{name}": value for name, value in evaluation.confirmed or ()},
        **{f"new_people/{name}": value for name, value in evaluation.new_people or ()},
        "clusters/count": len(sizes),
        "clusters/smallest": min(sizes, default=None),
        "clusters/largest_share": max(sizes) / sum(sizes) if sizes else None,
        "clusters/noise_share": noise / (noise + sum(sizes)),
        "model/agreement": evaluation.agreement,
        "drift/cluster_shift": drift.get("cluster_shift"),
        "drift/largest_psi": max((feature["psi"] for feature in drift.get("features", ())), default=None),
    }
    return {key: float(value) for key, value in found.items() if value is not None}
