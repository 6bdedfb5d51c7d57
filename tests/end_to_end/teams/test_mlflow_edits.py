"""What people do to our experiments and tags in MLflow."""

from pathlib import Path

import pytest

from tests.running import logged_runs, mlflow_client, rai

EVALUATE = ["evaluate", "people.csv", "--algorithm", "kmeans", "evaluate.repeats=0", "--json"]


def test_runs_stay_in_an_experiment_that_was_renamed(project):
    run_id, client = rai(*EVALUATE).json["run_id"], mlflow_client()
    client.rename_experiment(client.get_run(run_id).info.experiment_id, "spring")
    assert rai("sync", "--json").json["published"] == 0
    rai("name", "latest", 0, "most")
    [run] = logged_runs(client)
    assert (run.info.run_id, run.data.tags["rai.segments"]) == (run_id, '{"0": "most"}')
    assert client.get_experiment_by_name("people") is None


@pytest.mark.parametrize("tag", ["rai.key", "rai.name", "rai.data_id"])
def test_a_deleted_tag_stops_neither_its_owner_nor_a_colleague(project, tag):
    first, _second = (rai(*EVALUATE, "--name", name).json["run_id"] for name in ("first", "second"))
    mlflow_client().delete_tag(first, tag)
    colleague = ["--store", "theirs", "--tracking-uri", f"sqlite:///{Path('rai-runs/mlflow.db').resolve()}"]
    assert rai("history", *colleague, "--json").json["runs"][-1]["name"] == "second"
    rai("sync")
