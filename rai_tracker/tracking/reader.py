"""Reading runs back from an MLflow, for those that the local store does not have. Nothing logged is ever executed."""

import json
import re
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from mlflow.exceptions import MlflowException

from rai_tracker.errors import RunError
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.store.runs import FORMAT_VERSION, Head, Run
from rai_tracker.store.upgrades import read_run
from rai_tracker.tracking import names
from rai_tracker.tracking.artifacts import Artifacts
from rai_tracker.tracking.connection import Connection
from rai_tracker.tracking.experiments import all_runs, every_experiment, find_experiment


class MlflowSource:
    """Heads from here hold only what MLflow's tags and metrics tell; `detailed` fetches the rest."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def last_experiment(self) -> str | None:
        return next((run.experiment for run in self._search(names.NOT_A_TRIAL, most=1)), None)

    def top_level(self, experiment: str | None) -> list[Head]:
        return self._search(names.NOT_A_TRIAL, experiment)

    def newest_within_limits(self, experiment: str) -> list[Head]:
        """The last few to start, among which is the last to end."""
        return self._search(f"{names.NOT_A_TRIAL} and tags.`{names.STATUS}` = 'ok'", experiment, most=10)

    def matching(self, text: str) -> list[Head]:
        # A filter cannot quote every name, so other characters become wildcards and the match is made here.
        pattern = re.sub(r"[^A-Za-z0-9-]", "%", text)
        alike = self._search(f"{names.NOT_A_TRIAL} and tags.`{names.NAME}` LIKE '{pattern}'")
        named = [run for run in alike if run.name == text]
        if not re.fullmatch("[0-9a-f]{4,32}", text):
            return named
        return named + self._search(f"attributes.run_id LIKE '{text}%'")

    def trial(self, sweep: Head, number: int) -> Head | None:
        return next(iter(self._search(names.trial_filter(sweep.key, number), sweep.experiment)), None)

    def sweep_of(self, trial: Head) -> Head | None:
        return next(iter(self._search(f"tags.`{names.KEY}` = '{trial.sweep_key}'", trial.experiment)), None)

    def load(self, head: Head) -> Run:
        with tempfile.TemporaryDirectory() as folder, self._connection.calling():
            files = self._files(head)
            try:
                text = files.download(names.RECORD_FILE, Path(folder)).read_bytes()
            except (MlflowException, OSError):
                if names.RECORD_FILE in files.paths():
                    raise
                raise RunError(
                    f"The run {head.name} has no {names.RECORD_FILE} in MLflow. Either its owner has yet to run "
                    "`rai-tracker sync`, or the server does not serve artifacts."
                ) from None
        if (found := re.match(rb'{"format":(\d+)', text)) and int(found[1]) > FORMAT_VERSION:
            raise RunError(f"The run {head.name} has format {int(found[1])}, which needs a newer rai_tracker.")
        with self._connection.calling():  # A proxy's login page is no record.
            return read_run(json.loads(text))

    def detailed(self, heads: Sequence[Head]) -> list[Head]:
        with ThreadPoolExecutor(8) as downloads:
            return list(downloads.map(self.load, heads))

    def model(self, run: Head) -> dict[str, bytes]:
        from rai_tracker.tracking.pyfunc import read_model_files

        with tempfile.TemporaryDirectory() as folder, self._connection.calling():
            files = self._files(run)
            if names.MODEL_FOLDER not in files.paths():
                return {}
            (data := Path(folder, "data")).mkdir()
            for path in files.paths(f"{names.MODEL_FOLDER}/data"):
                files.download(path, data)
            return read_model_files(Path(folder))

    def _files(self, run: Head) -> Artifacts:
        return Artifacts(self._connection, self._connection.client.get_run(run.run_id).info.artifact_uri)

    def _search(self, condition: str, experiment: str | None = None, most: int = 0) -> list[Head]:
        with self._connection.calling():
            if experiment is None:
                experiments = every_experiment(self._connection)
            else:
                found = find_experiment(self._connection, experiment)
                if found is None:  # A workspace that does not exist gives the same answer, but fails this.
                    self._connection.client.search_experiments(max_results=1)
                experiments = {} if found is None else {found.experiment_id: experiment}
            runs = all_runs(self._connection, list(experiments), condition, most)
            return [_head_of(run, experiments[run.info.experiment_id]) for run in runs if names.is_whole(run.data.tags)]


def _head_of(run: Any, experiment: str) -> Head:
    tags = run.data.tags
    evaluation = None
    if tags.get(names.STATUS) in ("ok", "rejected", "failed"):
        evaluation = Evaluation(
            algorithm=run.data.params.get("algorithm", ""),
            status=tags[names.STATUS],
            rai=run.data.metrics.get("rai"),
            data_id=tags.get(names.DATA_ID, ""),
            scoring_id=tags.get(names.SCORING_ID, ""),
        )
    return Head(
        key=tags[names.KEY],
        run_id=run.info.run_id,
        kind=tags[names.KIND],
        name=tags[names.NAME],
        experiment=experiment,
        time=tags.get(names.TIME) or datetime.fromtimestamp(run.info.start_time / 1000, UTC),
        sweep_key=tags[names.FAMILY] if tags[names.KIND] == "trial" else None,
        evaluation=evaluation,
    )
