"""Dates as people write them. pandas would guess the order of day and month cell by cell, so it is not asked."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:end]: number for number, name in enumerate(_NAMES.split(), 1) for end in (3, 4, None)}
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?"
_ORDINAL = r"(?:st|nd|rd|th)?"
_GAP = r"[-/.,\s\pZ]+"  # In Arrow's syntax, and with any kind of space, as `_moment` allows.
_DATE = re.compile(
    rf"(?:{_WEEKDAY} )?"
    rf"(\d{{1,4}}|[a-z]{{3,9}}){_ORDINAL}[-/. ] ?(\d{{1,2}}|[a-z]{{3,9}}){_ORDINAL}[-/., ]{{1,2}}(\d{{1,4}})"
    r"(?:(?:t|,? )(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)? ?(?:z|utc|gmt|([+-])(\d\d):?(\d\d)?)?)?"
)
_YEAR = r"((?:19|20)\d\d)"
# Other spellings, each with its rewriting. A month or a quarter stands for its first day.
_RESPELLINGS: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"^(\d\d?)([a-z]{3})(\d\d|\d{4})(?:[: ]|$)", r"\1 \2 \3 "),  # SAS and Stata.
    (rf"^([a-z]{{3,9}})(?:[-/., ]{{0,2}}{_YEAR}|-(\d\d))$", r"1 \1 \2\3"),
    (rf"^{_YEAR}[-/m](\d\d|[a-z]{{3}})$", r"\1-\2-1"),
    (rf"^(\d\d?)[-/]{_YEAR}$", r"\2-\1-1"),
    (rf"^q([1-4])[-/ ]?{_YEAR}$", r"\2q\1"),
    (rf"^{_YEAR}[-/ ]?q([1-4])$", lambda found: f"{found[1]}-{3 * int(found[2]) - 2}-1"),
    (r"(?:gmt|utc)([+-])(\d\d?)(:\d\d)?$", lambda found: f"{found[1]}{found[2]:0>2}{found[3] or ''}"),
)
_DOTTED_SHORT = re.compile(r"\d+\.(\d\.\d\d?|\d\d\.\d)")
DATE_ORDERS = ("dmy", "mdy")
CENTURY_TURN = 30
"""Two-digit years below this are 20xx, as in Excel."""
SERIAL_1970, LAST_SERIAL = 25_569, 2_958_465
"""The numbers that a spreadsheet keeps for 1 January 1970 and for the end of the year 9999."""


def parse_dates(texts: pa.Array, order: str | None) -> np.ndarray:
    """Each text's moment (in UTC, if it names a zone), or NaT. `order` settles only dates like 01/02/2024."""
    with suppress(pa.ArrowInvalid):
        texts[:20].filter(pc.not_equal(texts[:20], "")).cast(pa.timestamp("us"))
        iso = pc.if_else(pc.equal(texts, ""), None, texts).cast(pa.timestamp("us"))
        return iso.to_numpy(zero_copy_only=False)
    return pa.array([_moment(text, order) for text in texts.to_pylist()], pa.timestamp("us")).to_numpy(False)


def names_a_day(texts: pa.Array) -> np.ndarray:
    """Which texts have a day, a month and a year apart, as no code or school year has."""
    return np.array([bool(_DATE.fullmatch(" ".join(text.lower().split()))) for text in texts.to_pylist()], bool)


def serial_dates(serials: np.ndarray) -> np.ndarray:
    """From a spreadsheet's numbers, to the second."""
    days = np.where((serials > 0) & (serials <= LAST_SERIAL), serials - SERIAL_1970, np.nan)
    return np.rint(days * 86_400).astype("datetime64[s]").astype("datetime64[us]")


def may_need_order(texts: pa.Array) -> bool:
    return _any_starts_with(texts, rf"\d\d?{_ORDINAL}{_GAP}\d")


def has_short_years(texts: pa.Array) -> bool:
    month = "|".join(_MONTHS)
    before = rf"(\d\d?{_ORDINAL}|{month}){_GAP}\w+{_GAP}|\d\d?({month})"
    return _any_starts_with(texts, rf"(({before})\d\d(\D|$)|({month})-\d\d$)")


def proven_order(texts: pa.Array) -> str | None:
    """The order in which more of these are dates; `25/03/2024` proves one, `03/04/2024` does not."""
    day_first, month_first = (np.count_nonzero(~np.isnat(parse_dates(texts, order))) for order in DATE_ORDERS)
    return None if day_first == month_first else "dmy" if day_first > month_first else "mdy"


def as_numbers(values: np.ndarray) -> np.ndarray:
    """Dates as days since 1970, with NaN for NaT. Numbers stay as they are."""
    return (values - np.datetime64(0, "us")) / np.timedelta64(1, "D") if values.dtype.kind == "M" else values


def day_text(days: float) -> str:
    return (datetime(1970, 1, 1) + timedelta(seconds=round(days * 86_400))).isoformat(" ").removesuffix(" 00:00:00")


def _any_starts_with(texts: pa.Array, date: str) -> bool:
    return pc.match_substring_regex(texts, rf"^({_WEEKDAY}{_GAP})?{date}", ignore_case=True).true_count > 0


def _respelled(text: str) -> str:
    for pattern, replacement in _RESPELLINGS if re.search(r"[a-z]\d|\d{4}|[a-z]-\d", text) else ():
        text = re.sub(pattern, replacement, text)
    return text.rstrip()


def _moment(text: str, order: str | None) -> datetime | None:
    text = " ".join(text.lower().split())
    match = _DATE.fullmatch(text) or _DATE.fullmatch(_respelled(text))
    if not match or _DOTTED_SHORT.fullmatch(text):  # 1.2.10 is a version or a section.
        return None
    first, second, third, hour, minute, seconds, half, sign, zone_hours, zone_minutes = match.groups()
    if first.isdigit() and len(first) == 4:
        year, month, day = first, second, third
    elif first.isalpha() or (order == "mdy" and second.isdigit()):
        month, day, year = first, second, third
    else:
        day, month, year = first, second, third
    if len(year) not in (2, 4):
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < CENTURY_TURN else 1900
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour or 0)
    zone = timedelta(hours=int(zone_hours or 0), minutes=int(zone_minutes or 0))
    try:
        moment = datetime(century + int(year), int(_MONTHS.get(month, month)), int(day), hours, int(minute or 0))
        return moment + timedelta(seconds=float(seconds or 0)) + (zone if sign == "-" else -zone)
    except (ValueError, OverflowError):
        return None
