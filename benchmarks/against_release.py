"""`inspect`, `evaluate` and the default sweep against the last release's: time and peak memory of whole commands.

`python -m benchmarks.against_release TABLE ...` runs only some of the tables.
"""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.measuring import Measured, bank_churners, real_table, scratch, winner
from benchmarks.million import people
from benchmarks.release import ROOT, command_of, unpacked_release
from rai_tracker.store.store import Store

TABLES = ("demo", "bank-2000", "BankChurners", "adult", "diabetic_data", "million")
_SMALL_TABLES, _SMALL_TURNS = ("demo", "bank-2000"), 5


def main(tables: Sequence[str] = TABLES) -> None:
    if unknown := [name for name in tables if name not in TABLES]:
        sys.exit(f"There is no table {unknown[0]!r}. Choose from: {', '.join(TABLES)}")
    with scratch():
        trees = {"release": unpacked_release(), "now": ROOT}
        for name, tree in trees.items():
            # Text columns and numbers alone take different kernels.
            for table in _SMALL_TABLES:
                command_of(tree, "sweep", *_arguments(table), "--store", f"{name}-compiling")
        for table in tables:
            arguments, turns = _arguments(table), _SMALL_TURNS if table in _SMALL_TABLES else 1
            if table == "bank-2000":
                _compare(trees, table, turns, "inspect", *arguments)
                _compare(trees, table, turns, "evaluate", *arguments, "--algorithm", "kmeans", "--clusters", 3)
            for name, sweep in _compare(trees, table, turns, "sweep", *arguments).items():
                print(f"  {name}: {winner(sweep.json)}")
            print(f"  CPU seconds of today's trials: {_by_algorithm(Store(Path(f'now-{table}-sweep-0')))}", flush=True)


def _compare(trees: dict[str, Path], table: str, turns: int, verb: str, *arguments: object) -> dict[str, Measured]:
    """The two take turns, each in a new store. Prints the medians, and gives each one's last run."""
    runs: dict[str, list[Measured]] = {name: [] for name in trees}
    for turn in range(turns):
        for name, tree in trees.items():
            store = [] if verb == "inspect" else ["--store", f"{name}-{table}-{verb}-{turn}"]
            runs[name].append(command_of(tree, verb, *arguments, *store))
    (before, now), (before_gb, now_gb) = (
        [median(getattr(run, figure) for run in own) for own in runs.values()] for figure in ("seconds", "peak_gb")
    )
    print(
        f"{table}, {verb}: {before / now:.2f}x as fast ({now:.1f} s against {before:.1f}), "
        f"in {now_gb / before_gb:.2f}x the memory ({now_gb:.2f} GB against {before_gb:.2f})"
    )
    return {name: own[-1] for name, own in runs.items()}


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
    if table == "million":
        people(1_000_000).to_csv("million.csv", index=False)
        return ["million.csv", "--sensitive", "sex"]
    if table == "BankChurners":
        bank_churners().to_csv("bank.csv", index=False)
        return ["bank.csv", "--sensitive", "Gender"]
    return [real_table(f"{table}.csv.gz"), "--sensitive", "sex,race" if table == "adult" else "gender,race"]


if __name__ == "__main__":
    main(sys.argv[1:] or TABLES)
