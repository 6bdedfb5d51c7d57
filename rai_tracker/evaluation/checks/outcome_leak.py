"""Features that all but give an outcome away."""

import shlex
from collections.abc import Iterator

import numpy as np
import pandas as pd

from rai_tracker.evaluation.checks.contract import Found, NotTested, Stage, TableCase, check
from rai_tracker.evaluation.checks.settings import FindingSettings
from rai_tracker.wording import listed, shortened

_MOST_ROWS = 10_000
_FEWEST_ROWS = 10
_MOST_VALUES = 10


@check("A column gives the outcome away", Stage.TABLE)
def outcome_leak(case: TableCase) -> Iterator[Found]:
    """One feature gives an outcome away, at an AUC of 0.98 or a rank correlation of 0.9.

    `--drop` it.
    """
    dataset, settings = case.dataset, case.settings
    if not dataset.outcomes:
        raise NotTested("no column is named in --outcome")
    rows = dataset.drawn_rows(_MOST_ROWS)
    table = dataset.table if rows is None else dataset.table.take(rows).reset_index(drop=True)
    leaks = {
        outcome: [name for name in dataset.features if _gives_away(table[name], table[outcome], settings)]
        for outcome in dataset.outcomes
    }
    if not (columns := list(dict.fromkeys(name for names in leaks.values() for name in names))):
        return
    claims = [
        f"{listed([shortened(name) for name in names])} all but give{'s' * (len(names) == 1)} {outcome} away"
        for outcome, names in leaks.items()
        if names
    ]
    flags = " ".join(f"--drop {shlex.quote(name)}" for name in columns)
    details = {"columns": columns, "outcomes": [outcome for outcome, names in leaks.items() if names]}
    yield Found(f"{'; '.join(claims)}: {flags}", details)


def _gives_away(feature: pd.Series, outcome: pd.Series, settings: FindingSettings) -> bool:
    known = outcome.notna()
    feature, outcome = feature[known], outcome[known]
    if not isinstance(outcome.dtype, pd.CategoricalDtype) and outcome.nunique() > 2:
        ranks = outcome.rank()
        guesses = _guesses(feature, ranks)
        return guesses.nunique() > 1 and bool(abs(guesses.corr(ranks)) >= settings.leak_correlation)
    sizes = outcome.value_counts().head(_MOST_VALUES)
    classes = sizes.index[(sizes >= _FEWEST_ROWS) & (len(outcome) - sizes >= _FEWEST_ROWS)]
    return any(_auc(feature, outcome == value) >= settings.leak_auc for value in classes)


def _auc(feature: pd.Series, is_member: pd.Series) -> float:
    ranks = _guesses(feature, is_member.astype(float))
    area = (ranks[is_member].mean() - (is_member.sum() + 1) / 2) / (~is_member).sum()
    return float(max(area, 1 - area))


def _guesses(feature: pd.Series, target: pd.Series) -> pd.Series:
    """The ranks of what the feature says of the target. A category's mean comes from the other half of the rows."""
    if not isinstance(feature.dtype, pd.CategoricalDtype):
        # That a value is missing can be what tells.
        sides = [feature.rank(na_option=side) for side in ("top", "bottom")[: 1 + feature.hasnans]]
        return max(sides, key=lambda ranks: abs(ranks.cov(target)))
    codes, is_odd = feature.cat.codes, np.random.default_rng(0).random(len(feature)) < 0.5
    guesses = pd.Series(np.nan, index=feature.index)
    for half in (is_odd, ~is_odd):
        guesses[half] = codes[half].map(target[~half].groupby(codes[~half]).mean())
    return guesses.fillna(target.mean()).rank()
