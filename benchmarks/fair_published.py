"""Reproduces the tables of Gullo et al. (2022), under their conventions: `python -m benchmarks fair_published`."""

import numpy as np
import pandas as pd

from benchmarks.fair_reference import ADULT_FEATURES, DATA, balance, diabetes, group_tables
from rai_tracker.algorithms.fair.ccbounds import CCBounds
from rai_tracker.algorithms.fair.fairlets import Fairlets
from rai_tracker.algorithms.fair.hst_fairlets import HSTFairlets
from rai_tracker.algorithms.fair.pair_weights import PairWeights

RUNS = 25
ROWS_PER_CLUSTER = 200
MEASURES = ("clusters", "balance", "AE", "intra", "inter")
STUDENT_FEATURES = ["age", "studytime", "absences"]
CARD_FEATURES = ["Customer_Age", "Dependent_count", "Avg_Utilization_Ratio", "Total_Relationship_Count"]


def similarities(weights: PairWeights, labels: np.ndarray, rng: np.random.Generator) -> tuple[float, float]:
    """Intra (a plain mean over clusters, a singleton counting 1) and inter, from a sample of each cluster."""
    sizes = np.bincount(labels)
    rows = np.concatenate([rng.permutation(np.flatnonzero(labels == c))[:ROWS_PER_CLUSTER] for c in range(len(sizes))])
    plus = np.array([weights(row, rows)[0] for row in rows])
    np.fill_diagonal(plus, 0)
    member = np.eye(len(sizes))[labels[rows]]
    taken = member.sum(axis=0)
    pairs = np.outer(taken, taken) - np.diag(taken)
    means = np.divide(member.T @ plus @ member, pairs, out=np.ones_like(pairs), where=pairs > 0)
    across = np.triu(np.outer(sizes, sizes), 1)
    return means.diagonal().mean(), np.average(means, weights=across) if across.any() else np.nan


def ccbounds_rows(name: str, table: pd.DataFrame, groups: pd.Series, published: tuple[float, ...]) -> None:
    weights, runs, fair = PairWeights(table, groups.to_frame()), [], 0
    for seed in range(RUNS):
        labels = CCBounds(random_state=seed).fit_predict(table, sensitive_features=groups)
        (counts,) = group_tables(labels, groups)
        gaps = np.linalg.norm(counts / counts.sum(axis=1, keepdims=True) - counts.sum(axis=0) / counts.sum(), axis=1)
        spread = balance(labels, groups, skip_absent=True), np.average(gaps, weights=counts.sum(axis=1))
        runs.append((len(counts), *spread, *similarities(weights, labels, np.random.default_rng(seed))))
        fair += len(counts) > 1 and balance(labels, groups) > 0
    for measure, target, values in zip(MEASURES, published, np.transpose(runs), strict=True):
        report(f"{name} {measure}", target, values)
    print(f"{name}: {fair} of {RUNS} runs have several clusters and a true balance above 0")


def report(name: str, published: float, values: np.ndarray) -> None:
    mean, spread = np.nanmean(values), np.nanstd(values)
    verdict = "" if np.isnan(published) else "within one sd" if abs(mean - published) <= spread else "OUTSIDE one sd"
    print(f"{name:32} published {published:<7.4g} measured {mean:.4f} ± {spread:.4f}  {verdict}")


def zero_one(column: pd.Series) -> pd.Series:
    return (column == column.iloc[0]).astype(float)


def main() -> None:
    student, adult = pd.read_csv(DATA / "student-por.csv", sep=";"), pd.read_csv(DATA / "adult.csv.gz")
    cards = pd.read_csv(DATA / "BankChurners.csv.gz")
    bank = pd.read_csv(DATA / "bank-full.csv.gz", sep=";").query("marital != 'divorced'")
    stays, gender = diabetes()
    # The published inter-cluster w- shows which rows took the sensitive column as text (0.22) or as 0 and 1 (0.32 up).
    ccbounds_rows("Student", student[STUDENT_FEATURES], student["sex"], (3.88, 0.51, 0.10, 0.625, 0.471))
    ccbounds_rows("BankChurners", cards[CARD_FEATURES], zero_one(cards["Gender"]), (6.32, 0.496, 0.17, 0.60, 0.46))
    ccbounds_rows("Adult", adult[ADULT_FEATURES], adult["sex"], (3.64, 0.56, 0.003, 0.69, 0.42))
    ccbounds_rows(
        "Bank", bank[["age", "balance", "duration"]], zero_one(bank["marital"]), (3.64, 0.55, 0.0004, 0.72, 0.45)
    )
    ccbounds_rows("Diabetes", stays, zero_one(gender), (np.nan,) * 5)

    def adult_1k(seed: int) -> pd.DataFrame:
        split = {"Male": 650, "Female": 350}
        return pd.concat(adult[adult["sex"] == sex].sample(rows, random_state=seed) for sex, rows in split.items())

    for name, tables, features, k, published in (
        ("Student", [student] * RUNS, STUDENT_FEATURES, 4, (0.82, 0.93)),
        ("Adult-1k", [adult_1k(seed) for seed in range(RUNS)], ADULT_FEATURES, 3, (0.805, 0.971)),
    ):
        for method, target in zip((Fairlets, HSTFairlets), published, strict=True):
            values = [
                balance(method(k, "1:2", random_state=seed).fit(t[features], None, t["sex"]).labels_, t["sex"])
                for seed, t in enumerate(tables)
            ]
            report(f"{name} {method.__name__} balance", target, np.array(values))
