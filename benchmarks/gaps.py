"""The test for gaps by itself, as a sweep runs it: its errors either way, and its cost on a million rows."""

import tracemalloc
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from benchmarks import million
from benchmarks.measuring import seconds, shared_module
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles
from rai_tracker.evaluation.limits import Limits
from rai_tracker.pipeline.reference import with_natural_segments

SEEDS = range(201, 221)
Made = tuple[np.ndarray, np.ndarray]


def _dataset(table: pd.DataFrame) -> Dataset:
    return prepare(table, Roles(sensitive=("sex",) if "sex" in table else ())).dataset


def natural(table: pd.DataFrame, seed: int) -> np.ndarray:
    return with_natural_segments(_dataset(table), [], Limits(), seed)[0].natural


def _corners(
    random: np.random.Generator, rows: int, columns: int, apart: float, widths: tuple[float, ...] = (1, 1, 1)
) -> Made:
    truth = random.integers(len(widths), size=rows)
    centres = np.linalg.qr(random.normal(size=(columns, columns)))[0][: len(widths)] * apart / 2**0.5
    return centres[truth] + random.normal(size=(rows, columns)) * np.array(widths)[truth, None], truth


def _heavy_tails(random: np.random.Generator) -> Made:
    truth = random.integers(3, size=900)
    return np.eye(4)[truth] * 7 + random.standard_t(3, size=(900, 4)), truth


def _scale_answers(random: np.random.Generator) -> Made:
    points, truth = _corners(random, 900, 8, 6)
    return np.clip(np.round(4 + 0.7 * points), 1, 7), truth


def _one(points: np.ndarray) -> Made:
    return points, np.zeros(len(points), int)


def _arc(random: np.random.Generator) -> Made:
    along = random.normal(size=900)
    return _one(np.column_stack([along, along**2]) + random.normal(0, 0.3, (900, 2)))


OWN: dict[str, Callable[[np.random.Generator], Made]] = {
    "150 rows": lambda random: _corners(random, 150, 4, 6),
    "20,000 rows": lambda random: _corners(random, 20_000, 4, 6),
    "40 columns": lambda random: _corners(random, 900, 40, 6),
    "eight segments": lambda random: _corners(random, 1600, 8, 6, (1,) * 8),
    "widths 0.3, 1 and 2": lambda random: _corners(random, 900, 4, 9, (0.3, 1, 2)),
    "4 deviations apart": lambda random: _corners(random, 900, 4, 4),
    "3 deviations apart": lambda random: _corners(random, 900, 4, 3),
    "heavy tails": _heavy_tails,
    "answers from 1 to 7": _scale_answers,
    "moons": lambda random: make_moons(900, noise=0.08, random_state=random.integers(2**31)),
    "rings": lambda random: make_circles(900, noise=0.06, factor=0.4, random_state=random.integers(2**31)),
    "one: a square": lambda random: _one(random.random((900, 2))),
    "one: counts": lambda random: _one(random.poisson(2, (900, 5))),
    "one: heavy tails": lambda random: _one(random.standard_t(2, (900, 4))),
    "one: an arc": _arc,
    "one: 60 rows": lambda random: _one(random.normal(size=(60, 10))),
}


def shared_tables() -> None:
    people = shared_module("people")
    for kind in people.POPULATIONS:
        whole = sum(not natural(people.population(kind, seed), seed).any() for seed in SEEDS)
        print(f"One population, {kind}: no gap in {whole} of {len(SEEDS)}", flush=True)
    for blemish in people.BLEMISHES:
        made = [(*people.segments(blemish, count, seed), seed) for count in range(3, 7) for seed in SEEDS[:3]]
        print(f"Segments, {blemish}: {_summary(made)}", flush=True)


def own_tables() -> None:
    for name, make in OWN.items():
        made = [(*make(np.random.default_rng(seed)), seed) for seed in SEEDS[:5]]
        print(f"{name}: {_summary([(pd.DataFrame(x).add_prefix('x'), y, seed) for x, y, seed in made])}", flush=True)


def _summary(made: list[tuple[pd.DataFrame, np.ndarray, int]]) -> str:
    found = [(natural(table, seed), truth) for table, truth, seed in made]
    return (
        f"of {len(made)}, {sum(adjusted_rand_score(*pair) >= 0.9 for pair in found)} right at ARI 0.9, "
        f"{sum(not labels.any() for labels, _ in found)} without a gap, "
        f"{sum(labels.max() > truth.max() for labels, truth in found)} with too many segments"
    )


def cost() -> None:
    table = million.people(1_000_000)
    dataset = _dataset(table)
    spent = seconds(lambda: with_natural_segments(dataset, [], Limits(), 0))[1]
    dataset = _dataset(table)
    tracemalloc.start()
    with_natural_segments(dataset, [], Limits(), 0)
    print(f"A million rows of 20 columns: {spent:.1f} CPU seconds, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
    tracemalloc.stop()


def main() -> None:
    for part in (own_tables, cost, shared_tables):
        part()
