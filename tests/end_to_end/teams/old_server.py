"""Run by .ci/oldest-server alone, as it needs a second MLflow."""

import os

import mlflow
import numpy as np
import pandas as pd

from rai_tracker.config.compose import compose
from rai_tracker.tracking.names import NOTE
from tests.people import people
from tests.running import assert_stores_agree, logged_runs, mlflow_client, rai
from tests.servers import mlflow_server


def test_an_old_server_takes_every_command(project, tmp_path, monkeypatch):
    table = people()
    # Enough names to make a long param, and long notes and views.
    for number, answers in enumerate(np.random.default_rng(0).normal(size=(12, len(table)))):
        table[f"How satisfied were you with part {number} of our service last year?"] = answers.round(2)
    table.to_csv("people.csv", index=False)
    flags = ["people.csv", "--sensitive", "sex", "--id", "person"]
    with mlflow_server(tmp_path, python=os.environ["OLD_MLFLOW_PYTHON"]) as uri:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        few = ["--clusters", 3, "--trials", 30, "--finalists", 0, "--workers", 1, "search.opening_trials=1"]
        ran = rai("sweep", *flags, "--preset", "all", *few, "--name", "wide", "--json")
        assert "MLflow" not in ran.err
        sweep = ran.json
        assert {trial["algorithm"] for trial in sweep["trials"]} == set(compose(preset="all").search.algorithms)
        assert_stores_agree(sweep, uri=uri)
        client = mlflow_client(uri=uri)
        assert sum("sharedViewState" in tag for tag in client.get_experiment_by_name("people").tags) == 2
        assert f"{sweep['run_id']}/artifacts/overview.html" in client.get_experiment_by_name("people").tags[NOTE]
        assert "overview.html" in {entry.path for entry in client.list_artifacts(sweep["run_id"])}
        assert client.get_run(sweep["best"]["run_id"]).info.run_name.startswith("1. winner")

        # With an empty store, so that every answer comes from the server.
        colleague = ["--store", "colleague"]
        rai("register", "wide", "segments", "--alias", "champion", *colleague)
        model = mlflow.pyfunc.load_model(client.get_model_version_by_alias("segments", "champion").source)
        assert np.bincount(model.predict(pd.read_csv("people.csv"))).tolist() == sweep["best"]["cluster_sizes"]
        rai("evaluate", *flags, "--algorithm", "kmeans", "--clusters", 9, "--name", "worse", *colleague)
        assert [run["name"] for run in rai("history", "--store", "third", "--json").json["runs"]] == ["wide", "worse"]
        assert "wide's" in rai("gate", "worse", "--baseline", "previous", "--store", "third", status=1).out
        assert len(logged_runs(client)) == len(sweep["trials"]) + 2
