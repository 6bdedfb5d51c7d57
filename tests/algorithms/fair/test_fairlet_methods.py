from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from rai_tracker.algorithms.fair.decomposition import EXACT_ROWS, matched, shapes
from rai_tracker.algorithms.fair.fairlets import Fairlets
from rai_tracker.algorithms.fair.hst_fairlets import HSTFairlets, kept_by_children
from rai_tracker.algorithms.fair.signed import Signed, SignedGraph, settled
from rai_tracker.errors import ConfigError

PLAIN, *GEOMETRIC = [Fairlets(3), Fairlets(3, decomposition="matching"), HSTFairlets(3), Signed(0.3, min_share=0.1)]
every_method = pytest.mark.parametrize("template", [PLAIN, *GEOMETRIC], ids=["plain", "matching", "hst", "signed"])


def least_ratio(labels, groups):
    return min(Fraction(*sorted(row)) for row in pd.crosstab(labels, groups).to_numpy().tolist())


@every_method
@settings(max_examples=40)
@given(
    seed=st.integers(0, 10_000),
    few=st.integers(15, 90),
    ratio=st.sampled_from([None, "1:1", "1:2", "2:5", "4:5", "3:7", "1:9"]),
    fullness=st.sampled_from([0, 0.37, 0.9, 1]),
    columns=st.sampled_from([1, 3, 70]),
    coarseness=st.sampled_from([1e-9, 3, 1e9]),
)
def test_every_fairlet_and_cluster_keeps_the_ratio(template, seed, few, ratio, fullness, columns, coarseness):
    rng, asked = np.random.default_rng(seed), Fraction((ratio or "1:12").replace(":", "/"))
    many = few + int(fullness * (few // asked - few))
    groups = rng.permutation(np.array(["a"] * few + ["b"] * many + [None] * 4))
    points = np.round((rng.normal(size=(len(groups), columns)) + 2 * (groups == "a")[:, None]) / coarseness)
    model = clone(template).set_params(ratio=ratio, random_state=seed).fit(points, sensitive_features=groups)
    assert model.ratio_ == asked if ratio else model.ratio_ >= asked
    assert least_ratio(model.fairlets_, groups) >= model.ratio_
    assert least_ratio(model.labels_, groups) >= model.ratio_
    assert np.bincount(model.fairlets_[model.fairlets_ >= 0]).max() <= sum(model.ratio_.as_integer_ratio())
    assert_array_equal(model.fairlets_ < 0, pd.isna(groups))
    assert model.labels_.shape == groups.shape
    assert set(model.labels_) == set(range(getattr(model, "n_clusters", model.labels_.max() + 1)))


@pytest.mark.parametrize("template", GEOMETRIC, ids=["matching", "hst", "signed"])
@pytest.mark.parametrize("rows", [300, 3 * EXACT_ROWS])
def test_fair_blobs_are_recovered(template, rows):
    blob, groups = np.arange(rows) % 3, np.arange(rows) % 5 < 2
    points = np.random.default_rng(0).normal(size=(rows, 2)) + np.array([[0, 0], [100, 0], [30, 80]])[blob]
    model = clone(template).set_params(ratio="1:2", random_state=0).fit(points, sensitive_features=groups)
    assert least_ratio(model.fairlets_, groups) >= Fraction(1, 2)
    assert adjusted_rand_score(model.labels_, blob) > 0.9


def test_plain_fairlets_use_up_the_surplus_and_then_pair():
    assert shapes(7, 14, Fraction(2, 5)).tolist() == [[2, 5], [2, 5], [2, 3], [1, 1]]


@given(seed=st.integers(0, 10_000))
def test_matching_is_the_cheapest_of_all(seed):
    points = np.random.default_rng(seed).normal(size=(8, 2))
    costs = cdist(points[3:], points[:3])
    hosts = matched(points, np.arange(8) < 3, Fraction(1, 3), lambda a, b: cdist(points[a], points[b]))[3:]
    cheapest = min(costs[range(5), each].sum() for each in product(range(3), repeat=5) if len(set(each)) == 3)
    assert costs[range(5), hosts].sum() == pytest.approx(cheapest)


@pytest.mark.parametrize(
    ("counts", "kept"),
    [
        ([[2, 3], [4, 2]], [[2, 3], [4, 2]]),
        ([[0, 2], [3, 1]], [[0, 0], [2, 1]]),
        ([[0, 2], [3, 3]], [[0, 0], [2, 3]]),
        ([[0, 1], [2, 3]], [[0, 0], [1, 2]]),
    ],
    ids=["nothing", "surplus", "spare_rows", "incomplete_fairlet"],
)
def test_a_tree_node_withdraws_only_what_it_must(counts, kept):
    assert kept_by_children(np.array(counts), Fraction(1, 2)).tolist() == kept


def test_signed_matching_costs_count_differing_signs():
    points = np.random.default_rng(0).normal(size=(40, 3))
    positive = squareform(pdist(points)) <= np.quantile(pdist(points), 0.3)
    plain = (positive[:15, None] != positive[None, 15:]).sum(axis=2) + ~positive[:15, 15:]
    assert_array_equal(SignedGraph(points, 0.3).matching_costs(np.arange(15), np.arange(15, 40)), plain)


def test_local_search_ends_where_no_move_helps():
    signs = squareform(np.random.default_rng(0).choice([-1.0, 1.0], 190))
    labels = settled(signs, np.arange(20))
    pull = signs @ np.eye(21)[labels]
    assert_array_equal(pull[np.arange(20), labels], pull.max(axis=1))


@pytest.mark.parametrize(
    ("ratio", "meant"), [("1:2", "1/2"), ("2:1", "1/2"), (0.5, "1/2"), (0.333, "1/3"), (0.001, "1/1000"), (None, "2/3")]
)
def test_ratio_spellings(ratio, meant):
    model = Fairlets(2, ratio).fit(np.arange(49.0)[:, None], sensitive_features=[0] * 20 + [1] * 29)
    assert model.ratio_ == Fraction(meant)


@every_method
@pytest.mark.parametrize(
    ("ratio", "groups", "message"),
    [
        ("1:2", [0] * 3 + [1] * 7, "best possible is 3:7"),
        (None, [0, 1, 2], "two groups, but got 3"),
        (None, [0, 0, np.nan], "two groups, but got 1"),
        (None, [[0, 1], [1, 0]], "got 2 columns"),
        *[(bad, [0, 1], "is no ratio") for bad in ("half", "0:2", "1:", "-1:-2", 0, 62, float("nan"))],
    ],
)
def test_impossible_requests_are_named(template, ratio, groups, message):
    with pytest.raises(ConfigError, match=message):
        clone(template).set_params(ratio=ratio).check_groups(groups)


def test_more_clusters_than_fairlets_is_refused():
    with pytest.raises(ConfigError, match="at most 2"):
        HSTFairlets(3).fit(np.arange(4.0)[:, None], sensitive_features=[0, 1, 0, 1])
