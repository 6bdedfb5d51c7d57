"""Running a command and measuring all of its processes."""

import contextlib
import json
import os
import resource
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd
import psutil

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"
RAI = [sys.executable, "-m", "rai_tracker"]
QUIET_MLFLOW = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": "", "MLFLOW_DISABLE_AGENT_HINT": "1"}


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_gb: float
    """The resident memory of all processes together, a shared library counted once (PSS), sampled twice a second."""
    out: str

    @property
    def json(self) -> Any:
        return json.loads(self.out)


def measured(*command: object, one_core: bool = False, variables: dict[str, str] | None = None) -> Measured:
    environment = os.environ | QUIET_MLFLOW | (variables or {})
    pin = (lambda: os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})) if one_core else None
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=out, stderr=err, env=environment, preexec_fn=pin)
        status = None
        while status is None:
            with contextlib.suppress(psutil.Error):
                family = (process, *process.children(recursive=True))
                peak = max(peak, sum(part.memory_full_info().pss for part in family))
            with contextlib.suppress(psutil.TimeoutExpired):
                status = process.wait(0.5)
        seconds = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        if status:
            raise subprocess.SubprocessError(f"{command} ended with {status}: {err.read()[-2000:]}")
        return Measured(seconds, peak / 1e9, out.read())


def own_peak_mb() -> float:
    """Linux's own count, as getrusage would report the parent's peak if that is higher."""
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def seconds(work: Callable[[], object]) -> tuple[float, float]:
    """Wall and CPU time."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


@contextlib.contextmanager
def scratch() -> Iterator[None]:
    """Work in a new, empty folder."""
    os.environ.update(QUIET_MLFLOW)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield


def real_table(name: str) -> Path:
    if not (DATA / name).is_file():
        raise FileNotFoundError(f"this needs {name} in ../shared/data")
    return DATA / name


def shared_module(name: str) -> Any:
    """A module that makes tables with known segments."""
    if not (SHARED / f"{name}.py").is_file():
        raise FileNotFoundError(f"this needs ../shared/{name}.py")
    return SimpleNamespace(**runpy.run_path(str(SHARED / f"{name}.py")))


def peer(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise FileNotFoundError(f"this needs {module}: pip install '.[benchmarks]'") from None


def bank_churners() -> pd.DataFrame:
    """Less its id and the two Naive Bayes columns, which leak the outcome."""
    table = pd.read_csv(real_table("BankChurners.csv.gz"))
    return table.drop(columns=[name for name in table if name.startswith(("CLIENTNUM", "Naive_Bayes"))])


def winner(sweep: dict[str, Any]) -> str:
    best = sweep["best"]
    findings = ", ".join(dict.fromkeys(finding["code"] for finding in sweep["findings"])) or "no findings"
    failed = sum(trial["status"] == "failed" for trial in sweep["trials"])
    return (
        f"{best['algorithm']} {best['cluster_sizes']}, rai {best['rai']:.3f}, min_aspect {best['min_aspect']:.3f}; "
        f"{findings}; {failed} of {len(sweep['trials'])} trials failed"
    )
