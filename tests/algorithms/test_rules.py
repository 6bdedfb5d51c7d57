import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from rai_tracker.algorithms import Rules
from rai_tracker.algorithms.trees.cuts import Cuts
from tests.algorithms.catalogue import mixed_points


def cost(points, labels):
    return sum(((points[labels == label] - points[labels == label].mean(axis=0)) ** 2).sum() for label in set(labels))


@pytest.mark.filterwarnings("ignore:No allowed split")
@parametrize_with_checks([Rules(3)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("offset", [0.0, 1e9], ids=["centred", "far_from_origin"])
def test_the_sums_below_each_cut_are_those_of_its_rows(offset):
    rng = np.random.default_rng(0)
    points, members = mixed_points(rng, 200) + offset, rng.random((200, 2)) < 0.4
    cuts = Cuts(points, members)
    for region in (cuts.whole, *cuts.halves(cuts.whole, 20)):
        below = cuts.sums(region.below)
        for cut, axis in enumerate(cuts.axes):
            rows = region.rows[np.argsort(points[region.rows, axis])][: int(below.rows[cut])]
            assert_array_equal(np.sort(rows), cuts.halves(region, cut)[0].rows)
            assert_allclose(below.points[cut], (points - points.mean(axis=0))[rows].sum(axis=0), atol=1e-3)
            assert_array_equal(below.groups[cut], members[rows].sum(axis=0))


@pytest.mark.parametrize("seed", range(3))
def test_one_split_is_the_best_of_all_thresholds(seed):
    points = np.random.default_rng(seed).integers(12, size=(90, 4)) * [1.0, 1.1, 0.9, 1.05]
    sides = [column <= value for column in points.T for value in np.unique(column)]
    best = min(cost(points, side) for side in sides if 5 <= side.sum() <= 85)
    assert cost(points, Rules(2).fit_predict(points)) == pytest.approx(best)


@pytest.mark.parametrize("width", [6, 300], ids=["narrow", "along_components"])
def test_planted_blobs_are_found_with_a_leaf_each(width):
    points, truth = make_blobs([300, 150, 100, 40, 40], width, random_state=3)
    model = Rules(5).fit(points)
    assert adjusted_rand_score(truth, model.labels_) > 0.99
    assert np.count_nonzero(model.tree_.left < 0) == 5


def test_further_leaves_follow_a_slanted_border():
    points = make_blobs(2000, centers=[[0, 0], [2.5, 2.5]], random_state=0)[0]
    one, two = Rules(2).fit(points), Rules(2, leaves_per_cluster=2).fit(points)
    assert np.count_nonzero(two.tree_.left < 0) == 4
    assert two.n_clusters_ == 2
    assert cost(points, two.labels_) < 0.97 * cost(points, one.labels_)


def test_no_leaf_is_a_few_outliers():
    points = np.random.default_rng(0).normal(size=(100, 2))
    points[:3, 0] += 40
    model = Rules(4, leaves_per_cluster=2, min_share=0).fit(points)
    assert np.unique(model.tree_.leaves(points), return_counts=True)[1].min() >= 5
    with pytest.raises(ValueError, match="min_leaf_rows"):
        Rules(4, min_leaf_rows=3).fit(points)


def test_running_out_of_splits_gives_fewer_clusters_and_a_warning():
    with pytest.warns(ConvergenceWarning, match="at 2 of the 3 clusters"):
        assert Rules(3).fit(np.repeat([[0.0], [1.0]], 20, axis=0)).n_clusters_ == 2


def test_on_a_wide_table_principal_components_give_the_tree_of_all_axes(monkeypatch):
    points = make_blobs(1500, 80, centers=5, cluster_std=4, random_state=0)[0]
    narrowed = Rules(5).fit(points).labels_
    monkeypatch.setattr("rai_tracker.algorithms.trees.cuts._MOST_ADDITIONS", np.inf)
    assert adjusted_rand_score(narrowed, Rules(5).fit(points).labels_) > 0.99
