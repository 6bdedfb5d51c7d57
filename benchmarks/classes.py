"""The class model against StepMix: the same model from one start each, run until a step gains as little."""

import warnings

import numpy as np
import pandas as pd

from benchmarks.measuring import peer, seconds
from rai_tracker.algorithms import LatentClasses

CLASSES, TOLERANCE = 4, 1e-6


def answers(rows: int) -> pd.DataFrame:
    """Twelve questions of four answers, and eight numbers."""
    rng = np.random.default_rng(0)
    truth = rng.integers(CLASSES, size=rows)
    limits = rng.dirichlet(np.full(4, 3), (CLASSES, 12)).cumsum(axis=2)[truth]
    codes = (rng.random((rows, 12, 1)) > limits[..., :-1]).sum(axis=2)
    numbers = rng.normal(scale=0.5, size=(CLASSES, 8))[truth] + rng.normal(size=(rows, 8))
    return pd.DataFrame(codes).add_prefix("q").join(pd.DataFrame(numbers).add_prefix("x"))


def compared(rows: int) -> str:
    table = answers(rows)
    blocks = {"categorical": list(table.filter(like="q")), "continuous": list(table.filter(like="x"))}
    cells, descriptor = peer("stepmix.utils").get_mixed_descriptor(table, **blocks)
    ours = LatentClasses(CLASSES, prior=0, tol=TOLERANCE, random_state=0)
    theirs = peer("stepmix").StepMix(CLASSES, measurement=descriptor, abs_tol=TOLERANCE, random_state=0, progress_bar=0)
    with warnings.catch_warnings(action="ignore"):
        times = [min(seconds(fit)[1] for _ in range(3)) for fit in (lambda: ours.fit(table), lambda: theirs.fit(cells))]
    return (
        f"{rows:,} rows: {times[1] / times[0]:.1f}x as fast ({times[0]:.2f} CPU seconds); "
        f"log-likelihood per row {ours.log_likelihood_ / rows:.4f} against {theirs.score(cells):.4f}"
    )


def main() -> None:
    for rows in (5_000, 100_000):
        print(compared(rows), flush=True)
