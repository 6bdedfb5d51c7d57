"""A sweep of BankChurners on one worker, on two local workers, and on two Dask workers."""

from statistics import median

from benchmarks.measuring import RAI, bank_churners, measured, scratch
from tests.servers import dask_cluster

# A grid gives every run the same trials; a sampler's proposals depend on the number of workers.
SWEEP = ["sweep", "bank.csv", "--sensitive", "Gender", "sampler=grid", "--trials", 30, "--json"]
ROUNDS = 3


def one_round() -> tuple[float, float, float]:
    with scratch():
        bank_churners().to_csv("bank.csv", index=False)
        one, two = (measured(*RAI, *SWEEP, "--workers", count, "--store", count).seconds for count in (1, 2))
        with dask_cluster(2) as (address, _):
            dask = measured(*RAI, *SWEEP, "--scheduler", address, "--store", "dask").seconds
    print(f"One worker on all cores {one:.0f} s, two workers {two:.0f} s, two Dask workers {dask:.0f} s", flush=True)
    return one, two, dask


def main() -> None:
    rounds = [one_round() for _ in range(ROUNDS)]
    print(f"Two workers are {median(one / two for one, two, _ in rounds):.2f}x as fast as one (target 1.6x)")
    print(f"Dask takes {median(dask / two for _, two, dask in rounds):.2f}x the local time (target 1.2x)")
