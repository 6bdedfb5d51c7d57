import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.cluster import HDBSCAN

from rai_tracker.algorithms.estimators.hdbscan import FastHDBSCAN
from rai_tracker.algorithms.rows import Rows
from tests.algorithms.catalogue import mixed_points


@pytest.mark.parametrize("seed", range(36))
def test_labels_from_shared_distances_equal_scikit_learns(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    points = mixed_points(rng, 400, numbers=1 + seed % 5)
    if seed % 3 == 1:  # Ties and copies of rows.
        points = points.round()
    estimator = HDBSCAN(
        min_cluster_size=int(rng.integers(3, 40)),
        min_samples=[1, 5, 15, None][seed % 4],
        cluster_selection_method=["eom", "leaf"][seed // 4 % 2],
        allow_single_cluster=seed % 7 == 0,
        max_cluster_size=150 if seed % 5 == 0 else None,
        algorithm="brute",
        copy=True,
    )
    rows = Rows.of(points)
    monkeypatch.setattr(FastHDBSCAN, "fit", None)  # So that handing the fit over cannot pass for parity.
    ours = FastHDBSCAN(**estimator.get_params())
    for positions in (np.arange(400), np.sort(rng.permutation(400)[5:]), rng.integers(400, size=300)):
        assert_array_equal(ours.fit_rows(rows.take(positions)), estimator.fit_predict(points[positions]))


def assert_fitted_by_scikit_learn(**params):
    points, ours = (
        np.random.default_rng(0).normal(size=(50, 2)),
        FastHDBSCAN(**{"algorithm": "brute", **params}, copy=True),
    )
    assert ours.fit_rows(Rows.of(points)) is ours.labels_


@pytest.mark.parametrize("unusual", [{"metric": "manhattan"}, {"algorithm": "kd_tree"}, {"alpha": 1.5}, {"n_jobs": 2}])
def test_other_settings_are_left_to_scikit_learn(unusual):
    assert_fitted_by_scikit_learn(**unusual)


def test_too_few_rows_get_scikit_learns_error():
    with pytest.raises(ValueError, match="min_samples"):
        assert_fitted_by_scikit_learn(min_samples=99)


def test_without_scikit_learns_private_functions_it_does_the_fit_itself(monkeypatch):
    monkeypatch.delattr("sklearn.cluster._hdbscan.hdbscan.MST_edge_dtype")
    assert_fitted_by_scikit_learn()
