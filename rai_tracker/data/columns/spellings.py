"""Words that mean one answer, and words that mean none."""

import re

import numpy as np
import pyarrow.compute as pc

from rai_tracker.data.columns.names import name_words
from rai_tracker.data.columns.scales import NON_ANSWERS
from rai_tracker.data.columns.values import NO_NUMBER
from rai_tracker.data.files.cells import Cells, fold
from rai_tracker.data.files.numerals import parse_both_ways

Synonyms = tuple[tuple[str, str], ...]
"""Each folded spelling with the word that it is read as."""
_FAMILIES = (
    {"Female": "female f woman", "Male": "male m man"},
    {"Yes": "yes y true t 1 1.0", "No": "no n false f 0 0.0"},
)
_MOST_WORDS = 30
_PLACES = {"country", "nation", "nationality", "iso", "continent", "region", "territory", "market", "geo", "land"}


def find_synonyms(cells: Cells) -> Synonyms:
    """A family's spellings, where they fill the column and it has two of one answer. Among counts, 1 is no yes."""
    if len(cells.texts) > _MOST_WORDS:
        return ()
    keys = list(map(fold, cells.texts.to_pylist()))
    answered = cells.counts[np.array([key not in ("", "na") for key in keys])].sum()
    for family in _FAMILIES:
        words = {spelling: word for word, spellings in family.items() for spelling in spellings.split()}
        held = words.keys() & keys
        is_mixed = len(held) > len({words[key] for key in held}) and any(len(key) > 1 and key.isalpha() for key in held)
        has_counts = any(key[:1].isdigit() for key in set(keys) - held)
        if is_mixed and not has_counts and 2 * cells.counts[np.isin(keys, list(held))].sum() > answered:
            return tuple(words.items())
    return ()


def has_stray_periods(cells: Cells) -> bool:
    """Whether an answer comes both as `Bath` and as `Bath.`"""
    bare = pc.utf8_slice_codeunits(cells.texts.filter(pc.ends_with(cells.texts, ".")), 0, -1)
    words = bare.filter(pc.utf8_is_alpha(pc.utf8_slice_codeunits(bare, -1)))
    return len(words) > 0 and pc.is_in(pc.utf8_lower(words), pc.utf8_lower(cells.texts)).true_count > 0


def non_answers_among_numbers(cells: Cells) -> tuple[str, ...]:
    """Such as "Don't know" on a scale from 1 to 5."""
    if cells.numbers is not None or cells.holds_dates:
        return ()
    has_digit = pc.match_substring_regex(cells.texts, r"\d")
    numbers, rest = cells.texts.filter(has_digit), cells.texts.filter(pc.invert(has_digit))
    words = set(map(fold, rest[:_MOST_WORDS].to_pylist())).difference(NO_NUMBER)
    found = tuple(word for word in NON_ANSWERS if fold(word) in words)
    is_only_those = 0 < len(found) == len(words) and len(numbers) > 1
    return found if is_only_those and np.isfinite(parse_both_ways(numbers)).all(axis=1).any() else ()


def has_missing_na(cells: Cells, *, quoted: bool) -> bool:
    """Whether `NA` is no answer here. In quotes it is a value, and so it is as Namibia or North America."""
    texts = set(cells.texts.to_pylist()) - {""}
    if quoted or "NA" not in texts:
        return quoted and cells.array.null_count > 0 and "NA" not in texts
    is_place = not _PLACES.isdisjoint(name_words(cells.name))
    codes = [text for text in texts - {"NA"} if re.fullmatch("[A-Z]{2,5}" if is_place else "[A-Z]{2}|EMEA|APAC", text)]
    return 2 * len(codes) < len(texts) or (len(codes) < 2 and not is_place)
