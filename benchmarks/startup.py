"""How soon `--help` answers, and what the demo sweep takes."""

from benchmarks.measuring import RAI, measured, scratch, winner


def main() -> None:
    with scratch():
        seconds = sorted(measured(*RAI, "--help").seconds for _ in range(5))[2]
        print(f"--help: {seconds:.2f} s, the median of 5 (target 0.3 s)")
        demo = measured(*RAI, "sweep", "--json")
        print(f"Demo: {demo.seconds:.0f} s and {demo.peak_gb:.2f} GB (targets 60 s, 1 GB); {winner(demo.json)}")
