"""What kind of column this is: number, category, date, free text or id."""

import re
from dataclasses import dataclass, replace
from string import digits
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rai_tracker.data.columns.conventions import Conventions
from rai_tracker.data.columns.dates import DATE_ORDERS, names_a_day, parse_dates
from rai_tracker.data.columns.durations import Clock, likeliest_clock, parse_durations
from rai_tracker.data.columns.names import may_name_a_rank, name_words, names_a_code, names_a_key, names_a_serial
from rai_tracker.data.columns.roles import NamedColumns
from rai_tracker.data.columns.spellings import find_synonyms, has_stray_periods
from rai_tracker.data.columns.values import Reading, words_flag
from rai_tracker.data.files.cells import Cells, holds_character
from rai_tracker.data.files.numerals import mixed_signs

Kind = Literal["number", "category", "date", "text", "id"]
_FEW_VALUES = 10
_MANY_KEYS = 100
_CODE = r"^[A-Za-z]{1,3}[-.]?\d[\w.]*$"
_SUFFIXED = r"^\d{4,}-?[A-Z]{1,2}$"
_BIRTH = re.compile(r"\b(dob|born|birth ?(day|date)|date of birth|geburtsdatum)$")
_DAY = re.compile(
    r"^(date|fecha)\b|(?<!to )\bdate$|datum$|\b(joined|created|hired|registered|enrolled|signup|since|seen)$"
    r"|ed (at|on)$"
)
_RATIO = re.compile(r"ratio|odds|scale|score|split|dilution|titre|titer|aspect|verse|mix")


@dataclass(frozen=True)
class Guess:
    kind: Kind
    reading: Reading
    """How to read the column if it is used, be it an id or free text."""


def guess_column(cells: Cells, conventions: Conventions, named: NamedColumns, *, literal: bool) -> Guess:
    categorical, banded = cells.name in named.categorical, cells.name in named.bands
    category = Reading(kind="category", literal=literal)
    if cells.holds_dates:
        return Guess("category", category) if literal or categorical else Guess("date", Reading(kind="date"))
    number = Reading(kind="number", literal=literal)
    if not (cells.holds_numbers if literal else conventions.is_plain(cells)):
        present = ~(category if literal else number).absent(cells.texts)
        mark, values = conventions.numbers(cells)
        stray = present & np.isnan(values)
        if stray.any() or not present.any():
            if literal or categorical:
                return Guess("category", category)
            return _guess_words(cells, conventions, present, stray)
        number = replace(number, decimal=mark)
        if mixed_signs(cells.texts):
            conventions.notes.append(f"{cells.name!r} mixes units (currencies or percent); none is converted.")
    coded = replace(number, kind="category", numeric=True)
    if categorical:
        return Guess("category", coded)
    numbers = np.asarray(number.read(cells))
    if literal or banded:
        return Guess("number", number)
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers) or ((numbers == numbers.min()) | (numbers == numbers.max())).all():
        return Guess("category", coded)
    guesses = not conventions.table.layout.as_is
    if guesses and _are_serial_dates(cells.name, numbers):
        return Guess("date", replace(number, kind="date", serial=True))
    if _is_id(cells.name, numbers):
        return Guess("id", number)
    if guesses and cells.name not in named.transforms and _are_codes(cells, numbers):
        return Guess("category", coded)
    return Guess("number", number)


def _are_codes(cells: Cells, numbers: np.ndarray) -> bool:
    """Whole numbers that repeat, under a heading that says so. A class may be a rank, but no rank is written as 007."""
    if not names_a_code(cells.name) or 2 * len(cells.texts) > len(cells.array) or (numbers != np.rint(numbers)).any():
        return False
    return not may_name_a_rank(cells.name) or pc.match_substring_regex(cells.texts, r"^0\d+$").true_count > 0


def _are_serial_dates(name: str, numbers: np.ndarray) -> bool:
    """The days of living memory, under a heading that says so. Years, and counts of days, are smaller."""
    heading = " ".join(name_words(name))
    if _BIRTH.search(heading):
        return bool(numbers.min() > 0 and np.median(numbers) > 10_000 and numbers.max() < 60_000)
    return bool(_DAY.search(heading) and numbers.min() > 20_000 and numbers.max() < 60_000)


def _is_id(name: str, numbers: np.ndarray) -> bool:
    if not (names_a_key(name) or names_a_serial(name)):  # Then only a row counter: incomes are all distinct too.
        counts_up = numbers[0] >= 0 and numbers[0] % 1 == 0 and (np.diff(numbers) == 1).all()
        return bool(counts_up) and len(numbers) >= (_FEW_VALUES if numbers[0] <= 1 else 200)
    if numbers.min() < 0 or (numbers != np.rint(numbers)).any():
        return False
    distinct = len(pc.unique(numbers))
    return _is_key(name, distinct, len(numbers)) or distinct >= max(_FEW_VALUES, 0.95 * len(numbers))


def _is_key(name: str, distinct: int, rows: int) -> bool:
    return names_a_key(name) and distinct >= _FEW_VALUES and distinct > min(_MANY_KEYS, rows / 2)


def _guess_words(cells: Cells, conventions: Conventions, present: np.ndarray, stray: np.ndarray) -> Guess:
    category = Reading(kind="category")
    rows, distinct = cells.counts[present].sum(), int(present.sum())
    if not rows:
        return Guess("category", category)
    texts = cells.texts.filter(pa.array(present))
    guesses = not conventions.table.layout.as_is
    category = replace(category, periods=guesses and has_stray_periods(cells))
    if guesses and (synonyms := find_synonyms(cells)):
        return Guess("category", replace(category, synonyms=synonyms))
    if guesses and (clock := _clock(cells.name, texts, cells.counts[present])):
        _refuse_strays(cells, present & np.isnan(parse_durations(cells.texts, clock)), "time")
        return Guess("number", Reading(kind="number", clock=clock))
    if _mostly_dates(texts[:200], cells.counts[present][:200], any_spelling=guesses):
        order = conventions.date_order(cells)
        wrong = present & np.isnat(parse_dates(cells.texts, order))
        _refuse_strays(cells, wrong, f"date in the order {order or 'dmy'} (see --date-order)")
        return Guess("date", Reading(kind="date", date_order=order))
    if _is_key(cells.name, distinct, rows):
        return Guess("id", category)
    if guesses and distinct < rows and _are_suffixed_codes(cells, present, stray):
        return Guess("category", category)
    _refuse_stray_words(cells, conventions, present, stray)
    two_marks = stray.sum() < distinct and not pc.match_substring_regex(texts, r"^-?\d+([.,]\d+)?$").false_count
    if two_marks or (distinct > _FEW_VALUES and _share_one_unit(texts)):
        cells.refuse(
            stray,
            "so its numbers carry a unit, or mix decimal marks. Keep only the numbers, check --decimal, "
            "or name the column in --categorical or --drop.",
        )
    if distinct < _FEW_VALUES:
        return Guess("category", category)
    words = np.average(pc.count_substring(texts, " ").to_numpy() + 1, weights=cells.counts[present])
    if words < 1.5 and distinct >= 0.9 * rows:
        return Guess("id", category)
    unique_share = (cells.counts[present] == 1).sum() / rows
    if words >= 1.5 and unique_share > (0.2 if words >= 4 else 0.5):
        return Guess("text", category)
    return Guess("category", category)


def _share_one_unit(texts: pa.Array) -> bool:
    units = pc.extract_regex(texts, r"^[+-]?(?:\d+(?:[.,]\d+)?) ?(?P<unit>\D*)$")
    if units.null_count or len(found := pc.unique(units.field("unit"))) > 1:
        return False
    return bool(re.fullmatch(r"(?:[^\W_]|[°/]){0,8}", found[0].as_py()))


def _are_suffixed_codes(cells: Cells, present: np.ndarray, stray: np.ndarray) -> bool:
    """Whole numbers with 68910B among them. One letter alone may be a unit, unless the heading says it is a code."""
    words, numbers = (cells.texts.filter(pa.array(kept)) for kept in (stray, present & ~stray))
    suffixed = words.filter(pc.match_substring_regex(words, _SUFFIXED))
    if len(numbers) < 2 or not len(suffixed) or pc.ascii_is_decimal(numbers).false_count:
        return False
    letters = {text[-1] for text in suffixed.to_pylist()}
    return names_a_code(cells.name) or (len(suffixed) == len(words) and len(letters) > 2)


def _clock(name: str, texts: pa.Array, counts: np.ndarray) -> Clock | None:
    """Not for 3:1 or 60:40, for a few slots such as 09:00, or for 20s and 5m, which may be ages and metres."""
    if not pc.match_substring_regex(texts[:200], r"(?i)\d:\d\d|\d ?[hm][a-z]* ?\d").true_count:
        return None
    is_time = ~np.isnan(parse_durations(texts[:200], "h:mm"))
    if counts[:200][is_time].sum() < 0.8 * counts[:200].sum() or len(texts) <= _FEW_VALUES:
        return None
    clock = likeliest_clock(texts)
    return None if clock != "h:mm:ss" and any(map(_RATIO.fullmatch, name_words(name))) else clock


def _mostly_dates(texts: pa.Array, counts: np.ndarray, *, any_spelling: bool) -> bool:
    if not holds_character(texts, digits):
        return False
    dates = np.any([~np.isnat(parse_dates(texts, order)) for order in DATE_ORDERS], axis=0)
    seasons = (re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", text) for text in texts.to_pylist())
    is_season = all(season and (int(season[2]) - int(season[1])) % 100 == 1 for season in seasons)
    if is_season or not any_spelling or counts[dates].sum() < 0.9 * counts.sum():
        dates &= names_a_day(texts)
    return bool(2 * counts[dates].sum() > counts.sum() or (dates.sum() > _FEW_VALUES and dates.mean() > 0.8))


def _refuse_stray_words(cells: Cells, conventions: Conventions, present: np.ndarray, stray: np.ndarray) -> None:
    """Read as categories, a column of measurements with one `unknown` would silently lose its order."""
    if (numbers := int((present & ~stray).sum())) < 2:
        return
    share = cells.counts[stray].sum() / cells.counts[present].sum()
    words = cells.texts.filter(pa.array(stray))
    if numbers > _FEW_VALUES:
        measured = share < 0.5 or numbers > 4 * len(words)
    else:  # A short scale may well end in `5+`.
        measured = share <= 0.1 and pc.match_substring_regex(words, r"\d").false_count > 0
    if not measured:
        return
    if pc.match_substring_regex(words, _CODE).false_count:
        _refuse_strays(cells, stray, "number")
    conventions.notes.append(f"{cells.name!r} mixes numbers with codes that start with a letter, so it is a category.")


def _refuse_strays(cells: Cells, stray: np.ndarray, expected: str) -> None:
    wrong, count = stray[cells.codes], cells.counts[stray].sum()
    if not count:
        return
    more = f" (nor are {count - 1:,} more of its cells)" if count > 1 else ""
    advice = ""
    words = [word[:60] for word in cells.texts.filter(pa.array(stray))[:4].to_pylist()]
    is_on_top = count <= 3 and wrong[:count].all() and cells.rows is not None and cells.rows[0] > 1
    if is_on_top and not re.search(r"\d\d", words[0]):
        advice = f"If the header goes on in that row, add --header-rows {count + 1}. "
    if len(words) <= 3:
        advice += f"If it stands for no answer, add {words_flag('--missing', cells.name, words)}. "
    advice += "Otherwise correct" if advice else "Correct"
    advice += " or empty such cells, or name the column in --categorical or --drop."
    cells.refuse(stray, f"which unlike the rest is no {expected}{more}. {advice}")
