"""A run as MLflow's metrics, params and tags. Users' text is only ever a value, as a bad key loses a whole batch."""

import json
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from rai_tracker.comparison.leaderboard import objective_of
from rai_tracker.evaluation.limits import Limits
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting.figures import ABSENT, impact_text, score
from rai_tracker.reporting.html.report import Step
from rai_tracker.reporting.progress import changes_text, verdict_cell
from rai_tracker.reporting.reasons import is_tested
from rai_tracker.reporting.standings import Place
from rai_tracker.store.runs import Run, Setup, Sweep, Trial, outcome_of

KEY = "rai.key"
FAMILY = "rai.family"
KIND = "rai.kind"
NAME = "rai.name"
STATUS = "rai.status"
TRIAL = "rai.trial"
TIME = "rai.time"
DATA_ID = "rai.data_id"
SCORING_ID = "rai.scoring_id"
NOTE = "mlflow.note.content"
RUN_NAME = "mlflow.runName"
RANK = "rank"
ROLE = "rai.role"
SCORE = "rai.score"
FAIR = "rai.fair"
MODEL = "rai.model"
IMPACT = "rai.impact"
TESTED = "rai.tested"
CHANGED = "rai.changed"
AGAINST = "rai.against"
RELEASE = "rai.release"
"""The release that last wrote the run's pages."""
MODEL_ID = "rai.model_id"
RECORD_FILE = "record.json"
MODEL_FOLDER = "model"
LONGEST_VALUE = 5_000
NOT_A_TRIAL = f"tags.`{KIND}` != 'trial'"

Tags = dict[str, str | None]
"""None removes a tag, as when a trial that was passed over comes to win."""

_CUT = f" ... (cut short; {RECORD_FILE} has all of it)"
_LONGEST_SCHEMA = 65_535
_COLUMN_TYPES = {"number": "double", "date": "datetime"}
_TITLE = re.compile(
    r"(\d+\.( winner| fair| top)? )?(-?\d\.\d\d|–)( DI \d\.\d\d)? (?P<model>.+ #\d+)"
    r"( \((passed over|merges natural segments|cuts through a natural segment|reads a sensitive column)\))?"
)


def trial_filter(sweep_key: str, number: int) -> str:
    return f"tags.`{FAMILY}` = '{sweep_key}' and tags.`{TRIAL}` = '{number}'"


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
    figures = score(value) + f" DI {impact_text(trial)}" * ("disparate_impact" in trial.scores)
    return f"{f'{place.rank}.{named} ' if place else ''}{figures} {model}{' (passed over)' * bool(trial.passed_over)}"


def is_own_title(name: str, trial: Trial) -> bool:
    """Whether this or an earlier release gave the trial that name. Any other is a person's, and stays."""
    model, parts = trial.evaluation.title, _TITLE.fullmatch(name)
    return name == model or (parts is not None and parts["model"] == f"{model} #{trial.number}")


def identifying_tags(run: Run) -> dict[str, str]:
    """Set when the run is created, so that one left unfinished by a kill is found again."""
    return {KEY: run.key, FAMILY: run.family, KIND: run.kind, NAME: run.name, "rai.screened": "true"}


def is_whole(tags: Mapping[str, str], *more: str) -> bool:
    """Whether the run is ours, and nobody has deleted a tag that tells which it is."""
    return {KEY, FAMILY, KIND, NAME, *more} <= tags.keys()


def tags(run: Run) -> Tags:
    found: Tags = {
        NAME: run.name,
        KIND: run.kind,
        RELEASE: str(run.release),
        TIME: run.time.isoformat(),
        DATA_ID: run.setup.data_id,
        SCORING_ID: run.setup.scoring_id,
        "mlflow.source.name": "rai-tracker",
        "mlflow.source.git.commit": run.git_commit,
        "rai.git_dirty": None if run.git_dirty is None else str(run.git_dirty).lower(),
    }
    if (evaluation := run.evaluation) is None:
        found |= {STATUS: "no_winner", SCORE: "no winner"} if run.state == "finished" else {STATUS: run.state}
    else:
        found |= score_tags(evaluation) | {
            STATUS: evaluation.status,
            "rai.findings": ", ".join(dict.fromkeys(finding.code for finding in evaluation.findings)),
            "rai.cluster_sizes": " ".join(map(str, evaluation.cluster_sizes)),
            "rai.violations": "; ".join(violation.message for violation in evaluation.violations) or None,
            "rai.error": evaluation.error,
            "rai.passed_over": evaluation.passed_over,
        }
        if evaluation.agreement is not None or evaluation.segment_names:  # Also when the last name was removed.
            found["rai.segments"] = json.dumps(evaluation.segment_names, ensure_ascii=False)
        if run.kind == "trial":
            found[TRIAL] = str(evaluation.number)
        elif run.kind == "sweep":
            # Tags, as params cannot change and more trials can bring another winner.
            found |= {
                "rai.winner": evaluation.title,
                "rai.winner_params": json.dumps(evaluation.params),
                "rai.winner_run_id": evaluation.run_id,
            }
    if (progress := run.progress) is not None and progress.since is not None:
        found[CHANGED] = changes_text(progress)
        found[AGAINST] = "not compared" if progress.against is None else verdict_cell(progress.against)
    return {key: value and fitted(value) for key, value in found.items()}


def score_tags(evaluation: Evaluation) -> Tags:
    """Rounded for reading, as MLflow prints a metric with all of its digits."""
    if evaluation.status == "failed":
        return {}
    return {
        MODEL: evaluation.title,
        SCORE: score(evaluation.rai, 3) if evaluation.status == "ok" else evaluation.status,
        FAIR: evaluation.verdict.answer,
        TESTED: "yes" if is_tested(evaluation) else "not tested",
        IMPACT: impact_text(evaluation) if "disparate_impact" in evaluation.scores else None,
    }


def step_of(tags: Mapping[str, Any]) -> Step:
    """A sweep or an evaluation, from its tags. One of release 1 that was never synced has few of them."""
    return Step(
        name=tags[NAME],
        time=datetime.fromisoformat(tags[TIME]),
        is_winner=(tags[KIND], tags[STATUS]) == ("sweep", "ok"),
        model=tags.get(MODEL) or tags.get("rai.winner", ""),
        score=tags.get(SCORE, ABSENT),
        impact=tags.get(IMPACT) or "",
        changed=tags.get(CHANGED, ""),
        against=tags.get(AGAINST, ""),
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


def params(run: Run) -> dict[str, str]:
    if isinstance(run, Sweep):
        config = run.setup.config
        found = {"objective": config["objective"]["name"], "scoring": config["scoring"]["name"], "seed": config["seed"]}
        found |= _choices(run.setup)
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
    found = {
        "features": [column.name for column in setup.columns if column.role == "feature"],
        "dropped": [column.name for column in setup.columns if column.role == "dropped"],
        "sensitive": setup.sensitive,
        "transforms": [f"{kind}({column})" for column, kind in data.get("transform", {}).items()],
        "weights": [f"{column}={weight:g}" for column, weight in data.get("weight", {}).items()],
        "limits": [
            *(f"{key}>={floor:g}" for key, floor in limits["at_least"].items()),
            *(f"{key}={value}" for key, value in limits.items() if key != "at_least" and _differs(key, value)),
        ],
        "algorithms": setup.config["algorithms"],
    }
    return {key: ", ".join(parts) or ("default" if key == "limits" else "none") for key, parts in found.items()}


def _differs(limit: str, value: object) -> bool:
    default = getattr(Limits(), limit, None)
    return value != default and bool(value or default)


def metrics(run: Run) -> dict[str, float]:
    found = {} if run.evaluation is None else evaluation_metrics(run.evaluation)
    if outcome := outcome_of(run):
        statuses = [trial.status for trial in outcome.trials]
        found |= {f"trials/{status}": statuses.count(status) for status in ("ok", "rejected", "failed")}
        found |= {} if outcome.structure is None else {"structure": outcome.structure}
    found |= {} if run.natural is None else {"natural/clusters": run.natural.clusters}
    if (against := run.progress and run.progress.against) and against.verdict != "rejected":
        figures = {"change": against.change, "rai": against.rai, "kept_share": against.kept_share}
        found |= {f"against/{key}": value for key, value in figures.items() if value is not None}
    return found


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
