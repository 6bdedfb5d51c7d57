import inspect

import numpy as np
import pytest

import rai_tracker
from rai_tracker.api.models import load_model
from rai_tracker.api.request import Request
from rai_tracker.config.compose import compose
from tests.people import people
from tests.running import rai
from tests.shared_data import SHARED_DATA, needs_shared
from tests.signatures import STUB, stub_text


def test_a_sweep_an_evaluation_and_a_refit_store_the_same_model_for_every_algorithm(project):
    names = list(compose().algorithm)
    table = ["people.csv", "--sensitive", "sex", "--id", "person"]
    people(120).to_csv("people.csv", index=False)
    short = ["--clusters", 3, "--trials", len(names), "--finalists", 0, "search.opening_trials=1", "--name", "all"]
    sweep = rai("sweep", *table, "--algorithm", ",".join(names), *short, "--workers", 1, "--json").json
    trials = {trial["algorithm"]: trial for trial in sweep["trials"]}
    assert set(trials) == set(names)
    new, request = people(400, seed=5), Request()
    with request.connection.environment():
        for name, trial in trials.items():
            refitted = load_model(request, request.run(f"all:{trial['number']}")).predict(new)
            options = {"sensitive": "sex", "id": "person", "params": trial["params"], "overrides": "evaluate.repeats=0"}
            evaluated = rai_tracker.evaluate("people.csv", name, track=True, name=name, **options)
            assert evaluated.partition_id == trial["partition_id"]
            assert np.array_equal(load_model(request, request.run(name)).predict(new), refitted), name


@needs_shared
def test_a_stored_k_medoids_winner_agrees_with_its_labels(project):
    flags = ["--algorithm", "kmedoids", "--clusters", 4, "--finalists", 0, "--workers", 1, "--json"]
    table = SHARED_DATA / "student-por.csv"
    best = rai("sweep", table, "--sensitive", "sex", *flags).json["best"]
    placed = rai("predict", "latest", table, "--output", "placed.csv", "--json").json["cluster_sizes"]
    assert placed == pytest.approx(best["cluster_sizes"], abs=3)
    # Held out. Made-up rows could teach it the borders exactly, but those would give the medoids back.
    assert best["agreement"] >= 0.7 and not best["exact_rule"]


@pytest.mark.parametrize("function", [rai_tracker.sweep, rai_tracker.evaluate, rai_tracker.compare])
def test_every_keyword_is_real_and_documented(function):
    parameters = inspect.signature(function).parameters
    assert {"store", "experiment", "clusters"} <= set(parameters) and "port" not in parameters
    assert set(parameters) <= set(function.__doc__.splitlines())


def test_a_keyword_without_effect_is_refused():
    with pytest.raises(rai_tracker.RaiTrackerError, match="no use for port="):
        rai_tracker.evaluate(people(60), "kmeans", port=1)


def test_the_signatures_that_editors_read_are_current():
    assert STUB.read_text(encoding="utf-8") == stub_text(), "run: python -m tests.signatures"
