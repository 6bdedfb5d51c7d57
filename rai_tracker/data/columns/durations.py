"""Durations and times of day, as seconds."""

import re
from typing import Literal

import numpy as np
import pyarrow as pa

Clock = Literal["h:mm", "m:ss", "h:mm:ss"]
"""What a cell such as 12:30 means. A column that had only the last form does not say, so such a cell is refused."""
_CLOCK = re.compile(r"(?:(-)|(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d))?(?:[.,](\d+))?(?: ?([ap])\.?m\.?)?")
_UNITS = re.compile(
    r"(?=.*\d)(?:pt)?(?:(\d+) ?h(?:ou)?r?s? ?)?(?:(\d+) ?m(?:in|inute)?s? ?)?(?:(\d+(?:\.\d+)?) ?s(?:ecs?|econds?)?)?"
)


def parse_durations(texts: pa.Array, clock: Clock) -> np.ndarray:
    """Each text's seconds, which for a time of day count from midnight, or NaN."""
    return np.array([_seconds(text, clock) for text in texts.to_pylist()], float)


def likeliest_clock(texts: pa.Array) -> Clock:
    """Beside 1:02:10, 59:30 is minutes; beside 21:40:05, 22:15 is hours. Alone, it is hours if a day has as many."""
    whole, hours = parse_durations(texts, "h:mm:ss"), parse_durations(texts, "h:mm")
    short, whole = np.abs(hours[np.isnan(whole) & ~np.isnan(hours)]), np.abs(whole[~np.isnan(whole)])
    if not len(short):
        return "h:mm:ss"
    is_minutes = np.median(short) > np.sqrt(60) * np.median(whole) if len(whole) else short.max() > 86_400
    return "m:ss" if is_minutes else "h:mm"


def _seconds(text: str, clock: Clock) -> float:
    text = " ".join(text.lower().split())
    if worded := _UNITS.fullmatch(text):
        return sum(float(part or 0) * unit for part, unit in zip(worded.groups(), (3600, 60, 1), strict=True))
    if not (match := _CLOCK.fullmatch(text)):
        return np.nan
    sign, days, first, second, third, fraction, half = match.groups()
    if third or half or days or (clock == "h:mm" and not fraction):
        hours = int(first) % 12 + 12 * (half == "p") if half else int(first)
        seconds = 3600 * (24 * int(days or 0) + hours) + 60 * int(second) + int(third or 0)
    elif fraction or clock == "m:ss":
        seconds = 60 * int(first) + int(second)
    else:
        return np.nan
    return (-1 if sign else 1) * (seconds + float(f"0.{fraction or 0}"))
