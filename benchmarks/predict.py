"""Stored models: speed on a million rows, fairness on new rows, and the agreement and cost of learned rules."""

import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from sklearn.metrics import adjusted_rand_score

from benchmarks.measuring import DATA, own_peak_mb, seconds
from rai_tracker.algorithms.algorithm import AlgorithmSpec
from rai_tracker.algorithms.fit import Candidate, Fit
from rai_tracker.algorithms.space import default_params
from rai_tracker.config.build import build_algorithm
from rai_tracker.config.compose import compose
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import ReadOptions, Roles
from rai_tracker.prediction.assign import predict_file
from rai_tracker.prediction.build import build_model
from rai_tracker.prediction.model import Model

ROUNDS = 7
TABLES = {
    "thesis/heart_disease_patients.csv": "sex",
    "student-por.csv": "sex",
    "BankChurners.csv.gz": "Gender",
    "adult.csv.gz": "sex",
}
LEARNED = ("agglomerative", "kmedoids", "spectral", "dbscan", "hdbscan")


@cache
def catalogue() -> dict[str, AlgorithmSpec]:
    return compose().algorithm


def stored(name: str, dataset: Dataset, **pinned: object) -> tuple[Model, Fit, float]:
    """The model, the fit, and the time that storing took."""
    algorithm = build_algorithm(name, catalogue()[name])
    candidate = Candidate(algorithm, default_params(algorithm, dataset, pinned))
    fit = candidate.fit(dataset)
    start = time.process_time()
    return build_model(dataset, fit.labels, algorithm, fit), fit, time.process_time() - start


def agreement() -> None:
    for file, sensitive in TABLES.items():
        dataset = prepare(DATA / file, Roles(sensitive=(sensitive,))).dataset
        if leaks := tuple(column for column in dataset.features if column.startswith("Naive_Bayes")):
            dataset = prepare(DATA / file, Roles(sensitive=(sensitive,), drop=leaks)).dataset
        for name in LEARNED:
            model, fit, cpu = stored(name, dataset)
            trained = adjusted_rand_score(fit.labels, model.place(dataset))
            print(
                f"{Path(file).name:28} {name:14} k={fit.labels.max() + 1:<3} noise {np.mean(fit.labels < 0):4.0%}  "
                f"ARI on training rows {trained:.3f}, held out {model.agreement:.2f}, {cpu:.1f} CPU s",
                flush=True,
            )


def bound() -> None:
    rng = np.random.default_rng(0)
    points, labels = rng.normal(size=(100_000, 250)), rng.integers(8, size=100_000)
    dataset = prepare(points).dataset
    start = time.process_time()
    build_model(dataset, labels)
    print(f"100,000 x 250 with random labels, the slowest case: {time.process_time() - start:.0f} s")


def fairness() -> None:
    adult = pd.read_csv(DATA / "adult.csv.gz").sample(frac=1, random_state=0)
    half = len(adult) // 2
    model, _, _ = stored("fair_kmeans", prepare(adult[:half], Roles(sensitive=("sex",))).dataset, n_clusters=4)
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "new.csv"), Path(folder, "placed.csv")
        adult[half:].to_csv(source, index=False)
        for ignore_groups in (False, True):
            summary = predict_file(model, source, output, ReadOptions(), ignore_groups=ignore_groups)
            print(f"Balance on the other half of Adult, ignore_groups={ignore_groups}: {summary.balance['sex']:.2f}")


def write_rows(path: Path) -> None:
    """Sixteen numbers and four categories."""
    rng = np.random.default_rng(0)
    rows = 1_000_000
    numbers = {f"x{column}": rng.normal(50, 10, rows).round(3) for column in range(16)}
    words = pa.array(["north", "south", "east", "west"])
    categories = {f"c{column}": words.take(rng.integers(4, size=rows)) for column in range(4)}
    pyarrow.csv.write_csv(pa.table(numbers | categories), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def timed_read(source: Path) -> tuple[float, float]:
    return seconds(lambda: pd.read_csv(source))


def timed_predict(files: dict[str, bytes], source: Path) -> tuple[float, float, float]:
    output = source.with_name("placed.csv")
    output.unlink(missing_ok=True)
    times = seconds(lambda: predict_file(Model.from_files(files), source, output, ReadOptions()))
    return *times, own_peak_mb()


def speed() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        # A new process for each step, so that the peak memory is the prediction's own.
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        source = Path(folder, "rows.csv")
        pool.submit(write_rows, source).result()
        model, _, _ = stored("kmeans", prepare(pd.read_csv(source, nrows=5000)).dataset, n_clusters=8)
        steps = partial(timed_read, source), partial(timed_predict, model.to_files(), source)
        rounds = [[figure for step in steps for figure in pool.submit(step).result()] for _ in range(ROUNDS)]
    read_wall, read_cpu, wall, cpu, peak = np.median(rounds, axis=0)
    print(f"1,000,000 x 20 placed and written in {peak:.0f} MB (target 1 GB), against pandas.read_csv (target 3x)")
    print(f"  wall {wall:.2f} s / {read_wall:.2f} s = {wall / read_wall:.2f}x")
    print(f"  CPU {cpu:.2f} s / {read_cpu:.2f} s = {cpu / read_cpu:.2f}x")


def main() -> None:
    for part in (speed, fairness, agreement, bound):
        part()
