"""Planted searches, in which it is known what decides the score."""

import tarfile

import numpy as np
import pytest

from rai_tracker.evaluation.importances import importances
from rai_tracker.store.store import Store
from tests.formats.freeze import HERE
from tests.reporting.sample_runs import evaluation

MODEL = evaluation()


def trial(algorithm, k=3, **params):
    return MODEL.model_copy(update={"algorithm": algorithm, "params": params, "cluster_sizes": [50] * k})


def search(count, seed=0):
    rng = np.random.default_rng(seed)
    return [
        trial("a", radius=rng.lognormal(), depth=int(rng.integers(9)), start=str(rng.choice(["x", "y"])), fixed=7)
        for _ in range(count)
    ], rng


@pytest.mark.parametrize(
    ("setting", "effect"),
    [("radius", np.log), ("depth", lambda depth: -abs(depth - 4)), ("start", lambda start: start == "x")],
)
@pytest.mark.parametrize("count", [20, 60])
def test_the_setting_that_decides_the_score_is_the_only_one_named(setting, effect, count):
    trials, rng = search(count)
    found = importances(trials, [effect(t.params[setting]) + rng.normal(0, 0.05) for t in trials])
    assert list(found) == [f"a.{setting}"]
    assert 0.8 < found[f"a.{setting}"] <= 1


def test_shares_are_those_of_the_variance():
    trials = [trial("a", depth=depth, start=start) for depth in range(9) for start in "xy"] * 20
    rng = np.random.default_rng(0)
    parts = np.array([[t.params["depth"], 3 * (t.params["start"] == "x"), rng.normal()] for t in trials])
    shares = parts.var(axis=0) / parts.sum(axis=1).var()
    assert importances(trials, parts.sum(axis=1).tolist()) == pytest.approx(
        {"a.depth": shares[0], "a.start": shares[1]}, abs=0.04
    )


def test_nothing_is_named_for_noise_a_flat_score_or_too_few_trials():
    searches = [search(25, seed) for seed in range(40)]
    assert sum(bool(importances(trials, rng.standard_t(2, 25).tolist())) for trials, rng in searches) <= 1
    trials, _ = searches[0]
    assert importances(trials, [0.7] * 25) == {}
    depths = [t.params["depth"] for t in trials]
    assert importances(trials[:7], depths[:7]) == {}
    assert importances([t.model_copy(update={"status": "rejected"}) for t in trials], depths) == {}


def test_a_setting_that_only_follows_the_deciding_one_gets_no_credit():
    rng = np.random.default_rng(0)
    trials = [trial("a", follower=x + rng.normal(0, 0.15), decider=x) for x in rng.random(60)]
    assert list(importances(trials, [t.params["decider"] for t in trials])) == ["a.decider"]


def test_an_algorithm_is_named_for_its_own_effect_and_not_for_the_counts_it_was_given():
    trials = [trial("a", k, n_clusters=k) for k in range(2, 14)] + [trial("b", k, parts=k) for k in range(8, 20)]
    counts = [len(t.cluster_sizes) for t in trials]
    assert set(importances(trials, counts)) == {"clusters"}
    assert (
        next(iter(importances(trials, [k / 50 + (t.algorithm == "a") for k, t in zip(counts, trials, strict=True)])))
        == "algorithm"
    )


def test_the_count_is_one_setting_where_no_algorithm_has_enough_trials_of_its_own():
    rng = np.random.default_rng(1)
    trials = [trial(name, k, **{f"{name}_count": k}) for name in "abcde" for k in rng.integers(2, 9, 6).tolist()]
    effect, noise = np.array([1 / len(t.sizes) for t in trials]), rng.normal(0, 0.05, len(trials))
    share = 1 - noise.var() / (effect + noise).var()
    assert importances(trials, (effect + noise).tolist()) == pytest.approx({"clusters": share}, abs=0.05)


def test_two_odd_algorithms_do_not_hide_the_count():
    rng = np.random.default_rng(3)
    trials = [trial(name, k) for name in "abcde" for k in range(2, 7)] + [trial("odd", 2), trial("odder", 3)]
    scores = [0.78 - 0.07 * np.log(len(t.sizes)) + rng.normal(0, 0.01) - 0.17 * ("odd" in t.algorithm) for t in trials]
    assert "clusters" in importances(trials, scores)


def test_a_setting_gets_no_credit_for_the_count_that_it_leads_to():
    radii = np.random.default_rng(0).uniform(1, 7, 40)
    trials = [trial("a", int(9 - radius), radius=radius) for radius in radii]
    assert list(importances(trials, [1 / len(t.sizes) for t in trials])) == ["clusters"]


@pytest.mark.parametrize("release", [1, 2])
def test_the_shares_in_a_released_store_are_worked_out_anew(release, tmp_path):
    with tarfile.open(HERE / f"store-{release}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    store = Store(tmp_path / "rai-runs")
    store.query("""UPDATE bodies SET body = json_replace(body, '$.outcome.importances', json('{"kmeans.tol": 0.2}'))""")
    outcome = store.sweep_named("finished").outcome
    assert outcome.importances == importances(outcome.trials, outcome.objective_values)
