"""The labels of scikit-learn's HDBSCAN, from distances that refits share."""

from typing import Any

import numpy as np
from sklearn.cluster import HDBSCAN
from sklearn.metrics import euclidean_distances

from rai_tracker.algorithms.rows import Rows

_CACHED_ROWS = 64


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
    if not is_usual or len(rows) < max(2, neighbours):
        return None
    # Its own distances, as their rounding orders the many ties.
    order, costs = _spanning_tree(*rows.pairs(euclidean_distances), neighbours)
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


def _spanning_tree(distances: np.ndarray, members: np.ndarray, neighbours: int) -> tuple[np.ndarray, np.ndarray]:
    """The places in `members` in the order in which Prim's algorithm takes them, and what each after the first costs.

    A pair costs its distance, or either row's core distance if that is more. It is infinite for a row that is taken,
    or is no member.
    """
    cores, near = np.full((2, len(distances)), np.inf)
    for block in np.array_split(members, 1 + len(members) // _CACHED_ROWS):
        cores[block] = np.partition(distances[block].take(members, axis=1), neighbours - 1)[:, neighbours - 1]
    order, costs = [row := members[0]], np.empty(len(members) - 1)
    for step in range(len(costs)):
        own, cores[row], near[row] = cores[row], np.inf, np.inf
        np.minimum(near, np.maximum(np.maximum(distances[row], cores), own), out=near)
        order.append(row := near.argmin())
        costs[step] = near[row]
    return members.searchsorted(order), costs
