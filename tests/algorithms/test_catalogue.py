import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from rai_tracker.algorithms.clustering import numbered_by_size
from rai_tracker.algorithms.fit import Candidate
from rai_tracker.algorithms.units import in_data_units
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles, Space
from tests.algorithms.catalogue import NAMES, dataset_of, mixed_points, packaged
from tests.shared_data import SHARED_DATA, needs_shared


def fitted_labels(algorithm, params, dataset):
    distances = {
        key: in_data_units(dimension, params[key], algorithm.estimator.get_params() | params, dataset, None)
        for key, dimension in algorithm.space.items()
        if dimension.unit
    }
    return Candidate(algorithm, params | distances).fit(dataset).labels


@pytest.mark.parametrize("repeated", [False, True], ids=["distinct_rows", "repeated_rows"])
@pytest.mark.parametrize("name", NAMES)
def test_every_corner_of_the_space_fits(name, repeated):
    points = mixed_points(np.random.default_rng(0), 40)
    algorithm, dataset = packaged(name), dataset_of(np.tile(points[:8], (5, 1)) if repeated else points)
    ends = {key: dimension.choices or (dimension.low, dimension.high) for key, dimension in algorithm.space.items()}
    ends |= {algorithm.count: (2, 20)} if algorithm.count else {}
    for values in product(*ends.values()):
        labels = fitted_labels(algorithm, dict(zip(ends, values, strict=True)), dataset)
        assert labels.shape == (40,)
        assert -1 <= labels.min() <= labels.max() < 40


@pytest.mark.parametrize("name", NAMES)
def test_the_defaults_find_planted_blobs_and_repeat(name):
    points, truth = make_blobs(600, centers=[[0, 0], [0, 14], [14, 0], [14, 14]], random_state=0)
    algorithm, dataset = packaged(name), dataset_of(points)
    defaults = {key: dimension.default for key, dimension in algorithm.space.items() if dimension.default is not None}
    labels = fitted_labels(algorithm, defaults, dataset)
    assert adjusted_rand_score(truth, labels) > 0.85
    assert_array_equal(labels, fitted_labels(algorithm, defaults, dataset))


@pytest.mark.parametrize(("count", "seed"), list(product(range(3, 9), range(5))))
def test_kmeans_finds_planted_blobs(count, seed):
    points, truth = make_blobs(400, 8, centers=count, random_state=seed)
    labels = Candidate(packaged("kmeans"), {"n_clusters": count}, seed).fit(dataset_of(points)).labels
    assert adjusted_rand_score(truth, labels) > 0.99


@needs_shared
@pytest.mark.parametrize("name", ["kmeans", "single_linkage", "dbscan", "gaussian_mixture", "handmade"])
def test_the_thesis_cases_give_their_labels(name):
    folder = SHARED_DATA / "thesis"
    case = json.loads((folder / "cases.json").read_text())[name]
    space = Space(encoding="thesis", cluster_on_sensitive=True, sample_rows=None)
    dataset = prepare(folder / case["file"], Roles(drop=tuple(case["drop"])), space).dataset
    expected = pd.read_csv(folder / case["labels"]).iloc[:, -1].to_numpy()
    labels = Candidate(packaged(case["algorithm"]), case["params"]).fit(dataset).labels
    assert_array_equal(labels, numbered_by_size(expected))
