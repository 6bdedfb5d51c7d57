"""Reading and encoding against pandas.read_csv, in CPU time: python -m benchmarks.reading"""

import gzip
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from rai_tracker.data.chunks import read_chunks
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import ReadOptions

DIABETES = Path(__file__).resolve().parents[2] / "shared" / "data" / "diabetic_data.csv.gz"


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def whole_table(path: Path) -> None:
    header, body = gzip.decompress(DIABETES.read_bytes()).split(b"\n", 1)
    path.write_bytes(header + b"\n" + body)
    plain, ours = seconds(lambda: pd.read_csv(path), 2), seconds(lambda: prepare(path), 2)
    print(f"diabetic_data: {ours:.2f} s, {ours / plain:.2f}x pandas.read_csv", flush=True)
    path.write_bytes(header + b"\n" + body * 10)
    print(f"ten times the rows: {seconds(lambda: prepare(path)) / ours:.1f}x as long", flush=True)


def in_chunks(path: Path) -> None:
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(10_000, 20)).round(4)).add_prefix("x")
    header, body = frame.to_csv(index=False).encode().split(b"\n", 1)
    path.write_bytes(header + b"\n" + body * 100)
    encoder = prepare(frame).dataset.encoder
    plain = seconds(lambda: pd.read_csv(path))
    ours = seconds(lambda: [len(encoder.transform(c.values).points) for c in read_chunks(path, ReadOptions(), encoder)])
    print(f"a million new rows of 20 numbers: {ours:.2f} s, {ours / plain:.2f}x pandas.read_csv", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        in_chunks(Path(folder) / "table.csv")
        if DIABETES.exists():
            whole_table(Path(folder) / "table.csv")
        else:
            print("Skipped diabetic_data: ../shared/data is absent.")
