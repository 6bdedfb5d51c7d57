from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score, pairwise_distances
from sklearn.utils.estimator_checks import parametrize_with_checks

from rai_tracker.algorithms.estimators.grid import GridClustering, _touching_groups
from rai_tracker.algorithms.estimators.kmeans import BoundedKMeans
from rai_tracker.algorithms.estimators.kmedoids import KMedoids


def failed_by_scikit_learn_too(estimator):
    checks = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return dict.fromkeys(checks, "KMeans draws other seeds") if isinstance(estimator, BoundedKMeans) else {}


@parametrize_with_checks(
    [KMedoids(3), GridClustering(), BoundedKMeans(2)],
    expected_failed_checks=failed_by_scikit_learn_too,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_no_swap_improves_the_medoids(metric):
    points = np.random.default_rng(0).normal(size=(60, 3))
    model = KMedoids(4, metric=metric, random_state=0).fit(points)
    distances = pairwise_distances(points, metric=metric)
    assert_array_equal(model.labels_, distances[model.medoid_indices_].argmin(axis=0))
    assert model.inertia_ == pytest.approx(distances[model.medoid_indices_].min(axis=0).sum())
    for kept, row in product(combinations(model.medoid_indices_, 3), range(60)):
        assert distances[[*kept, row]].min(axis=0).sum() >= model.inertia_ - 1e-9


def test_medoids_allow_more_clusters_than_distinct_rows():
    assert len(set(KMedoids(5, random_state=0).fit_predict(np.repeat(np.eye(3), 10, axis=0)))) == 3


@pytest.mark.parametrize("axes", [1, 2, 3, 4])
def test_touching_cells_match_image_labelling(axes):
    occupied = np.random.default_rng(axes).uniform(size=(12,) * axes) < 1.5 / 3**axes
    expected = ndimage.label(occupied, structure=np.ones((3,) * axes))[0][occupied]
    assert adjusted_rand_score(expected, _touching_groups(np.argwhere(occupied))) == 1


def test_grid_follows_curved_clusters_and_calls_strays_noise():
    moons, truth = make_moons(2000, noise=0.04, random_state=0)
    labels = GridClustering(30, coverage=0.98).fit_predict(np.vstack([moons, [[-1, -0.5], [1e6, 1e6]]]))
    assert list(labels[-2:]) == [-1, -1]
    assert set(labels) == {-1, 0, 1}
    assert adjusted_rand_score(truth, labels[:-2]) > 0.95


def test_grid_finds_blobs_in_a_wide_table():
    points, truth = make_blobs(600, 200, centers=3, random_state=0)
    assert adjusted_rand_score(truth, GridClustering(coverage=1.0).fit_predict(points)) == 1


def test_grid_cuts_a_hundred_axes_without_listing_their_cells():
    points, truth = make_blobs(300, 100, centers=3, cluster_std=0.1, random_state=0)
    assert adjusted_rand_score(truth, GridClustering(coverage=1.0, max_axes=None).fit_predict(points)) == 1


@pytest.mark.parametrize(
    ("estimator", "name"),
    [(GridClustering(0), "bins"), (GridClustering(coverage=1.5), "coverage"), (KMedoids(0), "n_clusters")],
)
def test_a_bad_parameter_is_named(estimator, name):
    with pytest.raises(ValueError, match=name):
        estimator.fit(np.eye(4))
