from functools import cache

import pytest

from tests.prediction.people import dataset_of, fitted, people


@pytest.fixture(scope="session")
def trained():
    """An algorithm's name to its model and fit on `people()`, each made once."""
    dataset = dataset_of(people())
    return cache(lambda name: fitted(name, dataset))
