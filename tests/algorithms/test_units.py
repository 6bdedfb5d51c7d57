import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.cluster import DBSCAN

from rai_tracker.algorithms.algorithm import Dimension
from rai_tracker.algorithms.units import in_data_units
from rai_tracker.errors import ConfigError
from tests.algorithms.catalogue import dataset_of

RADIUS = Dimension(unit="neighbour_quantile", neighbours="min_samples")
DISTANCE = Dimension(unit="distance_quantile")
NORMAL = np.random.default_rng(0).normal(size=(900, 4))


@pytest.mark.parametrize("max_rows", [None, 300])
@pytest.mark.parametrize(
    "params", [{"min_samples": 3}, {"min_samples": 100}, {"min_samples": 8, "metric": "manhattan"}]
)
@pytest.mark.parametrize("share", [0.3, 0.9])
def test_the_radius_makes_that_share_of_the_fitted_rows_core_rows(share, params, max_rows):
    dataset = dataset_of(NORMAL)
    fitted = dataset.points if max_rows is None else dataset.points[dataset.drawn_rows(max_rows)]
    eps = in_data_units(RADIUS, share, params, dataset, max_rows)
    assert len(DBSCAN(eps, **params).fit(fitted).core_sample_indices_) / len(fitted) == pytest.approx(share, abs=0.01)


def test_a_distance_quantile_has_four_digits():
    dataset = dataset_of(NORMAL)
    distance = in_data_units(DISTANCE, 0.25, {}, dataset, None)
    assert distance == pytest.approx(np.quantile(pdist(dataset.points), 0.25), abs=0.001)
    assert distance == round(distance, 3)


def test_with_many_copies_the_range_runs_from_apart_to_joined():
    dataset = dataset_of(np.repeat([[0.0], [1], [2], [10], [11], [12]], 50, axis=0))
    radii = [in_data_units(RADIUS, share, {"min_samples": 5}, dataset, None) for share in (0.3, 0.99)]
    assert [len(set(DBSCAN(eps).fit_predict(dataset.points))) for eps in radii] == [6, 2]
    assert in_data_units(DISTANCE, 0.0, {}, dataset, None) == pytest.approx(np.ptp(dataset.points) / 12, rel=0.001)


def test_more_neighbours_than_rows_means_the_farthest():
    dataset = dataset_of(NORMAL[:12])
    radius = in_data_units(RADIUS, 1.0, {"min_samples": 50}, dataset, None)
    assert radius == pytest.approx(pdist(dataset.points).max(), abs=0.001)


@pytest.mark.parametrize(("value", "params", "named"), [(1.5, {"min_samples": 5}, "1.5"), (0.5, {}, "min_samples")])
def test_an_impossible_range_is_named(value, params, named):
    with pytest.raises(ConfigError, match=named):
        in_data_units(RADIUS, value, params, dataset_of(NORMAL), None)
