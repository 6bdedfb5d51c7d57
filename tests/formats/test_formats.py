"""What a released version stored must open in this one. The archives here never change."""

import contextlib
import json
import re
import shutil
import tarfile
from pathlib import Path
from pydoc import locate

import mlflow.pyfunc
import pandas as pd
import pytest

from rai_tracker.store.store import Store
from rai_tracker.stored_config import upgraded
from tests.formats.freeze import FINISHED, HERE, RELEASE, UNFINISHED
from tests.formats.names import current_names
from tests.running import assert_stores_agree, mlflow_client, rai, recorded_trials


@pytest.fixture(params=range(1, RELEASE + 1))
def version(request, tmp_path):
    with tarfile.open(HERE / f"store-{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    with contextlib.chdir(tmp_path):
        yield request.param


def test_the_archive_holds_no_local_path(version):
    content = b"\n".join(file.read_bytes() for file in Path().rglob("*") if file.is_file())
    assert set(re.findall(rb"file:///\w+", content)) == {b"file:///elsewhere"}
    assert not re.search(rb"/(tmp|home|root|Users|work)/", content)


def test_its_runs_open_compare_and_predict(version):
    stored = json.loads(Path("finished.json").read_text())
    runs = rai("history", "--json").json["runs"]
    assert [run["name"] for run in runs] == ["finished", "ward"]
    best = stored["best"] | {"run_id": stored["run_id"]}
    if version == 2:  # Its segments were stored without outcomes by group.
        best["segments"] = [segment | {"outcomes_by_group": {}} for segment in best["segments"]]
    assert runs[0].items() >= best.items()
    assert rai("compare", "finished", "ward", "finished:fair", "--json").json["comparable"]
    labels = pd.read_csv("labels.csv")["cluster"].tolist()
    for reference in ("finished", "ward"):
        rai("predict", reference, "people.csv", "--output", "placed.csv")
        assert pd.read_csv("placed.csv")["cluster"].tolist() == labels
    assert ("segment" in pd.read_csv("placed.csv")) == (version > 1)
    refitted = rai("predict", "finished:0", "people.csv", "--output", "placed.csv", "--json").json
    assert refitted["cluster_sizes"] == stored["trials"][0]["cluster_sizes"]

    assert rai("gate", "ward", "--baseline", "finished", "--json").json["passed"]
    assert "3 segments of people.csv" in Path(rai("report", "finished", "--json").json["output"]).read_text("utf-8")

    rai("sync")
    client = mlflow_client()
    model = mlflow.pyfunc.load_model(client.get_model_version_by_alias("segments", "champion").source)
    assert model.predict(pd.read_csv("people.csv")).tolist() == labels
    config = client.download_artifacts(stored["best"]["run_id"], "config.yaml", ".")
    again = rai("evaluate", "--preset", config, "--json").json
    assert (again["data_id"], again["scoring_id"]) == (stored["data_id"], stored["scoring_id"])
    assert again["rai"] == pytest.approx(stored["best"]["rai"])


def test_the_trials_that_a_sweep_continues_from_have_their_whole_verdicts(version):
    store = Store(Path("rai-runs"))
    trials = store.trials(store.sweep_named("finished").key)
    assert [trial.evaluation for trial in trials] == [store.load(trial.key).evaluation for trial in trials]
    assert all(trial.first_measuring.new_people for trial in trials if trial.evaluation.status == "ok")


def test_its_unfinished_sweep_continues(version):
    before = recorded_trials()
    sweep = rai(*UNFINISHED).json
    assert before < recorded_trials() == 9 + len(sweep["trials"]) == 9 + 16
    assert_stores_agree(sweep)


@pytest.mark.parametrize("version", [RELEASE], indirect=True)
def test_no_name_that_a_released_manual_shows_has_gone(version, empty_mlflow_db):
    shutil.copy(empty_mlflow_db, "anew.db")
    now = current_names(FINISHED)
    shown = json.loads((HERE / "manual_names.json").read_text())
    assert [f"{part}: {name}" for part, names in shown.items() for name in names if name not in now[part]] == []


def test_every_class_that_a_release_logged_is_found():
    logged = (HERE / "logged_targets.txt").read_text().split()
    assert [target for target in logged if not locate(upgraded({"_target_": target})["_target_"])] == []


def test_its_runs_get_their_checks_and_their_verdict(version):
    [winner, _] = rai("history", "--json").json["runs"]
    assert (winner["verdict"]["answer"], winner["new_people"]["disparate_impact"]) == (
        "no",
        winner["scores"]["disparate_impact"],
    )
    Path("policy.yaml").write_text("forbidden_findings: [drift, no_sensitive_column, coded_missing]")
    checks = rai("gate", "finished", "--policy", "policy.yaml", "--json", status=1).json["policy"]["checks"]
    assert [check["passed"] for check in checks] == [False, True, version > 1]
    assert "cannot be checked" in checks[0]["message"]
