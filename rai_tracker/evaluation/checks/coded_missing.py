"""Numbers that look like a code for "no answer", which would otherwise make a cluster of their own."""

import re
from collections.abc import Iterator

import numpy as np

from rai_tracker.data.columns.values import words_flag
from rai_tracker.description.small_cells import SMALLEST_SHOWN
from rai_tracker.evaluation.checks.contract import Found, Stage, TableCase, check
from rai_tracker.wording import listed

_HIGH = re.compile(r"9+[6-9]|88+|77+|[89]")
_LOW = re.compile(r"-([1-9]|9+[6-9]|88+|77+|66+)")


@check("Some numbers look like codes for no answer", Stage.TABLE)
def coded_missing(case: TableCase) -> Iterator[Found]:
    """Values such as 999 lie apart from the others.

    Add `--missing COL=999`.
    """
    found = {
        name: codes
        for name, column in case.dataset.table.items()
        if column.dtype.kind == "f" and (codes := _codes(column.to_numpy()))
    }
    if not found:
        return
    # A value that few people have is theirs, whatever it looks like.
    shown = {name: [code for code, rows in codes.items() if rows >= SMALLEST_SHOWN] for name, codes in found.items()}
    where = [f"{name} has {listed(codes) or 'a few values'}" for name, codes in shown.items()]
    flags = " ".join(words_flag("--missing", name, codes or ["CODE"]) for name, codes in list(shown.items())[:8])
    message = (
        f'{listed(where)} far from all other values, like a code for "no answer", which pulls the clusters to itself. '
        f"If it is one, add {flags}"
    )
    yield Found(message, {"columns": list(found), "codes": shown})


def _codes(numbers: np.ndarray) -> dict[str, int]:
    """Nines above a gap, or small negatives under values that are never negative; each with its rows."""
    ends = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    if not _matches(_LOW, ends[0]) and not _matches(_HIGH, ends[1]):
        return {}
    values, rows = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    start = next((at for at, value in enumerate(values) if not _matches(_LOW, value)), len(values))
    end = len(values)
    while end > start and _matches(_HIGH, values[end - 1]):
        end -= 1
    rest = values[start:end]
    if len(rest) < 2:
        return {}
    span = rest[-1] - rest[0]
    # Among ages, 88 is an age even where 999 is a code.
    while end < len(values) and values[end] - values[end - 1] <= max(span / 4, 1):
        end += 1
    coded = []
    if end < len(values) and not (len(rest) < 10 and (rest % 10 == 9).all()):  # Prices end in nine too.
        is_far = values[end] > 100 and values[end] - values[end - 1] > span
        coded += list(range(end, len(values))) if is_far or rows[end:].sum() >= SMALLEST_SHOWN else []
    if start and rest[0] >= 0 and rest[-1] > 3 and rows[:start].sum() >= SMALLEST_SHOWN:
        # A scale or a balance that merely reaches below zero does so in steps as small as its others.
        stands_apart = rest[0] - values[start - 1] > 1 or (start == 1 and rows[0] > rows[1:4].max())
        coded += list(range(start)) if stands_apart else []
    return {f"{values[at]:.0f}": int(rows[at]) for at in coded}


def _matches(pattern: re.Pattern[str], value: float) -> bool:
    return bool(value == np.rint(value) and pattern.fullmatch(f"{value:.0f}"))
