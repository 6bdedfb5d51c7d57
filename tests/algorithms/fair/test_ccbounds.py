import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from rai_tracker.algorithms.fair.ccbounds import CCBounds
from rai_tracker.errors import ConfigError, DataError

ROWS = 80


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": np.where(rng.random(ROWS) < 0.1, np.nan, rng.normal(40, 9, ROWS)),
            "joined": pd.to_datetime(rng.integers(10_000, size=ROWS), unit="D").where(rng.random(ROWS) > 0.1),
            "town": pd.Categorical(rng.choice(["a", "b", None], ROWS)),
            "plan": rng.choice(["x", "y"], ROWS),
        }
    )
    return table, rng.choice(["f", "m"], ROWS)


def matrices(table, sex):
    numbers = pd.DataFrame({"age": table["age"], "days": (table["joined"] - pd.Timestamp(0)).dt.days})
    numbers = numbers.fillna(numbers.median())
    numbers = (numbers - numbers.min()) / (numbers.max() - numbers.min())
    words = table[["town", "plan"]].astype(object).fillna("?").to_numpy()
    agreeing = (words[:, None] == words).sum(axis=2)
    similarity = (1 / (1 + cdist(numbers, numbers)) + agreeing / (4 - agreeing)) / 2
    return np.exp(4 / 5 - 1) * similarity, np.exp(1 / 5 - 1) * (sex[:, None] == sex)


@pytest.mark.parametrize("repulsion", [1, 1.3])
def test_labels_match_pivot_on_the_full_matrices(people, repulsion):
    plus, minus = matrices(*people)
    expected = np.full(ROWS, -1)
    for row in np.random.RandomState(3).permutation(ROWS):
        if expected[row] < 0:
            expected[(expected < 0) & (plus[row] >= repulsion * minus[row])] = expected.max() + 1
    assert expected.max() > 1
    assert_array_equal(CCBounds(repulsion, random_state=3).fit(people[0], None, people[1]).labels_, expected)


def test_guarantee_matches_the_full_matrices_and_says_when_it_sampled(people):
    plus, minus = (weights[np.triu_indices(ROWS, 1)] for weights in matrices(*people))
    exact = CCBounds().guarantee(*people)
    assert (exact.mean_weight, exact.largest_gap) == pytest.approx((np.mean(plus + minus), abs(plus - minus).max()))
    assert exact.holds == (np.mean(plus + minus) >= abs(plus - minus).max())
    assert (exact.sampled, CCBounds().guarantee(*people, max_rows=20).sampled) == (False, True)


def test_as_published_the_first_pivot_absorbs_the_other_group(people):
    table, sex = people
    model = CCBounds(random_state=0).fit(table, sensitive_features=sex)
    assert set(model.labels_[sex != sex[model.pivots_[0]]]) == {0}
    assert model.labels_.max() > 0


def test_small_clusters_and_rows_in_no_group_join_the_most_similar_pivot(people):
    table, sex = people
    model = CCBounds(1.3, min_share=0.05, max_pivots=6, random_state=0)
    labels = model.fit_predict(table, sensitive_features=np.where(np.arange(ROWS) < 9, None, sex))
    assert 2 <= len(model.pivots_) <= 6
    assert np.bincount(labels).min() >= 4
    assert_array_equal(labels[:9], matrices(*people)[0][:9, model.pivots_].argmax(axis=1))


def test_memory_grows_with_the_rows_and_not_the_pairs():
    points = np.random.default_rng(0).random((50_000, 2))
    tracemalloc.start()
    CCBounds(random_state=0).fit(points, sensitive_features=np.arange(50_000) % 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * points.nbytes


def test_bad_input_is_named(people):
    table, sex = people
    with pytest.raises(ConfigError, match="repulsion=-1"):
        CCBounds(-1).fit(table, sensitive_features=sex)
    with pytest.raises(DataError, match="'age' holds an infinite"):
        CCBounds().fit(table.assign(age=np.inf), sensitive_features=sex)
    with pytest.raises(ConfigError, match="every sensitive value is missing"):
        CCBounds().check_groups([None, None])
