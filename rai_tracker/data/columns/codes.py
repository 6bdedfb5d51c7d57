"""Numbers and words that stand for "no answer": surely, where no real value could be meant, or possibly."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pyarrow.compute as pc

from rai_tracker.data.columns.names import is_never_zero, name_words, names_an_amount
from rai_tracker.data.columns.scales import NON_ANSWERS
from rai_tracker.data.columns.values import NO_NUMBER
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.data.files.cells import Cells, cell_text
from rai_tracker.data.files.numerals import are_all_numbers
from rai_tracker.data.files.text import fold

Tally = dict[float, int]
"""A column's values in rising order, each with its rows."""
_HIGH = re.compile(r"9+[7-9]|99+\.99?|88+|77+")
_MAY_BE_HIGH = re.compile(rf"{_HIGH.pattern}|9+6|[89]")
_LOW = re.compile(r"-([1-9]|9+[6-9]|99+\.99?|88+|77+|66+)")
_FEWEST_ITEMS = 3
_MANY_VALUES = 10
_MOST_WORDS = 30
_PLACES = {"country", "nation", "nationality", "iso", "continent", "region", "territory", "market", "geo", "land"}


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
    # A value that fewer people have, in all columns together, is theirs, whatever it looks like.
    common = {name: [code for code in sorted(codes) if rows[code] >= FEWEST_ROWS] for name, codes in found.items()}
    return {name: list(map(cell_text, codes)) for name, codes in common.items() if codes}


def _may_hold_codes(name: str, numbers: np.ndarray) -> bool:
    """Spares most columns a sort."""
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    is_short_scale = low >= 0 and high in range(10)
    return is_short_scale or _is(_LOW, low) or _is(_MAY_BE_HIGH, high) or (low == 0 and is_never_zero(name))


def _tally(numbers: np.ndarray) -> Tally:
    values, rows = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    return dict(zip(values.tolist(), rows.tolist(), strict=True))


def _is(pattern: re.Pattern[str], value: float) -> bool:
    return bool(pattern.fullmatch(cell_text(value)))


def _parted(tally: Tally, high: re.Pattern[str], least_gap: float) -> tuple[Tally, Tally, Tally]:
    """The low codes, the real values, and what looks like a code beyond a gap of this share of their range."""
    values = list(tally)
    start = next((at for at, value in enumerate(values) if not _is(_LOW, value)), len(values))
    end = len(values)
    while end > start and _is(high, values[end - 1]):
        end -= 1
    if end - start < 2:
        return {}, tally, {}
    # Among ages, 88 is an age even where 999 is a code.
    while end < len(values) and values[end] - values[end - 1] <= max(1, least_gap * (values[end - 1] - values[start])):
        end += 1
    low, real, above = ({v: tally[v] for v in part} for part in (values[:start], values[start:end], values[end:]))
    return low if low and _are_low_codes(low, real) else {}, real, above


def _outlying(name: str, tally: Tally) -> list[float]:
    """The codes that lie beyond one column's own values."""
    low, real, high = _parted(tally, _HIGH, 0.5)
    codes = [*low, *(high if high and _are_high_codes(name, list(high), real) else ())]
    if is_never_zero(name) and len(real) > 1 and min(real) == 0 and sorted(real)[1] > _median(real) / 10:
        codes.append(0.0)
    return codes


def possible_codes(numbers: np.ndarray) -> dict[str, int]:
    """Each with its rows. They include the sure ones, and those that only the user can tell from real values."""
    if not _may_hold_codes("", numbers):
        return {}
    low, real, high = _parted(_tally(numbers), _MAY_BE_HIGH, 0.25)
    are_prices = len(real) < _MANY_VALUES and all(value % 10 == 9 for value in real)
    is_far = bool(high) and min(high) > max(100, 2 * max(real) - min(real))
    codes = low if sum(low.values()) >= FEWEST_ROWS else {}
    codes |= high if not are_prices and (is_far or sum(high.values()) >= FEWEST_ROWS) else {}
    return {cell_text(code): rows for code, rows in codes.items()}


def _are_low_codes(codes: Tally, real: Tally) -> bool:
    first, second, *_ = values = list(real)
    gap = first - max(codes)
    if max(codes) <= -66:
        return gap > values[-1] - first
    # A scale or a balance that merely reaches below zero does so in steps as small as its others.
    is_spike = len(real) >= _MANY_VALUES and len(codes) == 1 and sum(codes.values()) > 3 * max(real.values())
    return first >= 0 and (is_spike or (gap > max(1, second - first) and list(codes) != [-value for value in values]))


def _are_high_codes(name: str, codes: list[float], real: Tally) -> bool:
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


def _median(tally: Tally) -> float:
    rows = np.cumsum(list(tally.values()))
    return list(tally)[int(np.searchsorted(rows, rows[-1] / 2))]


def _block_codes(tallies: Mapping[str, Tally]) -> dict[str, list[float]]:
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


def non_answers_among_numbers(cells: Cells) -> tuple[str, ...]:
    """Such as "Don't know" on a scale from 1 to 5."""
    if cells.numbers is not None or cells.holds_dates:
        return ()
    has_digit = pc.match_substring_regex(cells.texts, r"\d")
    numbers, rest = cells.texts.filter(has_digit), cells.texts.filter(pc.invert(has_digit))
    words = set(map(fold, rest[:_MOST_WORDS].to_pylist())).difference(NO_NUMBER)
    found = tuple(word for word in NON_ANSWERS if fold(word) in words)
    is_only_those = 0 < len(found) == len(words) and len(numbers) > 1
    return found if is_only_those and are_all_numbers(numbers) else ()


def has_missing_na(cells: Cells, *, quoted: bool) -> bool:
    """Whether `NA` is no answer here. In quotes it is a value, and so it is as Namibia or North America."""
    texts = set(cells.texts.to_pylist()) - {""}
    if quoted or "NA" not in texts:
        return quoted and cells.array.null_count > 0 and "NA" not in texts
    is_place = not _PLACES.isdisjoint(name_words(cells.name))
    codes = [text for text in texts - {"NA"} if re.fullmatch("[A-Z]{2,5}" if is_place else "[A-Z]{2}|EMEA|APAC", text)]
    return 2 * len(codes) < len(texts) or (len(codes) < 2 and not is_place)
