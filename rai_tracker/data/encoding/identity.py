"""The `data_id`: equal for the same values in the same roles, however they were saved."""

import hashlib
import json
from collections.abc import Iterable, Mapping

import numpy as np

from rai_tracker.data.columns.values import Levels, Values
from rai_tracker.data.encoding.groups import GroupRule
from rai_tracker.data.files.cells import fold

_DROPPED_BITS = 20


def data_id(values: Mapping[str, Values], roles: Mapping[str, str], rules: Iterable[GroupRule]) -> str:
    columns = sorted((fold(name), roles[name], _digest(column)) for name, column in values.items())
    groupings = sorted(
        sorted((fold(cut.column), _digest(np.array(cut.edges, float)), cut.edge_goes_up) for cut in rule.cuts)
        for rule in rules
    )
    return hashlib.sha256(json.dumps([columns, groupings]).encode()).hexdigest()[:32]


def _digest(values: Values) -> str:
    if isinstance(values, Levels):
        head, body = json.dumps(values.keys), values.codes.astype("<i1" if len(values.keys) < 128 else "<i4")
    elif values.dtype.kind == "M":
        head, body = "date", values.astype("datetime64[us]").astype("<i8")
    else:
        head, body = "number", _rounded(values)
    digest = hashlib.sha256(head.encode())
    digest.update(body.data)
    return digest.hexdigest()


def _rounded(numbers: np.ndarray) -> np.ndarray:
    """Whole numbers exactly, fractions to about ten digits: spreadsheets and parsers disagree on the last ones."""
    numbers = numbers + 0.0  # One pattern for both zeros, and below for all NaNs.
    numbers[np.isnan(numbers)] = np.inf
    bits, whole = numbers.view(np.int64), numbers == np.rint(numbers)
    if not whole.all():
        bits = np.where(whole, bits, (bits + (1 << _DROPPED_BITS - 1)) & -(1 << _DROPPED_BITS))
    return bits.astype("<i8", copy=False)
