"""Writing a family of records to MLflow. Any step may be repeated, and no run is created twice."""

import getpass
import logging
import tempfile
from contextlib import suppress
from pathlib import Path

from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunInfo, RunTag, ViewType
from mlflow.tracking.context.system_environment_context import SystemEnvironmentContext
from mlflow.utils.credentials import read_mlflow_creds

from rai_tracker.errors import TrackingError, Unreachable
from rai_tracker.reporting.artifacts import run_artifacts
from rai_tracker.reporting.documents import evaluation_document, json_text, yaml_text
from rai_tracker.reporting.note import run_note
from rai_tracker.store.ledger import Ledger
from rai_tracker.store.locks import lock
from rai_tracker.store.runs import Run
from rai_tracker.store.store import Store
from rai_tracker.tracking import names
from rai_tracker.tracking.connection import Connection
from rai_tracker.tracking.experiments import all_runs, ensure_experiment
from rai_tracker.tracking.run_files import RunFiles
from rai_tracker.tracking.screening import screened
from rai_tracker.tracking.views import view_tag
from rai_tracker.tracking.workspaces import check_home

logger = logging.getLogger(__name__)


class FamilyWriter:
    def __init__(self, store: Store, connection: Connection, family: str) -> None:
        self._store = Store(store.root, connection.destination)
        self._connection = connection
        self._ledger = Ledger(store, connection.destination)
        self._root = self._store.load(family)
        self._experiment_id: str | None = None
        self._infos: dict[str, RunInfo] = {}

    def publish(self) -> int:
        """Publish what is missing or has changed, and say how many runs that was."""
        with lock(self._store.root, "publish", self._root.key), self._connection.calling():
            try:
                if self._experiment_id is None:
                    self._survey()
                pending = self._ledger.pending(self._root.key)
                for key, revision in pending:
                    self._ledger.mark(key, self._write(self._store.load(key)), revision)
            except BaseException:
                self._experiment_id = None  # A request that failed may still have created its run.
                raise
        return len(pending)

    def _survey(self) -> None:
        """Ask MLflow what it has, as a kill can fall between its write and our note of it."""
        check_home(self._store, self._connection, self._root.key)
        self._experiment_id = ensure_experiment(self._connection, self._root.experiment)
        condition = f"tags.`{names.FAMILY}` = '{self._root.key}'"
        found = all_runs(self._connection, [self._experiment_id], condition, run_view_type=ViewType.ALL)
        self._infos = {run.data.tags[names.KEY]: run.info for run in found}
        self._ledger.keep_only(self._root.key, {key: info.run_id for key, info in self._infos.items()})
        if self._ledger.pending(self._root.key):
            self._save_view(*view_tag(self._root))

    def _save_view(self, tag: str, view: str) -> None:
        """A view is a convenience, and one that is refused holds back no run."""
        try:
            with self._connection.calling():
                self._connection.client.set_experiment_tag(self._experiment_id, tag, view)
        except Unreachable:
            raise
        except TrackingError as error:
            logger.warning("The leaderboard's view was not saved, but the runs are published. %s", str(error)[:300])

    def _find(self, run: Run) -> RunInfo | None:
        # `ui` or `sync` may have published it since the survey.
        if run.key not in self._infos and (run_id := self._ledger.run_id(run.key)):
            self._infos[run.key] = self._connection.client.get_run(run_id).info
        return self._infos.get(run.key)

    def _create(self, run: Run, tags: dict[str, str]) -> RunInfo:
        if run.kind == "trial":
            parent = self._find(self._root) or self._create(self._root, {})
            tags = tags | {"mlflow.parentRunId": parent.run_id}
        self._infos[run.key] = self._connection.client.create_run(
            self._experiment_id,
            start_time=_milliseconds(run) - int(1000 * sum(run.seconds.values())),
            tags=_context_tags(self._connection) | names.identifying_tags(run) | tags,
            run_name=names.title(run),
        ).info
        return self._infos[run.key]

    def _write(self, run: Run) -> str:
        client, info = self._connection.client, self._find(run)
        if info is not None and info.lifecycle_stage == "deleted":  # Someone removed it in MLflow, and meant to.
            return str(info.run_id)
        if run.kind == "trial":
            assert self._root.setup is not None and run.evaluation is not None
            run.setup = self._root.setup.of_trial(run.evaluation)
        run = screened(run)
        tags = names.tags(run) | {"mlflow.note.content": run_note(run)}
        if info is None and run.kind == "trial":
            info, tags = self._create(run, tags), {}  # One write fewer, for the many.
        info = info or self._create(run, {})
        run_id = run.run_id = str(info.run_id)
        if run.kind != "sweep" and run.evaluation is not None:
            run.evaluation.run_id = run_id
        if run.kind != "trial":
            client.log_inputs(run_id, [_dataset(run)])
        with tempfile.TemporaryDirectory() as folder:
            self._write_artifacts(run, Path(folder))
            RunFiles(self._connection, info).upload(Path(folder))
        params = [Param(key, value) for key, value in names.params(run).items()]
        # The record's own time, since a repeated metric is a duplicate unless its timestamp is the same.
        metrics = [Metric(key, value, _milliseconds(run), 0) for key, value in names.metrics(run).items()]
        # After the artifacts, since `history` takes a run with a status to have its record.
        client.log_batch(run_id, metrics, params, [RunTag(*tag) for tag in tags.items()], synchronous=True)
        if run.state == "running":
            client.update_run(run_id, status="RUNNING")
        else:
            failed = run.evaluation is not None and run.evaluation.status == "failed"
            status = "KILLED" if run.state == "interrupted" else "FAILED" if failed else "FINISHED"
            client.set_terminated(run_id, status, _milliseconds(run))
        return run_id

    def _write_artifacts(self, run: Run, folder: Path) -> None:
        assert run.setup is not None
        files = {"config.yaml": yaml_text(run.setup.config), names.RECORD_FILE: run.model_dump_json()}
        if run.state == "finished":
            files |= run_artifacts(run)
        if run.evaluation is not None:
            files["evaluation.json"] = json_text(evaluation_document(run.evaluation))
        for name, text in files.items():
            (folder / name).write_bytes(text.encode())
        if model := self._store.model(run.key):
            from rai_tracker.tracking.pyfunc import save_pyfunc  # Slow to import, and most runs have no model.

            save_pyfunc(model, folder / names.MODEL_FOLDER, may_be_registered=True)


def _context_tags(connection: Connection) -> dict[str, str]:
    """The user and MLFLOW_RUN_CONTEXT, as `mlflow.start_run` sets them. Its other tags hold local paths."""
    tags = {}
    with suppress(KeyError, OSError):  # A container's user may have no name.
        # The name in a URL's login may be a token.
        tags["mlflow.user"] = (not connection.has_login and read_mlflow_creds().username) or getpass.getuser()
    context = SystemEnvironmentContext()
    return tags | (context.tags() if context.in_context() else {})


def _milliseconds(run: Run) -> int:
    return int(run.time.timestamp() * 1000)


def _dataset(run: Run) -> DatasetInput:
    assert run.setup is not None
    return DatasetInput(Dataset(run.setup.source[:500], run.setup.data_id[:36], "code", '{"tags": {}}'))
