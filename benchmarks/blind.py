"""The estimators that place a row without its group, on rows that they never saw: `python -m benchmarks blind`."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import rai_tracker
from benchmarks.measuring import bank_churners, real_table, scratch, seconds
from rai_tracker.algorithms import FairCentres, FairRules, Rules
from rai_tracker.algorithms.estimators.kmeans import BoundedKMeans
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles
from tests.people import encoded

CLUSTERS, SPLITS = 4, 3


def cases() -> Iterator[tuple[str, pd.DataFrame, list[str]]]:
    bank = bank_churners().drop(columns="Attrition_Flag")
    adult = pd.read_csv(real_table("adult.csv.gz")).drop(columns=["fnlwgt", "income", "capital_gain", "capital_loss"])
    yield "BankChurners by Gender", bank, ["Gender"]
    yield "BankChurners by Gender and Marital_Status", bank, ["Gender", "Marital_Status"]
    yield "12,000 of Adult by sex", adult.drop(columns="race").sample(12_000, random_state=0), ["sex"]
    yield "Adult by sex and race (white or not)", adult.assign(race=adult.race == "White"), ["sex", "race"]
    adult = adult.drop(columns="sex")
    yield "Adult by race (five groups, two of them small)", adult, ["race"]
    yield (
        "Adult by age (five equal bands)",
        adult.drop(columns="race").assign(age=pd.qcut(adult.age, 5).astype(str)),
        ["age"],
    )


def halves(table: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    shuffled = table.sample(frac=1, random_state=seed)
    return shuffled[: len(table) // 2], shuffled[len(table) // 2 :]


def impact(labels: np.ndarray, groups: pd.DataFrame) -> float:
    rates = [pd.crosstab(labels, column.to_numpy(), normalize="columns") for _, column in groups.items()]
    return min((table.min(axis=1) / table.max(axis=1)).min() for table in rates)


def inertia(points: np.ndarray, labels: np.ndarray) -> float:
    return sum(points[labels == label].var(axis=0).sum() * np.sum(labels == label) for label in np.unique(labels))


def fitted(model: Any, points: np.ndarray, groups: pd.DataFrame) -> Any:
    is_fair = isinstance(model, FairCentres | FairRules)
    return clone(model).fit(points, **{"sensitive_features": groups} if is_fair else {})


def models(seed: int) -> dict[str, Any]:
    return {
        "k-means": BoundedKMeans(CLUSTERS, n_init=10, random_state=seed),
        "fair_centres": FairCentres(CLUSTERS, random_state=seed),
        "rules": Rules(CLUSTERS),
        "fair_rules": FairRules(CLUSTERS),
    }


def peers(points: np.ndarray, kmeans: Any, seed: int) -> dict[str, Any]:
    """Trees of one leaf per cluster, where the packages ExKMC and ShallowTree are installed."""
    with suppress(ImportError):
        from ExKMC.Tree import Tree
        from ShallowTree.ShallowTree import ShallowTree

        return {
            "ExKMC": Tree(CLUSTERS).fit(points, kmeans),
            "ExShallow": ShallowTree(CLUSTERS, random_state=seed).fit(points),
        }
    return {}


def held_out(table: pd.DataFrame, sensitive: list[str]) -> pd.DataFrame:
    rows = []
    for seed in range(SPLITS):
        old, new = halves(table, seed)
        dataset = prepare(old, Roles(sensitive=tuple(sensitive))).dataset
        points = encoded(dataset.encoder, new).points
        fits = {name: fitted(model, dataset.points, old[sensitive]) for name, model in models(seed).items()}
        if len(table) <= 12_000 and len(sensitive) == 1:
            fits |= peers(dataset.points, fits["k-means"], seed)
        placed = {name: fit.predict(points).astype(int) for name, fit in fits.items()}
        # As fair as can be: what it falls short of 1 is the noise of counting small groups.
        placed["by lot"] = np.random.default_rng(seed).permutation(placed["fair_centres"])
        least = inertia(points, placed["k-means"])
        rows += [
            (name, impact(labels, new[sensitive]), inertia(points, labels) / least, len(set(labels)))
            for name, labels in placed.items()
        ]
    results = pd.DataFrame(rows, columns=["model", "impact", "inertia", "clusters"])
    return results.groupby("model", sort=False).agg(["min", "mean", "max"])


def swept(table: pd.DataFrame, sensitive: list[str]) -> str:
    """As a user gets it: the winner of a blind sweep, applied to rows that lack the sensitive columns."""
    old, new = halves(table, 101)
    with scratch():
        floor = ["limits.at_least.disparate_impact=0.85"]
        search = rai_tracker.sweep(old, sensitive=sensitive, blind=True, clusters=CLUSTERS, overrides=floor)
        if search.best is None:
            return "no winner"
        placed = search.predict(new.drop(columns=sensitive))
    dataset = prepare(old, Roles(sensitive=tuple(sensitive))).dataset
    points = encoded(dataset.encoder, new).points
    least = inertia(points, models(0)["k-means"].fit(dataset.points).predict(points))
    return (
        f"{search.best.algorithm} {search.best.params}, impact {impact(placed, new[sensitive]):.3f}, "
        f"inertia {inertia(points, placed) / least:.3f}"
    )


def all_of_adult() -> None:
    adult = pd.read_csv(real_table("adult.csv.gz"))
    points = prepare(adult, Roles(sensitive=("sex",), drop=("fnlwgt", "income"))).dataset.points
    for name, model in models(0).items():
        spent = seconds(lambda model=model: fitted(model, points, adult[["sex"]]))[1]
        print(f"All of Adult, {points.shape[0]:,} x {points.shape[1]}: {name} takes {spent:.2f} CPU seconds")


def main() -> None:
    with threadpool_limits(1):
        for title, table, sensitive in cases():
            print(f"{title}, over {SPLITS} splits; inertia is over k-means'")
            print(held_out(table, sensitive).round(3).to_string(), flush=True)
        all_of_adult()
    for title, table, sensitive in cases():
        print(f"{title}, a blind sweep's winner: {swept(table, sensitive)}", flush=True)
