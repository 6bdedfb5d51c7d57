import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.algorithms.clustering import numbered_by_size
from rai_tracker.algorithms.estimators.kmeans import BoundedKMeans
from rai_tracker.algorithms.fit import Candidate
from rai_tracker.algorithms.nearest import nearest_drawn
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles
from tests.algorithms.catalogue import dataset_of, mixed_points, packaged

POINTS = np.random.default_rng(0).normal(size=(500, 3))


def plain_nearest(dataset, count):
    rows = dataset.drawn_rows(count)
    return rows[cdist(dataset.points, dataset.points[rows]).argmin(axis=1)]


@pytest.mark.parametrize("omitted", [0, 1, 40, 350])
@pytest.mark.parametrize("kind", ["numbers", "tied", "wide"])
def test_nearest_rows_carried_over_from_the_whole_table_equal_a_fresh_search(omitted, kind):
    wide = np.random.default_rng(0).normal(size=(500, 120))
    dataset = dataset_of({"numbers": POINTS, "tied": POINTS.round(), "wide": wide}[kind])
    kept = np.random.default_rng(1).permutation(500)[omitted:]
    drawn = kept[dataset.take(kept).drawn_rows(100)]
    nearest = nearest_drawn(dataset, 100, kept, drawn)
    assert np.isin(nearest, drawn).all()
    gaps = cdist(dataset.points[kept], dataset.points)
    assert_allclose(gaps[np.arange(len(kept)), nearest], gaps[:, drawn].min(axis=1))


def test_rows_past_the_cap_follow_their_nearest_fitted_row():
    dataset = dataset_of(POINTS)
    fit = Candidate(packaged("agglomerative", max_rows=100), {}).fit(dataset)
    assert fit.fitted_rows == 100
    drawn = dataset.drawn_rows(100)
    expected = fit.estimator.fit_predict(dataset.points[drawn])
    assert_array_equal(numbered_by_size(fit.raw_labels()[drawn]), numbered_by_size(expected))
    assert_array_equal(fit.labels, fit.labels[plain_nearest(dataset, 100)])


def test_rows_past_the_cap_follow_the_estimators_own_rule():
    dataset = dataset_of(np.random.default_rng(0).normal(size=(25_000, 2)))
    fit = Candidate(packaged("kmedoids", max_rows=100), {}).fit(dataset)
    assert_array_equal(fit.raw_labels(), cdist(dataset.points, fit.estimator.cluster_centers_).argmin(axis=1))


@pytest.mark.parametrize("name", ["fair_centres", "fair_classes"])
def test_rows_past_the_cap_follow_the_rule_of_a_model_that_was_only_fitted_on_groups(name):
    frame = pd.DataFrame(POINTS).add_prefix("x").assign(sex=np.arange(500) % 2)
    dataset = prepare(frame, Roles(sensitive=("sex",))).dataset
    fit = Candidate(packaged(name, max_rows=100), {}).fit(dataset)
    assert_array_equal(fit.raw_labels(), cdist(dataset.points, fit.estimator.cluster_centers_).argmin(axis=1))


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("kmeans", {"n_clusters": 7}),
        ("kmedoids", {"n_clusters": 7, "metric": "manhattan"}),
        ("agglomerative", {"linkage": "ward"}),
        ("agglomerative", {"linkage": "single"}),
        ("gaussian_mixture", {"covariance_type": "tied", "reg_covar": 0.01}),
        ("gaussian_mixture", {"covariance_type": "diag", "reg_covar": 0.01}),
        ("gaussian_mixture", {"covariance_type": "full", "reg_covar": 0.01}),
        ("dbscan", {"eps": 1.0}),
        ("hdbscan", {}),
    ],
)
@pytest.mark.parametrize("max_rows", [None, 300])
def test_refits_that_share_their_work_equal_the_estimator_on_a_copy(name, params, max_rows):
    rng = np.random.default_rng(0)
    dataset = dataset_of(mixed_points(rng, 700), sample_rows=500)
    candidate = Candidate(packaged(name, max_rows=max_rows), params)
    sample = candidate.clustering(dataset, candidate.fit(dataset).labels).sample
    for rows in [*(np.sort(rng.permutation(500)[omitted:]) for omitted in (3, 3, 150)), rng.integers(500, size=500)]:
        part, estimator = sample.dataset.take(rows), candidate.estimator()
        drawn = part.drawn_rows(max_rows)
        labels = estimator.fit_predict(part.points if drawn is None else part.points[drawn])
        if drawn is not None and hasattr(estimator, "predict"):
            labels = estimator.predict(part.points)
        elif drawn is not None:
            fitted, labels = labels, labels[cdist(part.points, part.points[drawn]).argmin(axis=1)]
            labels[drawn] = fitted
        assert_array_equal(sample.refit(sample.dataset, rows), numbered_by_size(labels))


@pytest.mark.parametrize("name", ["hdbscan", "gaussian_mixture"])
def test_scikit_learns_classes_are_fitted_by_their_faster_forms(name):
    template, fitted = packaged(name).estimator, Candidate(packaged(name), {}).estimator()
    assert type(fitted).__bases__ == (type(template),)


def test_a_subclass_of_our_estimator_is_fitted_in_its_own_way():
    class OnFirstAxis(BoundedKMeans):
        def fit(self, X, y=None, sample_weight=None):
            return super().fit(X[:, :1])

    fit = Candidate(Algorithm(name="own", estimator=OnFirstAxis(2)), {}).fit(dataset_of(POINTS))
    assert fit.estimator.cluster_centers_.shape == (2, 1)


def test_an_estimator_cannot_move_the_points_and_gets_the_seed():
    dataset = dataset_of(POINTS * 5, encoding="thesis")
    before, pipeline = dataset.points.copy(), make_pipeline(StandardScaler(copy=False), KMeans(3))
    for max_rows in (None, 100):
        fit = Candidate(Algorithm(name="own", estimator=pipeline, max_rows=max_rows), {}, seed=7).fit(dataset)
        assert fit.estimator[-1].random_state == 7
    assert_array_equal(dataset.points, before)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("scale", [1, 1_000], ids=["counted", "sorted"])
def test_clusters_are_numbered_by_size_and_then_by_first_row(seed, scale):
    labels = np.random.default_rng(seed).integers(-(seed % 2), 9, size=10 + seed) * scale
    named = labels.tolist()
    order = sorted(
        {label for label in named if label >= 0}, key=lambda label: (-named.count(label), named.index(label))
    )
    assert numbered_by_size(labels).tolist() == [order.index(label) if label >= 0 else -1 for label in named]
