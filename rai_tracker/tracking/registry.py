"""Putting a run's model into MLflow's model registry."""

import hashlib
import re
from collections.abc import Collection

from mlflow.exceptions import MlflowException

from rai_tracker.comparison.gate import GateResult
from rai_tracker.errors import ConfigError
from rai_tracker.evaluation.policy import Policy
from rai_tracker.evaluation.record import ASPECTS, Evaluation
from rai_tracker.prediction.formats import DESCRIPTION
from rai_tracker.reporting.note import version_note
from rai_tracker.store.runs import ModelRun
from rai_tracker.store.upgrades import screened
from rai_tracker.tracking import names
from rai_tracker.tracking.artifacts import Artifacts
from rai_tracker.tracking.connection import Connection
from rai_tracker.tracking.pyfunc import save_pyfunc


def check_registration(registry: Connection, name: str, alias: str | None) -> None:
    """Before anything is created, so that a bad alias leaves no version behind."""
    registry.check_uri()
    if registry.is_databricks:
        raise ConfigError(
            "`register` cannot write to a Databricks registry, as Unity Catalog refuses its tags. Register the run's "
            "logged model in Databricks itself, or name another registry in MLFLOW_REGISTRY_URI."
        )
    if not name.strip() or len(name) > 256 or set(name) & set("/:@"):
        raise ConfigError(f"The model name {name!r} must have 1 to 256 characters, and no '/', ':' or '@'.")
    if alias is not None and (not re.fullmatch(r"[\w-]{1,255}", alias) or re.fullmatch(r"latest|v\d+", alias.lower())):
        raise ConfigError(
            f"--alias {alias!r} must be letters, digits, '_' and '-', and not 'latest' or a version such as 'v1'."
        )


def register(
    connection: Connection, run: ModelRun, model: dict[str, bytes], name: str, alias: str | None, tags: dict[str, str]
) -> int:
    """The new version's number."""
    run = screened(run)
    evaluation, client = run.evaluation, connection.client
    # A copy of its own, as the run's model changes when it is named, and a version that is being served must not.
    path = f"registered/{hashlib.sha256(model[DESCRIPTION]).hexdigest()[:12]}/{names.MODEL_FOLDER}"
    with connection.calling():
        info = client.get_run(run.run_id).info
        with Artifacts(connection, info.artifact_uri).adding() as folder:
            save_pyfunc(model, folder / path, from_file=run.setup.from_file)
    source, registry = f"{info.artifact_uri}/{path}", connection.registry
    with registry.environment(), registry.calling():
        client = registry.client
        try:
            client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        in_use = {key for earlier in client.get_registered_model(name).latest_versions or () for key in earlier.tags}
        origin = {names.NAME: run.name, "rai.experiment": run.experiment, "rai.table": run.setup.source}
        tags = model_tags(evaluation, in_use) | origin | tags
        version = client.create_model_version(name, source, run.run_id, tags, description=version_note(run)).version
        if alias is not None:
            client.set_registered_model_alias(name, alias, version)
    return int(version)


_FIGURES = (
    "rai", "min_aspect", *(f"aspect/{name}" for name in ASPECTS), "score/disparate_impact", "score/cluster_stability",
    "new_people/disparate_impact", "clusters/count",
)  # fmt: skip


def model_tags(evaluation: Evaluation, in_use: Collection[str]) -> dict[str, str]:
    """`in_use` are the tags of the model's earlier versions, which programs may read, so they go on being written."""
    figures = names.evaluation_metrics(evaluation)
    findings = "\n".join(f"{finding.code}: {finding.message}" for finding in evaluation.findings)
    return {key: f"{value:.6g}" for key, value in figures.items() if key in _FIGURES or key in in_use} | {
        "algorithm": evaluation.algorithm,
        names.DATA_ID: evaluation.data_id,
        names.SCORING_ID: evaluation.scoring_id,
        "rai.uses_sensitive": str(evaluation.uses_sensitive).lower(),
        "rai.findings": names.fitted(findings),
        **{key: str(names.score_tags(evaluation)[key]) for key in (names.FAIR, names.TESTED)},
    }


def policy_tags(policy: Policy, verdict: GateResult) -> dict[str, str]:
    """A text too long for one tag goes on in `NAME.2`, and so on."""
    checks = "\n".join(
        f"{'pass' if check.passed else 'FAIL'} {check.name}: {check.message}" for check in verdict.checks
    )
    return {
        key + f".{part + 1}" * bool(part): text[start : start + names.LONGEST_VALUE]
        for key, text in (("rai.policy", policy.text), ("rai.policy_checks", checks))
        for part, start in enumerate(range(0, len(text), names.LONGEST_VALUE))
    }
