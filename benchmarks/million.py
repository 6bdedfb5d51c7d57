"""A k-means sweep from 100,000 to 1,000,000 rows of 20 columns."""

import pandas as pd
from sklearn.datasets import make_blobs

from benchmarks.measuring import RAI, measured, scratch, winner


def main() -> None:
    seconds = []
    for rows in (100_000, 1_000_000):
        with scratch():
            points, _ = make_blobs(rows, 20, centers=6, cluster_std=4, random_state=0)
            pd.DataFrame(points.round(3)).add_prefix("x").to_csv("rows.csv", index=False)
            sweep = measured(*RAI, "sweep", "rows.csv", "--algorithm", "kmeans", "--clusters", "2-10", "--json")
        seconds.append(sweep.seconds)
        print(
            f"{rows:,} rows: {sweep.seconds:.0f} s, {sweep.peak_gb:.2f} GB (target 3 GB); {winner(sweep.json)}",
            flush=True,
        )
    print(f"Ten times the rows take {seconds[1] / seconds[0]:.1f}x the time (target 12x)")
