"""A k-means sweep against the plain script of ../shared, each a whole process on one core."""

import sys
from pathlib import Path
from statistics import mean

from benchmarks.measuring import RAI, SHARED, bank_churners, measured, scratch
from rai_tracker.store.store import Store

SWEEP = [
    "sweep",
    "bank.csv",
    "--sensitive",
    "Gender",
    "--algorithm",
    "kmeans",
    "--param",
    "n_init=3",
    "--clusters",
    "2-20",
]


def sweep_seconds(store: str, finalists: int = 0) -> float:
    return measured(*RAI, *SWEEP, "--finalists", finalists, "--store", store, one_core=True).seconds


def main() -> None:
    with scratch():
        bank_churners().to_csv("bank.csv", index=False)
        sweep_seconds("compiling")
        # A machine's speed drifts, and the script averages over minutes of it. So sweeps run on both sides of it.
        runs = [sweep_seconds(store) for store in "01"]
        plain = measured(
            sys.executable, SHARED / "plain_sweep.py", "bank.csv", "Gender", "plain", *range(2, 21), one_core=True
        )
        runs += [sweep_seconds(store) for store in "23"]
        fits = plain.json["fits"]
        print(f"Plain script: {plain.seconds:.0f} s; CPU seconds by part: {plain.json}")
        print(f"Sweeps without finalists: {', '.join(f'{seconds:.1f} s' for seconds in runs)}")
        for finalists, seconds in ((0, mean(runs)), (5, sweep_seconds("finalists", 5))):
            print(
                f"sweep with {finalists} finalists: {seconds:.1f} s, {plain.seconds / seconds:.1f}x as fast "
                f"(target {3 if finalists else 8}x), {seconds / fits:.2f}x the script's fits (target 1.5x)"
            )
        store = Store(Path("0"))
        spent = sum(sum(trial.seconds.values()) for trial in store.trials(store.top_level()[0].key))
        print(f"Its 19 trials took {spent:.1f} CPU seconds; the rest is start-up, publishing and the findings.")
