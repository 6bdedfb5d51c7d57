"""Default 60-trial sweeps of the two large real tables."""

from benchmarks.measuring import RAI, measured, real_table, scratch, winner


def main() -> None:
    for name, sensitive in (("adult.csv.gz", "sex,race"), ("diabetic_data.csv.gz", "gender,race")):
        with scratch():
            sweep = measured(*RAI, "sweep", real_table(name), "--sensitive", sensitive, "--json")
        print(
            f"{name}: {sweep.seconds / 60:.1f} min, {sweep.peak_gb:.2f} GB (targets 15 min, 4 GB); {winner(sweep.json)}",
            flush=True,
        )
