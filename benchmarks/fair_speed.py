"""What the fair estimators cost, in CPU time and in compactness: `python -m benchmarks fair_speed`."""

import time
import tracemalloc
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from benchmarks.fair_reference import ADULT_FEATURES, DATA, balance, diabetes, exact_assignment_cost, standardised
from rai_tracker.algorithms.fair.ccbounds import CCBounds
from rai_tracker.algorithms.fair.fair_kmeans import FairKMeans
from rai_tracker.algorithms.fair.fairlets import Fairlets
from rai_tracker.algorithms.fair.hst_fairlets import HSTFairlets
from rai_tracker.algorithms.fair.signed import Signed


def seconds(model: Any, points: Any, **groups: Any) -> float:
    start = time.process_time()
    model.set_params(random_state=0).fit(points, **groups)
    return time.process_time() - start


def all_of_adult(points: np.ndarray, sex: np.ndarray) -> None:
    plain = seconds(KMeans(4, n_init=3), points)
    print(f"Adult, {len(points)} x 5: k-means takes {plain:.2f} s")
    for model in (FairKMeans(4, 0.9), Fairlets(4), Fairlets(4, decomposition="matching"), HSTFairlets(4), Signed()):
        name = repr(model)
        seconds(model, points[:500], sensitive_features=sex[:500])  # Loads the compiled loops.
        spent = seconds(model, points, sensitive_features=sex)
        print(f"  {name:52} {spent:.2f} s, {spent / plain:.1f}x k-means, balance {balance(model.labels_, sex):.3f}")


def against_the_linear_program(adult: pd.DataFrame) -> None:
    for columns in (["sex"], ["sex", "race"]):
        ratios = []
        for seed in range(20):
            table, bound = adult.sample(200 + 40 * seed, random_state=seed), (0.8, 0.9, 1.0)[seed % 3]
            points = standardised(table[ADULT_FEATURES])
            model = FairKMeans(2 + seed % 5, bound, random_state=seed).fit(points, sensitive_features=table[columns])
            costs = cdist(points, model.cluster_centers_, "sqeuclidean")
            ratios.append(model.inertia_ / exact_assignment_cost(costs, table[columns], bound))
        print(f"Cost over the exact program's, 20 samples, {columns}: {min(ratios):.4f} to {max(ratios):.4f}")


def held_out(points: np.ndarray, sex: np.ndarray) -> None:
    kept, blind = [], []
    for seed in range(20):
        fitted, new = np.array_split(np.random.default_rng(seed).permutation(len(points)), 2)
        model = FairKMeans(4, 0.9, random_state=seed).fit(points[fitted], sensitive_features=sex[fitted])
        kept.append(balance(model.predict(points[new], sensitive_features=sex[new]), sex[new]))
        blind.append(balance(cdist(points[new], model.cluster_centers_).argmin(axis=1), sex[new]))
    for name, values in (("with offsets", kept), ("by nearest centre", blind)):
        print(f"Balance on the other half of Adult, 20 splits, {name}: {min(values):.2f} to {max(values):.2f}")


def ccbounds_on_diabetes() -> None:
    table, gender = diabetes()
    spent = seconds(CCBounds(), table, sensitive_features=gender)
    tracemalloc.start()
    seconds(CCBounds(), table, sensitive_features=gender)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"CCBounds on {len(table)} diabetes rows: {spent:.3f} s, {peak / 1e6:.0f} MB beyond the data")
    guarantee = CCBounds(random_state=0).guarantee(table, gender)
    print(f"  {guarantee}, holds: {guarantee.holds}")


def main() -> None:
    adult = pd.read_csv(DATA / "adult.csv.gz")
    points, sex = standardised(adult[ADULT_FEATURES]), adult["sex"].to_numpy()
    with threadpool_limits(1):
        all_of_adult(points, sex)
        against_the_linear_program(adult)
        held_out(points, sex)
        ccbounds_on_diabetes()
