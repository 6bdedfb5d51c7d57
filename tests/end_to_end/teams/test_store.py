import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import mlflow.pyfunc
import pytest
import sqlalchemy
from alembic import command as alembic
from mlflow.store.db.utils import _get_alembic_config

from rai_tracker.errors import without_secrets
from rai_tracker.tracking.connection import Connection
from rai_tracker.tracking.experiments import all_runs, ensure_experiment
from tests.people import people
from tests.running import assert_stores_agree, logged_runs, mlflow_client, rai, refused

BASE = ["sweep", "people.csv", "--sensitive", "sex", "--id", "person", "--workers", 1, "--name", "base", "--json"]


def sql(file, statement):
    with closing(sqlite3.connect(file)) as database, database:
        return database.execute(statement).fetchall()


def downgrade_mlflow(file):
    url = f"sqlite:///{Path(file).resolve()}"
    config = _get_alembic_config(url)
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as connection:
        config.attributes["connection"] = connection
        alembic.downgrade(config, "-1")


@pytest.mark.parametrize("folder", ["elsewhere", "my runs (100%) #é"])
def test_a_moved_store_opens_with_its_artifacts_and_models(swept, folder):
    rai("register", "base", "segments")
    shutil.move("rai-runs", folder)
    [uri] = rai("sync", "--store", folder, "--json").json["tracking_uris"]
    client = mlflow_client(uri=uri)
    assert "tree.svg" in {entry.path for entry in client.list_artifacts(swept["best"]["run_id"])}
    model = mlflow.pyfunc.load_model(client.get_model_version_download_uri("segments", 1))
    assert len(model.predict(people())) == 240
    rai("evaluate", "people.csv", "--algorithm", "kmeans", "evaluate.repeats=0", "--store", folder)
    assert {path.name for path in Path().iterdir() if path.is_dir()} == {folder}


def test_both_databases_are_rebuilt_from_the_records(swept):
    Path("rai-runs/mlflow.db").write_bytes(b"not a database" * 100)
    assert "move it away" in refused("sync")
    for file in ("mlflow.db", "optuna.db"):
        Path("rai-runs", file).unlink()
    assert_stores_agree(rai(*BASE, "--trials", 26).json)


def test_a_run_deleted_in_mlflow_stays_deleted(swept):
    mlflow_client().delete_run(swept["trials"][3]["run_id"])
    rai("sync")
    assert len(logged_runs(mlflow_client())) == 26


def test_a_trial_that_is_no_longer_passed_over_loses_that_tag(swept):
    for reason in ("unstable", None):
        sql(
            "rai-runs/records.db",
            f"UPDATE runs SET head = json_set(head, '$.evaluation.passed_over', json('{json.dumps(reason)}')), "
            f"revision = revision + 1 WHERE number = {swept['best']['number']}",
        )
        rai("sync")
        assert mlflow_client().get_run(swept["best"]["run_id"]).data.tags.get("rai.passed_over") == reason


def test_a_newer_store_is_refused_untouched(swept):
    sql("rai-runs/records.db", "PRAGMA user_version = 2")
    before = Path("rai-runs/records.db").read_bytes()
    for command in (["history"], ["sync"], ["sweep", "people.csv"], ["evaluate", "people.csv", "--labels", "region"]):
        assert "has format 2" in refused(*command)
    assert Path("rai-runs/records.db").read_bytes() == before


def test_our_own_old_databases_are_backed_up_upgraded_and_continued(swept):
    downgrade_mlflow("rai-runs/mlflow.db")
    sql("rai-runs/optuna.db", "DROP INDEX ix_trials_study_id")  # All that Optuna's last migration adds.
    sql("rai-runs/optuna.db", "UPDATE alembic_version SET version_num = 'v3.0.0.d'")
    version = "SELECT version_num FROM alembic_version"
    old = {name: sql(f"rai-runs/{name}.db", version)[0][0] for name in ("mlflow", "optuna")}
    ran = rai(*BASE, "--trials", 27)
    assert ran.err.count("Upgrading") == 2
    assert_stores_agree(ran.json)
    for name, revision in old.items():
        assert (
            sql(f"rai-runs/{name}.db.{revision}.backup", version)
            == [(revision,)]
            != sql(f"rai-runs/{name}.db", version)
        )


def test_a_shared_old_database_is_never_upgraded(project):
    shutil.copy("rai-runs/mlflow.db", "shared.db")
    downgrade_mlflow("shared.db")
    before = Path("shared.db").read_bytes()
    assert "never upgraded from here" in refused("sweep", "people.csv", "--tracking-uri", "sqlite:///shared.db")
    assert Path("shared.db").read_bytes() == before


def test_a_newer_mlflows_database_is_refused(project):
    sql("rai-runs/mlflow.db", "UPDATE alembic_version SET version_num = 'ffffffffffff'")
    assert "newer MLflow" in refused("evaluate", "people.csv", "--algorithm", "kmeans")


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("at http://ann:p@ss/word@127.0.0.1:5000/api", "at http://***@127.0.0.1:5000/api"),
        (
            "postgresql://127.0.0.1/db?user=ann&password=hunter2&x=1",
            "postgresql://127.0.0.1/db?user=ann&password=***&x=1",
        ),
        ("http://127.0.0.1/?access_token=abc", "http://127.0.0.1/?access_token=***"),
        ("Bearer from-the-environment", "Bearer ***"),
        ("models:/segments@champion", "models:/segments@champion"),
    ],
)
def test_secrets_are_starred_out(monkeypatch, text, safe):
    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", "from-the-environment")
    assert without_secrets(text) == safe


def test_the_users_active_model_does_not_stop_publishing(project, monkeypatch):
    monkeypatch.setenv("MLFLOW_ACTIVE_MODEL_ID", "m-of-another-project")
    result = rai("evaluate", "people.csv", "--algorithm", "kmeans", "evaluate.repeats=0", "--json").json
    assert mlflow_client().get_run(result["run_id"]).data.metrics["rai"] == result["rai"]
    assert os.environ["MLFLOW_ACTIVE_MODEL_ID"] == "m-of-another-project"


def test_a_run_logged_between_two_pages_repeats_none(tmp_path, monkeypatch):
    connection = Connection(tmp_path, None)
    client, search = connection.client, connection.client.search_runs
    experiment = ensure_experiment(connection, "busy")
    older = [client.create_run(experiment, start_time=second).info.run_id for second in range(5, 0, -1)]

    def search_while_a_colleague_logs(*arguments, **options):
        page = search(*arguments, **options)
        client.create_run(experiment)
        return page

    monkeypatch.setattr(client, "search_runs", search_while_a_colleague_logs)
    assert [run.info.run_id for run in all_runs(connection, [experiment], "", max_results=2)] == older


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_an_evaluation_is_published_without_loading_mlflow_in_the_command(project):
    script = "import atexit, sys; atexit.register(lambda: print('mlflow' in sys.modules, file=sys.stderr))"
    script += "; from rai_tracker.cli.main import run; run()"
    flags = ["evaluate", "people.csv", "--algorithm", "kmeans", "evaluate.repeats=0", "--json"]
    ran = subprocess.run([sys.executable, "-c", script, *flags], capture_output=True, text=True, check=True)
    result = json.loads(ran.stdout)
    assert mlflow_client().get_run(result["run_id"]).data.metrics["rai"] == result["rai"]
    assert ran.stderr.split()[-1] == "False"
