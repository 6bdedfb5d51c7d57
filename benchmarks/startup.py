"""How soon `--help` answers, what the demo sweep takes, and how soon a sweep names its best model so far."""

import subprocess
import sys
import time
from statistics import median

from benchmarks.measuring import RAI, bank_churners, measured, scratch, winner


def first_best_seconds(store: str) -> float:
    command = [*RAI, "sweep", "bank.csv", "--sensitive", "Gender", "--store", store]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as sweep:
        try:
            return next(time.perf_counter() - start for line in sweep.stdout if "best so far" in line)
        finally:
            sweep.kill()


def main() -> None:
    with scratch():
        seconds = median(measured(*RAI, "--help").seconds for _ in range(5))
        print(f"--help: {seconds:.2f} s, the median of 5 (target 0.3 s)")
        demo = measured(*RAI, "sweep", "--json")
        print(f"Demo: {demo.seconds:.0f} s and {demo.peak_gb:.2f} GB (targets 60 s, 1 GB); {winner(demo.json)}")
        bank_churners().to_csv("bank.csv", index=False)
        imports = (sys.executable, "-c", "import sklearn.cluster, numba, pandas")
        times = [(first_best_seconds(store), measured(*imports).seconds) for store in "012"]
        first, importing = map(median, zip(*times, strict=True))
        print(
            f"BankChurners: a best model after {first:.1f} s, the median of 3 (target 10 s); "
            f"importing scikit-learn, Numba and pandas takes {importing:.1f} s"
        )
