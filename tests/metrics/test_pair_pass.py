import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist

from rai_tracker.data.settings import Space
from rai_tracker.kernels import closest_pairs
from rai_tracker.kernels.closest_pairs import closest_cut, likely_bands
from rai_tracker.kernels.pair_pass import mean_distances
from rai_tracker.kernels.pairwise import cosine, euclidean
from tests.metrics.configured import NAMES, clustering_of, metric, people

# Clusters that end before, on and after the edges of stripes and tiles.
LAYOUTS = {
    "large": [600, 257, 143],
    "aligned": [256, 512, 128, 128],
    "pairs": [2] * 300,
    "mixed": [1, 257, 1, 1, 255, 60, 70, 400, *[1] * 270, 3],
    "one": [300],
}


@pytest.mark.parametrize("sizes", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize(("columns", "offset"), [(1, 0.0), (3, 1e9), (200, 0.0)], ids=["line", "far", "wide"])
def test_means_and_closest_pairs_match_the_full_distance_matrix(sizes, columns, offset):
    rng = np.random.default_rng(0)
    codes = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    points = rng.normal(size=(len(codes), columns)) + offset
    distances, own = cdist(points, points), np.eye(len(sizes), dtype=bool)[codes]
    means = mean_distances(euclidean(points), codes, cut := closest_cut(euclidean(points), 0.2))
    by_cluster, own_sizes = distances @ own, own @ sizes
    assert_allclose(means.inside * (own_sizes - 1), by_cluster[own], rtol=1e-10)
    assert_allclose(means.outside * (len(codes) - own_sizes), np.sum(by_cluster * ~own, axis=1), rtol=1e-10)
    assert_allclose(means.nearest, np.where(own, np.inf, by_cluster / sizes).min(axis=1), rtol=1e-10)
    closest = np.argsort(pdist(points))[: cut.pairs]
    assert cut.pairs == int(0.2 * len(codes) * (len(codes) - 1) / 2)
    assert means.closest_together == pytest.approx(np.mean(pdist(codes[:, None])[closest] == 0), rel=1e-12)


def test_duplicates_and_near_rows_survive_the_matrix_product():
    rng = np.random.default_rng(0)
    points = np.repeat(rng.normal(size=(20, 200)) * 1e6, 3, axis=0)
    points[::3] += rng.normal(size=(20, 200)) * 1e-1
    tile = np.empty((60, 60))
    euclidean(points).fill(tile, 0, 0)
    assert_allclose(tile, cdist(points, points), rtol=1e-7, atol=0)


def test_parallel_rows_are_at_cosine_distance_zero_and_zero_rows_at_one():
    tile = np.empty((4, 4))
    cosine(np.array([[0.1, 0.7], [0.3, 2.1], [0, 0], [0, 0]])).fill(tile, 0, 0)
    assert_allclose(tile, [[0, 0, 1, 1], [0, 0, 1, 1], [1, 1, 0, 0], [1, 1, 0, 0]], atol=0)


def test_bands_start_narrow_around_the_quantile_and_end_with_everything():
    points = np.random.default_rng(0).normal(size=(2000, 4))
    first, *_, last = likely_bands(euclidean(points), 0.03)
    low, high = (np.mean(pdist(points) < edge) for edge in first)
    assert 0.025 < low < 0.03 < high < 0.035
    assert last == (0, np.inf)


def test_a_band_that_cuts_through_the_ties_is_not_trusted(monkeypatch):
    pairwise = euclidean(np.array([[0.0], [1.0], [2 + 1e-12]]))
    monkeypatch.setattr(closest_pairs, "likely_bands", lambda *given: [(0.5, 1.0), (0.5, 1.5)])
    assert closest_cut(pairwise, 0.4).tie_weight == 0.5


def test_no_result_depends_on_threads_or_on_who_calls(monkeypatch):
    frame, labels = people(1500)

    def values():
        clustering = clustering_of(frame, labels)
        return [metric(name).measure(clustering).value for name in NAMES]

    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    alone = values()
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    with ThreadPoolExecutor(2) as callers:
        for call in [callers.submit(values), callers.submit(values)]:
            assert_array_equal(call.result(), alone)


@pytest.mark.parametrize("name", NAMES)
def test_memory_stays_far_below_a_matrix_with_a_cluster_per_row(name, monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    rows, measured = 4000, metric(name, **({"draws": 2} if name == "differential_privacy_loss" else {}))
    measured.measure(clustering_of(*people()))  # Compiling takes memory too.
    frame, labels = people(rows)
    clustering = clustering_of(frame, np.where(np.arange(rows) < 200, labels, -1), Space(noise="singletons"))
    tracemalloc.start()
    try:
        measured.measure(clustering)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < rows * rows  # An eighth of a float64 matrix.
