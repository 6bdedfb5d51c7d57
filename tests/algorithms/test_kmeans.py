import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.cluster import KMeans

from rai_tracker.algorithms.estimators.kmeans import BoundedKMeans
from tests.algorithms.catalogue import mixed_points

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def assert_same_fit(ours, reference):
    assert_array_equal(ours.labels_, reference.labels_)
    assert ours.n_iter_ == reference.n_iter_
    assert_allclose(ours.cluster_centers_, reference.cluster_centers_, atol=1e-9)
    assert ours.inertia_ == pytest.approx(reference.inertia_, rel=1e-9)


@pytest.mark.parametrize("seed", range(60))
def test_the_compiled_fit_equals_scikit_learns(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    points = mixed_points(rng, rng.integers(500, 1200), numbers=rng.integers(1, 12), categories=seed % 4)
    points = (points + [0, 100][seed % 2]) * [1, 1e-6, 1e6][seed % 3]
    params = {"n_clusters": 1 + seed % 25, "n_init": 1 + seed % 7 % 5, "random_state": seed}
    params |= [{}, {}, {"tol": 0}, {"tol": 0.05}, {"max_iter": 3}][seed % 5]
    reference = KMeans(**params).fit(points)
    monkeypatch.delattr(KMeans, "fit")  # So that handing the fit over cannot pass for parity.
    ours = BoundedKMeans(**params).fit(points)
    assert_same_fit(ours, reference)
    assert_array_equal(ours.predict(points), reference.labels_)


@pytest.mark.parametrize("seed", range(80))
def test_ties_duplicates_and_empty_clusters_fall_as_in_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    points = rng.integers(2 + seed % 5, size=(rng.integers(12, 200), 1 + seed % 4)).astype(float)
    params = {"n_clusters": 2 + seed % 9, "n_init": 3, "random_state": seed}
    assert_same_fit(BoundedKMeans(**params).fit(points), KMeans(**params).fit(points))


@pytest.mark.parametrize("rounded", [False, True], ids=["compiled", "handed_over"])
def test_a_generator_is_left_as_scikit_learn_leaves_it(rounded):
    points = np.random.default_rng(0).normal(size=(200, 2))
    ours, reference = np.random.RandomState(1), np.random.RandomState(1)
    BoundedKMeans(5, n_init=2, random_state=ours).fit(points.round() if rounded else points)
    KMeans(5, n_init=2, random_state=reference).fit(points.round() if rounded else points)
    assert ours.uniform() == reference.uniform()


@pytest.mark.parametrize(
    ("params", "convert", "weighted"),
    [
        ({"init": "random"}, np.asarray, False),
        ({"init": np.eye(3), "n_init": 1}, np.asarray, False),
        ({"algorithm": "elkan"}, np.asarray, False),
        ({}, np.float32, False),
        ({}, csr_array, False),
        ({}, np.asarray, True),
    ],
)
def test_unusual_fits_equal_scikit_learns(params, convert, weighted):
    rng = np.random.default_rng(0)
    points, weights = convert(rng.normal(size=(150, 3))), rng.uniform(size=150) if weighted else None
    ours, reference = (
        kind(3, random_state=0, **params).fit(points, sample_weight=weights) for kind in (BoundedKMeans, KMeans)
    )
    assert_array_equal(ours.labels_, reference.labels_)


@pytest.mark.parametrize("seed", range(24))
def test_very_small_leads_fall_as_in_scikit_learn(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(600, 3))
    points[:, 0] += rng.choice([0, 3_000], size=600)  # Squared distances of 1e7, and leads of about 1.
    points *= [1, 1e-25, 1e20][seed % 3]  # Whose squares single precision cannot hold.
    params = {"n_clusters": 4 + seed, "n_init": 1, "random_state": seed, "tol": 0}
    reference = KMeans(**params).fit(points)
    monkeypatch.delattr(KMeans, "fit")
    ours = BoundedKMeans(**params).fit(points)
    assert_array_equal(ours.labels_, reference.labels_)
    assert ours.n_iter_ == reference.n_iter_
