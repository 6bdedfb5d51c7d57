"""Reading and encoding against a default pandas.read_csv of the same file: python -m benchmarks reading"""

import gzip
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.measuring import DATA, seconds
from benchmarks.predict import stored
from rai_tracker.data.chunks import read_chunks
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import ReadOptions, Roles
from rai_tracker.prediction.assign import predict_file

DIABETES = DATA / "diabetic_data.csv.gz"
read = partial(prepare, roles=Roles(as_is=True))
PEAK = """import sys
from benchmarks.measuring import own_peak_mb
from rai_tracker.data.prepare import prepare
prepare(sys.argv[1])
print(own_peak_mb())"""


def compare(title: str, ours: Callable[[], object], plain: Callable[[], object], repeats: int) -> None:
    """The two take turns, so that a machine that slows down for a while slows both."""
    times = np.array([(seconds(ours), seconds(plain)) for _ in range(repeats)])
    print(title)
    for name, pick in ((f"best of {repeats}", np.min), ("median", np.median)):
        pairs = zip(("wall", "CPU"), *pick(times, axis=0), strict=True)
        ratios = [f"{clock} {one:.2f} s / {other:.2f} s = {one / other:.2f}x" for clock, one, other in pairs]
        print(f"  {name}: {', '.join(ratios)}", flush=True)


def diabetes(path: Path) -> None:
    compare("diabetic_data.csv.gz", lambda: read(DIABETES), lambda: pd.read_csv(DIABETES), 7)
    header, body = gzip.decompress(DIABETES.read_bytes()).split(b"\n", 1)
    path.write_bytes(header + b"\n" + body)
    compare("The same, unpacked", lambda: read(path), lambda: pd.read_csv(path), 7)
    model, _, _ = stored("kmeans", read(path).dataset.take(np.arange(3000)), n_clusters=8)
    place = partial(predict_file, model, path, path.with_stem("placed"), ReadOptions())
    compare("predict on it", place, lambda: pd.read_csv(path), 7)


def million_rows(path: Path) -> None:
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(10_000, 20)).round(4)).add_prefix("x")
    header, body = frame.to_csv(index=False).encode().split(b"\n", 1)
    path.write_bytes(header + b"\n" + body * 100)
    encoder = prepare(frame).dataset.encoder

    def in_chunks() -> None:
        for chunk in read_chunks(path, ReadOptions(), encoder):
            encoder.encode(chunk.values)

    compare("1,000,000 x 20 new numbers in chunks", in_chunks, lambda: pd.read_csv(path), 3)
    megabytes = float(subprocess.check_output([sys.executable, "-c", PEAK, str(path)], cwd=Path(__file__).parents[1]))
    print(f"prepare on 1,000,000 x 20: the process peaks at {megabytes:,.0f} MB", flush=True)


def main() -> None:
    with TemporaryDirectory() as folder:
        if DIABETES.exists():
            diabetes(Path(folder) / "table.csv")
        else:
            print("Skipped diabetic_data: ../shared/data is absent.")
        million_rows(Path(folder) / "table.csv")
