"""What people find in MLflow, and what they write there."""

import contextlib
import json
import os
import tarfile
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
import pytest

from rai_tracker.tracking.connection import Connection
from tests.formats.freeze import HERE, UNFINISHED
from tests.people import people
from tests.running import logged_runs, mlflow_client, rai, refused

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="runs servers in POSIX process groups")]
NOTE = "mlflow.note.content"
TABLE = ["people.csv", "--sensitive", "sex", "--id", "person", "--algorithm", "kmeans"]
SWEEP = ["sweep", *TABLE, "--finalists", 0, "--workers", 1, "--json"]


@pytest.fixture
def client(project, server, monkeypatch, request):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.uri)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", request.node.name)
    return mlflow_client(uri=server.uri)


def artifact(client, run_id, name):
    return Path(client.download_artifacts(run_id, name, ".")).read_text("utf-8")


def test_what_people_wrote_survives_every_command(client, request):
    sweep = rai(*SWEEP, "--name", "edited", "--trials", 3).json
    experiment = client.get_run(sweep["run_id"]).info.experiment_id
    [annotated, *replaced] = [sweep["run_id"], *(trial["run_id"] for trial in sweep["trials"])]
    for run_id in (annotated, *replaced):
        client.update_run(run_id, name=f"Jo's {run_id}")
        client.set_tag(
            run_id, NOTE, (client.get_run(run_id).data.tags[NOTE] + "\n") * (run_id == annotated) + "Ask Jo."
        )
    client.set_experiment_tag(experiment, NOTE, "Ask Al.\n\n" + client.get_experiment(experiment).tags[NOTE])
    client.set_experiment_tag(experiment, "mlflow.sharedViewState.progress", "Al's view")

    for command in (
        ["name", "edited", 0, "Regulars"],
        ["sync"],
        [*SWEEP, "--name", "edited", "--trials", 5],
        ["name", "edited", 0, "Loyal"],
        ["predict", "edited:0", "people.csv", "--output", "placed.csv"],
        ["register", "edited", request.node.name],
        ["evaluate", "people.csv", "--model", "edited", "--name", "checked", "evaluate.repeats=0"],
        ["ui", "edited"],
        ["sync"],
    ):
        rai(*command)
        for run in map(client.get_run, (annotated, *replaced)):
            assert run.info.run_name == run.data.tags["mlflow.runName"] == f"Jo's {run.info.run_id}", command
            assert run.data.tags[NOTE] == "Ask Jo." or run.info.run_id == annotated, command
        assert client.get_run(annotated).data.tags[NOTE].endswith("-->\nAsk Jo."), command
        tags = client.get_experiment(experiment).tags
        assert tags[NOTE].startswith("Ask Al.\n\nLatest winner: "), command
        assert tags["mlflow.sharedViewState.progress"] == "Al's view", command
    # Our own parts went on being renewed.
    assert "Loyal" in client.get_run(annotated).data.tags[NOTE]
    assert "Latest run: " in tags[NOTE]
    version = client.get_model_version(request.node.name, 1)
    assert "From edited:" in version.description.replace("&#58;", ":") and version.tags["rai.table"] == "people.csv"

    client.set_experiment_tag(experiment, NOTE, "Only Al's words.")
    rai(*SWEEP, "--name", "later", "--trials", 1)
    assert client.get_experiment(experiment).tags[NOTE] == "Only Al's words."


def test_no_link_leads_to_a_deleted_sweep(client):
    first, second = (rai(*SWEEP, "--name", name, "--trials", 1).json["run_id"] for name in ("kept", "deleted"))
    experiment = client.get_run(first).info.experiment_id
    assert f"{second}/artifacts/overview.html" in client.get_experiment(experiment).tags[NOTE]
    assert ">kept<" in artifact(client, second, "overview.html").partition('id="steps"')[2]
    client.delete_run(second)
    assert f"{first}/artifacts/overview.html" in rai("ui", "--json").json["overview"]
    assert second not in client.get_experiment(experiment).tags[NOTE]
    assert "was deleted in MLflow" in refused("ui", "deleted")


def test_a_logged_model_gains_the_scores_of_each_table_that_it_is_checked_on(client):
    best = rai(*SWEEP, "--name", "fitted", "--trials", 1, "--save-labels", "labels.csv").json["best"]
    people(seed=1).to_csv("q2.csv", index=False)
    people(seed=2).to_csv("q3.csv", index=False)
    check = ["evaluate", "evaluate.repeats=0", "--json"]
    q2 = rai(*check, "q2.csv", "--model", "fitted", "--name", "second quarter").json
    # By a colleague, who starts from the last check.
    q3 = rai(*check, "q3.csv", "--model", "second quarter", "--store", "colleague").json
    run = client.get_run(q2["run_id"])
    [model] = client.search_logged_models([run.info.experiment_id])
    scores = {(metric.dataset_name, metric.key): metric.value for metric in model.metrics}
    for table, result in (("people.csv", best), ("q2.csv", q2), ("q3.csv", q3)):
        assert scores[table, "rai"] == result["rai"]
        assert {name: scores[table, f"aspect/{name}"] for name in result["aspects"]} == result["aspects"]
    assert (model.source_run_id, len(client.get_metric_history(best["run_id"], "rai"))) == (best["run_id"], 1)
    mlflow.artifacts.download_artifacts(model.artifact_location, dst_path="model", tracking_uri=client.tracking_uri)
    placed = mlflow.pyfunc.load_model(str(next(Path("model").rglob("MLmodel")).parent)).predict(people())
    assert placed.tolist() == pd.read_csv("labels.csv")["cluster"].tolist()
    [table] = run.inputs.dataset_inputs
    assert {tag.key: tag.value for tag in table.tags} == {"mlflow.data.context": "evaluation"}
    schema = mlflow.types.Schema.from_json(json.dumps(json.loads(table.dataset.schema)["mlflow_colspec"]))
    assert schema.input_names() == list(people())

    client.delete_logged_model(model.model_id)
    assert "MLflow" not in rai(*check, "q2.csv", "--model", "fitted").err + rai("name", "fitted", 0, "Loyal").err
    assert not client.search_logged_models([run.info.experiment_id])


@pytest.mark.parametrize("release", [1, 2])
def test_sync_gives_a_released_store_the_new_pages_and_loses_nothing(release, tmp_path):
    with tarfile.open(HERE / f"store-{release}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    with contextlib.chdir(tmp_path):
        stored = json.loads(Path("finished.json").read_text())
        Connection(Path("rai-runs").resolve(), None).client.search_experiments()  # Its schema may be an older one.
        client = mlflow_client()
        client.update_run(stored["best"]["run_id"], name="Jo's pick")
        client.set_tag(stored["run_id"], NOTE, client.get_run(stored["run_id"]).data.tags[NOTE] + "\n\nAsk Jo.")
        family = client.get_run(stored["run_id"]).data.tags["rai.key"]
        before = logged_runs(client, f"tags.`rai.family` = '{family}'") + logged_runs(
            client, "tags.`rai.name` = 'ward'"
        )
        paths = [file for run in before for file in Path("rai-runs/artifacts").glob(f"*/{run.info.run_id}/**/*")]
        files = {file: file.read_bytes() for file in paths if file.is_file()}

        rai("sync")
        assert rai("sync", "--json").json["published"] == 0
        assert files and not [file for file, content in files.items() if file.read_bytes() != content]
        for old in before:
            new = client.get_run(old.info.run_id).data
            assert new.params.items() >= old.data.params.items() and new.tags.keys() >= old.data.tags.keys()
            assert new.metrics.keys() >= old.data.metrics.keys() and old.data.tags[NOTE] in new.tags[NOTE]
        assert client.get_run(stored["best"]["run_id"]).info.run_name == "Jo's pick"

        [ward] = logged_runs(client, "tags.`rai.name` = 'ward'")
        assert "Winner: " in artifact(client, stored["run_id"], "overview.html")
        assert ">finished<" in artifact(client, ward.info.run_id, "overview.html").partition('id="steps"')[2]
        experiment = client.get_experiment(ward.info.experiment_id)
        assert f"{stored['run_id']}/artifacts/overview.html" in experiment.tags[NOTE]
        sources = {model.source_run_id for model in client.search_logged_models([experiment.experiment_id])}
        assert sources == {stored["best"]["run_id"], stored["fair_alternative"]["run_id"], ward.info.run_id}

        continued = rai(*UNFINISHED).json
        assert client.get_run(continued["best"]["run_id"]).info.run_name.startswith("1. winner")
        assert client.get_run(continued["run_id"]).data.tags[NOTE].startswith("**Winner: ")
