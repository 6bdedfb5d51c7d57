"""Numbers as people write them: decimal commas, thousands separators, currency and percent signs."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rai_tracker.data.cells import flags

OTHER_MARK = {".": ",", ",": "."}
_CURRENCY = r"(?:US|R|C|A|AU|CA|NZ|HK)?\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr\.?|zł|Kč"
_GAP = r"[ \x{a0}\x{2009}\x{202f}]"
_INFINITE = r"(?i)^[+-]?(inf|infinity|∞)$"
_REWRITES = (
    (r"[−–]", "-"),
    (r"^'|^=\"(.*)\"$", r"\1"),  # How spreadsheets keep a number as text.
    (rf"^([(+-]?){_GAP}*(?:{_CURRENCY}){_GAP}*([(+-]?[\d.,])", r"\1\2"),
    (rf"([\d)-]){_GAP}*(?:{_CURRENCY}|%)(\)?)$", r"\1\2"),
    (r"^\((\d.*)\)$", r"-\1"),  # Accountants' negatives.
    (r"^(\d.*)-$", r"-\1"),
)


def _grammar(mark: str) -> str:
    group = rf"(?:[{OTHER_MARK[mark]}'’]|{_GAP})"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+{lakhs})"
    return rf"^[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?$"


def plain_numbers(texts: pa.Array) -> np.ndarray | None:
    """The fast path: None unless every cell is blank or a number as programs write them."""
    try:
        for part in (texts[:20], texts):  # A cast that fails is slow, so a few cells go first.
            gaps = pc.min(pc.binary_length(part)).as_py() == 0
            values = (pc.if_else(pc.equal(part, ""), None, part) if gaps else part).cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    return values.to_numpy(zero_copy_only=False)


def parse_numbers(texts: pa.Array, mark: str) -> np.ndarray:
    """Each text's value with `mark` as the decimal mark, or NaN. `12%` is 12."""
    if mark == "." and (values := plain_numbers(texts)) is not None:
        return values
    values = np.where(flags(pc.match_substring_regex(texts, _INFINITE)), np.inf, np.nan)
    if not pc.match_substring_regex(texts, r"\d").true_count:
        return values
    if pc.match_substring_regex(texts, r"[^\d.,-]|-$").true_count:
        for pattern, replacement in _REWRITES:
            texts = pc.replace_substring_regex(texts, pattern, replacement)
    valid = pc.match_substring_regex(texts, _grammar(mark))
    bare = pc.replace_substring_regex(texts.filter(valid), rf"[^\d{mark}eE+-]", "")
    values[flags(valid)] = pc.replace_substring(bare, mark, ".").cast(pa.float64()).to_numpy()
    return values


def proven_mark(texts: pa.Array) -> str | None:
    """The only decimal mark under which these are mostly numbers; `1.5` proves one, `1.500` and `15` do not."""
    texts = texts.filter(pc.match_substring_regex(texts, r"\d"))
    if not pc.match_substring_regex(texts, "[.,]").true_count:
        return None
    read = {mark: int(np.isfinite(parse_numbers(texts, mark)).sum()) for mark in OTHER_MARK}
    return next((mark for mark in read if read[mark] == len(texts) > read[OTHER_MARK[mark]]), None)
