"""Why each row is in its cluster, from the same arithmetic that placed it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rai_tracker.data.columns.dates import as_numbers, day_text
from rai_tracker.data.columns.values import Levels, Reading, Values
from rai_tracker.data.files.cells import cell_text
from rai_tracker.prediction.leaf_words import leaf_words
from rai_tracker.prediction.model import Model
from rai_tracker.prediction.rules.rule import Rule
from rai_tracker.prediction.rules.tree import Tree

NO_EXACT_REASON = "no exact reason: this model's rule was learned"
NAMED_COLUMNS = 3
_LEAST_SHOWN = 0.005


def explanations(model: Model, values: Mapping[str, Values], *, ignore_groups: bool) -> pd.DataFrame:
    """`why` and `runner_up` for columns that are already read. A model of one cluster has no runner-up."""
    points = model.encoder.encode(values).points
    rule, groups = model.rule_for(len(points), None if ignore_groups else model.group_codes(values))
    affinities = rule.affinities(points, groups)
    best = rule.best(affinities)
    is_rival = rule.clusters != rule.clusters[best, None]
    second = np.where(is_rival, affinities, -np.inf).argmax(axis=1)
    if not is_rival.any():
        why = ["the only cluster"] * len(points)
    elif isinstance(rule, Tree):
        why = np.array(leaf_words(rule, model.encoder), object)[best].tolist()
    elif model.learned:
        why = [NO_EXACT_REASON] * len(points)
    else:
        leads = _terms(rule, points, groups, best) - _terms(rule, points, groups, second)
        why = _in_words(model, values, leads, uses_groups=bool(groups.shape[1]))
    runner_up = pd.arrays.IntegerArray(rule.clusters[second].astype(np.int32), ~is_rival.any(axis=1))
    return pd.DataFrame({"why": pd.array(why, "str"), "runner_up": runner_up})


def _terms(rule: Rule, points: np.ndarray, groups: np.ndarray, components: np.ndarray) -> np.ndarray:
    terms = np.empty((len(points), points.shape[1] + groups.shape[1] + 1))
    for component in np.unique(components):
        rows = components == component
        terms[rows] = rule.terms(points[rows], groups[rows], component)
    return terms


def _in_words(model: Model, values: Mapping[str, Values], leads: np.ndarray, *, uses_groups: bool) -> list[str]:
    """The columns that most favour each row's cluster. With `all else`, the figures add up to its lead."""
    encoder, groupings = model.encoder, model.audited if uses_groups else {}
    widths = [len(feature.axes) for feature in encoder.encodings] + [len(groups) for groups in groupings.values()]
    by_column = np.add.reduceat(leads[:, :-1], np.cumsum([0, *widths[:-1]]), axis=1)
    top = np.argsort(-by_column, axis=1, kind="stable")[:, :NAMED_COLUMNS]
    figures = np.take_along_axis(by_column, top, axis=1)
    figures[figures < _LEAST_SHOWN] = 0
    names = np.array([*encoder.features, *(f"balancing {name}" for name in groupings)], object)[top]
    for place, column in enumerate(encoder.features):
        rows, ranks = np.nonzero(top == place)
        names[rows, ranks] += " is " + _shown(values[column], rows, encoder.readings[column])
    rest = np.round(leads.sum(axis=1) - figures.sum(axis=1), 2) + 0.0
    return [
        "".join(f"{name} ({figure:+.2f}); " for name, figure in zip(named, parts, strict=True) if figure)
        + f"all else ({other:+.2f})"
        for named, parts, other in zip(names.tolist(), figures.tolist(), rest.tolist(), strict=True)
    ]


def _shown(values: Values, rows: np.ndarray, reading: Reading) -> np.ndarray:
    """These rows' values as text."""
    if isinstance(values, Levels):
        return np.array([*values.labels, "missing"], object)[values.codes[rows]]
    distinct, codes = np.unique(as_numbers(values[rows]), return_inverse=True)
    if reading.order:
        return np.array(["missing", *reading.order], object)[np.nan_to_num(distinct).astype(int)[codes]]
    written = day_text if reading.kind == "date" else cell_text
    return np.array(["missing" if np.isnan(value) else written(value) for value in distinct.tolist()], object)[codes]
