"""The default sweep against that of the last release: time and peak memory, each as a whole command.

`python -m benchmarks.against_release TABLE ...` runs only some of the tables.
"""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from benchmarks.measuring import bank_churners, real_table, scratch, winner
from benchmarks.release import ROOT, swept, unpacked_release
from rai_tracker.store.store import Store

TABLES = ("demo", "bank-2000", "BankChurners", "adult", "diabetic_data")


def main(tables: Sequence[str] = TABLES) -> None:
    if unknown := [name for name in tables if name not in TABLES]:
        sys.exit(f"There is no table {unknown[0]!r}. Choose from: {', '.join(TABLES)}")
    with scratch():
        trees = {"release": unpacked_release(), "now": ROOT}
        for name, tree in trees.items():
            swept(tree, f"{name}-compiling")
        for table in tables:
            arguments = _arguments(table)
            release, now = (swept(tree, f"{name}-{table}", *arguments) for name, tree in trees.items())
            print(
                f"{table}: {release.seconds / now.seconds:.2f}x as fast, "
                f"in {now.peak_gb / release.peak_gb:.2f}x the memory"
            )
            for name, sweep in (("release", release), ("now", now)):
                print(f"  {name}: {sweep.seconds:.1f} s, {sweep.peak_gb:.2f} GB; {winner(sweep.json)}")
            print(f"  CPU seconds of today's trials: {_by_algorithm(Store(Path(f'now-{table}')))}", flush=True)


def _by_algorithm(store: Store) -> dict[str, int]:
    spent: Counter[str] = Counter()
    for trial in store.trials(store.top_level()[0].key):
        spent[trial.evaluation.algorithm] += sum(trial.seconds.values())
    return {algorithm: round(seconds) for algorithm, seconds in spent.most_common()}


def _arguments(table: str) -> list[object]:
    if table == "demo":
        return []
    if table == "bank-2000":
        pd.read_csv(real_table("bank-full.csv.gz"), sep=";").sample(2_000, random_state=0).to_csv(
            "few.csv", index=False
        )
        return ["few.csv", "--sensitive", "marital", "--outcome", "y"]
    if table == "BankChurners":
        bank_churners().to_csv("bank.csv", index=False)
        return ["bank.csv", "--sensitive", "Gender"]
    return [real_table(f"{table}.csv.gz"), "--sensitive", "sex,race" if table == "adult" else "gender,race"]


if __name__ == "__main__":
    main(sys.argv[1:] or TABLES)
