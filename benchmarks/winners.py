"""Whether default sweeps name winners that a practitioner would accept."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import rai_tracker
from benchmarks.measuring import bank_churners, real_table, scratch, winner


def codes(result: rai_tracker.Search | rai_tracker.Result) -> set[str]:
    return {finding.code for finding in result.findings}


def real_tables() -> None:
    adult = pd.read_csv(real_table("adult.csv.gz"), nrows=2_000)
    tables = {
        "student-por": (real_table("student-por.csv"), ["sex"]),
        "heart": (real_table("thesis/heart_disease_patients.csv"), ["sex"]),
        "Adult, 2,000 rows": (adult, ["sex", "race"]),
    }
    for name, (table, sensitive) in tables.items():
        for objective in ("rai", "min_aspect"):
            search = rai_tracker.sweep(table, sensitive=sensitive, objective=objective)
            agreement = adjusted_rand_score(search.labels, search.predict(table))
            print(f"{name}, {objective}: {winner(search.to_dict())}; its model's ARI {agreement:.3f}", flush=True)


def planted() -> None:
    found = []
    for seed, count in enumerate([*range(3, 9)] * 2):
        points, truth = make_blobs(400, 4 + seed % 4, centers=count, random_state=seed)
        search = rai_tracker.sweep(points)
        found.append(adjusted_rand_score(truth, search.labels))
        print(f"{count} blobs: {search.best!r}, ARI {found[-1]:.2f}", flush=True)
    print(f"Recovered at ARI 0.9: {sum(score >= 0.9 for score in found)} of {len(found)} (target 80%)")


def noise() -> None:
    search = rai_tracker.sweep(np.random.default_rng(0).normal(size=(400, 5)))
    print(f"Noise: rai {search.best.rai:.2f}, structure {search.structure:.2f}, {codes(search)}", flush=True)


def skew() -> None:
    table = bank_churners()
    search = rai_tracker.sweep(table, sensitive=["Gender"])
    print(f"BankChurners: {winner(search.to_dict())}", *(finding.message for finding in search.findings), sep="\n  ")
    blind = next((finalist for finalist in search.finalists if not finalist.uses_sensitive), None)
    for role, model in {"Winner": search.best, "Without Gender": blind, "Alternative": search.fair_alternative}.items():
        if model:
            impact = model.scores["disparate_impact"]
            print(f"  {role}: {model!r}, disparate impact {impact:.3f}, {codes(model)}", flush=True)


def false_alarms() -> None:
    table, raised = bank_churners(), 0
    for seed in range(20):
        shuffled = table.assign(Gender=np.random.default_rng(seed).permutation(table["Gender"]))
        search = rai_tracker.sweep(shuffled, sensitive=["Gender"], seed=seed)
        raised += bool(codes(search) & {"group_disparity", "proxy"})
    print(f"With Gender shuffled, {raised} of 20 default sweeps raise a fairness finding (target 1 at most)")


def main() -> None:
    with scratch():
        for part in (planted, noise, real_tables, skew, false_alarms):
            part()
