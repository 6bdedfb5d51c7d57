"""Long tails, extreme values and repeated columns that the ruler leaves unmended, each with the flag that mends it."""

import shlex
from collections.abc import Collection, Sequence

import numpy as np

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.algorithms.variance import variance_shares
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.encoding.features import Feature
from rai_tracker.data.encoding.preparation import repeated_quantities
from rai_tracker.data.own_columns import measured_columns, prepared_features
from rai_tracker.evaluation.record import Finding
from rai_tracker.wording import listed, shortened

_SHAPING_SHARE = 0.2
"""Of a column's variance between the clusters, from which its blemish matters to them."""
_DROWNING_SHARE = 0.5
_FEWEST_TAIL_VALUES = 10
"""A count from 0 to 3 may be lopsided, but has no tail for a log to shorten."""
_MOST_FLAGS = 4


def extreme_findings(dataset: Dataset) -> list[Finding]:
    """These matter whatever the model, as the other rows' differences in that column are lost."""
    if not (advice := dataset.derive(_drowned)):
        return []
    flags = [_transform_flag(name, kind) for name, kind in advice.items()]
    return [_finding("extreme_values", f"A few extreme values drown out the rest of {_names(advice)}", advice, flags)]


def _drowned(dataset: Dataset) -> dict[str, str]:
    """The columns with extreme values, each with the transform that mends it."""
    advice = {}
    for ruled, mended in _features(dataset):
        if mended.transform and mended.transform.bounds and ruled.transform is None:
            numbers, (low, high) = ruled.transformed(dataset.numbers(ruled.column)), mended.transform.bounds
            squares = np.square(numbers - ruled.fill)
            if squares[(numbers < low) | (numbers > high)].sum() > _DROWNING_SHARE * squares.sum():
                advice[ruled.column] = "clip" if mended.transform.unit is None else "rank"
    return advice


def _transform_flag(column: str, kind: str) -> str:
    return f"--transform {shlex.quote(f'{column}={kind}')}"


def shaping_findings(dataset: Dataset, clustering: Clustering | None = None) -> list[Finding]:
    """Of the columns that shape this clustering; without one, of all."""
    if not (features := _features(dataset)):
        return []
    matters = {ruled.column for ruled, _ in features}
    if clustering is not None:
        sample = clustering.sample
        points = np.column_stack([ruled.coordinates(sample.dataset.numbers(ruled.column)) for ruled, _ in features])
        shares = zip(features, variance_shares(points, sample.codes), strict=True)
        matters = {ruled.column for (ruled, _), share in shares if share >= _SHAPING_SHARE}
    findings = []
    skewed = [
        ruled.column
        for ruled, mended in features
        if ruled.column in matters and ruled.transform is None and mended.transform and mended.transform.unit
    ]
    skewed = [name for name in skewed if dataset.sample.table[name].nunique() >= _FEWEST_TAIL_VALUES]
    if skewed:
        claim = f"{_names(skewed)} {'has a long tail' if len(skewed) == 1 else 'have long tails'}"
        # A column takes one transform, so both findings must advise the same.
        flags = [_transform_flag(name, dataset.derive(_drowned).get(name, "log")) for name in skewed]
        findings.append(_finding("skewed_column", claim, skewed, flags))
    unweighted = {
        mended.column: mended.coordinates(dataset.sample.numbers(mended.column))
        for _, mended in features
        if mended.column not in dataset.encoder.weights
    }
    if repeated := [names for names in repeated_quantities(unweighted) if matters.intersection(names)]:
        claim = f"{'; '.join(map(_names, repeated))} record one quantity{' each' * (len(repeated) > 1)}"
        flags = [f"--weight {shlex.quote(f'{n}={len(names) ** -0.5:.2g}')}" for names in repeated for n in names]
        findings.append(_finding("redundant_columns", claim, [n for names in repeated for n in names], flags))
    return findings


def _features(dataset: Dataset) -> list[tuple[Feature, Feature]]:
    """Each number as the ruler has it, and as it would be mended. Only the standard ruler is meant to be mended."""
    if dataset.space.encoding != "standard" or not dataset.derive(measured_columns):
        return []
    ruled = {feature.column: feature for feature in dataset.encoder.encodings}
    return [(ruled[mended.column], mended) for mended in dataset.derive(prepared_features, "numbers")]


def _names(columns: Collection[str]) -> str:
    return listed([shortened(name) for name in columns], most=_MOST_FLAGS)


def _finding(code: str, claim: str, columns: Collection[str], flags: Sequence[str]) -> Finding:
    advice = " ".join(flags) if len(flags) <= _MOST_FLAGS else "scoring=robust mends them all"
    return Finding(code=code, message=f"{claim}: {advice}", details={"columns": list(columns), "flags": list(flags)})
