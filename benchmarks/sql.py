"""A million rows placed by the exported query in DuckDB and by `predict`, from Parquet to Parquet, on one thread."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.predict import stored
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import ReadOptions
from rai_tracker.prediction.assign import predict_file


def people(rows: int, numbers: int, categories: int, levels: int) -> pa.Table:
    rng = np.random.default_rng(0)
    kinds, words = rng.integers(3, size=rows), pa.array([f"Answer {at}" for at in range(levels)])
    columns = {f"x{at}": rng.lognormal(kinds * (at % 2), at % 3 / 2 + 0.1).round(2) for at in range(numbers)}
    for at in range(categories):
        columns[f"q{at}"] = words.take(np.where(rng.random(rows) < 0.2, kinds, rng.integers(levels, size=rows)))
    return pa.table(columns)


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(rows: int, numbers: int, categories: int, levels: int) -> None:
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as database:
        source, ours, theirs = (Path(folder, f"{name}.parquet") for name in ("people", "predicted", "queried"))
        pq.write_table(table := people(rows, numbers, categories, levels), source)
        model, _, _ = stored("kmeans", prepare(table[:3000].to_pandas()).dataset, n_clusters=3)
        database.execute("SET enable_progress_bar = false")
        database.read_parquet(str(source)).create_view("people")
        query = model.to_sql()
        predicting = cpu_seconds(lambda: predict_file(model, source, ours, ReadOptions()))
        querying = cpu_seconds(lambda: database.sql(query).write_parquet(str(theirs)))
        assert pq.read_table(ours)["cluster"].equals(pq.read_table(theirs)["cluster"])
    print(
        f"{rows:,} rows, {numbers} numbers and {categories} categories of {levels}: {len(query) // 1000} KB of SQL; "
        f"DuckDB {querying:.1f} s / predict {predicting:.1f} s = {querying / predicting:.1f}x (target 3x)",
        flush=True,
    )


def main(rows: int = 1_000_000) -> None:
    compare(rows, 12, 8, 6)
    compare(rows, 0, 70, 30)
