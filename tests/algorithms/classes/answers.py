"""Made-up surveys with known classes."""

import numpy as np
import pandas as pd

LEANINGS = np.array([[1, 1, 1, 1, 0, 0, 0, 0], [0, 0, 1, 1, 1, 1, 0, 0], [0, 1, 0, 0, 0, 1, 1, 1]])


def survey(rows=600, seed=0, missing=0.0, numbers=2):
    """Three classes, in eight yes/no questions, a choice of three, and some related numbers."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    agrees = rng.random((rows, 8)) < 0.08 + 0.84 * LEANINGS[truth]
    table = pd.DataFrame(np.where(agrees, "yes", "no")).add_prefix("q")
    table["way"] = np.array(["bus", "car", "bike"])[np.where(rng.random(rows) < 0.7, truth, rng.integers(3, size=rows))]
    shared = rng.normal(size=rows)
    for at in range(numbers):
        table[f"x{at}"] = (50 + 4 * (truth == at % 3) + 2 * shared + 2 * rng.normal(size=rows)).round(2)
    return table.mask(rng.random(table.shape) < missing), truth
