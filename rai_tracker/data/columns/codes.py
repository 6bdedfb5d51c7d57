"""Numbers that stand for "no answer", where no real value could be meant."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np

from rai_tracker.data.columns.names import is_never_zero, name_words, names_an_amount
from rai_tracker.data.files.cells import cell_text

_HIGH = re.compile(r"9+[7-9]|99+\.99?|88+|77+")
_LOW = re.compile(r"-([1-9]|9+[6-9]|99+\.99?|88+|77+|66+)")
_FEWEST_ROWS = 5
"""In all columns together. A value that fewer people have is theirs, whatever it looks like."""
_FEWEST_ITEMS = 3
_MANY_VALUES = 10


def missing_codes(columns: Mapping[str, np.ndarray]) -> dict[str, list[str]]:
    """Each column's codes, for the columns that have any."""
    tallies = {name: _tally(numbers) for name, numbers in columns.items() if _may_hold_codes(name, numbers)}
    found = {name: _outlying(name, tally) for name, tally in tallies.items()}
    rest = {name: {v: rows for v, rows in tally.items() if v not in found[name]} for name, tally in tallies.items()}
    for name, codes in _block_codes(rest).items():
        found[name] += codes
    rows = Counter[float]()
    for name, codes in found.items():
        rows.update({code: tallies[name].get(code, 0) for code in codes})
    common = {name: [code for code in sorted(codes) if rows[code] >= _FEWEST_ROWS] for name, codes in found.items()}
    return {name: list(map(cell_text, codes)) for name, codes in common.items() if codes}


def _may_hold_codes(name: str, numbers: np.ndarray) -> bool:
    """Spares most columns a sort."""
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    is_short_scale = low >= 0 and high in range(10)
    return is_short_scale or _is(_LOW, low) or _is(_HIGH, high) or (low == 0 and is_never_zero(name))


def _tally(numbers: np.ndarray) -> dict[float, int]:
    values, rows = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    return dict(zip(values.tolist(), rows.tolist(), strict=True))


def _is(pattern: re.Pattern[str], value: float) -> bool:
    return bool(pattern.fullmatch(cell_text(value)))


def _outlying(name: str, tally: dict[float, int]) -> list[float]:
    """The codes that lie beyond one column's own values."""
    values = list(tally)
    start = next((at for at, value in enumerate(values) if not _is(_LOW, value)), len(values))
    end = len(values)
    while end > start and _is(_HIGH, values[end - 1]):
        end -= 1
    if end - start < 2:
        return []
    # Among ages, 88 is an age even where 999 is a code.
    while end < len(values) and values[end] - values[end - 1] <= (values[end - 1] - values[start]) / 2:
        end += 1
    real = {value: tally[value] for value in values[start:end]}
    codes = values[:start] if start and _are_low_codes({v: tally[v] for v in values[:start]}, real) else []
    if end < len(values) and _are_high_codes(name, values[end:], real):
        codes += values[end:]
    if values[start] == 0 and is_never_zero(name) and values[start + 1] > _median(real) / 10:
        codes.append(0.0)
    return codes


def _are_low_codes(codes: dict[float, int], real: dict[float, int]) -> bool:
    first, second, *_ = values = list(real)
    gap = first - max(codes)
    if max(codes) <= -66:
        return gap > values[-1] - first
    # A scale or a balance that merely reaches below zero does so in steps as small as its others.
    is_spike = len(real) >= _MANY_VALUES and len(codes) == 1 and sum(codes.values()) > 3 * max(real.values())
    return first >= 0 and (is_spike or (gap > max(1, second - first) and list(codes) != [-value for value in values]))


def _are_high_codes(name: str, codes: list[float], real: dict[float, int]) -> bool:
    low, high = min(real), max(real)
    is_scale = list(real) == list(np.arange(low, min(high, low + _MANY_VALUES) + 1))
    if len(real) < _MANY_VALUES and not is_scale:  # A list of prices may well end in 99.
        return False
    if names_an_amount(name):
        return codes[0] >= max(9997, 5 * high) or (is_scale and codes[0] > 5 * high)
    if not is_scale and high - _median(real) > 4 * (_median(real) - low):  # A long tail may go on.
        return codes[0] > 5 * high
    if codes[0] < 100 and {"year", "yr"}.intersection(name_words(name)):
        return False
    return codes[0] - high > high - low or codes == [99] or codes[0] > 100


def _median(tally: dict[float, int]) -> float:
    rows = np.cumsum(list(tally.values()))
    return list(tally)[int(np.searchsorted(rows, rows[-1] / 2))]


def _block_codes(tallies: Mapping[str, dict[float, int]]) -> dict[str, list[float]]:
    """7, 8 or 9 beyond a gap, in items that share a short scale. In one column alone, they may be a count."""
    found: dict[str, list[float]] = {}
    for top in range(1, 8):
        codes = {7.0, 8.0, 9.0} - {top, top + 1}
        block = {name: t for name, t in tallies.items() if top in t and codes.union(range(top + 1)).issuperset(t)}
        used = [codes.intersection(tally) for tally in block.values()]
        at_top, rows = (sum(t[top] for t in block.values()), sum(sum(t.values()) for t in block.values()))
        if len(block) >= _FEWEST_ITEMS and sum(map(bool, used)) >= 2 and at_top >= 0.01 * rows:
            found |= dict.fromkeys(block, sorted(set().union(*used)))
    return found
