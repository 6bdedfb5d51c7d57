"""A run as MLflow's metrics, params and tags. Users' text is only ever a value, as a bad key loses a whole batch."""

import json
import re

from rai_tracker.evaluation.record import Evaluation
from rai_tracker.store.runs import Run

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
RECORD_FILE = "record.json"
MODEL_FOLDER = "model"

_LONGEST_VALUE = 5_000


def title(run: Run) -> str:
    return run.evaluation.title if run.evaluation is not None and run.kind == "trial" else run.name


def identifying_tags(run: Run) -> dict[str, str]:
    """Set when the run is created, so that one left unfinished by a kill is found again."""
    return {KEY: run.key, FAMILY: run.sweep_key or run.key, KIND: run.kind, NAME: run.name, "rai.screened": "true"}


def tags(run: Run) -> dict[str, str]:
    evaluation, setup = run.evaluation, run.setup
    assert setup is not None
    found = {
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
        if run.kind == "trial":
            found[TRIAL] = str(evaluation.number)
        elif run.kind == "sweep":
            # Tags, as params cannot change and more trials can bring another winner.
            found |= {
                "rai.winner": evaluation.title,
                "rai.winner_params": json.dumps(evaluation.params),
                "rai.winner_run_id": evaluation.run_id,
            }
    return {key: value[:_LONGEST_VALUE] for key, value in found.items() if value is not None}


def params(run: Run) -> dict[str, str]:
    assert run.setup is not None
    if run.kind == "sweep" or run.evaluation is None:
        config = run.setup.config
        found = {"objective": config["objective"]["name"], "scoring": config["scoring"]["name"], "seed": config["seed"]}
    else:
        found = {**run.evaluation.params, "algorithm": run.evaluation.algorithm}
        if "algorithm" in run.evaluation.params:  # As k-means has one.
            found["estimator.algorithm"] = run.evaluation.params["algorithm"]
    return {
        re.sub(r"[^\w.\-]", "_", key, flags=re.ASCII)[:250]: str(value)[:_LONGEST_VALUE] for key, value in found.items()
    }


def metrics(run: Run) -> dict[str, float]:
    found = {} if run.evaluation is None else evaluation_metrics(run.evaluation)
    if run.outcome is not None:
        statuses = [trial.status for trial in run.outcome.trials]
        found |= {f"trials/{status}": statuses.count(status) for status in ("ok", "rejected", "failed")}
        found |= {} if run.outcome.structure is None else {"structure": run.outcome.structure}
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
        "clusters/count": len(sizes),
        "clusters/smallest": min(sizes, default=None),
        "clusters/largest_share": max(sizes) / sum(sizes) if sizes else None,
        "clusters/noise_share": noise / (noise + sum(sizes)),
        "model/agreement": evaluation.agreement,
        "drift/cluster_shift": drift.get("cluster_shift"),
        "drift/largest_psi": max((feature["psi"] for feature in drift.get("features", ())), default=None),
    }
    return {key: float(value) for key, value in found.items() if value is not None}
