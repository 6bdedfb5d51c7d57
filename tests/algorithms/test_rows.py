import numpy as np
import pytest
from numpy.testing import assert_allclose

from rai_tracker.algorithms.rows import Rows
from tests.algorithms.catalogue import mixed_points


@pytest.mark.parametrize("numbers", [3, 110], ids=["sparse", "dense"])
@pytest.mark.parametrize("count", [1, 4, 7, 12, 13, 20, 45])
def test_products_equal_those_of_the_full_matrix(numbers, count):
    rng = np.random.default_rng(count)
    points, positions = mixed_points(rng, 200, numbers=numbers), rng.integers(200, size=150)
    rows = Rows.of(points).take(positions)
    assert (rows.sparse is None) == (numbers > 100)
    moved = points[positions] - rows.origin
    weights, constants, shares = (rng.normal(size=size) for size in [(count, rows.width), count, (150, count)])
    assert_allclose(rows.products(weights, constants), moved @ weights.T + constants, atol=1e-10)
    assert_allclose(rows.weighted_sums(shares), shares.T @ moved, atol=1e-10)
