"""Tables to try things on: the one that a sweep uses when given none, and the tutorial's made-up customers."""

from pathlib import Path

import numpy as np
import pandas as pd

from rai_tracker.errors import DataError

# Regulars, who drop in; families, who order a large basket; and older customers, who seldom come.
_AGE = np.array([31, 42, 66])
_VISITS = np.array([26, 11, 6])
_BASKET = np.array([18, 120, 30])
_ONLINE = np.array([35, 70, 15])
_WOMEN = np.array([0.36, 0.66, 0.5])
_LEAVING = np.array([0.06, 0.12, 0.34])
_QUARTERS = {"customers.csv": (1, 1200, [0.45, 0.33, 0.22]), "next-quarter.csv": (2, 1500, [0.35, 0.4, 0.25])}


def demo_table() -> pd.DataFrame:
    """scikit-learn's 442 diabetes patients in their own units, without the outcome."""
    from sklearn.datasets import load_diabetes  # Slow to import, and rarely needed.

    return load_diabetes(as_frame=True, scaled=False).data


def customers(seed: int, rows: int, shares: list[float]) -> pd.DataFrame:
    random = np.random.RandomState(seed)  # Unlike a Generator's, its numbers are the same in every NumPy.
    kind = random.choice(len(shares), size=rows, p=shares)
    return pd.DataFrame(
        {
            "customer_id": [f"C{seed}{number:04}" for number in range(rows)],
            "age": random.normal(_AGE[kind], 6).clip(18).round().astype(int),
            "visits": 1 + random.poisson(_VISITS[kind]),
            "basket": random.lognormal(np.log(_BASKET[kind]), 0.4).round(2),
            "online_pct": random.normal(_ONLINE[kind], 10).clip(0, 100).round().astype(int),
            "years": random.uniform(0, 10, rows).round(1),
            "sex": np.where(random.random_sample(rows) < _WOMEN[kind], "F", "M"),
            "left": np.where(random.random_sample(rows) < _LEAVING[kind], "yes", "no"),
        }
    )


def write_customers() -> list[str]:
    """Into the working directory. Gives the files' names."""
    texts = {
        name: customers(*made).to_csv(index=False, lineterminator="\n").encode() for name, made in _QUARTERS.items()
    }
    for name, text in texts.items():
        if Path(name).exists() and Path(name).read_bytes() != text:
            raise DataError(f"The demo would replace your {name}. Run it in another folder.")
    for name, text in texts.items():
        Path(name).write_bytes(text)
    return list(texts)
