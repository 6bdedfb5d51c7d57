"""How the same rows moved between the clusters of two models."""

import numpy as np

from rai_tracker.evaluation.record import Record


class Movement(Record):
    """Rows by their cluster in the first run (down) and in the other (across)."""

    from_clusters: list[int]
    to_clusters: list[int]
    rows: list[list[int]]
    adjusted_rand: float


def kept_share(before: np.ndarray, after: np.ndarray) -> float:
    """The share of rows that stay put, once clusters are matched one to one. Noise counts as a cluster."""
    from scipy.optimize import linear_sum_assignment  # Slow to import, and only a run that has just ended needs it.

    table = np.array(movement(before, after).rows)
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / len(before))


def movement(before: np.ndarray, after: np.ndarray) -> Movement:
    (old, old_codes), (new, new_codes) = (np.unique(labels, return_inverse=True) for labels in (before, after))
    table = np.bincount(old_codes * len(new) + new_codes, minlength=len(old) * len(new)).reshape(len(old), -1)
    both, first, second, every = (
        float(np.sum(counts * (counts - 1.0) / 2)) for counts in (table, table.sum(1), table.sum(0), table.sum())
    )
    # Written out, as importing scikit-learn for it would double the time that `compare` takes.
    chance, most = first * second / every, (first + second) / 2
    rand = 1.0 if most == chance else (both - chance) / (most - chance)
    return Movement(from_clusters=old.tolist(), to_clusters=new.tolist(), rows=table.tolist(), adjusted_rand=rand)
