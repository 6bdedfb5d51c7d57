"""A generated table with every kind of column, and models fitted to it."""

import numpy as np
import pandas as pd

from rai_tracker.algorithms.fit import Candidate
from rai_tracker.algorithms.space import default_params
from rai_tracker.config.build import build_algorithm
from rai_tracker.config.compose import compose
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import ReadOptions, Roles
from rai_tracker.prediction.build import build_model

ALGORITHMS = (
    *("kmeans", "minibatch_kmeans", "kmedoids", "agglomerative", "birch", "dbscan", "hdbscan", "gaussian_mixture"),
    *("spectral", "grid", "fair_kmeans", "fairlets", "hst_fairlets", "signed", "ccbounds"),
    *("rules", "fair_rules", "fair_centres"),
)
INCOME = "revenu, en € ${x}"
ROLES = Roles(sensitive=("sex",), categorical=("ward",), id=("person",))
SURVEY = ReadOptions(
    ordered={"mood": ("Très mal", "So so", "Good", "Very good"), "school": ("Basic", "Higher")},
    missing={"mood": ("Refused",), "hours": ("999",), "ward": ("99",), "job": ("won't say",), "left": ("1900-01-01",)},
)


def people(rows=240, seed=0):
    """Three segments, of which the first is mostly women."""
    rng = np.random.default_rng(seed)
    segment = rng.integers(3, size=rows)
    days = 400 * segment + rng.integers(300, size=rows)
    return pd.DataFrame(
        {
            "person": [f"P{seed}-{row:06d}" for row in range(rows)],
            "age": 25 + 18 * segment + rng.integers(12, size=rows),
            INCOME: np.round(rng.normal(30_000 + 15_000 * (segment == 1), 3_000), 2),
            "joined": (pd.Timestamp("2019-01-01") + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d"),
            "ward": rng.choice([10, 20, 30], rows),
            "plan": rng.choice(["basic", "65+", "<=50K"], rows),
            "sex": np.where(rng.random(rows) < np.where(segment == 0, 0.8, 0.35), "F", "M"),
        }
    )


def untidy_people(rows=240, seed=0, strangers=False):
    """With gaps, a category of uneven sizes and, among `strangers`, values that no fit has seen."""
    frame, rng = people(rows, seed).astype({"age": float, "ward": float}), np.random.default_rng([seed, 1])
    towns = ["Köln", "St John's", "Gießen", "Αθήνας", "São Paulo", "c:\\new", "276"]
    frame["town"] = rng.choice(towns, rows, p=[0.3, 0.22, 0.16, 0.1, 0.08, 0.07, 0.07])
    for column in ("age", INCOME, "joined", "ward", "plan"):
        frame.loc[rng.random(rows) < 0.1, column] = None
    if strangers:
        for column, value in {"town": "Oslo", "plan": "gold", "ward": 40, "sex": "X"}.items():
            frame.loc[rng.random(rows) < 0.1, column] = value
        for column in ("town", "sex"):
            frame.loc[rng.random(rows) < 0.1, column] = None
    return frame


def survey(rows=400, seed=0):
    """With worded scales, codes for "no answer" in every kind of column, and a job that two people hold."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "mood": rng.choice([*SURVEY.ordered["mood"], "Refused", None], rows),
            "school": rng.choice([*SURVEY.ordered["school"], None], rows),
            "hours": rng.choice([*range(10, 50), *[999] * 8], rows),
            "ward": rng.choice([10, 20, 30, 99], rows),
            "job": rng.choice(["clerk", "nurse", "Won't say"], rows),
            "left": pd.to_datetime(rng.choice(["2020-03-01", "2021-07-15", "2023-01-31", "1900-01-01"], rows)),
        }
    )
    frame.loc[:1, "job"] = "astronaut"
    return frame


def survey_dataset():
    return dataset_of(survey(), Roles(sensitive=("school",), categorical=("ward",)), options=SURVEY)


def dataset_of(frame, roles=ROLES, **settings):
    return prepare(frame, roles, **settings).dataset


def fitted(algorithm, dataset, **pinned):
    """The stored model and the fit, for an algorithm or its name."""
    algorithm = load_algorithm(algorithm) if isinstance(algorithm, str) else algorithm
    candidate = Candidate(algorithm, default_params(algorithm, dataset, pinned))
    fit = candidate.fit(dataset)
    return build_model(dataset, fit.labels, algorithm, fit), fit


def load_algorithm(name):
    return build_algorithm(name, compose().algorithm[name])
