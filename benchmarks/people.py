"""Order logs: the summary's speed beside pandas, planted kinds of customer, and false alarms on a random `sex`."""

import tempfile
import time
import tracemalloc

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import rai_tracker
from rai_tracker.data.columns.choosing import choose_columns
from rai_tracker.data.columns.conventions import Conventions
from rai_tracker.data.columns.logs import find_log
from rai_tracker.data.columns.people import per_person, without_numbering
from rai_tracker.data.columns.roles import NamedColumns
from rai_tracker.data.files.sources import read_table
from rai_tracker.data.settings import ReadOptions, Space
from tests.logs import orders


def _cpu(work) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def speed() -> None:
    """Both sides start from typed columns, and find the people. pandas takes a category's first value, not its mode."""
    for rows in (1_250_000, 5_000_000):
        rng = np.random.default_rng(0)
        frame = pd.DataFrame(
            {
                "customer_id": rng.integers(rows // 10, size=rows),
                "date": pd.Timestamp("2023") + pd.to_timedelta(rng.integers(700, size=rows), "D"),
                "amount": rng.lognormal(3, 1, rows).round(2),
                "items": 1 + rng.poisson(2, rows),
                "channel": pd.Categorical.from_codes(rng.integers(3, size=rows), ["app", "shop", "web"]),
            }
        )
        table, named = read_table(frame, ReadOptions()), NamedColumns(ids=("customer_id",))
        columns = choose_columns(Conventions(table, ReadOptions()), named, Space(), {})

        def ours(table=table, named=named, columns=columns) -> None:
            log = find_log(table, named, None, None, may_summarise=True)
            per_person(without_numbering(columns, log, named), log, named, [])

        def plain(frame=frame) -> None:
            taken = {"date": ["size", "min", "max"], "amount": "mean", "items": "mean", "channel": "first"}
            frame.groupby("customer_id", sort=False).agg(taken)

        own, theirs = (min(_cpu(side) for _ in range(3)) for side in (ours, plain))
        tracemalloc.start()
        ours()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{rows:,} rows: {own:.2f} s against {theirs:.2f} s, {own / theirs:.2f}x; {peak / rows:.0f} bytes a row")


def planted() -> None:
    for seed in range(100, 103):
        log, kinds = orders(400, seed)
        with tempfile.TemporaryDirectory() as store:
            search = rai_tracker.sweep(log, store=store, workers=1)
            print(f"seed {seed}: ARI {adjusted_rand_score(kinds, search.labels):.2f}, {search.best}")


def alarms() -> None:
    for per in ("person", "row"):
        results = [rai_tracker.evaluate(orders(200, seed)[0], "kmeans", clusters=3, per=per) for seed in range(100)]
        raised = sum(any(finding.code == "group_disparity" for finding in result.findings) for result in results)
        print(f"--per {per}: {raised} of 100 logs raise group_disparity")


def main() -> None:
    speed()
    planted()
    alarms()
