"""A development story: each step is set against the one before, on its own table."""

import contextlib
import json
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans

import rai_tracker
from rai_tracker.api.against import kept_share
from rai_tracker.search.finish import Finish
from rai_tracker.store.store import Store
from rai_tracker.tracking.front_page import view_tags
from tests.formats.freeze import HERE
from tests.people import people
from tests.running import logged_runs, mlflow_client, rai, refused, until

NOISE = [f"noise{number}" for number in range(12)]
ROLES = ["--sensitive", "sex", "--id", "person", "--experiment", "story", "--as-is", "evaluate.repeats=3"]
KMEANS = ["--algorithm", "kmeans", "--clusters", 3]


def step(name, table, *flags):
    table.to_csv(f"{name}.csv", index=False)
    return rai("evaluate", f"{name}.csv", *ROLES, *flags, "--name", name, "--json").json


def plain(**options):
    return people(**options).drop(columns="region")


@pytest.fixture(scope="module")
def told(new_project):
    rng = np.random.default_rng(3)
    # Related among themselves but not to the people, so k-means follows them.
    noise = rng.normal(size=(240, 1)) + 0.3 * rng.normal(size=(240, len(NOISE)))
    noisy = plain().assign(**dict(zip(NOISE, noise.round(2).T, strict=True)))
    floor = ["--algorithm", "fair_kmeans", "--clusters", 3, "limits.at_least.disparate_impact=0.5"]
    with contextlib.chdir(folder := new_project()):
        return folder, {
            "noisy": step("noisy", noisy, *KMEANS),
            "clean": step("clean", plain(), *KMEANS),
            "floor": step("floor", plain(), *floor),
            "later": step("later", plain(rows=300, seed=1), *KMEANS, "--against", "clean"),
            "narrow": step("narrow", plain(seed=2), *KMEANS[:3], 7, "--drop", "hours"),
        }


@pytest.fixture
def story(told):
    with contextlib.chdir(told[0]):
        yield told[1]


def test_each_step_says_what_changed_and_whether_it_helped(story):
    runs = {run["name"]: run for run in rai("history", "--json").json["runs"]}
    assert {name: run["against"] for name, run in runs.items()} == {name: r["against"] for name, r in story.items()}
    assert [
        (r["changes"], r["against"] and (r["against"]["verdict"], r["against"]["basis"])) for r in runs.values()
    ] == [
        (None, None),
        (["dropped noise0, noise1, noise2, noise3 and 8 more"], ("trade", "labels")),
        (["floor of 0.5 on disparate_impact", "kmeans to fair_kmeans"], ("trade", "record")),
        (["other rows (240 to 300)"], ("same", "model")),
        (["dropped hours", "other rows (300 to 240)", "n_clusters 3 to 7"], ("worse", "model")),
    ]
    for run in list(runs.values())[1:]:
        assert run["against"]["change"] == pytest.approx(run["against"]["own"]["rai"] - run["against"]["rai"])
    assert runs["floor"]["against"]["rai"] == pytest.approx(runs["clean"]["rai"])
    out = rai("history").out
    assert 'A trade with "noisy": it scores 0.' in out and "Not compared" not in out
    assert "A trade" in rai("compare", "clean", "floor").out
    assert 'Better than "narrow"' in rai("compare", "narrow", "later").out
    assert 'Worse than "later"' in rai("compare", "later", "narrow").out
    assert rai_tracker.history()["against/verdict"].tolist()[1:] == ["trade", "trade", "same", "worse"]


def test_the_earlier_model_scores_as_its_labels_would(story):
    """The reference: place the rows with `predict`, and score them as bare labels."""
    rai("predict", "later", "narrow.csv", "--output", "placed.csv")
    labels = rai_tracker.evaluate("placed.csv", labels="cluster", sensitive="sex", id="person")
    against = story["narrow"]["against"]
    assert against["left_out"] == ["sensitivity_analysis"]
    assert against["scores"] == pytest.approx({name: labels.scores[name] for name in against["scores"]})
    assert against["figures"]["disparate_impact"]["before"] == pytest.approx(labels.scores["disparate_impact"])


def test_mlflow_has_each_step(story):
    for run in logged_runs(mlflow_client(), "tags.`rai.name` != 'noisy'"):
        against = story[run.info.run_name]["against"]
        assert run.data.metrics["against/change"] == against["change"]
        assert run.data.tags["rai.changed"] == "; ".join(story[run.info.run_name]["changes"])


def test_the_gate_measures_a_baseline_again_only_when_asked(story):
    assert "--remeasure" in refused("gate", "clean", "--baseline", "noisy")
    assert rai_tracker.gate("clean", baseline="noisy", remeasure=True).checks[1].passed
    stored = rai("gate", "narrow", "--baseline", "later", "--remeasure", "--json", status=1).json
    assert stored["checks"][1]["bound"] == pytest.approx(story["narrow"]["against"]["rai"] - 0.01)
    # `narrow` never measured `clean`, so its table is read again.
    assert rai("gate", "narrow", "--baseline", "clean", "--remeasure", "--json", status=1).json["against"]["change"] < 0
    assert "a trade for disparate_impact" in rai("gate", "floor", "--baseline", "clean", status=1).out
    assert "needs noise0" in refused("gate", "later", "--baseline", "noisy", "--remeasure")
    assert "not measured" in refused(
        "gate", "clean", "--baseline", "noisy", "--remeasure", "gate.watch=sensitivity_analysis"
    )
    Path("narrow.csv").rename("moved.csv")
    assert "--training-file" in refused("gate", "narrow", "--baseline", "clean", "--remeasure")
    assert "not the data" in refused(
        "gate", "narrow", "--baseline", "clean", "--remeasure", "--training-file", "clean.csv"
    )
    Path("moved.csv").rename("narrow.csv")


def test_stored_labels_are_not_laid_over_rows_in_another_order(story):
    shuffled = plain().sample(frac=1, random_state=0)
    result = rai_tracker.evaluate(
        shuffled, KMeans(3), sensitive="sex", id="person", as_is=True, against="noisy"
    ).to_dict()
    assert result["against"] is None and "needs noise0" in result["against_reason"]
    assert result["changes"][:2] == ["dropped noise0, noise1, noise2, noise3 and 8 more", "other rows"]
    assert "Did you mean 'clean'?" in refused("evaluate", "clean.csv", *ROLES, *KMEANS, "--against", "claen")


def test_rows_stay_when_only_the_numbers_of_their_clusters_change():
    assert kept_share(np.array([0, 0, 1, 1, 2, -1]), np.array([2, 2, 0, 0, 1, -1])) == 1
    assert kept_share(np.array([0, 0, 0, 0, 1]), np.array([0, 0, 1, 1, 2])) == 3 / 5


def test_ranks_follow_who_may_win(swept):
    trials = {trial["run_id"]: trial for trial in swept["trials"]}
    logged = logged_runs(mlflow_client(), "tags.`rai.kind` = 'trial' and metrics.rank > 0")
    logged.sort(key=lambda run: run.data.metrics["rank"])
    assert [run.data.metrics["rank"] for run in logged] == list(range(1, len(logged) + 1))
    assert {run.info.run_id for run in logged} == {key for key, trial in trials.items() if trial["status"] == "ok"}
    barred = [trials[run.info.run_id]["passed_over"] is not None for run in logged]
    assert barred == sorted(barred)
    roles = {run.info.run_id: run.data.tags.get("rai.role", "").split(",") for run in logged}
    for role, holders in (
        ("winner", [swept["best"]]),
        ("fair", [swept["fair_alternative"]]),
        ("finalist", swept["finalists"]),
    ):
        assert {key for key in roles if role in roles[key]} == {trial["run_id"] for trial in holders}
    assert logged[0].info.run_id == swept["best"]["run_id"] and logged[0].info.run_name.startswith("1. winner")
    params = mlflow_client().get_run(swept["run_id"]).data.params
    assert (params["features"], params["limits"]) == ("age, income, hours, region", "default")


def test_views_fit_an_older_server(swept):
    store = Store(Path("rai-runs"))
    sweep = store.load(store.top_level()[0].key)
    sweep.name, sweep.evaluation.params = "\\" * 200, {f"{'p' * 58}{at}": 1 for at in range(50)}
    sweep.setup.config["algorithm"] |= json.loads(rai("config", "--json").out)["algorithm"]
    assert max(map(len, view_tags(sweep).values())) <= 5000


def test_runs_of_the_release_get_their_columns_and_are_a_model_to_beat(tmp_path):
    with tarfile.open(HERE / "store-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    with contextlib.chdir(tmp_path):
        best, client = json.loads(Path("finished.json").read_text())["best"], mlflow_client()
        [_, ward] = rai("history", "--json").json["runs"]
        assert ward["against"]["change"] == pytest.approx(ward["change"]) and ward["changes"]
        rai("sync")
        winner, logged = client.get_run(best["run_id"]), client.get_run(ward["run_id"]).data
        assert winner.data.metrics["rank"] == 1 and winner.info.run_name.startswith("1. winner")
        assert logged.tags["rai.changed"] == "; ".join(ward["changes"])
        assert logged.metrics["against/change"] == pytest.approx(ward["change"])
        table = pd.read_csv("people.csv").drop(columns="region")
        result = rai_tracker.evaluate(table, KMeans(3), sensitive="sex", id="person", against="finished")
        assert (result.against.basis, result.to_dict()["changes"][0]) == ("labels", "dropped region")


def test_more_trials_move_the_ranks_and_the_roles(project):
    command = ["sweep", "people.csv", *ROLES, "--algorithm", "kmeans", "--finalists", 0, "--workers", 1, "--name", "s"]
    command += ["--pick", "score"]  # Or the first trial has the table's own count, and stays the winner.
    first, last = (rai(*command, "--trials", count, "--json").json["best"]["run_id"] for count in (1, 3))
    displaced, winner = (mlflow_client().get_run(run_id).data for run_id in (first, last))
    assert (winner.metrics["rank"], winner.tags["rai.role"].split(",")[0]) == (1, "winner")
    assert displaced.metrics["rank"] > 1 and "rai.role" not in displaced.tags


def test_a_trial_that_is_rejected_after_it_was_published_loses_its_score(project, monkeypatch):
    def once_published(*arguments, conclude=Finish.conclude):
        until(lambda: len(Store(Path("rai-runs")).query("SELECT key FROM publications")) > 8)
        return conclude(*arguments)

    monkeypatch.setattr(Finish, "conclude", once_published)
    pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4)), columns=list("abcd")).to_csv("noise.csv", index=False)
    Path("policy.yaml").write_text("forbidden_findings: [no_structure]")
    command = ["sweep", "noise.csv", "--algorithm", "kmeans", "--trials", 8, "--workers", 1, "--policy", "policy.yaml"]
    trials = rai(*command, "--json", status=1).json["trials"]
    assert {trial["status"] for trial in trials} == {"rejected"}
    client = mlflow_client()
    assert not logged_runs(client, "metrics.rai > 0") and not logged_runs(client, "metrics.min_aspect > 0")
    runs = logged_runs(client, "tags.`rai.kind` = 'trial'")
    assert sorted(run.data.metrics["rejected/rai"] for run in runs) == sorted(trial["rai"] for trial in trials)
    assert all(run.info.run_name.startswith("no structure: kmeans") for run in runs)
