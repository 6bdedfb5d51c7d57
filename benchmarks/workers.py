"""A sweep of BankChurners on one worker, on two local workers, and on two Dask workers."""

import os

from benchmarks.measuring import RAI, bank_churners, measured, scratch, winner
from tests.servers import dask_cluster

# A grid gives every run the same trials; a sampler's proposals depend on the number of workers.
SWEEP = ["sweep", "bank.csv", "--sensitive", "Gender", "sampler=grid", "--trials", 30, "--json"]


def main() -> None:
    with scratch():
        bank_churners().to_csv("bank.csv", index=False)
        one = measured(*RAI, *SWEEP, "--workers", 1, "--store", "one")
        print(
            f"One worker, which may use all {os.cpu_count()} cores: {one.seconds:.0f} s; {winner(one.json)}", flush=True
        )
        two = measured(*RAI, *SWEEP, "--workers", 2, "--store", "two")
        print(f"Two workers: {two.seconds:.0f} s, {one.seconds / two.seconds:.2f}x as fast (target 1.6x)", flush=True)
        with dask_cluster(2) as (address, _):
            dask = measured(*RAI, *SWEEP, "--scheduler", address, "--store", "dask")
        print(f"Two Dask workers: {dask.seconds:.0f} s, {dask.seconds / two.seconds:.2f}x the local time (target 1.2x)")
