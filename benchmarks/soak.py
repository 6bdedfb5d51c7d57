"""Kill sweeps 100 times at seeded random moments, then check the records, Optuna and MLflow against each other."""

import random
import subprocess
import time

from benchmarks.measuring import RAI, measured, scratch
from tests.people import people
from tests.running import assert_stores_agree, logged_runs, mlflow_client, without_ids

KILLS = 100
MOST_KILLS_A_SWEEP = 15
"""On a busy machine one sweep could take them all, and only one store would be killed while it is created."""
SWEEP = [
    *RAI,
    "sweep",
    "people.csv",
    "--sensitive",
    "sex",
    "--trials",
    "24",
    "--finalists",
    "2",
    "--name",
    "soak",
    "--json",
]


def killed_after(command: list[str], seconds: float) -> bool:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            _, errors = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            process.kill()
            return True
    assert process.returncode == 0, errors.decode()
    return False


def main() -> None:
    moments, kills, sweeps = random.Random(0), 0, 0
    with scratch():
        people().to_csv("people.csv", index=False)
        unbroken = measured(*SWEEP, "--workers", 1, "--store", "unbroken")
        start = time.perf_counter()
        while kills < KILLS:
            store = f"store-{sweeps}"
            command = [*SWEEP, "--workers", "1", "--store", store]
            # From just before the store is created to well into the trials, so that each sweep takes many kills.
            enough = min(KILLS, kills + MOST_KILLS_A_SWEEP)
            while kills < enough and killed_after(command, moments.uniform(0.12, 0.7) * unbroken.seconds):
                kills += 1
            sweep = measured(*command).json
            assert without_ids(sweep) == without_ids(unbroken.json)
            assert_stores_agree(sweep, store)
            assert len(logged_runs(mlflow_client(store))) == len(sweep["trials"]) + 1
            sweeps += 1
            print(f"{kills} kills so far; sweep {sweeps} agrees", flush=True)
    print(f"{kills} kills over {sweeps} sweeps in {time.perf_counter() - start:.0f} s: none lost or doubled a trial")
