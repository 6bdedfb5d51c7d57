"""How far the fixed sample of 20,000 rows moves `rai` on all of Adult."""

from statistics import fmean

import rai_tracker
from benchmarks.measuring import real_table


def main() -> None:
    differences = []
    for seed in range(5):
        sampled, exact = (
            rai_tracker.evaluate(
                real_table("adult.csv.gz"),
                "kmeans",
                sensitive=["sex"],
                clusters=4,
                seed=seed,
                overrides=[f"scoring.sample_rows={rows}"],
            ).rai
            for rows in (20_000, "null")
        )
        differences.append(sampled - exact)
        print(f"Seed {seed}: sampled {sampled:.4f}, exact {exact:.4f}", flush=True)
    print(f"Mean difference {fmean(differences):+.4f}, mean size {fmean(map(abs, differences)):.4f} (target 0.01)")
