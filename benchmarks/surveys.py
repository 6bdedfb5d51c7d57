"""Whether the default winner finds the classes planted in answers, and calls no single population natural."""

import numpy as np
from sklearn.metrics import adjusted_rand_score

import rai_tracker
from benchmarks.measuring import scratch, shared_module

SEED = 101


def main() -> None:
    surveys, scores = shared_module("surveys"), []
    with scratch():
        kinds = [
            rai_tracker.sweep(surveys.population(kind, seed), trials=1, finalists=0, workers=1).reference.kind
            for kind in surveys.POPULATIONS
            for seed in range(SEED, SEED + 5)
        ]
        print("One population:", {kind: kinds.count(kind) for kind in ("natural", "reproducible", "neither")})
        for kind in surveys.KINDS:
            for count in range(3, 7):
                table, truth = surveys.classes(kind, count, SEED)
                search = rai_tracker.sweep(table, experiment=f"{kind}-{count}")
                scores.append(adjusted_rand_score(truth[truth >= 0], search.labels[truth >= 0]))
                print(f"{kind}, k={count}: {search.reference.kind}, {search.best!r}, ARI {scores[-1]:.2f}", flush=True)
    print(
        f"ARI 0.8 or more: {sum(score >= 0.8 for score in scores)} of {len(scores)}; the mean is {np.mean(scores):.2f}"
    )
