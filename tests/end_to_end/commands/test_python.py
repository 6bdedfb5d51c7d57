import logging
import os
import random
import subprocess
import sys

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.pipeline import make_pipeline

import rai_tracker
from rai_tracker.algorithms import FairKMeans
from tests.people import people
from tests.running import mlflow_client, rai


def callers_state():
    return {
        "environment": dict(os.environ),
        "directory": os.getcwd(),  # noqa: PTH109
        "path": list(sys.path),
        "random": (random.getstate(), np.random.get_state()[1].tolist()),  # noqa: NPY002
        "mlflow": (mlflow.get_tracking_uri(), mlflow.get_registry_uri(), mlflow.active_run()),
        "logging": (logging.root.level, list(logging.root.handlers), logging.getLogger("optuna").level),
    }


def test_an_estimator_a_name_and_labels_give_the_same_scores():
    frame = people()
    by_estimator = rai_tracker.evaluate(frame, KMeans(3, n_init=3), sensitive=["sex"])
    by_name = rai_tracker.evaluate(frame, "kmeans", sensitive="sex", clusters=3)
    by_labels = rai_tracker.evaluate(frame, by_name.labels, sensitive=["sex"])
    assert by_estimator.scores == by_name.scores
    assert by_labels.scores.items() < by_name.scores.items()
    assert (by_estimator.algorithm, by_estimator.run_id) == ("kmeans", None)
    assert by_name.to_frame().loc["silhouette", "score"] == by_name.scores["silhouette"]
    assert f"RAI score {by_name.rai:.2f}" in by_name._repr_html_()


def test_a_model_that_transforms_the_data_is_still_measured_in_the_tables_space():
    points = np.random.default_rng(0).normal(size=(120, 4)) * [1, 10, 100, 1000]
    result = rai_tracker.evaluate(points, make_pipeline(PCA(1), KMeans(3)), as_is=True)
    assert result.values["silhouette"] == pytest.approx(
        silhouette_score((points - points.mean(0)) / points.std(0), result.labels)
    )


def test_a_fair_estimator_is_given_the_groups():
    result = rai_tracker.evaluate(people(), FairKMeans(3, balance=0.9), sensitive=["sex"])
    assert result.algorithm == "fair_kmeans" and result.scores["balance"] > 0.85


def test_errors_derive_from_one_class():
    with pytest.raises(rai_tracker.RaiTrackerError, match="Did you mean 'sex'"):
        rai_tracker.evaluate(people(), "kmeans", sensitive=["sexx"])
    with pytest.raises(rai_tracker.RaiTrackerError, match="Did you mean 'trials'"):
        rai_tracker.sweep(people(), trails=3)
    with pytest.raises(rai_tracker.RaiTrackerError, match="240"):
        rai_tracker.evaluate(people(), [0, 1, 0])


def test_calls_leave_the_caller_as_they_were(project):
    frame, estimator = people(), make_pipeline(PCA(2), KMeans(3))
    import optuna  # noqa: F401 (Importing it sets its logger's level.)

    before = callers_state()
    result = rai_tracker.evaluate(frame, estimator, sensitive=["sex"], track=True)
    search = rai_tracker.sweep(frame, sensitive=["sex"], trials=4, objective="min_aspect", store="new", workers=1)
    assert callers_state() == before
    pd.testing.assert_frame_equal(frame, people())
    assert not hasattr(estimator[-1], "labels_") and estimator[-1].random_state is None

    config = mlflow_client().download_artifacts(result.run_id, "config.yaml", ".")
    assert rai("evaluate", "people.csv", "--preset", config, "--json").json["rai"] == result.rai
    assert search.best.min_aspect == search.to_frame()["min_aspect"].max()
    assert search.predict(frame).tolist() == search.predict("people.csv").tolist() == search.labels.tolist()
    assert search.predict(frame, model="k=3").tolist() == search.best_by_clusters[3].labels.tolist()
    frame.assign(income=frame.income.map("{:_}".format).str.replace("_", ".")).to_csv("de.csv", sep=";", index=False)
    assert search.predict("de.csv", decimal=",").tolist() == search.labels.tolist()
    with pytest.raises(rai_tracker.RaiTrackerError, match="ambiguous"):
        search.predict("de.csv")
    assert rai_tracker.compare(search, search.trials[0])["rai"].tolist() == [search.best.rai, search.trials[0].rai]
    assert "Winner" in search._repr_html_() and "natural k=3" in search.best._repr_html_()


def test_an_unguarded_script_can_sweep_and_telemetry_stays_off(project):
    script = (
        "import os, pathlib, sys, rai_tracker\n"
        "sys.path.append(pathlib.Path('as notebooks do'))\n"
        "print(rai_tracker.sweep('people.csv', trials=2, finalists=0, workers=1).best.status)\n"
        "import mlflow.telemetry\n"
        "print(mlflow.telemetry.get_telemetry_client(), 'MLFLOW_DISABLE_TELEMETRY' in os.environ)\n"
    )
    (project / "script.py").write_text(script)
    # MLflow also turns telemetry off under pytest and CI, which would hide a fault here.
    bare = {name: value for name, value in os.environ.items() if name in ("PATH", "HOME", "SYSTEMROOT")}
    ran = subprocess.run([sys.executable, "script.py"], env=bare, capture_output=True, text=True, check=True)
    assert ran.stdout.split() == ["ok", "None", "False"]


def test_planted_blobs_win_and_two_outliers_do_not(project):
    points, truth = make_blobs(300, 4, centers=5, random_state=11)
    search = rai_tracker.sweep(np.vstack([points, [[90] * 4, [91] * 4]]), trials=20, workers=1)
    assert min(search.best.cluster_sizes) >= 6
    assert any(trial.status == "rejected" and min(trial.cluster_sizes, default=0) == 2 for trial in search.trials)
    search = rai_tracker.sweep(points, trials=20, workers=1)
    assert adjusted_rand_score(truth, search.labels) >= 0.9
    assert "no_structure" not in {finding.code for finding in search.findings}


def test_pure_noise_has_no_structure(project):
    search = rai_tracker.sweep(np.random.default_rng(0).normal(size=(300, 5)), trials=12, workers=1)
    assert {"no_structure", "no_sensitive_column"} <= {finding.code for finding in search.findings}


def test_rows_given_as_a_parameter_are_used_but_not_logged(project):
    points = np.random.default_rng(0).normal(size=(60, 2))
    result = rai_tracker.evaluate(points, "kmeans", clusters=2, params={"init": points[:2], "n_init": 1}, track=True)
    standard = (points - points.mean(0)) / points.std(0)
    assert adjusted_rand_score(result.labels, KMeans(2, init=points[:2]).fit_predict(standard)) == 1
    stored = b"".join(file.read_bytes() for file in (project / "rai-runs").rglob("*") if file.is_file())
    assert f"{points[0, 0]:.12f}"[:-2].encode() not in stored


def test_a_trial_without_a_stored_model_is_refitted_on_its_own_table_and_not_on_the_new_frame(project):
    search = rai_tracker.sweep("people.csv", id="person", algorithms="kmeans", trials=4, finalists=0, workers=1)
    first, second, third = (f"{search.name}:{t.number}" for t in search.trials if t.number != search.best.number)
    new = people(seed=1).head(150)
    assert len(rai_tracker.evaluate(new, run=first).labels) == 150
    assert len(rai_tracker.evaluate(new, run=second, training_file="people.csv").labels) == 150
    carried = rai_tracker.evaluate(new, "kmeans", id="person", sensitive=new.sex.rename("group"), like=third)
    assert carried.like.run == third


def test_a_result_and_a_search_have_every_field_of_their_json(project):
    search = rai_tracker.sweep("people.csv", algorithms="kmeans", trials=1, finalists=0, workers=1)
    for returned in (search, search.best, rai_tracker.evaluate("people.csv", "kmeans", against=search)):
        assert [name for name in returned.to_dict() if not hasattr(returned, name)] == []


def test_a_finished_sweep_gives_labels_in_the_order_of_the_table_at_hand(project):
    rng, who = np.random.default_rng(0), np.repeat(np.arange(100), 4)
    amounts = np.round(20 + 60 * (who % 2) + rng.normal(0, 3, len(who)))
    log = pd.DataFrame({"customer_id": [f"C{n:04}" for n in who], "amount": amounts, "items": rng.poisson(3, len(who))})
    by_round = log.iloc[np.argsort(np.arange(len(log)) % 4, kind="stable")]
    options = {"name": "log", "algorithms": "kmeans", "clusters": 2, "trials": 1, "finalists": 0, "workers": 1}
    first, again = (rai_tracker.sweep(table, **options) for table in (log, by_round))
    assert (again.run_id, again.people) == (first.run_id, 100)
    assert again.labels.tolist() == first.labels[by_round.index].tolist() != first.labels.tolist()
