"""Whether rows share a cluster with their nearest rows."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt
from scipy.sparse import csr_array, vstack

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.dataset import Dataset
from rai_tracker.kernels.pair_scans import neighbour_weights
from rai_tracker.kernels.pairwise import PairwiseDistances, stripes
from rai_tracker.kernels.threads import in_order
from rai_tracker.metrics.contract import CheckedMetric, Measurement, Need, Undefined, clipped
from rai_tracker.metrics.pairs import sample_distances

_STRIPE_ROWS = 96
# Ties can give a point very many neighbours. Lists this many times their usual length are found again, not kept.
_LONGEST_KEPT = 10


@dataclass(frozen=True, kw_only=True)
class FairnessThroughAwareness(CheckedMetric):
    """The share of each row's nearest neighbours that are in its cluster.

    It cannot show that the columns used are a fair way to judge similarity.
    """

    needs = frozenset({Need.OWN_PASS})
    neighbours: PositiveInt = 10

    def measure(self, clustering: Clustering) -> Measurement:
        others = len(clustering.sample.codes) - 1
        if others < 1:
            raise Undefined("needs at least two rows")
        share = clustering.derive(_share_together, min(self.neighbours, others))
        return clipped(share, share)


@dataclass(frozen=True, kw_only=True, eq=False)
class _Neighbourhoods:
    """Between the distinct points of the sample, as a table of categories may repeat each one thousands of times."""

    pairwise: PairwiseDistances
    point_of_row: np.ndarray
    copies: np.ndarray
    weights: csr_array
    not_kept: list[range]


def _neighbourhoods(dataset: Dataset, count: int) -> _Neighbourhoods:
    pairwise = dataset.derive(sample_distances)
    _, firsts, point_of_row, copies = np.unique(
        pairwise.points, axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    pairwise, tasks = pairwise.take(firsts), stripes(0, len(firsts), _STRIPE_ROWS)

    def find(rows: range) -> csr_array:
        weights = neighbour_weights(pairwise, copies, rows, count)
        return weights if weights.nnz <= _LONGEST_KEPT * count * len(rows) else csr_array(weights.shape)

    parts = list(in_order(find, tasks))
    not_kept = [rows for rows, part in zip(tasks, parts, strict=True) if not part.nnz]
    return _Neighbourhoods(
        pairwise=pairwise, point_of_row=point_of_row, copies=copies, weights=vstack(parts), not_kept=not_kept
    )


def _share_together(clustering: Clustering, count: int) -> float:
    codes, near = clustering.sample.codes, clustering.dataset.derive(_neighbourhoods, count)
    members = csr_array((np.ones(len(codes)), (near.point_of_row, codes)))

    def together(weights: csr_array, first: int) -> float:
        points = slice(first, first + weights.shape[0])
        with_themselves = np.sum(weights.diagonal(first) * near.copies[points])
        return float((weights @ members).multiply(members[points]).sum() - with_themselves)

    def found_again(rows: range) -> float:
        return together(neighbour_weights(near.pairwise, near.copies, rows, count), rows.start)

    return (together(near.weights, 0) + sum(in_order(found_again, near.not_kept))) / (count * len(codes))
