"""scikit-learn's HDBSCAN, from distances that refits share."""

import numpy as np
from sklearn.cluster import HDBSCAN
from sklearn.metrics import euclidean_distances

from rai_tracker.algorithms.rows import Rows

_CACHED_ROWS = 64


class FastHDBSCAN(HDBSCAN):
    """`fit_rows` gives the labels of `fit`."""

    def fit_rows(self, rows: Rows) -> np.ndarray:
        try:
            from sklearn.cluster._hdbscan.hdbscan import MST_edge_dtype, _process_mst, tree_to_labels
        except ImportError:  # These are private, and may move in any release.
            return self.fit(rows.points).labels_
        self._validate_params()
        neighbours = self.min_samples or self.min_cluster_size
        is_usual = (self.algorithm, self.metric, self.alpha, self.n_jobs) == ("brute", "euclidean", 1, None)
        if not is_usual or self.metric_params or len(rows) < max(2, neighbours):
            return self.fit(rows.points).labels_
        # Its own distances, as their rounding orders the many ties.
        order, costs = _spanning_tree(*rows.pairs(euclidean_distances), neighbours)
        edges = np.empty(len(costs), MST_edge_dtype)
        edges["current_node"], edges["next_node"], edges["distance"] = order[:-1], order[1:], costs
        return tree_to_labels(
            _process_mst(edges),
            self.min_cluster_size,
            self.cluster_selection_method,
            self.allow_single_cluster,
            self.cluster_selection_epsilon,
            self.max_cluster_size,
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
