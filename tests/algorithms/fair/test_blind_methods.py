"""The fair methods that place a row without its group."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.cluster import KMeans

from rai_tracker.algorithms import FairCentres, FairRules
from rai_tracker.algorithms.fair.fair_centres import SoftCost
from rai_tracker.algorithms.fair.inputs import Groups
from rai_tracker.algorithms.rows import Rows


def skewed(rows, seed, counts):
    """Each sensitive column shifts one of the five axes."""
    rng = np.random.default_rng(seed)
    groups = pd.DataFrame({f"s{at}": rng.integers(count, size=rows) for at, count in enumerate(counts)})
    points = rng.normal(size=(rows, 5))
    points[:, : len(counts)] += 2 * groups.to_numpy() / (np.array(counts) - 1)
    return points, groups


def impact(labels, groups):
    rates = [pd.crosstab(labels, column.to_numpy(), normalize="columns") for _, column in groups.items()]
    return min((table.min(axis=1) / table.max(axis=1)).min() for table in rates)


@pytest.mark.parametrize("counts", [[2], [2, 3], [5]], ids=["two_groups", "two_columns", "five_groups"])
@pytest.mark.parametrize("model", [FairCentres(4, random_state=0), FairRules(4, 0.9)], ids=["centres", "rules"])
def test_new_rows_are_placed_fairly_without_their_group(model, counts):
    (points, groups), (new_points, new_groups) = skewed(20_000, 0, counts), skewed(40_000, 1, counts)
    assert impact(KMeans(4, random_state=0).fit(points).predict(new_points), new_groups) < 0.5
    labels = model.fit(points, sensitive_features=groups).predict(new_points)
    assert len(set(labels)) == 4
    assert model.impact_ == pytest.approx(impact(model.labels_, groups))
    assert impact(labels, new_groups) >= 0.8


@pytest.mark.parametrize("leaves", [1, 2])
@pytest.mark.parametrize("floor", [0.6, 0.8, 0.9])
def test_the_floor_holds_for_every_cluster(floor, leaves):
    points, groups = skewed(3000, 2, [2, 2])
    labels = FairRules(5, floor, leaves_per_cluster=leaves).fit_predict(points, sensitive_features=groups)
    assert len(set(labels)) == 5
    assert impact(labels, groups) >= floor


@pytest.mark.parametrize(("rows", "distance"), [(1, 1e4), (20, 30), (200, 12)])
def test_far_rows_of_one_group_do_not_stall_the_centres(rows, distance):
    points, groups = skewed(4000, 3, [2])
    points[np.flatnonzero(groups.s0 == 1)[:rows], 4] = distance
    assert FairCentres(4, random_state=0).fit(points, sensitive_features=groups).impact_ > 0.9


def test_rows_without_a_group_bind_nothing():
    points, groups = skewed(2000, 4, [2])
    groups = groups.where(np.arange(2000)[:, None] % 3 > 0)
    model = FairCentres(3, random_state=0).fit(points, sensitive_features=groups)
    assert model.impact_ == pytest.approx(impact(model.labels_, groups))
    assert model.impact_ > 0.9


def test_the_gradient_is_that_of_the_cost():
    (points, sensitive), rng = skewed(200, 5, [2, 3]), np.random.default_rng(0)
    groups, centres = Groups(sensitive, 200), rng.normal(size=15)
    cost = SoftCost(Rows.of(points), points.mean(axis=0), 0.8, rng.uniform(1, 3, 200), groups.members, groups.columns)
    slopes = approx_fprime(centres, lambda flat: cost(flat, 2.0, 1.5, 0.3)[0], 1e-7)
    assert_allclose(cost(centres, 2.0, 1.5, 0.3)[1], slopes, atol=1e-4)
