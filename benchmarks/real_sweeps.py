"""Default 60-trial sweeps of the two large real tables."""

from collections import Counter
from pathlib import Path

from benchmarks.measuring import RAI, measured, real_table, scratch, winner
from rai_tracker.store.store import Store


def main() -> None:
    for name, sensitive in (("adult.csv.gz", "sex,race"), ("diabetic_data.csv.gz", "gender,race")):
        with scratch():
            sweep = measured(*RAI, "sweep", real_table(name), "--sensitive", sensitive, "--json")
            spent: Counter[str] = Counter()
            store = Store(Path("rai-runs"))
            for trial in store.trials(store.top_level()[0].key):
                spent[trial.evaluation.algorithm] += round(sum(trial.seconds.values()))
        print(f"{name}: {sweep.seconds / 60:.1f} min, {sweep.peak_gb:.2f} GB (targets 15 min, 4 GB)")
        print(f"  {winner(sweep.json)}\n  CPU seconds of the trials: {dict(spent)}", flush=True)
