from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.algorithms.fit import sensitive_features
from rai_tracker.algorithms.publishing import commonest
from rai_tracker.data.settings import Roles, Space
from rai_tracker.prediction.build import build_model
from tests.people import encoded
from tests.prediction.people import INCOME, ROLES, dataset_of, fitted, load_algorithm, people
from tests.shared_data import SHARED_DATA, needs_shared


def overlapping(seed, rows=400):
    """No gaps between clusters, so that a rule that is slightly off misplaces someone."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.gamma(2, size=(rows, 3)) @ [[1, 0.5, 0], [0, 1, 0.5], [0, 0, 1]], columns=list("abc"))


@pytest.mark.parametrize(
    ("name", "pinned"),
    [("kmeans", {}), ("minibatch_kmeans", {})]
    + [("gaussian_mixture", {"covariance_type": kind}) for kind in ("full", "tied", "diag", "spherical")],
)
def test_an_own_rule_gives_the_labels_and_places_new_rows_as_the_estimator_does_but_for_rounding(name, pinned):
    dataset = dataset_of(overlapping(0, 4000), Roles())
    model, fit = fitted(name, dataset, **pinned)
    new = overlapping(1, rows=10_000)
    numbers = commonest(fit.labels, fit.raw_labels())
    assert (model.learned, model.agreement) == (False, 1)
    assert_array_equal(model.predict(overlapping(0, 4000)), fit.labels)
    unrounded = [numbers[raw] for raw in fit.estimator.predict(encoded(dataset.encoder, new).points)]
    assert np.mean(model.predict(new) != unrounded) < 0.015


def test_rows_past_a_fair_trees_cap_follow_the_tree():
    frame = overlapping(0, 1500).assign(sex=["F", "M"] * 750)
    algorithm = replace(load_algorithm("fair_rules"), max_rows=300)
    model, fit = fitted(algorithm, dataset_of(frame, Roles(sensitive=("sex",))), impact=0.7)
    assert_array_equal(model.predict(frame.drop(columns="sex")), fit.labels)


def test_offsets_are_those_of_fair_kmeans_with_two_columns_and_a_tiny_group():
    def table(seed):
        frame = people(600, seed).assign(faith=lambda rows: np.where(rows.age % 3 == 0, "x", "y"))
        frame.loc[:7, "faith"] = "a rare one"
        return frame

    roles = replace(ROLES, sensitive=("faith", "sex"))
    model, fit = fitted("fair_kmeans", dataset_of(table(0), roles))
    new = dataset_of(table(1), Roles(), encoder=model.scoring_encoder)
    raw = fit.estimator.predict(new.points, sensitive_features(load_algorithm("fair_kmeans"), new))
    numbers = commonest(fit.labels, fit.raw_labels())
    assert (model.learned, model.needs_sensitive) == (False, ("faith", "sex"))
    assert np.mean(model.predict(table(1)) == numbers[raw]) > 0.985
    assert np.mean(model.predict(table(1), ignore_groups=True) == numbers[raw]) < 0.95


@pytest.mark.parametrize("name", ["kmeans", "gaussian_mixture"])
@pytest.mark.parametrize("outliers", [1, 4])
def test_no_centre_is_kept_beside_a_tiny_cluster(name, outliers):
    frame = people()
    frame.loc[: outliers - 1, INCOME] = 5e6
    model, fit = fitted(name, dataset_of(frame), n_init=10)
    assert np.bincount(fit.labels)[-1] == outliers
    assert model.learned
    assert fit.labels[0] not in model.rule.clusters
    assert_array_equal(model.predict(frame)[outliers:], fit.labels[outliers:])


def test_a_cluster_of_five_keeps_its_centre():
    frame = people()
    frame.loc[:4, INCOME] = 5e6
    model, fit = fitted("kmeans", dataset_of(frame))
    assert np.bincount(fit.labels)[-1] == 5
    assert not model.learned


def test_the_rows_of_a_tiny_cluster_leave_no_trace_in_the_weights():
    frame = overlapping(0)
    labels = np.where(frame.index < 4, 2, frame.a > 2)
    before, after = (
        build_model(dataset_of(rows, Roles(), space=Space(encoding="thesis")), labels).rule
        for rows in (frame, frame.add(50 * (labels == 2), axis=0))
    )
    assert_array_equal(before.weights, after.weights)


def test_medoids_are_not_kept_even_if_the_config_asks():
    algorithm = replace(load_algorithm("kmedoids"), rule="centres")
    assert fitted(algorithm, dataset_of(overlapping(0), Roles()))[0].learned


class FirstColumnMeans(KMeans):
    def fit_predict(self, X):
        return self.fit(X * [1, 0, 0]).labels_

    def fit(self, X):
        super().fit(X)
        self.cluster_centers_[:, 1] = [-3, 0, 3]
        return self


@pytest.mark.parametrize("estimator", [make_pipeline(PCA(1), KMeans(3)), FirstColumnMeans(3)])
def test_a_rule_that_misses_the_labels_gives_way_to_a_learned_one(estimator):
    frame = overlapping(0)
    model, fit = fitted(Algorithm(name="mine", estimator=estimator, rule="centres"), dataset_of(frame, Roles()))
    assert model.learned
    assert np.mean(model.predict(frame) == fit.labels) > 0.97


def test_random_labels_are_not_learned_by_heart_and_score_nothing():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 20)))
    labels = np.random.default_rng(1).integers(-1, 2, size=300)
    model = build_model(dataset_of(frame, Roles()), labels)
    assert np.mean(model.predict(frame) == labels) < 0.6
    assert abs(model.agreement) < 0.15


@pytest.mark.parametrize(("labels", "placed"), [(np.zeros(240, int), 0), (np.full(240, -1), -1), (np.arange(240), -1)])
def test_labels_with_nothing_to_learn(labels, placed):
    assert set(build_model(dataset_of(people()), labels).predict(people(seed=1))) == {placed}


def test_a_rule_is_learned_in_the_tables_own_units_too():
    """`scoring=thesis` does not scale the columns."""
    frame = overlapping(0) * [1e5, 1, 1e-3] + [0, 2e4, 0]
    labels = ((frame.a > 2e5) + 2 * (frame.b > 2e4 + 3)).to_numpy()
    model = build_model(dataset_of(frame, Roles(), space=Space(encoding="thesis")), labels)
    assert np.mean(model.predict(frame) == labels) > 0.95
    assert model.agreement > 0.85


def test_a_ring_around_a_core_is_imitated_in_pieces():
    rng = np.random.default_rng(0)
    labels, angles = np.arange(1200) % 2, rng.uniform(0, 2 * np.pi, 1200)
    radii = 4 * labels + np.abs(rng.normal(scale=0.5, size=1200))
    frame = pd.DataFrame({"x": radii * np.cos(angles), "y": radii * np.sin(angles)})
    model = build_model(dataset_of(frame[:600], Roles()), labels[:600])
    assert np.mean(model.predict(frame[600:]) == labels[600:]) > 0.97


@needs_shared
@pytest.mark.parametrize("name", ["agglomerative", "kmedoids", "spectral"])
@pytest.mark.parametrize("file", ["student-por.csv", "thesis/heart_disease_patients.csv", "thesis/breast_cancer.csv"])
def test_learned_rules_give_most_labels_of_real_tables(file, name):
    dataset = dataset_of(SHARED_DATA / file, Roles())
    model, fit = fitted(name, dataset)
    assert np.mean(fit.labels == model.place(dataset)) >= 0.85
