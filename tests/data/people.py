"""A small table with a column of every kind, and ways to save it."""

import numpy as np
import pandas as pd

from rai_tracker.data.settings import Roles

ROLES = Roles(sensitive=("sex",))


def people(rows=80):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": [f"{number:05d}" for number in rng.permutation(9000)[:rows]],
            "âge": rng.integers(18, 80, rows),
            "sex": rng.choice(["F", "M"], rows),
            "income": rng.uniform(-2000, 90_000, rows).round(2),
            "share": rng.uniform(0, 100, rows).round(1),
            "city": rng.choice(["Köln", "São Paulo", "Paris, TX", "None"], rows),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D"),
        }
    )


def saved(folder, content, name="people.csv", encoding="utf-8"):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False, lineterminator="\n")
    (folder / name).write_bytes(content.encode(encoding) if isinstance(content, str) else content)
    return folder / name
