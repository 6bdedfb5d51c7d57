from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator

from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.algorithms.fit import Candidate
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import ReadOptions, Roles, Space
from tests.people import encoded

ANSWERS = pd.DataFrame(
    {
        "pay": [10.0, 20.0, np.nan, 400.0] * 5,
        "town": ["east", None, "west", "east"] * 5,
        "mood": ["good", "bad", "so so", None] * 5,
        "since": ["1970-01-02", None, "1970-01-11", "1970-02-01"] * 5,
    }
)


def answers(transform="log"):
    options = ReadOptions(ordered={"mood": ("bad", "so so", "good")})
    return prepare(ANSWERS, Roles(transform={"pay": transform}), options=options).dataset


@pytest.mark.parametrize("transform", ["log", "rank", "clip"])
def test_columns_keep_their_kinds_and_their_missing_cells(transform):
    pay, town, mood, since = answers(transform).typed.take(np.arange(4)).columns
    assert [column.kind for column in (pay, town, mood, since)] == ["number", "category", "scale", "date"]
    assert_array_equal(pay.values, [10, 20, np.nan, 400])
    assert_array_equal(np.isnan(pay.transformed), [False, False, True, False])
    assert town.values.tolist() == [0, -1, 1, 0]
    assert_array_equal(mood.values, [3, 1, 2, np.nan])
    assert mood.levels == 3
    assert_array_equal(since.values, [1, np.nan, 10, 31])


def test_a_new_category_is_not_a_missing_one():
    new = encoded(answers().encoder, ANSWERS[:2].assign(town=["north", None]))
    assert new.columns[1].values.tolist() == [-2, -1]


def mixed(rows, seed):
    rng = np.random.default_rng(seed)
    words = {f"w{size}": rng.choice([f"v{at}" for at in range(size)], rows) for size in (2, 3, 40, 5, 7, 90, 4)}
    return pd.DataFrame({"x": rng.normal(size=rows), **words, "y": rng.lognormal(size=rows)})


@pytest.mark.parametrize("encoding", ["robust", "thesis"])
@pytest.mark.parametrize("columns", [slice(None), slice("w2", "w4"), ["x", "y"]])
def test_products_are_those_of_the_points(columns, encoding):
    fitted, new = mixed(900, 0).loc[:, columns], mixed(700, 1)
    dataset = prepare(fitted, Roles(weight={fitted.columns[1]: 3.0}), Space(encoding=encoding)).dataset
    assert_array_equal(dataset.typed.points, dataset.points)
    new.loc[::7, ["w3", "w90", "w5", "x"]] = "new", "new", None, np.nan
    table = encoded(dataset.encoder, new)
    vectors = np.random.default_rng(2).normal(size=(table.width, 6))
    assert_allclose(table.dot(vectors), table.points @ vectors, rtol=0, atol=1e-11)


class WhoAnswered(BaseEstimator):
    def fit(self, table):
        return self

    def predict(self, table):
        return (table.columns[1].values < 0).astype(int)


@pytest.mark.parametrize("max_rows", [None, 10])
def test_an_algorithm_gets_the_typed_columns_in_refits_too(max_rows):
    dataset, algorithm = answers(), Algorithm(name="mine", estimator=WhoAnswered(), input="typed")
    candidate = Candidate(replace(algorithm, max_rows=max_rows), {})
    clustering = candidate.clustering(dataset, candidate.fit(dataset).labels)
    assert clustering.labels.tolist() == [0, 1, 0, 0] * 5
    rows = np.arange(1, 17)
    assert clustering.refit(dataset, rows).tolist() == clustering.refit(dataset.take(rows)).tolist()
    assert clustering.refit(dataset, rows).tolist() == [1, 0, 0, 0] * 4
