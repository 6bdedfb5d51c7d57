"""Stored models in MLflow's Models tab, where each gathers the scores of every table that it is checked on."""

import re
from typing import Any

from mlflow.entities import LoggedModelInput, LoggedModelOutput, Metric
from mlflow.exceptions import MlflowException

from rai_tracker.store.runs import ModelRun
from rai_tracker.tracking import names
from rai_tracker.tracking.artifacts import Artifacts
from rai_tracker.tracking.calls import http_status
from rai_tracker.tracking.connection import Connection
from rai_tracker.tracking.experiments import every_experiment
from rai_tracker.tracking.pyfunc import save_pyfunc

_SCORES = re.compile(r"(rejected/)?rai|aspect/.*|score/disparate_impact")
_TAGS = (names.KEY, names.NAME, names.DATA_ID, names.SCORING_ID)


def log_model(connection: Connection, run_id: str, run: ModelRun, files: dict[str, bytes]) -> None:
    """For a run that MLflow has whole. A frozen model's evaluation adds its scores to the model of its origin."""
    client, table = connection.client, names.dataset(run.setup.source, run.setup.data_id)
    logged = client.get_run(run_id)
    try:
        if (origin := run.evaluation.origin) is None:
            _model_of(connection, logged, table, run, files)
            return
        condition = f"tags.`{names.KEY}` = '{origin.key}'"
        if origin.number is not None:
            condition = names.trial_filter(origin.key, origin.number)
        if not origin.key and re.fullmatch("[0-9a-f]{32}", known := run.setup.config["evaluate"]["model"]):
            condition = f"attributes.run_id = '{known}'"  # All that release 2 recorded of it.
        for fit in client.search_runs(list(every_experiment(connection)), condition, max_results=1):
            model_id = _model_of(
                connection, client.get_run(fit.info.run_id), names.dataset(origin.source, origin.data_id), run, files
            )
            if not logged.inputs.model_inputs:
                client.log_inputs(run_id, models=[LoggedModelInput(model_id)])
            _credit(connection, model_id, logged, table)
    except MlflowException as error:
        # Someone has deleted the model, or the server is older than MLflow 3.
        is_absent = error.error_code in ("RESOURCE_DOES_NOT_EXIST", "ENDPOINT_NOT_FOUND")
        if not is_absent and http_status(error) not in (404, 405):
            raise


def _model_of(connection: Connection, fit: Any, table: tuple[str, str], run: ModelRun, files: dict[str, bytes]) -> str:
    """The id of this MLflow run's model. Its files never change once it is made, as someone may register them."""
    client, tags, run_id, experiment = connection.client, fit.data.tags, fit.info.run_id, fit.info.experiment_id
    if known := tags.get(names.MODEL_ID):
        return str(client.get_logged_model(known).model_id)
    begun = client.search_logged_models([experiment], f"tags.`{names.KEY}` = '{tags[names.KEY]}'")
    name = re.sub("[/:.%\"']", "-", " ".join(dict.fromkeys([tags[names.NAME][:200], run.evaluation.title[:200]])))
    own = {key: tags[key] for key in _TAGS if key in tags}
    model = begun[0] if begun else client.create_logged_model(experiment, name, run_id, own, fit.data.params)
    with Artifacts(connection, model.artifact_location).adding() as folder:
        save_pyfunc(files, folder, from_file=run.setup.from_file)
    client.finalize_logged_model(model.model_id, "READY")
    if not (fit.outputs and fit.outputs.model_outputs):
        client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])
    _credit(connection, model.model_id, fit, table)
    return str(model.model_id)


def _credit(connection: Connection, model_id: str, logged: Any, table: tuple[str, str]) -> None:
    """At the run's end time, which its own metrics have too, so that the run does not get them twice."""
    scores = [
        Metric(key, value, logged.info.end_time, 0, model_id, *table)
        for key, value in logged.data.metrics.items()
        if _SCORES.fullmatch(key)
    ]
    connection.client.log_batch(logged.info.run_id, scores, synchronous=True)
    connection.client.set_tag(logged.info.run_id, names.MODEL_ID, model_id, synchronous=True)
