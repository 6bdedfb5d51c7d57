"""Writing a family of records to MLflow. Any step may be repeated, and no run is created twice."""

import getpass
import math
import time
from contextlib import suppress
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunInfo, RunTag, ViewType
from mlflow.tracking.context.system_environment_context import SystemEnvironmentContext
from mlflow.utils.credentials import read_mlflow_creds

from rai_tracker.comparison.against import from_records
from rai_tracker.reporting.artifacts import run_artifacts
from rai_tracker.reporting.charts.figure import preload_charts
from rai_tracker.reporting.documents import evaluation_document, json_text, yaml_text
from rai_tracker.reporting.html.report import MOST_STEPS, OVERVIEW, overview_html
from rai_tracker.reporting.note import run_note
from rai_tracker.reporting.standings import Place, places
from rai_tracker.store.ledger import Ledger
from rai_tracker.store.locks import lock
from rai_tracker.store.runs import EvaluationRun, Head, Run, Sweep, Trial
from rai_tracker.store.store import Store
from rai_tracker.store.upgrades import screened
from rai_tracker.tracking import names
from rai_tracker.tracking.artifacts import Artifacts
from rai_tracker.tracking.connection import Connection
from rai_tracker.tracking.descriptions import rewritten
from rai_tracker.tracking.experiments import all_runs, ensure_experiment, every_experiment, find_experiment
from rai_tracker.tracking.front_page import latest_runs, renew_front_page, run_link, view_links
from rai_tracker.tracking.logged_models import log_model
from rai_tracker.tracking.pyfunc import save_pyfunc
from rai_tracker.tracking.workspaces import check_home

_READ_AT_ONCE = 15
"""Few, so that a run is renamed within moments of seeing that no person has renamed it."""


class FamilyWriter:
    def __init__(self, store: Store, connection: Connection, family: str) -> None:
        self._store = Store(store.root, connection.destination)
        self._connection = connection
        self._ledger = Ledger(store, connection.destination)
        self._root = self._store.load(family)
        self._places: dict[int | None, Place] = {}
        self._infos: dict[str, RunInfo] = {}
        self._lacks_pages = False
        self.experiment_id = ""
        """Empty until MLflow has been asked what it has."""

    def publish(self) -> int:
        """Publish what is missing or has changed, and say how many runs that was."""
        with lock(self._store.root, "publish", self._root.key), self._connection.calling():
            try:
                if not self.experiment_id:
                    self._reconcile()
                pending = dict(self._ledger.pending(self._root.key))
                if renews_root := self._root.key in pending or self._lacks_pages:
                    self._root = self._store.load(self._root.key)
                    self._places = places(self._root)
                for key in (key for key in pending if key != self._root.key):
                    self._ledger.mark(key, self._write(self._store.load(key, self._root.setup)), pending[key])
                if renews_root:
                    self._write_root(pending)
            except BaseException:
                self.experiment_id = ""  # A request that failed may still have created its run.
                raise
        if self._root.state == "running":
            preload_charts()  # While the trials run, rather than when the user waits for the last page.
        return len(pending.keys() - {self._root.key}) + renews_root

    def _reconcile(self) -> None:
        """Ask MLflow what it has, as a kill can fall between its write and our note of it."""
        check_home(self._store, self._connection, self._root.key)
        named = find_experiment(self._connection, self._root.experiment)
        found = self._family_in([named.experiment_id] if named else [])
        if not found and self._ledger.run_id(self._root.key):  # Someone may have renamed its experiment.
            found = self._family_in(list(every_experiment(self._connection)))
        self.experiment_id = (
            found[0].info.experiment_id if found else ensure_experiment(self._connection, self._root.experiment)
        )
        self._infos = {run.data.tags[names.KEY]: run.info for run in found}
        self._ledger.keep_only(self._root.key, {key: info.run_id for key, info in self._infos.items()})
        active = [run.data.tags for run in found if run.info.lifecycle_stage != "deleted"]
        self._lacks_pages = any(tags[names.KEY] == self._root.key and names.RELEASE not in tags for tags in active)
        self._places = places(self._root)

    def _family_in(self, experiments: list[str]) -> list[Any]:
        condition = f"tags.`{names.FAMILY}` = '{self._root.key}'"
        found = all_runs(self._connection, experiments, condition, run_view_type=ViewType.ALL)
        return [run for run in found if names.KEY in run.data.tags]

    def _write_root(self, pending: dict[str, int]) -> None:
        """Last, as it links to the trials. Where only its pages are missing, no file that MLflow has is replaced."""
        root = self._root
        trials = [trial for trial in self._store.trials(root.key) if trial.key not in pending] if self._places else []
        published = [(info.run_id, trial) for trial in trials if (info := self._find(trial))]
        for start in range(0, len(published), _READ_AT_ONCE):
            few = dict(published[start : start + _READ_AT_ONCE])
            condition = f"attributes.run_id IN ({', '.join(map(repr, few))})"
            for logged in self._connection.client.search_runs([self.experiment_id], condition):
                self._rank(few[logged.info.run_id], logged)
        if root.progress is None and root.evaluation and root.state == "finished":
            earlier = [run for run in self._store.top_level(root.experiment) if run.evaluation and run.time < root.time]
            root.progress = from_records(root, self._store.load(earlier[-1].key)) if earlier else None
        # Read again for the ids of the trials that were just published.
        current = self._store.load(root.key).model_copy(update={"progress": root.progress})
        run_id = self._write(current, keep_files=root.key not in pending)
        renew_front_page(self._connection, self.experiment_id, current)
        if root.key in pending:
            self._ledger.mark(root.key, run_id, pending[root.key])
        self._lacks_pages = False

    def _rank(self, trial: Trial, logged: Any) -> None:
        """For a trial that was published before its sweep ended, perhaps by an earlier release."""
        if trial.number in self._places:
            self._log(logged, trial, names.score_tags(trial.evaluation), {}, {})
        if self._lacks_pages and (model := self._model(trial)):
            log_model(self._connection, logged.info.run_id, trial, model)

    def _write(self, run: Run, *, keep_files: bool = False) -> str:
        run, client, logged = screened(run), self._connection.client, None
        tags = names.tags(run)
        if (info := self._find(run)) is None and run.kind == "trial":  # Two calls fewer, for the many.
            logged = self._create(run, tags | {names.NOTE: rewritten("", self._note(run), is_new=True)})
        info = info or (logged or self._create(run, {})).info
        run_id = run.run_id = str(info.run_id)
        if info.lifecycle_stage == "deleted":  # Someone removed it in MLflow, and meant to.
            return run_id
        if not isinstance(run, Sweep):
            run.evaluation.run_id = run_id
        if not isinstance(run, Trial):
            client.log_inputs(run_id, [_dataset(run)])
        model = self._model(run)
        self._upload(run, model, Artifacts(self._connection, info.artifact_uri), keep_files=keep_files)
        if logged is None:
            logged = client.get_run(run_id)  # Only now, so that an edit made during the upload is seen.
            current = logged.data.tags.get(names.NOTE, "")
            # An earlier release's note cannot be told from an edited one, so it stays below today's.
            is_new = names.RELEASE not in logged.data.tags and current.startswith("**")
            tags[names.NOTE] = rewritten(current, self._note(run), is_new=is_new)
        # After the artifacts, since `history` takes a run with a status to have its record.
        self._log(logged, run, tags, names.metrics(run), names.params(run))
        if (status := _status(run)) == "RUNNING":
            client.update_run(run_id, status=status)
        elif (logged.info.status, logged.info.end_time) != (status, _milliseconds(run)):
            client.set_terminated(run_id, status, _milliseconds(run))
        if model and not isinstance(run, Sweep):
            log_model(self._connection, run_id, run, model)
        return run_id

    def _log(self, logged: Any, run: Run, tags: names.Tags, metrics: dict[str, float], params: dict[str, str]) -> None:
        """What differs from `logged`, which is the run as MLflow has it now; with what depends on a trial's place."""
        client, run_id, has = self._connection.client, logged.info.run_id, logged.data
        figures = _changed_metrics(run, metrics, has.metrics)
        if isinstance(run, Trial):
            if place := self._places.get(run.number):
                # At the sweep's time, so that the rank after more trials is the later one.
                figures.append(Metric(names.RANK, place.rank, _milliseconds(self._root), 0))
                tags = tags | {names.ROLE: ",".join(place.roles) or None}
            if (place or run.evaluation.status == "rejected") and names.is_own_title(logged.info.run_name, run):
                tags = tags | {names.RUN_NAME: names.title(run, place)}
        changed = [RunTag(key, value) for key, value in tags.items() if value not in (None, has.tags.get(key))]
        # Params cannot change, though a sweep may continue on a file with other unused columns.
        new = [Param(key, value) for key, value in params.items() if key not in has.params]
        client.log_batch(run_id, figures, new, changed, synchronous=True)
        for key in (key for key in has.tags if tags.get(key, "") is None):
            client.delete_tag(run_id, key)

    def _note(self, run: Run) -> str:
        root, views = self._root_id(), view_links(self.experiment_id, self._root)
        links = {"Overview": run_link(self.experiment_id, root, OVERVIEW)} if run.state == "finished" else {}
        if isinstance(run, Trial):
            links = {f"Its sweep, {self._root.name}": run_link(self.experiment_id, root)}
        return run_note(run, links | {"Leaderboard": views["leaderboard"]})

    def _model(self, run: Run) -> dict[str, bytes]:
        """Writing one takes as long as a trial, so of the trials only those that were examined or named get theirs."""
        is_wanted = not isinstance(run, Trial) or run.evaluation.agreement is not None or run.evaluation.segment_names
        return self._store.model(run.key) if is_wanted else {}

    def _upload(self, run: Run, model: dict[str, bytes], artifacts: Artifacts, *, keep_files: bool) -> None:
        files = {"config.yaml": yaml_text(run.setup.config), names.RECORD_FILE: run.model_dump_json()}
        if run.state == "finished":
            files |= run_artifacts(run)
        if run.state == "finished" and not isinstance(run, Trial):
            condition = f"attributes.end_time < {_milliseconds(run)} and tags.`{names.KEY}` != '{run.key}'"
            earlier = latest_runs(self._connection, self.experiment_id, MOST_STEPS, condition)
            steps = [names.step_of(tags) for tags in (names.tags(run), *(step.data.tags for step in earlier))]
            files[OVERVIEW] = overview_html(run, steps)
        if run.evaluation is not None:
            files["evaluation.json"] = json_text(evaluation_document(run.evaluation))
        kept = artifacts.paths() if keep_files else []
        with artifacts.adding() as folder:
            for name in files.keys() - kept:
                (folder / name).write_bytes(files[name].encode())
            if model and names.MODEL_FOLDER not in kept:
                save_pyfunc(model, folder / names.MODEL_FOLDER, from_file=run.setup.from_file, may_be_registered=True)

    def _find(self, run: Head) -> RunInfo | None:
        # `ui` or `sync` may have published it since MLflow was last asked.
        if run.key not in self._infos and (run_id := self._ledger.run_id(run.key)):
            self._infos[run.key] = self._connection.client.get_run(run_id).info
        return self._infos.get(run.key)

    def _root_id(self) -> str:
        return str((self._find(self._root) or self._create(self._root, {}).info).run_id)

    def _create(self, run: Run, tags: names.Tags) -> Any:
        tags = {**_context_tags(self._connection), **names.identifying_tags(run), **tags}
        if isinstance(run, Trial):
            tags["mlflow.parentRunId"] = self._root_id()
        logged = self._connection.client.create_run(
            self.experiment_id,
            start_time=_milliseconds(run) - int(1000 * sum(run.seconds.values())),
            tags={key: value for key, value in tags.items() if value is not None},
            run_name=names.title(run),
        )
        self._infos[run.key] = logged.info
        return logged


def _context_tags(connection: Connection) -> dict[str, str]:
    """The user and MLFLOW_RUN_CONTEXT, as `mlflow.start_run` sets them. Its other tags hold local paths."""
    tags = {}
    with suppress(KeyError, OSError):  # A container's user may have no name.
        # The name in a URL's login may be a token.
        tags["mlflow.user"] = (not connection.has_login and read_mlflow_creds().username) or getpass.getuser()
    context = SystemEnvironmentContext()
    return tags | (context.tags() if context.in_context() else {})


def _changed_metrics(run: Run, metrics: dict[str, float], logged: dict[str, float]) -> list[Metric]:
    if run.evaluation is not None and run.evaluation.status == "rejected":
        # A check may reject a trial that was published. MLflow deletes no metric, but it sorts NaN last.
        stale = (key for key in ("rai", "min_aspect", names.RANK) if not math.isnan(logged.get(key, math.nan)))
        metrics = metrics | dict.fromkeys(stale, math.nan)
    # A first value has the run's time, so that a repeated write is no duplicate. MLflow shows the latest value.
    return [
        Metric(key, value, int(time.time() * 1000) if key in logged else _milliseconds(run), 0)
        for key, value in metrics.items()
        if value != logged.get(key)
    ]


def _status(run: Run) -> str:
    has_failed = run.evaluation is not None and run.evaluation.status == "failed"
    return {"running": "RUNNING", "interrupted": "KILLED"}.get(run.state, "FAILED" if has_failed else "FINISHED")


def _milliseconds(run: Run) -> int:
    return int(run.time.timestamp() * 1000)


def _dataset(run: Sweep | EvaluationRun) -> DatasetInput:
    is_fitted = isinstance(run, Sweep) or bool(run.setup.config["algorithms"])
    dataset = Dataset(
        *names.dataset(run.setup.source, run.setup.data_id), "code", '{"tags": {}}', *names.schema(run.setup)
    )
    return DatasetInput(dataset, [InputTag("mlflow.data.context", "training" if is_fitted else "evaluation")])
