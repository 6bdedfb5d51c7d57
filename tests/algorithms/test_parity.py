"""The faster distances, linkage, medoids, DBSCAN and mixture against the libraries that they stand in for."""

import inspect
import tracemalloc

import kmedoids
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.mixture import GaussianMixture

from rai_tracker.algorithms.clustering import numbered_by_size
from rai_tracker.algorithms.estimators import distances
from rai_tracker.algorithms.estimators.agglomerative import FastAgglomerative
from rai_tracker.algorithms.estimators.dbscan import LeanDBSCAN
from rai_tracker.algorithms.estimators.kmedoids import KMedoids
from rai_tracker.algorithms.estimators.mixture import FastGaussianMixture
from rai_tracker.algorithms.rows import Rows
from rai_tracker.kernels.medoid_swaps import swapped_medoids
from tests.algorithms.catalogue import mixed_points


@pytest.mark.parametrize("offset", [0.0, 1e9], ids=["centred", "far_from_origin"])
@pytest.mark.parametrize("shape", [(2, 1), (129, 4), (300, 7), (520, 33)])
@pytest.mark.parametrize(("metric", "scipy_name"), [("euclidean",) * 2, ("manhattan", "cityblock"), ("chebyshev",) * 2])
def test_distances_equal_scipys(metric, scipy_name, shape, offset):
    points = np.random.default_rng(0).normal(size=shape) + offset
    expected = pdist(points, scipy_name)
    assert_allclose(distances.square(points, metric), squareform(expected), rtol=1e-14)


@pytest.mark.parametrize("linkage", ["ward", "complete", "average", "single"])
@pytest.mark.parametrize("seed", range(8))
def test_agglomerative_gives_scikit_learns_clusters(linkage, seed):
    points = mixed_points(np.random.default_rng(seed), 300, numbers=2, categories=3)
    points = points.round() if seed % 2 else points  # Rounded, many distances tie.
    rows, params = Rows.of(points), {"n_clusters": 1 + 3 * seed, "linkage": linkage}
    for kept in (np.arange(300), np.delete(np.arange(300), [0, 7, 299])):
        ours = FastAgglomerative(**params).fit_rows(rows.take(kept))
        reference = AgglomerativeClustering(**params).fit_predict(points[kept])
        assert_array_equal(numbered_by_size(ours), numbered_by_size(reference))


@pytest.mark.parametrize("params", [{"metric": "manhattan"}, {"n_clusters": None, "distance_threshold": 4.0}])
def test_agglomerative_takes_scikit_learns_other_parameters(params):
    points = mixed_points(np.random.default_rng(0), 100)
    ours, reference = (kind(linkage="average", **params) for kind in (FastAgglomerative, AgglomerativeClustering))
    assert_array_equal(ours.fit_rows(Rows.of(points)), reference.fit_predict(points))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("seed", range(16))
def test_dbscan_gives_scikit_learns_labels(metric, seed):
    rng = np.random.default_rng(seed)
    points = rng.uniform(0, 25, size=(600, 2))
    points = points.round() if seed % 2 else points  # Rounded, many pairs lie at exactly eps.
    params = {
        "eps": [1.0, 1.0, 1.3, 2.0][seed % 4],
        "min_samples": [1, 2, 4, 5, 7, 12, 700][seed % 7],
        "metric": metric,
    }
    assert_array_equal(LeanDBSCAN(**params).fit_rows(Rows.of(points)), DBSCAN(**params).fit_predict(points))


def test_dbscan_keeps_no_pairs_when_every_pair_is_close():
    points = np.random.default_rng(0).normal(size=(5001, 3))
    LeanDBSCAN().fit_rows(Rows.of(points[:10]))
    tracemalloc.start()
    labels = LeanDBSCAN(eps=100).fit_rows(Rows.of(points))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert set(labels) == {0}
    assert peak < len(points) ** 2 / 8


@pytest.mark.parametrize("seed", range(20))
def test_swaps_among_some_rows_equal_fasterpams_on_a_copy(seed):
    rng = np.random.default_rng(seed)
    matrix = squareform(pdist(mixed_points(rng, 300)))
    members, most_rounds = np.sort(rng.permutation(300)[seed:]), [100, 100, 1][seed % 3]
    start = rng.choice(len(members), 2 + seed % 9, replace=False)
    medoids, loss, rounds = swapped_medoids(matrix, members, start, most_rounds)
    reference = kmedoids.fasterpam(matrix[np.ix_(members, members)], start.copy(), most_rounds, n_cpu=1)
    assert_array_equal(medoids, reference.medoids)
    assert (loss, rounds) == (pytest.approx(reference.loss), reference.n_iter)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("is_tied", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_medoids_among_some_rows_equal_fasterpams_on_a_copy(metric, is_tied, seed):
    rng, count = np.random.default_rng(seed), 1 + seed % 6
    points = rng.integers(2 + seed % 7, size=(80, 1 + seed % 4)) / 3 if is_tied else mixed_points(rng, 80)
    rows = Rows.of(points)
    for kept in (np.sort(rng.permutation(80)[omitted:]) for omitted in (0, 9, 2, 0)):
        start = np.random.RandomState(seed).choice(len(kept), count, replace=False)
        reference = kmedoids.fasterpam(distances.square(points[kept], metric).T, start, n_cpu=1)
        ours = KMedoids(count, metric=metric, random_state=seed)
        ours.fit_rows(rows.take(kept))
        assert_array_equal(ours.medoid_indices_, reference.medoids)
        assert ours.inertia_ == pytest.approx(reference.loss)


@pytest.mark.parametrize("covariance", ["tied", "diag", "spherical", "full"])
@pytest.mark.parametrize("seed", range(4))
def test_the_mixture_equals_scikit_learns(covariance, seed):
    points = mixed_points(np.random.default_rng(seed), 300) + 100 * (seed % 2)
    params = {"covariance_type": covariance, "reg_covar": 0.01, "n_init": 1 + seed % 2, "random_state": seed}
    params |= {"init_params": "k-means++"} if seed == 3 else {}
    ours, reference = (kind(2 + seed, **params).fit(points) for kind in (FastGaussianMixture, GaussianMixture))
    assert_array_equal(ours.predict(points), reference.predict(points))
    assert_allclose(ours.score_samples(points), reference.score_samples(points))


def test_scikit_learn_still_has_the_steps_that_the_mixture_replaces():
    steps = [name for name, member in vars(FastGaussianMixture).items() if inspect.isfunction(member)]
    assert len(steps) == 3
    assert all(hasattr(GaussianMixture, name) for name in steps)
