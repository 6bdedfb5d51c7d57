"""The search for natural segments, on the columns as a sweep prepares them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from rai_tracker.algorithms.natural.estimator import NaturalSegments
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles
from rai_tracker.evaluation.limits import Limits
from rai_tracker.pipeline.reference import with_natural_segments
from tests.algorithms.natural.tables import planted, population

NOISE = np.random.default_rng(5).normal(size=(600, 6))
BLEMISHES = {
    "clean": lambda table: table,
    "long_tails": lambda table: table.assign(x0=np.exp(table.x0 / 2), x1=np.exp(table.x1 / 2)),
    "typos": lambda table: table.assign(x2=table.x2.mask(table.index % 200 == 0, table.x2 * 1000)),
    "noise_columns": lambda table: table.join(pd.DataFrame(NOISE).add_prefix("noise")),
    "one_quantity_four_times": lambda table: table.join(
        pd.DataFrame(NOISE[:, :1] + 0.1 * NOISE[:, 1:5]).add_prefix("h")
    ),
    "categories": lambda table: table.assign(region=np.array(list("abcde"))[table.index % 5]),
    "whole_numbers": lambda table: table.round(),
    "gaps": lambda table: table.assign(x3=table.x3.mask(table.index % 100 == 0)),
}


def natural(table, **limits):
    dataset = prepare(table, Roles(sensitive=("sex",) if "sex" in table else ())).dataset
    return with_natural_segments(dataset, [], Limits(**limits), 0)[0].natural


@pytest.mark.parametrize("blemish", BLEMISHES)
def test_planted_segments_are_found(blemish):
    table, truth = planted(seed=11)
    assert adjusted_rand_score(truth, natural(BLEMISHES[blemish](table))) > 0.95


@pytest.mark.parametrize("blemish", BLEMISHES)
def test_one_population_has_no_gap(blemish):
    assert not natural(BLEMISHES[blemish](population(seed=11))).any()


def test_one_absurd_income_changes_nothing():
    table, _ = planted(seed=12)
    table["income"] = np.random.default_rng(0).normal(40_000, 8_000, len(table)).round()
    before = natural(table)
    table.loc[7, "income"] = 1e12
    assert before.max() == 3 and adjusted_rand_score(before, natural(table)) == 1


def test_a_sensitive_number_is_not_searched():
    table = population().assign(age=np.tile([20.0, 21, 22, 70, 71, 72], 100))
    assert natural(table[["x0", "x1", "age"]]).any()
    dataset = prepare(table, Roles(sensitive=("age",), features=("x0", "x1", "age"))).dataset
    assert not with_natural_segments(dataset, [], Limits(), 0)[0].natural.any()


def test_a_segment_under_the_limits_joins_its_neighbour():
    table, truth = planted(count=3)
    table = table[(truth < 2) | (table.index < 120)]
    assert natural(table).max() == 2 and natural(table, min_cluster_share=0.2).max() == 1


def test_without_numbers_or_rows_nothing_is_claimed():
    table, truth = planted()
    assert natural(pd.DataFrame({"kind": np.array(list("abcd"))[truth], "flag": truth % 2})) is None
    assert natural(table[:15]) is None


def test_bent_segments_are_found_and_place_new_rows():
    points, truth = make_moons(1200, noise=0.06, random_state=3)
    model = NaturalSegments(random_state=0).fit(points[:600])
    assert np.array_equal(model.labels_, model.predict(points[:600]))
    assert adjusted_rand_score(truth[600:], model.predict(points[600:])) > 0.97
