"""Reading and encoding against a default pandas.read_csv of the same file: python -m benchmarks reading"""

import gzip
import subprocess
import sys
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
# Linux's own count, as getrusage would report the parent's peak if that is higher.
PEAK = """import sys
from rai_tracker.data.prepare import prepare
prepare(sys.argv[1])
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""


def seconds(work: Callable[[], object], repeats: int) -> np.ndarray:
    """A row of wall and CPU time for each run."""
    times = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return np.array(times)


def compare(title: str, ours: np.ndarray, plain: np.ndarray, baseline: str = "pandas.read_csv") -> None:
    print(f"{title}, against {baseline}")
    for name, pick in ((f"best of {len(ours)}", np.min), ("median", np.median)):
        pairs = zip(("wall", "CPU"), pick(ours, axis=0), pick(plain, axis=0), strict=True)
        ratios = [f"{clock} {one:.2f} s / {other:.2f} s = {one / other:.2f}x" for clock, one, other in pairs]
        print(f"  {name}: {', '.join(ratios)}", flush=True)


def diabetes(path: Path) -> None:
    zipped = seconds(lambda: prepare(DIABETES), 7), seconds(lambda: pd.read_csv(DIABETES), 7)
    compare("prepare on diabetic_data.csv.gz", *zipped)
    header, body = gzip.decompress(DIABETES.read_bytes()).split(b"\n", 1)
    path.write_bytes(header + b"\n" + body)
    plain, ours = seconds(lambda: pd.read_csv(path), 7), seconds(lambda: prepare(path), 7)
    compare("prepare on the same, unpacked", ours, plain)
    path.write_bytes(header + b"\n" + body * 10)
    compare("Ten times the rows", seconds(lambda: prepare(path), 2), ours, "the table itself")


def million_rows(path: Path) -> None:
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(10_000, 20)).round(4)).add_prefix("x")
    header, body = frame.to_csv(index=False).encode().split(b"\n", 1)
    path.write_bytes(header + b"\n" + body * 100)
    encoder = prepare(frame).dataset.encoder

    def in_chunks() -> None:
        for chunk in read_chunks(path, ReadOptions(), encoder):
            encoder.transform(chunk.values)

    compare("1,000,000 x 20 new numbers in chunks", seconds(in_chunks, 3), seconds(lambda: pd.read_csv(path), 3))
    if sys.platform == "linux":
        kilobytes = int(subprocess.check_output([sys.executable, "-c", PEAK, str(path)]))
        print(f"prepare on 1,000,000 x 20: the process peaks at {kilobytes * 1024 / 1e6:,.0f} MB", flush=True)


def main() -> None:
    with TemporaryDirectory() as folder:
        if DIABETES.exists():
            diabetes(Path(folder) / "table.csv")
        else:
            print("Skipped diabetic_data: ../shared/data is absent.")
        million_rows(Path(folder) / "table.csv")
