"""The faster distances, linkage, medoids, DBSCAN and mixture against the libraries that they stand in for."""

import tracemalloc

import kmedoids
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import linkage as linkage_of
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import DBSCAN, AgglomerativeClustering

from rai_tracker.algorithms.clustering import numbered_by_size
from rai_tracker.algorithms.estimators import distances
from rai_tracker.algorithms.estimators.agglomerative import FastAgglomerative
from rai_tracker.algorithms.estimators.dbscan import LeanDBSCAN
from rai_tracker.algorithms.estimators.kmedoids import KMedoids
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
    ours, reference = (
        kind(1 + 3 * seed, linkage=linkage, compute_distances=True).fit(points)
        for kind in (FastAgglomerative, AgglomerativeClustering)
    )
    assert_array_equal(numbered_by_size(ours.labels_), numbered_by_size(reference.labels_))
    assert_allclose(ours.distances_, reference.distances_)
    assert_array_equal(ours.children_, linkage_of(pdist(points), linkage)[:, :2])


@pytest.mark.parametrize("params", [{"metric": "manhattan"}, {"n_clusters": None, "distance_threshold": 4.0}])
def test_agglomerative_takes_scikit_learns_other_parameters(params):
    points = mixed_points(np.random.default_rng(0), 100)
    ours, reference = (kind(linkage="average", **params) for kind in (FastAgglomerative, AgglomerativeClustering))
    assert_array_equal(ours.fit_predict(points), reference.fit_predict(points))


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
    ours, reference = LeanDBSCAN(**params).fit(points), DBSCAN(**params).fit(points)
    assert_array_equal(ours.labels_, reference.labels_)
    assert_array_equal(ours.core_sample_indices_, reference.core_sample_indices_)


def test_dbscan_keeps_no_pairs_when_every_pair_is_close():
    points = np.random.default_rng(0).normal(size=(5000, 3))
    LeanDBSCAN().fit(points[:10])
    tracemalloc.start()
    labels = LeanDBSCAN(eps=100).fit_predict(points)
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
@pytest.mark.parametrize("seed", range(20))
def test_tied_medoids_fall_as_in_fasterpam(metric, seed):
    points, count = np.random.default_rng(seed).integers(2 + seed % 7, size=(80, 1 + seed % 4)) / 3, 1 + seed % 6
    start = np.random.RandomState(seed).choice(80, count, replace=False)
    reference = kmedoids.fasterpam(distances.square(points, metric).T, start, n_cpu=1)
    assert_array_equal(KMedoids(count, metric=metric, random_state=seed).fit(points).medoid_indices_, reference.medoids)
