"""The checks of the table's columns: faults that the preparation has left, with the flags that mend them."""

import shlex
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from rai_tracker.algorithms.clustering import variance_shares
from rai_tracker.data.columns.codes import possible_codes
from rai_tracker.data.columns.leaks import told_shares
from rai_tracker.data.columns.values import words_flag
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.data.encoding.features import Number
from rai_tracker.data.encoding.preparation import repeated_quantities
from rai_tracker.data.own_columns import measured_columns, prepared_features
from rai_tracker.evaluation.checks.contract import Found, ModelCase, NotApplicable, NotTested, Stage, TableCase, check
from rai_tracker.wording import listed

_SHAPING_SHARE = 0.2
"""Of a column's variance between the clusters, from which its faults matter to them."""
_DROWNING_SHARE = 0.5
_FEWEST_TAIL_VALUES = 10
"""A count from 0 to 3 may be lopsided, but has no tail for a log to shorten."""
_MOST_FLAGS = 4


@check("Some numbers look like codes for no answer", Stage.TABLE)
def coded_missing(case: TableCase) -> Iterator[Found]:
    """A value such as 999 lies far from the others, and may stand for "no answer".

    If it does, add `--missing COL=999`.
    """
    found = {
        name: codes
        for name, column in case.dataset.table.items()
        if column.dtype.kind == "f" and (codes := possible_codes(column.to_numpy()))
    }
    if not found:
        return
    # A value that few people have is theirs, whatever it looks like.
    shown = {name: [code for code, rows in codes.items() if rows >= FEWEST_ROWS] for name, codes in found.items()}
    where = [f"{name} has {listed(codes) or 'a few values'}" for name, codes in shown.items()]
    flags = " ".join(words_flag("--missing", name, codes or ["CODE"]) for name, codes in list(shown.items())[:8])
    message = (
        f'{listed(where)} far from all other values, like a code for "no answer", which pulls the clusters to itself. '
        f"If it is one, add {flags}"
    )
    yield Found(message, {"columns": list(found), "codes": shown})


@check("A column gives the outcome away", Stage.TABLE)
def outcome_leak(case: TableCase) -> Iterator[Found]:
    """One feature alone predicts an outcome, with an AUC of 0.98 or a rank correlation of 0.9.

    Leave that feature out with `--drop`.
    """
    dataset, settings = case.dataset, case.settings
    if not dataset.outcomes:
        raise NotTested("no column is named in --outcome")
    features, bars = dataset.table[list(dataset.features)], (settings.leak_auc, settings.leak_correlation)
    leaks = {
        outcome: [name for name, share in told_shares(features, dataset.table[outcome], *bars).items() if share]
        for outcome in dataset.outcomes
    }
    if not (columns := list(dict.fromkeys(name for names in leaks.values() for name in names))):
        return
    claims = [
        f"{listed(names)} all but give{'s' * (len(names) == 1)} {outcome} away"
        for outcome, names in leaks.items()
        if names
    ]
    flags = " ".join(f"--drop {shlex.quote(name)}" for name in columns)
    details = {"columns": columns, "outcomes": [outcome for outcome, names in leaks.items() if names]}
    yield Found(f"{'; '.join(claims)}: {flags}", details)


@check("A few values drown out a column", Stage.TABLE)
def extreme_values(case: TableCase) -> Iterator[Found]:
    """A few outliers take up most of a column's spread, which hides the differences between the other rows.

    Add the `--transform` flag that the message gives.
    """
    _require_unmended(case.dataset)
    if advice := case.dataset.derive(_drowned):
        flags = [_transform_flag(name, kind) for name, kind in advice.items()]
        yield _found(f"A few extreme values drown out the rest of {_names(advice)}", advice, flags)


@check("A long tail shapes the segments", Stage.CHOSEN, Stage.INSPECT)
def skewed_column(case: TableCase) -> Iterator[Found]:
    """A column with a long tail shapes the clusters.

    Add the `--transform` flag that the message gives.
    """
    dataset, matters = case.dataset, _shaping_columns(case)
    skewed = [
        scored.column
        for scored, mended in _features(dataset)
        if scored.column in matters and scored.transform is None and mended.transform and mended.transform.unit
    ]
    if skewed := [name for name in skewed if dataset.sample.table[name].nunique() >= _FEWEST_TAIL_VALUES]:
        claim = f"{_names(skewed)} {'has a long tail' if len(skewed) == 1 else 'have long tails'}"
        # A column takes one transform, so both findings must advise the same.
        yield _found(claim, skewed, [_transform_flag(n, dataset.derive(_drowned).get(n, "log")) for n in skewed])


@check("One quantity counts several times", Stage.CHOSEN, Stage.INSPECT)
def redundant_columns(case: TableCase) -> Iterator[Found]:
    """Several columns measure the same thing, so it counts several times and shapes the clusters.

    Add the `--weight` flags that the message gives.
    """
    dataset, matters = case.dataset, _shaping_columns(case)
    unweighted = {
        mended.column: mended.coordinates(dataset.sample.numbers(mended.column))
        for _, mended in _features(dataset)
        if mended.column not in dataset.encoder.weights
    }
    if repeated := [names for names in repeated_quantities(unweighted) if matters.intersection(names)]:
        claim = f"{'; '.join(map(_names, repeated))} record one quantity{' each' * (len(repeated) > 1)}"
        flags = [f"--weight {shlex.quote(f'{n}={len(names) ** -0.5:.2g}')}" for names in repeated for n in names]
        yield _found(claim, [name for names in repeated for name in names], flags)


def _require_unmended(dataset: Dataset) -> None:
    if not dataset.derive(measured_columns):
        raise NotApplicable("no feature is a number")
    if dataset.space.encoding == "robust":
        raise NotApplicable("this scoring mends the columns")
    if dataset.space.encoding != "standard":
        raise NotTested(f"the {dataset.space.encoding} encoding takes the columns as they are")


def _drowned(dataset: Dataset) -> dict[str, str]:
    """The columns with extreme values, each with the transform that mends it."""
    advice = {}
    for scored, mended in _features(dataset):
        if mended.transform and mended.transform.bounds and scored.transform is None:
            numbers, (low, high) = scored.transformed(dataset.numbers(scored.column)), mended.transform.bounds
            squares = np.square(numbers - scored.fill)
            if squares[(numbers < low) | (numbers > high)].sum() > _DROWNING_SHARE * squares.sum():
                advice[scored.column] = "clip" if mended.transform.unit is None else "rank"
    return advice


def _transform_flag(column: str, kind: str) -> str:
    return f"--transform {shlex.quote(f'{column}={kind}')}"


def _shaping_columns(case: TableCase) -> set[str]:
    """The numbers that shape this clustering; without one, all."""
    _require_unmended(case.dataset)
    features = [scored for scored, _ in _features(case.dataset)]
    if not isinstance(case, ModelCase):
        return {feature.column for feature in features}
    if case.algorithm is None:
        raise NotTested("this model was not fitted here")
    if case.algorithm.columns != "scored":
        raise NotApplicable(f"{case.algorithm.name} mends the columns for itself")
    sample = case.clustering.sample
    points = np.column_stack([feature.coordinates(sample.dataset.numbers(feature.column)) for feature in features])
    shares = zip(features, variance_shares(points, sample.codes), strict=True)
    return {feature.column for feature, share in shares if share >= _SHAPING_SHARE}


def _features(dataset: Dataset) -> list[tuple[Number, Number]]:
    """Each number as it is scored, and as it would be mended."""
    scored = {feature.column: feature for feature in dataset.encoder.encodings if isinstance(feature, Number)}
    return [(scored[f.column], f) for f in dataset.derive(prepared_features, "numbers") if isinstance(f, Number)]


def _names(columns: Collection[str]) -> str:
    return listed(list(columns), most=_MOST_FLAGS)


def _found(claim: str, columns: Collection[str], flags: Sequence[str]) -> Found:
    advice = " ".join(flags) if len(flags) <= _MOST_FLAGS else "scoring=robust mends them all"
    return Found(f"{claim}: {advice}", {"columns": list(columns), "flags": list(flags)})
