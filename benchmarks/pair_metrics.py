"""Silhouette, natural fairness and individual consistency together, against scikit-learn's silhouette alone.

CPU seconds, the best of a few rounds. The first clustering of a table also searches for the cut of its closest pairs.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.cache import DerivedCache
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.prepare import prepare
from rai_tracker.metrics.pairs import IndividualConsistency, NaturalFairness, Silhouette

ROWS, CLUSTERS, ROUNDS = 20_000, 8, 5
TARGETS = {16: 5.0, 200: 1.0}


def pair_metrics(dataset: Dataset, labels: np.ndarray) -> float:
    clustering = Clustering(dataset=dataset, labels=labels)
    NaturalFairness().measure(clustering)
    IndividualConsistency().measure(clustering)
    return Silhouette().measure(clustering).value


def timed(work: Callable[[], float]) -> tuple[float, float]:
    start = time.process_time()
    value = work()
    return time.process_time() - start, value


def main() -> None:
    points, labels = make_blobs(200, random_state=0)
    compiling, _ = timed(partial(pair_metrics, prepare(points).dataset, labels))
    print(f"Compiling or loading the kernels: {compiling:.2f} s")
    for columns, target in TARGETS.items():
        points, labels = make_blobs(ROWS, columns, centers=CLUSTERS, cluster_std=6, random_state=0)
        dataset, rounds = prepare(points).dataset, []
        for _ in range(ROUNDS):
            ours = partial(pair_metrics, replace(dataset, cache=DerivedCache()), labels)
            rounds.append([timed(partial(silhouette_score, dataset.points, labels)), timed(ours), timed(ours)])
        seconds, values = np.transpose(rounds, (2, 0, 1))
        theirs, first, later = seconds.min(axis=0)
        print(
            f"{ROWS:,} x {columns}: scikit-learn {theirs:.2f} s; with the search {first:.2f} s ({theirs / first:.1f}x);"
            f" without {later:.2f} s ({theirs / later:.1f}x); target {target:g}x;"
            f" silhouettes differ by {np.ptp(values):.0e}"
        )
