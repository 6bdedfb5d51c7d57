"""Archive a store of this version: `python -m tests.formats.freeze`. Run it once for each release."""

import contextlib
import json
import sqlite3
import tarfile
import tempfile
import tomllib
from pathlib import Path

from rai_tracker.tracking.database import relocate
from tests.people import people
from tests.running import rai, recorded_trials, started, until

HERE = Path(__file__).resolve().parent
RELEASE = int(tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text())["project"]["version"].partition(".")[0])
ROLES = ["people.csv", "--sensitive", "sex", "--id", "person"]
SWEEP = ["sweep", *ROLES, "--workers", "1", "--finalists", "2", "--clusters", "2-4"]
FINISHED = [*SWEEP, "--name", "finished", "--trials", "9", "--json"]
UNFINISHED = [*SWEEP, "--name", "unfinished", "--trials", "16", "--json"]


def anonymous(entry):
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return None if "locks" in Path(entry.name).parts else entry


def main():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        people().to_csv("people.csv", index=False)
        sweep = rai(*FINISHED, "--save-labels", "labels.csv").json
        rai("register", "finished", "segments", "--alias", "champion")
        rai("evaluate", *ROLES, "--algorithm", "agglomerative", "--clusters", 3, "--name", "ward")
        rai("name", "ward", 0, "young")
        with started(*UNFINISHED) as process:
            until(lambda: recorded_trials() >= 9 + 3)
            process.kill()
        Path("finished.json").write_text(json.dumps(sweep | {"tracking_uri": None}))
        relocate(Path("rai-runs/mlflow.db"), "file:///elsewhere/artifacts")
        for file in Path("rai-runs").glob("*.db"):
            with contextlib.closing(sqlite3.connect(file)) as database:
                database.execute("VACUUM")
        with tarfile.open(HERE / f"store-{RELEASE}.tar.xz", "x:xz") as archive:
            for path in sorted(Path().iterdir()):
                archive.add(path, filter=anonymous)


if __name__ == "__main__":
    main()
