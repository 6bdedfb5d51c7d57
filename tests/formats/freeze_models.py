"""Run in a release's own tree, this stores a model of every kind of rule, with its clusters for some new rows."""

import io
import json
import sys
import tarfile

import numpy as np
import pandas as pd

from tests.prediction.people import dataset_of, fitted, people

MODELS = {
    "centres": ("kmeans", {}),
    "offsets": ("fair_kmeans", {}),
    "tied": ("gaussian_mixture", {"covariance_type": "tied", "reg_covar": 0.1}),
    "diag": ("gaussian_mixture", {"covariance_type": "diag", "reg_covar": 0.1}),
    "network": ("agglomerative", {}),
    "network_with_groups": ("hst_fairlets", {}),
    "tree": ("rules", {"n_clusters": 9}),
    "own_columns": ("natural", {}),
}


def with_gaps(rows, seed, plan):
    frame, rng = people(rows, seed).astype({"age": float}), np.random.default_rng(seed)
    for column, value in (("age", None), ("joined", None), ("plan", None), ("plan", plan)):
        frame.loc[rng.random(rows) < 0.08, column] = value
    return frame


def freeze(archive, names):
    new, dataset = with_gaps(300, 1, "gold"), dataset_of(with_gaps(240, 0, "basic"))
    files = {"new.csv": new.to_csv(index=False).encode()}
    new = pd.read_csv(io.BytesIO(files["new.csv"]))
    for name in names:
        model = fitted(MODELS[name][0], dataset, **MODELS[name][1])[0]
        placed = [model.predict(new, ignore_groups=ignore).tolist() for ignore in (False, True)]
        own = model.to_files() | {"placed.json": json.dumps(placed).encode()}
        files |= {f"{name}/{file}": content for file, content in own.items()}
    with tarfile.open(archive, "w:xz") as tar:
        for path, content in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))


if __name__ == "__main__":
    freeze(sys.argv[1], sys.argv[2:] or MODELS)
