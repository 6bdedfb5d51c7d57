"""Putting a run's model into MLflow's model registry."""

import hashlib
import re
import tempfile
from pathlib import Path

from mlflow.exceptions import MlflowException

from rai_tracker.errors import ConfigError
from rai_tracker.prediction.model import DESCRIPTION
from rai_tracker.reporting.note import run_note
from rai_tracker.store.runs import ModelRun
from rai_tracker.store.upgrades import screened
from rai_tracker.tracking import names
from rai_tracker.tracking.connection import Connection
from rai_tracker.tracking.pyfunc import save_pyfunc
from rai_tracker.tracking.run_files import RunFiles
from rai_tracker.tracking.version_tags import model_tags


def check_names(name: str, alias: str | None) -> None:
    """Before anything is created, so that a bad alias leaves no version behind."""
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
        files = RunFiles(connection, info)
        with tempfile.TemporaryDirectory() as folder:
            save_pyfunc(model, Path(folder, path), from_file=run.setup.from_file)
            files.upload(Path(folder))
    source, registry = f"{info.artifact_uri}/{path}", connection.registry
    with registry.environment(), registry.calling():
        client = registry.client
        try:
            client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        in_use = {key for earlier in client.get_registered_model(name).latest_versions or () for key in earlier.tags}
        tags = model_tags(evaluation, in_use) | tags
        version = client.create_model_version(name, source, run.run_id, tags=tags, description=run_note(run)).version
        if alias is not None:
            client.set_registered_model_alias(name, alias, version)
    return int(version)
