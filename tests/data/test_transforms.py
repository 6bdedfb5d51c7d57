import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import skew, spearmanr

from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.own_columns import seen_as
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles, Space
from rai_tracker.errors import RaiTrackerError
from tests.people import encoded


@pytest.fixture
def table():
    rng = np.random.default_rng(5)
    height = rng.normal(170, 10, 400)
    return pd.DataFrame(
        {
            "spend": np.exp(rng.normal(5, 1.2, 400)),
            "income": np.append(rng.normal(3000, 500, 399), 1e12),
            "height": height,
            "reach": height + rng.normal(size=400),
            "region": rng.choice(["north", "south"], 400),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=400), "D"),
            "sex": rng.choice(["f", "m"], 400),
        }
    )


def column(dataset, name):
    return dataset.points[:, [axis.column == name for axis in dataset.axes]].squeeze()


def test_each_transform_keeps_the_order_and_mends_its_blemish(table):
    dataset = prepare(table, Roles(transform={"spend": "log", "income": "clip", "height": "rank"})).dataset
    assert skew(table.spend) > 2 > 0.5 > abs(skew(column(dataset, "spend")))
    assert column(dataset, "income")[:-1].std() > 0.9
    assert np.abs(column(dataset, "height")).max() < 1.8
    for name in ("spend", "income", "height"):
        assert spearmanr(table[name], column(dataset, name))[0] > 0.9999


def test_a_weight_multiplies_numbers_and_categories(table):
    plain, weighted = (prepare(table, Roles(weight=w)).dataset for w in ({}, {"height": 3, "region": 0.5}))
    for name, weight in (("height", 3), ("region", 0.5), ("spend", 1)):
        assert_allclose(column(weighted, name), weight * column(plain, name))
    assert weighted.data_id == plain.data_id


def test_the_robust_ruler_mends_what_the_user_left_open(table):
    dataset = prepare(table, Roles(transform={"spend": "none"}), Space(encoding="robust")).dataset
    assert skew(column(dataset, "spend")) == pytest.approx(skew(table.spend))
    assert column(dataset, "income")[:-1].std() > 0.9
    assert column(dataset, "height").std() == column(dataset, "reach").std() == pytest.approx(0.5**0.5)


def test_a_stored_encoder_treats_new_rows_the_same(table):
    roles = Roles(transform={"joined": "rank"}, weight={"region": 2})
    dataset = prepare(table, roles, Space(encoding="robust")).dataset
    stored = Encoder.from_dict(dataset.encoder.to_dict())
    assert stored == dataset.encoder
    assert_allclose(encoded(stored, table[::-1]).points, dataset.points[::-1])


def test_prepared_columns_are_those_of_the_robust_ruler(table):
    standard, robust = (prepare(table, space=Space(encoding=name)).dataset for name in ("standard", "robust"))
    assert_allclose(seen_as(standard, "prepared").points, robust.points)
    numbers = seen_as(standard, "numbers")
    assert numbers.features == ("spend", "income", "height", "reach", "joined")
    assert_allclose(encoded(numbers.encoder, table[list(numbers.features)]).points, numbers.points)


@pytest.mark.parametrize(
    ("roles", "cause"),
    [
        ({"transform": {"region": "log"}}, "needs numbers, but 'region' is read as a category"),
        ({"transform": {"joined": "log"}}, "Use rank or clip"),
        ({"transform": {"spent": "log"}}, "Did you mean 'spend'"),
        ({"weight": {"spend": -1}}, "must be above 0"),
        ({"weight": {"sex": 2}, "sensitive": ("sex",)}, "not clustered on"),
    ],
)
def test_a_treatment_that_cannot_apply_is_refused(table, roles, cause):
    with pytest.raises(RaiTrackerError, match=cause):
        prepare(table, Roles(**roles))
