"""Several spellings of one answer."""

import numpy as np
import pyarrow.compute as pc

from rai_tracker.data.files.cells import Cells
from rai_tracker.data.files.text import fold

Synonyms = tuple[tuple[str, str], ...]
"""Each folded spelling with the word that it is read as."""
_FAMILIES = (
    {"Female": "female f woman", "Male": "male m man"},
    {"Yes": "yes y true t 1 1.0", "No": "no n false f 0 0.0"},
)
_MOST_WORDS = 30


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
