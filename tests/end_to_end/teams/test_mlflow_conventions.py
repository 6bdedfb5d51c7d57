"""MLflow as teams run it: with outages, workspaces, a separate registry and its own variables."""

import contextlib
import getpass
import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
import requests

import rai_tracker
from rai_tracker.errors import TrackingError
from rai_tracker.tracking import calls
from tests.people import people
from tests.proxy import TRICKLE
from tests.running import PLUGIN, free_port, logged_runs, mlflow_client, rai, refused

pytestmark = pytest.mark.skipif(os.name != "posix", reason="runs servers in POSIX process groups")
EVALUATE = ["evaluate", "people.csv", "--algorithm", "kmeans", "--sensitive", "sex", "evaluate.repeats=0"]
SWEEP = ["sweep", "people.csv", "--config-dir", PLUGIN, "--algorithm", "slices", "--workers", 1, "--finalists", 0]
NEED_MLFLOW = {
    "gate": ["gate", "worse", "--baseline", "best"],
    "compare": ["compare", "best", "worse"],
    "history": ["history"],
}


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(calls, "_PAUSES", (0.01, 0.01, 0.01))


@pytest.fixture(scope="module")
def ci_folder(server, new_project):
    """A good run that only MLflow has, and a worse one in this job's store."""
    with contextlib.chdir(folder := new_project()):
        shared = ["--tracking-uri", server.uri, "--experiment", "ci"]
        rai(*EVALUATE, *shared, "--clusters", 3, "--name", "good", "--store", "earlier job")
        rai(*EVALUATE, *shared, "--clusters", 9, "--name", "worse")
    return folder


@pytest.fixture
def shared(server, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.uri)
    return server


@pytest.fixture
def ci_job(ci_folder, shared, monkeypatch):
    monkeypatch.chdir(ci_folder)
    return shared


def run_ids(server, workspace, experiment):
    def ask(path, **body):
        address = f"{server.uri}/api/2.0/mlflow/{path}"
        return requests.post(address, json=body, headers={"X-MLFLOW-WORKSPACE": workspace}).json()

    experiments = ask("experiments/search", max_results=1, filter=f"name = '{experiment}'").get("experiments", [])
    runs = ask("runs/search", experiment_ids=[found["experiment_id"] for found in experiments]).get("runs", [])
    return {run["info"]["run_id"] for run in runs}


def test_a_gate_sees_a_baseline_that_only_mlflow_has(ci_job):
    assert "good's" in rai(*NEED_MLFLOW["gate"], status=1).out


@pytest.mark.parametrize("command", NEED_MLFLOW.values(), ids=NEED_MLFLOW)
def test_nothing_is_concluded_from_a_server_that_is_stopped_slow_or_unwell(ci_job, monkeypatch, command):
    with ci_job.stopped():
        assert "cannot be reached" in refused(*command)
    for status, where in ((503, ""), (429, "runs/search"), (500, "record.json")):
        with ci_job.answering(status, where):
            assert f"answers {status}" in refused(*command)
    with ci_job.answering(403):
        assert "403" in refused(*command)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    with ci_job.answering(TRICKLE):
        assert "did not finish its reply" in refused(*command)


def test_a_file_that_never_ends_has_a_deadline_too(ci_job, monkeypatch):
    monkeypatch.setenv("MLFLOW_ARTIFACT_UPLOAD_DOWNLOAD_TIMEOUT", "1")
    with ci_job.answering(TRICKLE, "record.json"):
        assert "did not finish its reply in 1 s" in refused("history")


@pytest.mark.parametrize("reference", ["latest", "previous", "best", "good"])
def test_no_command_guesses_a_run_while_mlflow_is_down(ci_job, reference):
    commands = [
        ["gate", reference],
        ["gate", "worse", "--baseline", reference],
        ["report", reference],
        ["predict", reference, "people.csv", "--output", "placed.csv"],
        ["register", reference, "segments"],
        ["evaluate", "people.csv", "--model", reference],
        ["ui", reference],
    ]
    with ci_job.stopped():
        for command in commands:
            assert "cannot be reached" in refused(*command)


def test_the_stores_own_runs_stay_usable_while_mlflow_is_down(ci_job):
    with ci_job.stopped():
        assert "own run worse" in rai("predict", "worse", "people.csv", "--output", "placed.csv").err
        advice = shlex.split(refused("history").rpartition("give: ")[2])
        assert [run["name"] for run in rai("history", *advice, "--json").json["runs"]] == ["worse"]
        with pytest.raises(TrackingError):
            rai_tracker.gate("worse", baseline="best")


@pytest.mark.parametrize("status", [408, 429, 500, 502, 503, 504])
def test_a_read_outlasts_a_brief_error(ci_job, status):
    for where in ("runs/search", "record.json"):
        with ci_job.answering(status, where, times=1) as met:
            assert [run["name"] for run in rai("history", "--json").json["runs"]] == ["good", "worse"]
        assert met


def test_a_run_is_never_its_own_baseline(ci_job, monkeypatch):
    assert "could not fail" in refused("gate", "worse", "--baseline", "latest")
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    assert f"--tracking-uri {ci_job.uri}" in refused(*NEED_MLFLOW["gate"])


def test_a_first_run_passes_and_says_that_there_was_no_baseline(project, shared):
    rai(*EVALUATE, "--experiment", "first", "--name", "new")
    for baseline in ("best", "previous"):
        assert "there was no baseline" in rai("gate", "new", "--baseline", baseline).out


def test_a_refused_view_holds_back_no_run(project, shared):
    with shared.answering(400, "set-experiment-tag"):
        ran = rai(*EVALUATE, "--experiment", "no view", "--json")
    assert "views were not saved" in ran.err
    assert run_ids(shared, "default", "no view") == {ran.json["run_id"]}


def test_no_command_moves_a_run_out_of_its_workspace(project, server, monkeypatch):
    uri = ["--tracking-uri", server.uri]
    sweep = [*SWEEP, *uri, "--name", "ours", "--experiment", "teams", "--trials"]
    monkeypatch.setenv("MLFLOW_WORKSPACE", "team-a")
    with server.stopped():
        rai(*sweep, 2)
    monkeypatch.delenv("MLFLOW_WORKSPACE")
    assert rai("sync", "--json").json["published"] == 3
    published = run_ids(server, "team-a", "teams")
    for workspace in ("", "team-b"):
        monkeypatch.setenv("MLFLOW_WORKSPACE", workspace)
        assert rai("sync", *uri, "--json").json["published"] == 0
        for command in ([*sweep, 3], ["register", "ours", "segments", *uri], ["ui", "ours", *uri]):
            assert "MLFLOW_WORKSPACE=team-a" in refused(*command)
    with contextlib.closing(sqlite3.connect("rai-runs/records.db")) as database, database:
        for table in ("origins", "publications"):  # As version 1.0 wrote them.
            database.execute(f"UPDATE {table} SET destination = ?", (server.uri,))
    rai("sync")
    assert len(published) == 3
    assert [run_ids(server, name, "teams") for name in ("team-a", "team-b", "default")] == [published, set(), set()]


def test_only_a_flag_sends_a_local_run_to_the_server_that_the_shell_names(project, server, monkeypatch):
    rai(*EVALUATE, "--experiment", "draft", "--name", "mine")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.uri)
    rai("sync")
    run_id = rai("name", "mine", 0, "Loyal", "--json").json["run_id"]
    assert "Loyal" in mlflow_client().get_run(run_id).data.tags["rai.segments"]
    assert "or the second to copy it" in refused("ui", "mine")
    assert not run_ids(server, "default", "draft")
    rai("sync", "--tracking-uri", server.uri)
    [copy] = run_ids(server, "default", "draft")
    assert copy in rai("ui", "mine", "--json").json["run"]


def test_a_workspace_that_does_not_exist_is_no_first_run(ci_job, monkeypatch):
    monkeypatch.setenv("MLFLOW_WORKSPACE", "team-z")
    assert "team-z" in refused(*NEED_MLFLOW["gate"])


def test_a_model_loads_from_a_separate_registry_as_printed(ci_job, empty_mlflow_db, tmp_path, monkeypatch):
    registry = f"sqlite:///{shutil.copy(empty_mlflow_db, tmp_path / 'our models.db')}"
    with monkeypatch.context() as shell:
        shell.setenv("MLFLOW_REGISTRY_URI", registry)
        out = rai("register", "good", "our segments").out
    address, _, *variables = shlex.split(out.rpartition("Load it as ")[2])
    printed = dict(variable.split("=", 1) for variable in variables)
    assert printed == {"MLFLOW_TRACKING_URI": ci_job.uri, "MLFLOW_REGISTRY_URI": registry}
    script = "import sys, mlflow, pandas; model = mlflow.pyfunc.load_model(sys.argv[1])"
    script += "; print(len(set(model.predict(pandas.read_csv('people.csv')))))"
    loaded = subprocess.run([sys.executable, "-c", script, address], env=os.environ | printed, capture_output=True)
    assert loaded.stdout == b"3\n", loaded.stderr
    assert not mlflow_client(uri=ci_job.uri).search_registered_models()


def test_the_advice_for_a_deleted_experiment_can_be_pasted(project):
    Path("rai-runs").rename("Ann's runs")
    command = [*EVALUATE, "--store", "Ann's runs"]
    client = mlflow_client("Ann's runs")
    client.delete_experiment(number := client.create_experiment("people", "unused"))
    assert shlex.split(refused(*command).rpartition("restore it: ")[2]) == [
        f"MLFLOW_TRACKING_URI={client.tracking_uri}",
        *f"mlflow experiments restore --experiment-id {number}".split(),
    ]


def test_mlflows_variables_name_the_default_experiment(project, monkeypatch):
    client = mlflow_client()

    def experiment(*command):
        run = client.get_run(rai(*command, "--json").json["run_id"])
        return client.get_experiment(run.info.experiment_id).name

    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "by name")
    assert experiment(*SWEEP, "--name", "kept", "--trials", 2) == "by name"
    assert experiment(*EVALUATE, "--experiment", "by flag") == "by flag"
    assert [run["name"] for run in rai("history", "--json").json["runs"]] == ["kept"]
    monkeypatch.delenv("MLFLOW_EXPERIMENT_NAME")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", client.create_experiment("by id", str(project / "by id")))
    assert experiment(*EVALUATE) == "by id"
    assert experiment(*SWEEP, "--name", "kept", "--trials", 3) == "by name"


def test_a_call_that_logs_nothing_does_not_look_at_mlflow(project, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "7")
    for uri in (f"http://127.0.0.1:{free_port()}", "file:./mlruns"):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        assert rai_tracker.evaluate(people(), "kmeans").status == "ok"
    assert "names no server or database" in refused(*EVALUATE)


def test_a_run_has_its_user_its_context_and_both_algorithms(project, shared, monkeypatch):
    monkeypatch.setenv("MLFLOW_RUN_CONTEXT", json.dumps({"pipeline": "nightly"}))
    monkeypatch.setenv("MLFLOW_ENABLE_ASYNC_LOGGING", "true")
    run_id = rai(*EVALUATE, "--param", "algorithm=elkan", "--json").json["run_id"]
    run = mlflow_client(uri=shared.uri).get_run(run_id)
    assert (run.info.user_id, run.data.tags["mlflow.user"]) == (getpass.getuser(),) * 2
    assert run.data.tags["pipeline"] == "nightly"
    assert (run.data.params["algorithm"], run.data.params["estimator.algorithm"]) == ("kmeans", "elkan")


def test_a_call_leaves_the_callers_mlflow_as_it_was(project, empty_mlflow_db):
    theirs = f"sqlite:///{shutil.copy(empty_mlflow_db, project / 'theirs.db')}"
    script = [sys.executable, Path(__file__).with_name("autologging_caller.py"), theirs]
    caller = subprocess.run(script, capture_output=True, text=True)
    assert caller.returncode == 0, caller.stderr
    runs = logged_runs(mlflow_client(uri=theirs))
    [own] = [run for run in runs if run.info.run_name == "own"]
    assert (own.data.params, own.data.metrics) == ({}, {})
    autologged = [run.data.params["n_clusters"] for run in runs if "mlflow.autologging" in run.data.tags]
    assert autologged == ["7"]
    ours = [run for run in runs if "rai.key" in run.data.tags]
    assert len(runs) == len(ours) + 2
    assert [(run.info.experiment_id, run.data.tags.get("mlflow.parentRunId")) for run in ours] == [
        (own.info.experiment_id, None)
    ]


@pytest.mark.parametrize("table_of", [np.asarray, pd.DataFrame], ids=["array", "integer names"])
def test_a_logged_model_takes_the_data_that_it_was_fitted_on(project, table_of):
    table = table_of(people()[["age", "income", "hours"]].to_numpy(float))
    result = rai_tracker.evaluate(table, "kmeans", clusters=3, track=True, overrides=["evaluate.repeats=0"])
    model = mlflow.pyfunc.load_model(f"{mlflow_client().get_run(result.run_id).info.artifact_uri}/model")
    assert model.predict(table).tolist() == list(result.labels)
