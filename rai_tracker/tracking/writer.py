"""Writing a family of records to MLflow. Any step may be repeated, and no run is created twice."""

import getpass
import tempfile
from contextlib import suppress
from pathlib import Path

from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunInfo, RunTag, ViewType
from mlflow.tracking.context.system_environment_context import SystemEnvironmentContext
from mlflow.utils.credentials import read_mlflow_creds

from rai_tracker.reporting.artifacts import run_artifacts
from rai_tracker.reporting.documents import evaluation_document, json_text, yaml_text
from rai_tracker.reporting.note import run_note
from rai_tracker.reporting.standings import Place, places
from rai_tracker.store.ledger import Ledger
from rai_tracker.store.locks import lock
from rai_tracker.store.runs import Run
from rai_tracker.store.store import Store
from rai_tracker.store.upgrades import screened
from rai_tracker.tracking import names
from rai_tracker.tracking.connection import Connection
from rai_tracker.tracking.experiments import all_runs, ensure_experiment
from rai_tracker.tracking.mending import save_views
from rai_tracker.tracking.run_files import RunFiles
from rai_tracker.tracking.views import note_links
from rai_tracker.tracking.workspaces import check_home


class FamilyWriter:
    def __init__(self, store: Store, connection: Connection, family: str) -> None:
        self._store = Store(store.root, connection.destination)
        self._connection = connection
        self._ledger = Ledger(store, connection.destination)
        self._root = self._store.load(family)
        self._experiment_id: str | None = None
        self._infos: dict[str, RunInfo] = {}
        self._places = places(self._root)
        self._with_role: set[str] = set()
        self._params: set[str] = set()

    def publish(self) -> int:
        """Publish what is missing or has changed, and say how many runs that was."""
        with lock(self._store.root, "publish", self._root.key), self._connection.calling():
            try:
                if self._experiment_id is None:
                    self._survey()
                pending = self._ledger.pending(self._root.key)
                if self._root.key in (keys := {key for key, _ in pending}):
                    self._renew_root(keys)
                for key, revision in pending:
                    self._ledger.mark(key, self._write(self._loaded(key)), revision)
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
        self._with_role = {run.data.tags[names.KEY] for run in found if names.ROLE in run.data.tags}
        self._params = {key for run in found if run.data.tags[names.KEY] == self._root.key for key in run.data.params}

    def _renew_root(self, pending: set[str]) -> None:
        """Its views; and once a sweep has finished, the places of the trials that MLflow already has."""
        assert self._experiment_id is not None
        self._root = self._store.load(self._root.key)
        self._places = places(self._root)
        save_views(self._connection, self._experiment_id, self._root)
        for head in self._store.trials(self._root.key) if self._places else ():
            info = self._find(head)
            if head.key not in pending and self._place(head) and info and info.lifecycle_stage != "deleted":
                trial = self._loaded(head.key)
                self._log(info.run_id, trial, self._standing_tags(trial), [], [])

    def _loaded(self, key: str) -> Run:
        return screened(self._store.load(key, self._root.setup))

    def _place(self, run: Run) -> Place | None:
        return self._places.get(run.evaluation.number) if run.kind == "trial" and run.evaluation else None

    def _standing_tags(self, run: Run) -> dict[str, str]:
        """The note, and whatever else depends on a trial's place."""
        assert self._experiment_id is not None
        root = self._find(self._root) or self._create(self._root, {})
        family = (self._root if run.kind == "trial" else run).model_copy(update={"run_id": root.run_id})
        place = self._place(run)
        note = run_note(run, note_links(self._experiment_id, run, family), place)
        return (
            {names.NOTE: note} | ({names.RUN_NAME: names.title(run, place)} if place else {}) | names.place_tags(place)
        )

    def _log(self, run_id: str, run: Run, tags: dict[str, str], metrics: list[Metric], params: list[Param]) -> None:
        client = self._connection.client
        if place := self._place(run):
            # At the sweep's time, so that the rank after more trials is the later one.
            metrics = [*metrics, Metric(names.RANK, place.rank, _milliseconds(self._root), 0)]
            if not place.roles and run.key in self._with_role:
                client.delete_tag(run_id, names.ROLE)
                self._with_role.remove(run.key)
        client.log_batch(run_id, metrics, params, [RunTag(*tag) for tag in tags.items()], synchronous=True)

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
            run_name=names.title(run, self._place(run)),
        ).info
        return self._infos[run.key]

    def _write(self, run: Run) -> str:
        client, info = self._connection.client, self._find(run)
        if info is not None and info.lifecycle_stage == "deleted":  # Someone removed it in MLflow, and meant to.
            return str(info.run_id)
        tags = names.tags(run) | self._standing_tags(run)
        if info is None and run.kind == "trial":
            info, tags = self._create(run, tags), {}  # One write fewer, for the many.
        info = info or self._infos[run.key]
        run_id = run.run_id = str(info.run_id)
        if run.kind != "sweep" and run.evaluation is not None:
            run.evaluation.run_id = run_id
        if run.kind != "trial":
            client.log_inputs(run_id, [_dataset(run)])
        with tempfile.TemporaryDirectory() as folder:
            self._write_artifacts(run, Path(folder))
            RunFiles(self._connection, info).upload(Path(folder))
        # Params cannot change, though a sweep may continue on a file with other unused columns.
        logged = self._params if run.kind == "sweep" else ()
        params = [Param(key, value) for key, value in names.params(run).items() if key not in logged]
        # The record's own time, since a repeated metric is a duplicate unless its timestamp is the same.
        metrics = [Metric(key, value, _milliseconds(run), 0) for key, value in names.metrics(run).items()]
        # After the artifacts, since `history` takes a run with a status to have its record.
        self._log(run_id, run, tags, metrics, params)
        if run.state == "running":
            client.update_run(run_id, status="RUNNING")
        else:
            failed = run.evaluation is not None and run.evaluation.status == "failed"
            status = "KILLED" if run.state == "interrupted" else "FAILED" if failed else "FINISHED"
            client.set_terminated(run_id, status, _milliseconds(run))
        return run_id

    def _write_artifacts(self, run: Run, folder: Path) -> None:
        files = {"config.yaml": yaml_text(run.setup.config), names.RECORD_FILE: run.model_dump_json()}
        if run.state == "finished":
            files |= run_artifacts(run)
        if run.evaluation is not None:
            files["evaluation.json"] = json_text(evaluation_document(run.evaluation))
        for name, text in files.items():
            (folder / name).write_bytes(text.encode())
        if model := self._store.model(run.key):
            from rai_tracker.tracking.pyfunc import save_pyfunc  # Slow to import, and most runs have no model.

            save_pyfunc(model, folder / names.MODEL_FOLDER, from_file=run.setup.from_file, may_be_registered=True)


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
    return DatasetInput(Dataset(run.setup.source[:500], run.setup.data_id[:36], "code", '{"tags": {}}'))
