"""The default sweep from 100,000 to 1,000,000 rows of 20 columns, beside a sensitive one."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs

from benchmarks.measuring import RAI, measured, scratch, winner


def people(rows: int) -> pd.DataFrame:
    """Six segments, in which the share of women runs from 35% to 60%."""
    points, segments = make_blobs(rows, 20, centers=6, cluster_std=4, random_state=0)
    is_woman = np.random.default_rng(0).random(rows) < 0.35 + 0.05 * segments
    return pd.DataFrame(points.round(3)).add_prefix("x").assign(sex=np.where(is_woman, "f", "m"))


def main() -> None:
    seconds = []
    for rows in (100_000, 1_000_000):
        with scratch():
            people(rows).to_csv("rows.csv", index=False)
            sweep = measured(*RAI, "sweep", "rows.csv", "--sensitive", "sex", "--json")
        seconds.append(sweep.seconds)
        print(
            f"{rows:,} rows: {sweep.seconds:.0f} s, {sweep.peak_gb:.2f} GB (targets 600 s, 4 GB); {winner(sweep.json)}",
            flush=True,
        )
    print(f"Ten times the rows take {seconds[1] / seconds[0]:.1f}x the time (target 12x)")
