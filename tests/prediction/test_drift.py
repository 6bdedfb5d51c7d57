import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rai_tracker.data.settings import Roles
from rai_tracker.evaluation.checks.contract import Stage
from rai_tracker.prediction.baseline import column_baseline, counts_now
from rai_tracker.prediction.drift import drift
from tests.evaluation.partitions import findings_of, from_counts
from tests.prediction.people import INCOME, dataset_of, fitted, people


def drift_findings(moved):
    return findings_of(from_counts([[30, 30]]), Stage.CHOSEN, drift=moved)


def drift_on(model, frame):
    return drift(model, dataset_of(frame, Roles(), encoder=model.encoder), model.predict(frame))


def test_the_training_rows_have_not_moved_however_they_are_spelled(trained):
    moved = drift_on(trained("kmeans")[0], people().assign(plan=lambda rows: rows.plan.str.upper()))
    assert moved["cluster_shift"] == 0
    assert moved == drift_on(trained("kmeans")[0], people())
    assert max(feature["psi"] for feature in moved["features"]) < 0.01  # The baseline's counts are rounded.
    assert drift_findings(moved) == []
    assert json.loads(json.dumps(moved, allow_nan=False)) == moved


@pytest.mark.parametrize("rows", [12, 60, 2000])
def test_chance_raises_no_finding(trained, rows):
    model = trained("kmeans")[0]
    assert sum(bool(drift_findings(drift_on(model, people(rows, seed)))) for seed in range(1, 31)) <= 1


@pytest.mark.parametrize(
    ("column", "change"),
    [
        (INCOME, lambda values: values + 8000),
        ("age", lambda values: values.where(values.index % 3 > 0)),
        ("plan", lambda values: values.replace("basic", "a new plan")),
        ("joined", lambda values: values.str.replace("2019", "2024")),
    ],
)
def test_the_feature_that_moved_comes_first_and_is_named(trained, column, change):
    frame = people(seed=1)
    moved = drift_on(trained("kmeans")[0], frame.assign(**{column: change(frame[column])}))
    (finding,) = drift_findings(moved)
    assert moved["features"][0]["column"] == column
    assert (finding.code, finding.details["columns"]) == ("drift", [column])
    assert column in finding.message


def test_an_unseen_category_is_said_first_and_in_plain_words(trained):
    frame = people(400, seed=1)
    frame = frame.assign(plan=frame.plan.mask(frame.index % 4 == 0, "a new plan"), age=frame.age + 30)
    (finding,) = drift_findings(drift_on(trained("kmeans")[0], frame))
    assert finding.message.startswith("In plan, 25% of the rows have a category that the model has not seen.")
    assert "age" in finding.message and "PSI" not in finding.message


def test_shift_and_psi_by_hand():
    def table(left, right):
        return pd.DataFrame({"side": ["left"] * left + ["right"] * right})

    model, _ = fitted("kmeans", dataset_of(table(300, 100), Roles()), n_clusters=2)
    moved = drift_on(model, table(100, 100))
    assert moved["clusters"] == [
        {"cluster": 0, "share_at_fit": 0.75, "share_now": 0.5},
        {"cluster": 1, "share_at_fit": 0.25, "share_now": 0.5},
    ]
    assert moved["cluster_shift"] == 0.25
    assert moved["features"][0]["psi"] == pytest.approx(0.25 * np.log(3))
    assert "cluster 0 went from 75% to 50%" in drift_findings(moved)[0].message


def test_a_certain_but_slight_move_is_no_finding():
    slight = {"cluster_shift": 0.01, "cluster_p_value": 0.0, "features": [{"column": "a", "psi": 0.01, "p_value": 0.0}]}
    assert drift_findings(slight | {"unseen": {}}) == []


@given(
    st.lists(st.one_of(st.none(), st.integers(0, 3), st.integers(0, 1000)), min_size=20, max_size=200), st.booleans()
)
def test_a_baseline_counts_every_row_and_shows_no_small_set(values, as_category):
    column = pd.Series(values, dtype=float)
    column = column.astype("str").astype("category") if as_category else column
    baseline = column_baseline(column)
    assert not [count for count in baseline["counts"] if 0 < count < 5]
    assert not set(baseline.get("edges", ())) & set(values)
    assert all((column == name).sum() >= 5 for name in baseline.get("categories", ()))
    now = counts_now(column, baseline)
    assert now.sum() == len(values) and np.abs(now - baseline["counts"]).max() <= 2


@pytest.mark.parametrize("common", [0.0, 1.0])
def test_a_rare_flag_has_its_own_bin(common):
    column = pd.Series([common] * 970 + [1 - common] * 30)
    assert column_baseline(column)["edges"] == [0.5]
