"""Whether the default sweep's winner is the segmentation that was planted, beside two usual ways to choose one."""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture

import rai_tracker
from benchmarks.measuring import scratch, shared_module
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles

SEED = 101
COUNTS = range(2, 10)


def usual_choices(table: pd.DataFrame) -> dict[str, np.ndarray]:
    points = prepare(table, Roles(sensitive=("sex",))).dataset.points
    cuts = [KMeans(count, n_init=3, random_state=0).fit_predict(points) for count in COUNTS]
    mixtures = [
        GaussianMixture(count, covariance_type=shape, random_state=0).fit(points)
        for count in COUNTS
        for shape in ("tied", "full")
    ]
    return {
        "k-means by silhouette": max(cuts, key=lambda labels: silhouette_score(points, labels)),
        "mixture by BIC": min(mixtures, key=lambda mixture: mixture.bic(points)).predict(points),
    }


def main() -> None:
    people, rows = shared_module("people"), []
    with scratch():
        for blemish in people.BLEMISHES:
            for count in range(3, 7):
                table, truth = people.segments(blemish, count, SEED)
                search = rai_tracker.sweep(table, sensitive=["sex"], experiment=f"{blemish}-{count}")
                choices = {"sweep": search.labels, **usual_choices(table)}
                scores = {name: adjusted_rand_score(truth, labels) for name, labels in choices.items()}
                print(f"{blemish}, k={count}: {search.best!r}, ARI {scores['sweep']:.2f}", flush=True)
                found = {name: score >= 0.9 for name, score in scores.items()}
                rows.append({"blemish": blemish, **found, "winner reads sex": search.best.uses_sensitive})
    counts = pd.DataFrame(rows).groupby("blemish", sort=False).sum()
    print("Tables found at ARI 0.9, of four each:", counts.to_string(), counts.sum().to_string(), sep="\n")
