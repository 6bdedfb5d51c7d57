"""How far new rows have moved from those that a model was fitted on."""

from typing import Any

import numpy as np
from scipy.stats import chi2_contingency

from rai_tracker.data.dataset import Dataset
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.prediction.baseline import counts_now
from rai_tracker.prediction.model import Model


def drift(model: Model, dataset: Dataset, labels: np.ndarray) -> dict[str, Any]:
    """Cluster shares and features, at the fit and now. `dataset` was prepared with the model's encoder."""
    names, sizes = np.unique(labels, return_counts=True)
    sizes_now = dict(zip(names.tolist(), sizes.tolist(), strict=True))
    clusters = sorted({*model.cluster_sizes, *sizes_now}, key=lambda cluster: (cluster < 0, cluster))
    then, now = (np.array([rows.get(cluster, 0) for cluster in clusters]) for rows in (model.cluster_sizes, sizes_now))
    shares_then, shares_now = then / then.sum(), now / now.sum()
    features = [
        {"column": column, **_moved(np.array(baseline["counts"]), counts_now(dataset.table[column], baseline))}
        for column, baseline in model.baselines.items()
    ]
    return {
        "unseen": _unseen_shares(model, dataset),
        "clusters": [
            {"cluster": cluster, "share_at_fit": float(at_fit), "share_now": float(share)}
            for cluster, at_fit, share in zip(clusters, shares_then, shares_now, strict=True)
        ],
        "cluster_shift": float(np.abs(shares_now - shares_then).sum() / 2),
        "cluster_p_value": _moved(then, now)["p_value"],
        "features": sorted(features, key=lambda feature: -feature["psi"]),
    }


def _unseen_shares(model: Model, dataset: Dataset) -> dict[str, float]:
    """By column, the share of rows in a category that the model has no place for, unless it is a few people's."""
    rows = model.encoder.adjustments(model.encoder.read_again(dataset.table))["unseen"]
    return {column: count / len(dataset) for column, count in rows.items() if count >= FEWEST_ROWS}


def _moved(then: np.ndarray, now: np.ndarray) -> dict[str, Any]:
    """The population stability index of two sets of counts, and the G-test of their having one source."""
    counts = np.array([then, now])[:, then + now > 0]
    smoothed = np.maximum(counts, 0.5)  # An empty cell would make the index infinite.
    before, after = smoothed / smoothed.sum(axis=1, keepdims=True)
    return {
        "psi": float(((after - before) * np.log(after / before)).sum()),
        "p_value": float(chi2_contingency(counts, correction=False, lambda_="log-likelihood").pvalue),
    }
