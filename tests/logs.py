import numpy as np
import pandas as pd

KINDS = pd.DataFrame(
    {
        "orders": [24, 3, 8],
        "first": [0, 0, 600],
        "last": [720, 200, 720],
        "amount": [25, 60, 160],
        "web": [0.2, 0.5, 0.9],
    },
    index=["regular", "lapsed", "new"],
)


def orders(people=150, seed=0, rows_each=None):
    """An order log of three kinds of customer, in order of time, and each row's kind. `sex` is random."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=people)
    rows = 1 + rng.poisson(KINDS["orders"].to_numpy()[kind]) if rows_each is None else rows_each
    person = np.repeat(np.arange(people), rows)
    own = KINDS.iloc[kind[person]].reset_index(drop=True)
    log = pd.DataFrame(
        {
            "customer_id": [f"KUND{7001 + 13 * number}" for number in person],
            "nickname": [f"Zaphod{number}x Quux" for number in person],
            "sex": rng.choice(["F", "M"], people)[person],
            "date": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(own["first"], own["last"] + 1), "D"),
            "amount": (own["amount"] * rng.lognormal(0, 0.15, people)[person] * rng.lognormal(0, 0.2, len(own))).round(
                2
            ),
            "channel": np.where(rng.random(len(own)) < own["web"], "web", "shop"),
            "kind": kind[person],
        }
    ).sort_values("date", kind="stable", ignore_index=True)
    log.insert(0, "order_no", 500_001 + log.index)
    return log, log.pop("kind").to_numpy()
