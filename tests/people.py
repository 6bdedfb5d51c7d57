import numpy as np
import pandas as pd


def people(rows=240, seed=0):
    """Three segments, the first mostly women, so that the obvious clustering is skewed."""
    rng = np.random.default_rng(seed)
    segment = rng.choice(3, size=rows, p=[0.42, 0.33, 0.25])
    centres = np.array([[28, 24_000, 22], [45, 61_000, 41], [67, 38_000, 9]])
    age, income, hours = (centres[segment] + rng.normal(size=(rows, 3)) * [4, 5_000, 3]).round().astype(int).T
    return pd.DataFrame(
        {
            "person": [f"P{seed}-{number:05}" for number in range(rows)],
            "age": age,
            "income": income,
            "hours": hours,
            "region": np.array(["north", "south", "east"])[segment],
            "sex": np.where(rng.random(rows) < np.array([0.85, 0.2, 0.3])[segment], "F", "M"),
        }
    )


def encoded(encoder, frame):
    return encoder.encode(encoder.read(frame))
