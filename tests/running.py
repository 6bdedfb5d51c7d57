"""Running commands as a user does, and looking into what they stored."""

import contextlib
import io
import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from rai_tracker.cli.main import main

PLUGIN = Path(__file__).parent / "plugin"
COMMAND = [sys.executable, "-m", "rai_tracker"]


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def rai(*arguments, status=0):
    """A command in this process."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        ran = Ran(main([str(argument) for argument in arguments]), out.getvalue(), err.getvalue())
    assert ran.status == status, ran.out + ran.err
    return ran


def refused(*arguments):
    ran = rai(*arguments, status=2)
    assert ran.out == ""
    return ran.err


@contextlib.contextmanager
def started(*arguments, **options):
    """A command in a process of its own, which does not outlive the block."""
    command = [*COMMAND, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()


def finished(process, status=0):
    out, err = process.communicate(timeout=240)
    assert process.returncode == status, out + err
    assert "Traceback" not in err
    return Ran(status, out, err)


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def need(found, what):
    """CI installs everything, so there a missing tool is a failure."""
    if not found:
        (pytest.fail if os.environ.get("RAI_TRACKER_FULL_TESTS") else pytest.skip)(f"{what} is not installed")
    return found


def recorded_trials(store="rai-runs"):
    try:
        with contextlib.closing(sqlite3.connect(f"file:{store}/records.db?mode=ro", uri=True)) as database:
            return database.execute("SELECT count(*) FROM runs WHERE kind = 'trial'").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


def mlflow_client(store="rai-runs", uri=None):
    from mlflow import MlflowClient

    uri = uri or f"sqlite:///{Path(store).resolve()}/mlflow.db"
    return MlflowClient(uri, uri)


def logged_runs(client, condition=""):
    return client.search_runs([experiment.experiment_id for experiment in client.search_experiments()], condition)


def without_ids(document):
    """A result less what differs between two runs of the same command."""
    if isinstance(document, dict):
        varying = ("run_id", "name", "tracking_uri", "against", "against_reason", "changes")
        return {key: without_ids(value) for key, value in document.items() if key not in varying}
    return [without_ids(item) for item in document] if isinstance(document, list) else document


def assert_stores_agree(sweep, store="rai-runs", uri=None, storage=None):
    """Each trial is in Optuna and in MLflow exactly once, with its own score, and nothing is left running."""
    import optuna

    trials = {trial["number"]: trial for trial in sweep["trials"]}
    assert len({json.dumps([t["algorithm"], t["params"]], sort_keys=True) for t in trials.values()}) == len(trials)
    study = optuna.load_study(
        study_name=sweep["name"], storage=storage or f"sqlite:///{Path(store).resolve()}/optuna.db"
    )
    assert sorted(trial.user_attrs["rai.trial"] for trial in study.trials) == sorted(trials)
    for trial in study.trials:
        assert trial.value == trials[trial.user_attrs["rai.trial"]]["rai"]
    client = mlflow_client(store, uri)
    [parent] = logged_runs(client, f"tags.`rai.name` = '{sweep['name']}'")
    children = logged_runs(client, f"tags.mlflow.parentRunId = '{parent.info.run_id}'")
    assert sorted(int(run.data.tags["rai.trial"]) for run in children) == sorted(trials)
    assert parent.info.status == "FINISHED"
    for run in children:
        trial = trials[int(run.data.tags["rai.trial"])]
        assert run.info.status == ("FAILED" if trial["status"] == "failed" else "FINISHED")
        assert run.data.metrics.get("rai" if trial["status"] == "ok" else "rejected/rai") == trial["rai"]
        assert len(client.get_metric_history(run.info.run_id, "aspect/privacy")) == (trial["status"] != "failed")
