"""The labels of scikit-learn's HDBSCAN, from distances that refits share."""

from typing import Any

import numpy as np
from sklearn.cluster import HDBSCAN
from sklearn.metrics import euclidean_distances

from rai_tracker.algorithms.rows import Rows
from rai_tracker.kernels.reachability import reachability_tree

_LARGEST_COORDINATE = 1e100
"""Past this, squared distances may overflow."""


def hdbscan_labels(estimator: Any, rows: Rows) -> np.ndarray | None:
    """None leaves the fit to the estimator. Stored configs name scikit-learn's class, so this is no subclass."""
    if type(estimator) is not HDBSCAN or estimator.metric_params or estimator.n_jobs is not None:
        return None
    try:
        from sklearn.cluster._hdbscan.hdbscan import MST_edge_dtype, _process_mst, tree_to_labels
    except ImportError:  # These are private, and may move in any release.
        return None
    estimator._validate_params()
    neighbours = estimator.min_samples or estimator.min_cluster_size
    is_usual = (estimator.algorithm, estimator.metric, estimator.alpha) == ("brute", "euclidean", 1)
    if not is_usual or len(rows) < max(2, neighbours) or not rows.table.extent < _LARGEST_COORDINATE:
        return None
    if (np.diff(rows.positions) <= 0).any():  # A row's distance to its own copy is rounding, and not 0.
        rows = Rows.of(rows.points)
    # Its own distances, as their rounding orders the many ties.
    order, costs = reachability_tree(*rows.pairs(euclidean_distances), neighbours)
    edges = np.empty(len(costs), MST_edge_dtype)
    edges["current_node"], edges["next_node"], edges["distance"] = order[:-1], order[1:], costs
    return tree_to_labels(
        _process_mst(edges),
        estimator.min_cluster_size,
        estimator.cluster_selection_method,
        estimator.allow_single_cluster,
        estimator.cluster_selection_epsilon,
        estimator.max_cluster_size,
    )[0]
