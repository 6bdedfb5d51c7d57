"""What stored models give away, and what hiding it costs: rows that rounding moves, and the membership test."""

from collections.abc import Iterable
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from sklearn.metrics import roc_auc_score

from benchmarks.measuring import DATA
from benchmarks.predict import catalogue, stored
from rai_tracker.algorithms.publishing import commonest
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles, Space
from rai_tracker.errors import RaiTrackerError
from rai_tracker.prediction.model import Model
from tests.people import encoded

SEEDS = 10
MODELS: dict[str, tuple[str, dict[str, object]]] = {
    "kmeans": ("kmeans", {}),
    "rules": ("rules", {}),
    "classes": ("classes", {}),
    **{
        kind: ("gaussian_mixture", {"covariance_type": kind, "reg_covar": 0.01})
        for kind in ("tied", "diag", "spherical")
    },
}
OTHERS: dict[str, tuple[str, dict[str, object]]] = {
    "full": ("gaussian_mixture", {"covariance_type": "full", "reg_covar": 0.01}),
    **{name: (name, {}) for name in ("agglomerative", "kmedoids")},
}


def with_count(name: str, params: dict[str, object], count: int) -> dict[str, object]:
    return params | {catalogue()[name].count or "n_clusters": count}


def moved(names: Iterable[str] = MODELS) -> None:
    """The share of rows that the stored rule places otherwise than its estimator, at 3 and at 6 clusters."""
    for file in sorted(path for path in DATA.rglob("*.csv*") if ".labels" not in path.name):
        try:
            dataset = prepare(file, Roles(), Space(encoding="robust")).dataset
        except RaiTrackerError:  # It needs flags.
            continue
        shares = []
        for title in names:
            name, params = MODELS[title]
            fits = [stored(name, dataset, **with_count(name, params, count))[1] for count in (3, 6)]
            own = [np.mean(commonest(f.labels, f.raw_labels())[f.raw_labels()] != f.labels) for f in fits if f.rule]
            shares.append(f"{title} {'/'.join(f'{share:.2%}' for share in own) or 'no exact rule'}")
        print(f"{file.name[:24]:24} {len(dataset):6,}  {'  '.join(shares)}", flush=True)


def membership_aucs(model: Model, members: pd.DataFrame, others: pd.DataFrame) -> dict[str, float]:
    """How well each simple score tells the two apart. `margin` is the lead of a row's cluster over the next."""
    table = encoded(model.encoder, pd.concat([members, others]))
    affinities = np.sort(model.rule.affinities(table), axis=1)
    own, total = affinities[:, -1], logsumexp(affinities, axis=1)
    scores = {"margin": own - affinities[:, -2], "fit": own}
    if model.rule.kind == "centres":
        scores["fit"] = own - np.square(table.points).sum(axis=1)  # Minus the squared distance.
    if model.rule.has_probability:
        scores |= {"probability": own - total, "likelihood": total}
    return {name: roc_auc_score(np.arange(len(table)) < len(members), score) for name, score in scores.items()}


def people(rows: int, apart: float, answers: int, seed: int) -> pd.DataFrame:
    """Four overlapping segments in 20 columns of numbers, or of so many answers each."""
    rng = np.random.default_rng(seed)
    numbers = apart * rng.normal(size=(4, 20))[rng.integers(4, size=rows)] + rng.normal(size=(rows, 20))
    table = pd.DataFrame(numbers).add_prefix("q")
    return table.apply(pd.qcut, q=answers, labels=list("abcdefgh"[:answers])).astype(str) if answers else table


def membership(names: Iterable[str] = (*MODELS, *OTHERS)) -> None:
    for rows, answers, apart in product((300, 3_000), (0, 4), (0.7, 0.0)):
        aucs: dict[str, list[dict[str, float]]] = {}
        for seed in range(SEEDS if rows < 1_000 else 3):
            table = people(rows + 3_000, apart, answers, seed)
            dataset = prepare(table[:rows]).dataset
            for title in names:
                name, params = (MODELS | OTHERS)[title]
                model = stored(name, dataset, **with_count(name, params, 4))[0]
                aucs.setdefault(title, []).append(membership_aucs(model, table[:rows], table[rows:]))
        print(f"{rows:,} x 20 {'categories' if answers else 'numbers'}, {'four' if apart else 'no'} segments:")
        means = pd.DataFrame({title: pd.DataFrame(own).mean() for title, own in aucs.items()})
        print(means.round(3).to_string(na_rep=""), flush=True)


def main() -> None:
    moved()
    membership()
