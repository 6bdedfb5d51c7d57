"""The last release beside today's code, in the same environment."""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

from benchmarks.measuring import Measured, measured

RELEASE = "14c9999"
ROOT = Path(__file__).resolve().parents[1]


def unpacked_release() -> Path:
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True, check=False)
    if archive.returncode:
        raise FileNotFoundError(f"this needs the commit {RELEASE} in the repository's history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall("release", filter="data")
    return Path("release").resolve()


def command_of(tree: Path, *arguments: object) -> Measured:
    command = [sys.executable, "-P", "-m", "rai_tracker", *arguments, "--json"]
    return measured(*command, variables={"PYTHONPATH": str(tree)})
