"""What it costs to record and publish a trial as a sweep grows, and to read a store of 5,000 runs."""

import time
from pathlib import Path
from statistics import median

import rai_tracker
from benchmarks.measuring import RAI, measured, scratch
from rai_tracker.store.provenance import stamp
from rai_tracker.store.records import Store
from rai_tracker.tracking.connection import OWN, Connection

PUBLISHED, STORED = 1_010, 5_000


def main() -> None:
    with scratch():
        rai_tracker.sweep(algorithms="kmeans", clusters="2-8", finalists=0, name="base")
        rai_tracker.evaluate(model="kmeans", track=True)
        from rai_tracker.tracking.writer import FamilyWriter

        root = Path("rai-runs").resolve()
        store, connection = Store(root, OWN), Connection(root, None)
        sweep, evaluation = (store.load(head.key) for head in store.heads("kind != 'trial'"))
        trial = store.load(store.trials(sweep.key)[-1].key)
        assert trial.evaluation is not None
        labels, writer, costs = store.labels(trial.key), FamilyWriter(store, connection, sweep.key), {}
        for number in range(7, PUBLISHED):
            start = time.perf_counter()
            numbered = trial.evaluation.model_copy(update={"number": number})
            store.save(trial.model_copy(update={**stamp(), "evaluation": numbered}), labels=labels)
            writer.publish()
            costs[number] = 1000 * (time.perf_counter() - start)
        early, late = median(costs[n] for n in range(8, 18)), median(costs[n] for n in range(995, 1005))
        print(
            f"Recording and publishing a trial of 8 clusters: {early:.0f} ms at trial 10, {late:.0f} ms at trial 1,000 "
            f"({late / early:.2f}x; targets 100 ms, 2x)"
        )
        # Evaluations are the worst case, as `history` reads every one and skips trials.
        for _ in range(STORED - PUBLISHED - 2):
            store.save(evaluation.model_copy(update=stamp()))
        for command in (["history"], ["history", "--json"], ["compare", "previous", "latest"], ["compare", "base"]):
            print(f"{' '.join(command)} on {STORED:,} runs: {measured(*RAI, *command).seconds:.1f} s (target 3 s)")
