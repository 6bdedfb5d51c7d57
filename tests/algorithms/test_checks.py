import numpy as np
import pytest

from rai_tracker.algorithms.checks import check_params
from rai_tracker.data.prepare import prepare
from rai_tracker.errors import ConfigError
from tests.algorithms.catalogue import packaged


@pytest.mark.parametrize(
    ("name", "param", "value"),
    [
        ("kmeans", "n_init", 0),
        ("rules", "min_leaf_rows", 3),
        ("fair_rules", "impact", 2),
        ("fair_centres", "weight", -1),
        ("fair_kmeans", "n_init", 0),
        ("fairlets", "decomposition", "matched"),
        ("signed", "positive_share", 2),
        ("ccbounds", "max_pivots", 0),
        ("kmedoids", "max_iter", 0),
        ("grid", "bins", 2.5),
    ],
)
def test_a_value_that_every_fit_would_refuse_is_refused_at_once(name, param, value):
    dataset = prepare(np.random.default_rng(0).normal(size=(50, 2))).dataset
    with pytest.raises(ConfigError, match=f"^{name}: .*{param}"):
        check_params(packaged(name), {param: value}, dataset)
