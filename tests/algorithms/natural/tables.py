import numpy as np
import pandas as pd


def planted(rows=600, seed=0, count=4, columns=4):
    """Segments seven deviations apart, and a sex that has nothing to do with them."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(count, size=rows)
    points = 5 * np.eye(columns)[truth] + rng.normal(size=(rows, columns))
    return pd.DataFrame(points.round(3)).add_prefix("x").assign(sex=rng.choice(["f", "m"], rows)), truth


def population(rows=600, seed=0):
    """One peak, along a trait that all columns share."""
    rng = np.random.default_rng(seed)
    points = 2 * rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 4))
    return pd.DataFrame(points.round(3)).add_prefix("x").assign(sex=rng.choice(["f", "m"], rows))
