"""`name`, `--like` and `rai_tracker.load`, over three quarters' tables."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest

import rai_tracker
from rai_tracker.pipeline.numbering import EarlierSegments
from tests.model_server import predictions, served
from tests.running import mlflow_client, rai, refused

CENTRES = {"young": (25, 20, 10), "busy": (45, 70, 45), "retired": (70, 35, 5), "rich": (50, 140, 15)}
NAMES = {0: "=young", 1: "Busy, <b>bold</b>", 2: "spend=low"}
QUICK = ["--id", "truth", "--algorithm", "kmeans", "evaluate.repeats=0", "--json"]


def quarter(file, seed, **sizes):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.repeat(list(sizes), list(sizes.values())))
    values = np.array([CENTRES[name] for name in truth]) + rng.normal(size=(len(truth), 3)) * [3, 5, 2]
    table = pd.DataFrame(values.round(1), columns=["age", "income", "hours"]).assign(truth=truth)
    table.to_csv(file, index=False)
    return table


@pytest.fixture(scope="module")
def first_quarter(new_project):
    with contextlib.chdir(folder := new_project()):
        quarter("q1.csv", 0, young=120, busy=90, retired=60)
        rai("evaluate", "q1.csv", *QUICK, "--clusters", 3, "--name", "q1")
        rai("register", "q1", "segments")
        rai("name", "q1", *(word for pair in NAMES.items() for word in pair))
    return folder


@pytest.fixture
def named(first_quarter, tmp_path):
    with contextlib.chdir(shutil.copytree(first_quarter, tmp_path / "project")):
        rai("sync")
        yield


def placed(reference, file):
    rai("predict", reference, file, "--output", "placed.parquet")
    return pd.read_parquet("placed.parquet")


def test_names_reach_every_output_and_stay_text(named):
    table, rows = pd.read_csv("q1.csv"), placed("q1", "q1.csv")
    assert rows["segment"].tolist() == rows["cluster"].map(NAMES).tolist()
    rai("predict", "q1", "q1.csv", "--output", "placed.csv")
    assert set(pd.read_csv("placed.csv")["segment"]) == {"'=young", NAMES[1], NAMES[2]}
    page = Path(rai_tracker.report("q1", output="report.html")).read_text()
    assert "Busy, &lt;b&gt;bold" in page and "<b>bold" not in page

    model = rai_tracker.load("q1", store="rai-runs")
    assert model.segments["name"].tolist() == list(NAMES.values())
    assert model.predict(table).tolist() == model.predict("q1.csv").tolist() == rows["cluster"].tolist()
    assert model.explain(table)["segment"].tolist() == rows["segment"].tolist()
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("staff", database, index=False)
        assert pd.read_sql(model.to_sql("sqlite", "staff"), database)["segment"].tolist() == rows["segment"].tolist()

    run_id = rai("register", "q1", "segments", "--json").json["run_id"]
    client = mlflow_client()
    logged = json.loads(Path(client.download_artifacts(run_id, "evaluation.json", ".")).read_text())
    assert logged["segment_names"] == {str(number): name for number, name in NAMES.items()}
    before, after = (mlflow.pyfunc.load_model(client.get_model_version("segments", v).source) for v in (1, 2))
    assert before.predict(table).tolist() == rows["cluster"].tolist()
    assert after.predict(table)["segment"].tolist() == rows["segment"].tolist()

    rai("name", "q1", 1, "")
    assert placed("q1", "q1.csv")["segment"].isna().tolist() == (rows["cluster"] == 1).tolist()


def test_a_registered_model_serves_its_names_without_the_package(named):
    rai("name", "q1", 1, "")
    rai("register", "q1", "segments", "--alias", "champion")
    Path("absent").mkdir()
    Path("absent/rai_tracker.py").write_text("raise ImportError('not installed')")
    env = {"MLFLOW_TRACKING_URI": mlflow_client().tracking_uri, "PYTHONPATH": str(Path("absent").resolve())}
    rows = [dict(zip(("age", "income", "hours"), CENTRES[name], strict=True)) for name in ("young", "busy")]
    with served("models:/segments@champion", env) as url:
        answer = predictions(url, {"dataframe_records": rows})
    assert answer == [{"cluster": 0, "segment": NAMES[0]}, {"cluster": 1, "segment": None}]


def test_bad_input_is_refused_and_changes_nothing(named):
    pd.read_csv("q1.csv").drop(columns="hours").to_csv("narrow.csv", index=False)
    records = Path("rai-runs/records.db").read_bytes()
    assert "no cluster '3'. Its clusters are 0, 1, 2" in refused("name", "q1", 0, "fine", 3, "more")
    assert "Clusters 0 and 1 would both be named" in refused("name", "q1", 1, "=YOUNG")
    assert "given two names" in refused("name", "q1", 0, "a", 0, "b")
    assert "'spenders' is left over" in refused("name", "q1", 0, "big", "spenders")
    assert "one line" in refused("name", "q1", 0, "a\nb")
    for command in ("sweep", "evaluate"):
        assert "--like q1 cannot place this table" in refused(command, "narrow.csv", *QUICK, "--like", "q1")
    assert "keeps its own" in refused("evaluate", "q1.csv", "--model", "q1", "--like", "q1")
    assert Path("rai-runs/records.db").read_bytes() == records


def test_a_segment_shrunk_to_a_third_keeps_its_number_and_name(named):
    table = quarter("q2.csv", 1, young=40, busy=90, retired=60)
    search = ["--clusters", "2-4", "--trials", 3, "--finalists", 0, "--workers", 1, "--name", "q2"]
    command = ["sweep", "q2.csv", *QUICK, *search, "--like", "latest", "--save-labels", "labels.csv"]
    best = rai(*command).json["best"]
    assert best["cluster_sizes"] == [40, 90, 60]
    rows = placed("q2", "q2.csv")
    assert rows["cluster"].tolist() == pd.read_csv("labels.csv")["cluster"].tolist()
    for number, truth in enumerate(("young", "busy", "retired")):
        members = rows[table["truth"] == truth]
        assert ((members["cluster"] == number) & (members["segment"] == NAMES[number])).mean() >= 0.95

    rai("name", "q2", 0, "few")
    continued = rai(*command, "search.finalist_seeds=2").json
    assert continued["best"]["segment_names"]["0"] == "few"
    assert "few" in set(placed("q2", "q2.csv")["segment"])
    refitted = rai("predict", "q2:k=2", "q2.csv", "--output", "placed.csv", "--json").json
    assert refitted["cluster_sizes"] == continued["best_by_clusters"]["2"]["cluster_sizes"]


def test_a_gone_segment_leaves_a_hole_and_a_new_one_gets_a_new_number(named):
    quarter("q2.csv", 2, young=60, retired=90)
    plain = rai("evaluate", "q2.csv", *QUICK, "--clusters", 2).json
    holed = rai("evaluate", "q2.csv", *QUICK, "--clusters", 2, "--like", "q1", "--name", "q2").json
    assert (holed["cluster_sizes"], holed["status"]) == ([60, 0, 90], "ok")
    assert holed["scores"] == pytest.approx(plain["scores"])
    assert "Since q1, segment 1 (Busy, <b>bold</b>) is gone." in [finding["message"] for finding in holed["findings"]]
    metrics = mlflow_client().get_run(holed["run_id"]).data.metrics
    assert (metrics["clusters/count"], metrics["clusters/smallest"]) == (2, 60)
    assert rai_tracker.load("q2").segments["rows"].tolist() == [60, 90]
    frozen = rai("evaluate", "q2.csv", "--model", "q2", "--json").json
    assert (frozen["status"], frozen["segment_names"]) == ("ok", holed["segment_names"])

    quarter("q3.csv", 3, young=100, retired=80, rich=20)
    later = rai("evaluate", "q3.csv", *QUICK, "--clusters", 3, "--like", "q2", "--name", "q3").json
    assert (later["cluster_sizes"], later["like"]["new"]) == ([100, 0, 80, 20], [3])
    assert set(placed("q3", "q3.csv").query("truth == 'rich'")["segment"].isna()) == {True}


def test_matching_needs_half_of_the_union_and_never_takes_noise():
    earlier = np.repeat([0, 1, -1], [10, 10, 10])
    segments = EarlierSegments(run="q1", labels=earlier, numbers=[0, 1], first_free=3, names={})
    carried = segments.carried_to(np.repeat([1, 3, 2, -1, 0], [6, 4, 4, 6, 10]))
    assert (carried.numbers, carried.gone) == ([3, 0, 4, 5], [1])
