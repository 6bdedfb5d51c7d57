"""Counts of rows by two labellings. Only occupied cells are kept, as both may have nearly one label per row."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, kw_only=True, eq=False)
class Contingency:
    """Cells sorted by cluster. Clusters and groups with no row are left out, and the others renumbered."""

    cluster: np.ndarray
    group: np.ndarray
    count: np.ndarray
    cluster_sizes: np.ndarray
    group_sizes: np.ndarray

    @staticmethod
    def of_counts(counts: np.ndarray) -> "Contingency":
        """From clusters by groups."""
        counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
        cluster, group = np.nonzero(counts)
        sizes = {"cluster_sizes": counts.sum(axis=1), "group_sizes": counts.sum(axis=0)}
        return Contingency(cluster=cluster, group=group, count=counts[cluster, group], **sizes)

    @property
    def shares(self) -> np.ndarray:
        """Per cell: its group's share of its cluster."""
        return self.count / self.cluster_sizes[self.cluster]

    @property
    def overall_shares(self) -> np.ndarray:
        """Per cell: its group's share of all rows."""
        return self.group_sizes[self.group] / self.group_sizes.sum()

    @property
    def groups_present(self) -> np.ndarray:
        return np.bincount(self.cluster)

    @property
    def empty_cells(self) -> int:
        return len(self.cluster_sizes) * len(self.group_sizes) - len(self.count)

    def per_cluster(self, reduction: np.ufunc, cells: np.ndarray) -> np.ndarray:
        return reduction.reduceat(cells, np.flatnonzero(np.diff(self.cluster, prepend=-1)))


def contingency(clusters: np.ndarray, groups: np.ndarray) -> Contingency:
    width = int(groups.max(initial=0)) + 1
    keys = clusters.astype(np.int64, copy=False) * width + groups
    if keys.max(initial=0) <= len(keys):
        dense = np.bincount(keys)
        cells, count = np.flatnonzero(dense), dense[dense > 0]
    else:
        cells, count = np.unique(keys, return_counts=True)
    cluster, group = ((np.cumsum(np.bincount(side) > 0) - 1)[side] for side in np.divmod(cells, width))
    return Contingency(
        cluster=cluster,
        group=group,
        count=count,
        cluster_sizes=np.bincount(cluster, count),
        group_sizes=np.bincount(group, count),
    )
