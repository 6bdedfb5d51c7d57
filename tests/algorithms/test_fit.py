from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.algorithms.fit import Candidate
from rai_tracker.algorithms.nearest import nearest_drawn
from tests.algorithms.catalogue import dataset_of, packaged

POINTS = np.random.default_rng(0).normal(size=(500, 3))


def plain_nearest(dataset, count):
    rows = dataset.drawn_rows(count)
    return rows[cdist(dataset.points, dataset.points[rows]).argmin(axis=1)]


@pytest.mark.parametrize("omitted", [0, 1, 40, 350])
def test_nearest_rows_carried_over_from_the_source_equal_a_fresh_search(omitted):
    source = dataset_of(POINTS)
    part = source.take(np.random.default_rng(1).permutation(500)[omitted:])
    assert_array_equal(nearest_drawn(part, 100, source), plain_nearest(part, 100))


def test_nothing_is_carried_over_to_other_rows():
    source = dataset_of(POINTS)
    shuffled = replace(source.take(np.arange(500)), points=np.random.default_rng(1).permuted(source.points, axis=0))
    assert_array_equal(nearest_drawn(shuffled, 100, source), plain_nearest(shuffled, 100))
    assert_array_equal(nearest_drawn(source, 100, source.take(np.arange(300))), plain_nearest(source, 100))


def test_rows_past_the_cap_follow_their_nearest_fitted_row():
    dataset = dataset_of(POINTS)
    fit = Candidate(packaged("agglomerative", max_rows=100), {}).fit(dataset)
    assert fit.fitted_rows == 100
    assert_array_equal(fit.raw_labels[dataset.drawn_rows(100)], fit.estimator.labels_)
    assert_array_equal(fit.labels, fit.labels[plain_nearest(dataset, 100)])


def test_rows_past_the_cap_follow_the_estimators_own_rule():
    dataset = dataset_of(np.random.default_rng(0).normal(size=(25_000, 2)))
    fit = Candidate(packaged("kmedoids", max_rows=100), {}).fit(dataset)
    assert_array_equal(fit.raw_labels, cdist(dataset.points, fit.estimator.cluster_centers_).argmin(axis=1))


def test_a_refit_equals_a_fresh_fit():
    dataset, candidate = dataset_of(POINTS, sample_rows=300), Candidate(packaged("agglomerative", max_rows=100), {})
    part = dataset.sample.take(np.arange(20, 300))
    assert_array_equal(
        candidate.clustering(dataset, candidate.fit(dataset).labels).refit(part), candidate.fit(part).labels
    )


def test_an_estimator_cannot_move_the_points_and_gets_the_seed():
    dataset = dataset_of(POINTS * 5, encoding="thesis")
    before, pipeline = dataset.points.copy(), make_pipeline(StandardScaler(copy=False), KMeans(3))
    for max_rows in (None, 100):
        fit = Candidate(Algorithm(name="own", estimator=pipeline, max_rows=max_rows), {}, seed=7).fit(dataset)
        assert fit.estimator[-1].random_state == 7
    assert_array_equal(dataset.points, before)
