"""Metrics as conf/ describes them, and clusterings to try them on."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles, Space

CONF = Path(__file__).resolve().parents[2] / "conf"
NAMES = sorted(path.stem for path in (CONF / "metric").glob("*.yaml"))
THESIS = Space(encoding="thesis", cluster_on_sensitive=True, min_group_rows=1, sample_rows=None)


def settings_of(name):
    return yaml.safe_load((CONF / "metric" / f"{name}.yaml").read_text(encoding="utf-8"))[name]


def metric(name, **changes):
    settings = settings_of(name) | changes
    module, _, kind = settings.pop("_target_").rpartition(".")
    return getattr(import_module(module), kind)(**settings)


def thesis_metric(name):
    changes = yaml.safe_load((CONF / "scoring" / "thesis.yaml").read_text(encoding="utf-8"))["metric"]
    return metric(name, **changes.get(name, {}))


def people(rows=150, seed=0):
    """Three loose clusters of mixed columns, with two sensitive columns that lean on them."""
    # RandomState's stream is frozen, which the golden numbers rely on.
    rng = np.random.RandomState(seed)
    labels = rng.choice(3, size=rows, p=[0.5, 0.3, 0.2])
    frame = pd.DataFrame(
        {
            "income": rng.normal(3 * labels, 1.2),
            "hours": rng.normal(2 * (labels == 1), 1),
            "visits": rng.poisson(2 + labels),
            "region": rng.choice(["north", "south", "west"], size=rows),
            "owner": rng.choice(["yes", "no"], size=rows),
            "sex": np.where(rng.rand(rows) < 0.3 + 0.15 * labels, "F", "M"),
            "origin": rng.choice(["a", "b", "c"], size=rows, p=[0.5, 0.3, 0.2]),
        }
    )
    return frame, labels


def dataset_of(frame, space=None, sensitive=None):
    sensitive = tuple(name for name in ("sex", "origin") if name in frame) if sensitive is None else sensitive
    # The outcome and the natural segments follow the first column, and are no feature, so that they move no number.
    first = frame.iloc[:, 0]
    roles = Roles(as_is=True, sensitive=sensitive, outcome=("outcome",))
    dataset = prepare(frame.assign(outcome=first), roles, space or Space(min_group_rows=5)).dataset
    return replace(dataset, natural=(first.rank() > (len(frame) + 1) / 2).to_numpy().astype(int))


def thirds(dataset, rows=slice(None), start=None):
    """A model that a few omitted rows move a little."""
    return np.searchsorted(np.quantile(dataset.points[rows, 0], [0.5, 0.8]), dataset.points[rows, 0])


def clustering_of(frame, labels, space=None, seed=0):
    return Clustering(dataset=dataset_of(frame, space), labels=np.asarray(labels), refit=thirds, seed=seed)
