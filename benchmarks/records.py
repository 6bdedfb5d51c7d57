"""What it costs to record and publish a trial as a sweep grows, and to read a store of 5,000 runs."""

import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np

import rai_tracker
from benchmarks.measuring import RAI, measured, scratch
from rai_tracker.store.ledger import OWN
from rai_tracker.store.provenance import stamp
from rai_tracker.store.store import Store
from rai_tracker.tracking.connection import Connection

SWEPT, STORED = 7, 5_000


def trial_costs(root: Path) -> Iterator[float]:
    """Sweeps into a new store, then records and publishes its last trial again and again, in milliseconds."""
    from rai_tracker.tracking.writer import FamilyWriter  # After `scratch` has switched MLflow's telemetry off.

    rai_tracker.sweep(algorithms="kmeans", clusters=f"2-{SWEPT + 1}", finalists=0, name="base", store=root)
    store = Store(root, OWN)
    [sweep] = store.top_level()
    trial = store.load(store.trials(sweep.key)[-1].key)
    assert trial.evaluation is not None
    labels, writer = store.labels(trial.key), FamilyWriter(store, Connection(root, None), sweep.key)
    for number in count(SWEPT):
        start = time.perf_counter()
        numbered = trial.evaluation.model_copy(update={"number": number})
        store.save(trial.model_copy(update={**stamp(), "evaluation": numbered}), labels=labels)
        writer.publish()
        yield 1000 * (time.perf_counter() - start)


def main() -> None:
    with scratch():
        root = Path("rai-runs").resolve()
        young, old = trial_costs(root.with_name("young")), trial_costs(root)
        next(young)
        list(islice(old, 995 - SWEPT))
        # The two take turns, so that a machine that slows down for a while slows both.
        early, late = np.median([(next(young), next(old)) for _ in range(10)], axis=0)
        print(
            f"Recording and publishing a trial of 8 clusters: {early:.0f} ms at trial 10, {late:.0f} ms at trial 1,000 "
            f"({late / early:.2f}x; targets 100 ms, 2x)"
        )
        # Evaluations are the worst case, as `history` reads every one and skips trials.
        rai_tracker.evaluate(model="kmeans", track=True)
        store = Store(root, OWN)
        evaluation = store.load(next(run.key for run in store.top_level() if run.kind == "evaluation"))
        for _ in range(STORED - len(store.run_keys())):
            store.save(evaluation.model_copy(update=stamp()))
        for command in (["history"], ["history", "--json"], ["compare", "previous", "latest"], ["compare", "base"]):
            print(f"{' '.join(command)} on {STORED:,} runs: {measured(*RAI, *command).seconds:.1f} s (target 3 s)")
