"""A table with values that under five people hold, and a search for them in all that an MLflow keeps."""

import io
import re
import string
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tests.people import people

FEATURES = "age,income,hours,town,street,bonus,claims,savings,seen,pension"
ROLES = [
    *("--sensitive", "sex", "--sensitive", "faith", "--sensitive", "sex*faith", "--id", "person"),
    *("--feature", FEATURES),
    *("--outcome", "verdict", "--outcome", "payout"),
]
_FIGURE = re.compile(rb"(?<![\w.])\d+(?:\.\d+)?(?:e[+-]?\d+)?(?![\w])")


@dataclass
class Planted:
    table: pd.DataFrame
    words: list[str]
    amounts: list[float]
    marked_rows: list[int]


def planted(seed):
    rng = np.random.default_rng(seed)
    table = people(seed=seed).rename(columns={"region": "town"}).astype({"income": float})
    rows, words, amounts, marked = len(table), [], [], []
    free = iter(rng.permutation(rows).tolist())

    def plant(column, value, holders=1):
        marked.extend(chosen := [next(free) for _ in range(holders)])
        table.loc[chosen, column] = value

    def word():
        words.append("".join(rng.choice(list(string.ascii_lowercase), 10)).title())
        return words[-1]

    def amount(size):
        amounts.append(round(size * rng.uniform(1, 9), 2))
        return amounts[-1]

    table["street"] = rng.choice(["High", "Mill", "Park"], rows)
    table["faith"] = rng.choice(["none", "some"], rows)
    table["verdict"] = rng.choice(["stays", "leaves"], rows)
    table["seen"] = (pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D")).astype(str)
    table[["bonus", "claims", "savings", "payout"]] = 0.0
    table["pension"] = np.nan
    for holders in (1, 2, 4):
        plant("town", word(), holders)
    for _ in range(32):  # More than are kept apart, so some have an axis and some are pooled.
        plant("street", word())
    plant("sex", word())
    plant("faith", word(), rng.integers(2, 5))
    plant("verdict", word(), rng.integers(1, 5))
    plant("bonus", amount(1e5))
    plant("income", amount(1e9))
    for column, count in (("claims", 2), ("payout", 2), ("pension", 3), ("savings", 8)):
        for _ in range(count):
            plant(column, amount(1e6))
    words.append(f"19{rng.integers(10, 40)}-0{rng.integers(1, 10)}-{rng.integers(10, 29)}")
    plant("seen", words[-1])
    return Planted(table, words, amounts, marked)


def held_by_mlflow(store="rai-runs"):
    files = [*Path(store).glob("mlflow.db*"), *Path(store, "artifacts").rglob("*")]
    return {str(file): file.read_bytes() for file in files if file.is_file() and file.suffix not in (".py", ".pyc")}


def leaks(plant, files):
    """Each marker found as it is, or as the mean, spread or midpoint that gives it back."""
    rows = len(plant.table)
    factors = np.array([1, 1 / 2, 1 / 5, 1 / rows, np.sqrt(rows - 1) / rows])
    telling = [(amount, amount * factor) for amount in plant.amounts for factor in factors]
    for column in ("claims", "payout", "income"):
        telling += [(column, plant.table[column].mean()), (column, plant.table[column].std(ddof=0))]
    found = set()
    for name, content in files.items():
        lowered = content.lower()
        found |= {(Path(name).name, word) for word in plant.words if word.lower().encode() in lowered}
        figures = _figures(name, content)
        for marker, figure in telling:
            # Shown to the unit, a small figure could be any count.
            near = (np.abs(figures - figure) <= 1e-8 * figure) | (figure > 1e5) & (figures == round(figure))
            found |= {(Path(name).name, marker)} if near.any() else set()
    return found


def _figures(name, content):
    if name.endswith(".npz"):
        return np.abs(np.concatenate([array.ravel() for array in np.load(io.BytesIO(content)).values()]))
    return np.array(
        [float(figure) for text in (content, content.replace(b",", b"")) for figure in _FIGURE.findall(text)]
    )
