import importlib.util
import os
import shutil
import socket
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy

import rai_tracker
from tests.running import (
    PLUGIN,
    assert_stores_agree,
    finished,
    free_port,
    logged_runs,
    mlflow_client,
    need,
    rai,
    recorded_trials,
    refused,
    started,
    until,
)
from tests.servers import mlflow_server, postgresql

pytestmark = pytest.mark.skipif(os.name != "posix", reason="runs servers in POSIX process groups")
SECRET = "s3cr3t-hunter"
SLICES = ["sweep", "people.csv", "--config-dir", PLUGIN, "--algorithm", "slices", "--workers", 1, "--finalists", 0]


@pytest.fixture
def server_folder(tmp_path, empty_mlflow_db):
    shutil.copy(empty_mlflow_db, tmp_path)
    return tmp_path


def assert_no_secret(*places):
    for place in places:
        texts = (
            [f.read_bytes() for f in place.rglob("*") if f.is_file()] if isinstance(place, Path) else [place.encode()]
        )
        assert texts and not any(SECRET.encode() in text for text in texts)


def test_a_server_that_dies_mid_sweep_is_caught_up_by_sync(project, server_folder):
    port = free_port()
    login = f"http://ann:{SECRET}@127.0.0.1:{port}"
    command = [*SLICES, "--param", "pause=0.02", "--trials", 14, "--tracking-uri", login, "--json"]
    with started(*command, "--name", "early", "--trials", 2) as process:
        early = finished(process)
    assert "cannot be reached" in early.err and early.json["run_id"] is None
    assert "cannot be reached" in refused("sync")
    server = mlflow_server(server_folder, port)
    uri = server.__enter__()
    with started(*command, "--name", "late", "--param", f"api_token={SECRET}") as process:
        try:
            until(lambda: len(logged_runs(mlflow_client(uri=uri))) >= 3)
        finally:
            server.__exit__(None, None, None)
        late = finished(process)
    assert "cannot be reached" in late.err and "rai-tracker sync" in late.err
    assert len(late.json["trials"]) == 14 and late.json["best"] is not None
    with mlflow_server(server_folder, port):
        assert rai("sync", "--json").json["published"] > 3
        assert rai("sync", "--tracking-uri", login, "--json").json["published"] == 0
        for sweep in (early, late):
            assert_stores_agree(sweep.json, uri=uri)
    assert_no_secret(early.out + early.err + late.out + late.err, project / "rai-runs", server_folder)


def test_a_server_that_hangs_does_not_stop_an_evaluation(project):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        uri = f"http://127.0.0.1:{silent.getsockname()[1]}"
        environment = os.environ | {"MLFLOW_TRACKING_URI": uri, "MLFLOW_HTTP_REQUEST_TIMEOUT": "1"}
        with started("evaluate", "people.csv", "--algorithm", "kmeans", "--json", env=environment) as process:
            ran = finished(process)
    assert "cannot be reached" in ran.err and ran.json["status"] == "ok"


def test_a_colleague_with_no_store_can_do_everything_from_the_server(swept, server, monkeypatch):
    monkeypatch.setenv("MLFLOW_WORKSPACE", "colleagues")
    uri = server.uri
    assert rai("sync", "--tracking-uri", uri, "--json").json["published"] == 27
    own = ["--config-dir", PLUGIN, "--tracking-uri", uri]
    rai(
        "evaluate",
        "people.csv",
        "--sensitive",
        "sex",
        "--id",
        "person",
        "--algorithm",
        "slices",
        "--name",
        "own",
        *own,
    )
    shutil.rmtree("rai-runs")
    remote = ["--tracking-uri", uri, "--json"]
    runs = rai("history", *remote).json["runs"]
    assert [run["name"] for run in runs] == ["base", "own"]
    assert runs[0]["findings"] == swept["best"]["findings"]
    count = max(swept["best_by_clusters"])
    forms = ["previous", "best", runs[0]["run_id"][:8], "base:3", f"base:k={count}", "base:fair"]
    expected = [*[swept["best"]] * 3, swept["trials"][3], swept["best_by_clusters"][count], swept["fair_alternative"]]
    assert [run["rai"] for run in rai("compare", *forms, *remote).json["runs"]] == [t["rai"] for t in expected]
    assert rai_tracker.compare("base", objective="privacy", pick="score", tracking_uri=uri)[
        "objective"
    ].is_monotonic_decreasing
    against = rai("gate", "latest", "--baseline", "previous", "--at-least", "rai=0.99", *remote, status=1).json[
        "against"
    ]
    assert (against["name"], against["cluster_sizes"]) == ("base", swept["best"]["cluster_sizes"])
    assert "Did you mean 'base'?" in refused("gate", "bass", *remote)
    rai("report", "base:fair", *remote)
    assert swept["fair_alternative"]["algorithm"] in Path("report.html").read_text(encoding="utf-8")
    rai("predict", "base", "people.csv", "--output", "placed.csv", *remote)
    assert pd.read_csv("placed.csv")["cluster"].tolist() == pd.read_csv("labels.csv")["cluster"].tolist()
    assert rai("register", "base:3", "segments", *remote).json["version"] == 1
    assert rai("ui", *remote).json["leaderboard"].startswith(f"{uri}/#/experiments/")
    assert "house_rules.Evenness" in refused("evaluate", "people.csv", "--model", "own", *remote)
    assert not Path("rai-runs").exists()


def test_a_deleted_experiment_is_refused_before_any_trial(swept):
    client = mlflow_client()
    client.delete_experiment(client.get_experiment_by_name("people").experiment_id)
    for command in (["sweep", "people.csv"], ["evaluate", "people.csv", "--algorithm", "kmeans"], ["sync"]):
        assert "'people' was deleted" in refused(*command)
    assert recorded_trials() == 26


def test_postgresql_holds_the_study(project):
    need(importlib.util.find_spec("psycopg"), "psycopg")
    with postgresql(SECRET) as url:
        command = [*SLICES, "--name", "team", "--json", "--storage"]
        with started(*command, url, "--trials", 8, "--param", "pause=0.02") as process:
            until(lambda: recorded_trials() >= 3)
            process.kill()
        ran = rai(*command, url.replace("postgresql:", "postgres:"), "--trials", 8, "--param", "pause=0.02")
        assert_stores_agree(ran.json, storage=url)
        assert not Path("rai-runs/optuna.db").exists()
        assert "belongs to another sweep" in refused(*command, url, "--store", "colleague")
        wrong = refused(*command, url.replace(SECRET, f"{SECRET}-wrong"), "--name", "other")
        assert "authentication failed" in wrong
        clash = refused("evaluate", "people.csv", "--algorithm", "kmeans", "--tracking-uri", url)
        assert "another program's" in clash
        with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as connection:
            connection.execute(sqlalchemy.text("UPDATE alembic_version SET version_num = 'v3.0.0.d'"))
        old = refused(*command, url, "--name", "other")
        assert "never upgraded from here" in old
    assert_no_secret(ran.out + ran.err + wrong + clash + old, project / "rai-runs")
