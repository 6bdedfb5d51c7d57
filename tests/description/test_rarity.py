import numpy as np
import pytest

from rai_tracker.description.rarity import coarse_mean, coarse_means


@pytest.mark.parametrize("rows", [0, 1, 7, 500])
@pytest.mark.parametrize("step", [0.0, 0.5])
def test_the_mean_of_all_is_that_of_one_cluster(rows, step):
    numbers = np.random.default_rng(rows).lognormal(3, 2, rows)
    assert [coarse_mean(numbers, step)] == coarse_means(numbers, np.zeros(rows, int), np.array([rows]), step)
