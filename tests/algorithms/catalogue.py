"""The packaged algorithms, and datasets to try them on."""

from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from hydra.utils import instantiate

from rai_tracker.algorithms.algorithm import Algorithm, Dimension
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles, Space

FOLDER = Path(__file__).resolve().parents[2] / "conf" / "algorithm"
NAMES = [
    "kmeans", "minibatch_kmeans", "kmedoids", "agglomerative", "birch",
    "dbscan", "hdbscan", "gaussian_mixture", "spectral", "grid", "rules",
]  # fmt: skip


def packaged(name, **changes):
    fields = yaml.safe_load((FOLDER / f"{name}.yaml").read_text())[name]
    fields["estimator"] = instantiate(fields["estimator"])
    fields["space"] = {key: Dimension(**value) for key, value in fields.get("space", {}).items()}
    return Algorithm(name=name, **fields | changes)


def dataset_of(points, **space):
    return prepare(pd.DataFrame(points).add_prefix("x"), Roles(), Space(**space)).dataset


def mixed_points(rng, rows, numbers=3, categories=2):
    """Overlapping blobs, beside one 0/1 column for each value of some skewed categories."""
    blobs = rng.normal(size=(rows, numbers)) + rng.normal(scale=2, size=(4, numbers))[rng.integers(4, size=rows)]
    flags = [np.eye(6)[np.minimum(rng.geometric(0.5, size=rows), 6) - 1] for _ in range(categories)]
    points = np.hstack([blobs, *flags])
    return points - points.mean(axis=0)
