"""CPU time of the fits on real tables: k-means against scikit-learn's, and a whole trial's fits by algorithm."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from hydra.utils import instantiate
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from benchmarks.measuring import DATA
from rai_tracker.algorithms.algorithm import Algorithm, Dimension
from rai_tracker.algorithms.estimators.kmeans import BoundedKMeans
from rai_tracker.algorithms.fit import Candidate
from rai_tracker.algorithms.units import in_data_units
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles

ROOT = Path(__file__).resolve().parents[1]
LEFT_OUT = ("CLIENTNUM", "Naive_Bayes", "encounter_id", "patient_nbr")
REFITS = 12
TRIALS: list[tuple[str, dict[str, Any]]] = [
    ("kmeans", {"n_clusters": 20}),
    ("kmedoids", {"n_clusters": 20}),
    ("agglomerative", {"n_clusters": 20}),
    ("hdbscan", {}),
    ("dbscan", {"min_samples": 5}),
    ("gaussian_mixture", {"n_components": 20, "covariance_type": "diag", "reg_covar": 0.01}),
    ("gaussian_mixture", {"n_components": 20, "covariance_type": "tied", "reg_covar": 0.01}),
]


def load(name: str, sensitive: str) -> Dataset:
    table = pd.read_csv(DATA / f"{name}.csv.gz", low_memory=False, keep_default_na=False)
    table = table[[column for column in table if not column.startswith(LEFT_OUT)]]
    return prepare(table, Roles(sensitive=(sensitive,))).dataset


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def compare_kmeans(name: str, points: np.ndarray, counts: range) -> None:
    kinds = {"scikit-learn": KMeans, "elkan": partial(KMeans, algorithm="elkan"), "ours": BoundedKMeans}
    BoundedKMeans(2).fit(points[:100])  # Compiles.
    seconds, differing = dict.fromkeys(kinds, 0.0), 0
    for count in counts:
        labels = {}
        for kind, make in kinds.items():
            labels[kind], spent = timed(partial(make(count, n_init=3, random_state=count).fit_predict, points))
            seconds[kind] += spent
        differing += not np.array_equal(labels["ours"], labels["scikit-learn"])
    ratios = ", ".join(f"{kind} {seconds['scikit-learn'] / seconds[kind]:.1f}x" for kind in ("elkan", "ours"))
    print(f"{name} {points.shape}: {seconds['scikit-learn']:.1f} s; {ratios}; {differing} of {len(counts)} fits differ")


def time_trial(name: str, params: dict[str, Any], dataset: Dataset) -> None:
    fields = yaml.safe_load((ROOT / "conf" / "algorithm" / f"{name}.yaml").read_text())[name]
    space = {key: Dimension(**value) for key, value in fields.pop("space", {}).items()}
    algorithm = Algorithm(name=name, space=space, **fields | {"estimator": instantiate(fields["estimator"])})
    cap, sample = algorithm.max_rows, dataset.sample
    params = params | {key: in_data_units(d, d.default, params, dataset, cap) for key, d in space.items() if d.unit}
    candidate = Candidate(algorithm, params)
    candidate.fit(dataset.take(np.arange(100)))  # Compiles.
    _, first = timed(partial(candidate.fit, dataset))
    refit = partial(candidate.refit, sample)
    omitted = np.array_split(np.random.default_rng(0).permutation(len(sample))[: len(sample) // 20], REFITS)
    refits = sum(timed(partial(refit, np.delete(np.arange(len(sample)), rows)))[1] for rows in omitted)
    print(f"{name} {params}: {first + refits:.1f} s, of which refits {refits:.1f}")


@threadpool_limits.wrap(1)
def main() -> None:
    if not DATA.is_dir():
        raise SystemExit("The real tables in ../shared/data are absent.")
    diabetes = load("diabetic_data", "gender")
    print(f"The {1 + REFITS} fits of a trial on diabetic_data {diabetes.points.shape}")
    for name, params in TRIALS:
        time_trial(name, params, diabetes)
    print("k-means with n_init=3: scikit-learn's time, and speed relative to it")
    compare_kmeans("BankChurners", load("BankChurners", "Gender").points, range(2, 21))
    compare_kmeans("Adult", load("adult", "sex").sample.points, range(2, 21, 6))
    compare_kmeans("diabetic_data", diabetes.sample.points, range(2, 21, 6))
