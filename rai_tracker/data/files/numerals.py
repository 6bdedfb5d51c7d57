"""Numbers as people write them: decimal commas, thousands separators, currency and percent signs."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rai_tracker.data.files.cells import flags, holds_character, plain_numbers

OTHER_MARK = {".": ",", ",": "."}
_CURRENCY = r"(?:US|R|C|A|AU|CA|NZ|HK)?\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr\.?|zł|Kč"
_GAP = r"[ \x{a0}\x{2009}\x{202f}]"
_INFINITE = r"(?i)^[+-]?(inf|infinity|∞)$"
_REWRITES = (
    (r"[−–]", "-"),
    (r"^'|^=\"(.*)\"$", r"\1"),  # How spreadsheets keep a number as text.
    (rf"^(?:(?:{_CURRENCY}){_GAP}*-|-{_GAP}*(?:{_CURRENCY}))$", "0"),  # Accountants' zero.
    (rf"^([(+-]?){_GAP}*(?:{_CURRENCY}){_GAP}*([(+-]?[\d.,])", r"\1\2"),
    (rf"([\d)-]){_GAP}*(?:{_CURRENCY}|%)(\)?)$", r"\1\2"),
    (r"^\((\d.*)\)$", r"-\1"),  # Accountants' negatives.
    (r"^(\d.*)-$", r"-\1"),
)
_MAY_BE_REWRITTEN = r"[^ -~]|['=($%]|[A-Z]{3}|kr|-$"  # Each rewrite needs one of these, and is slow to compile.


def _grammar(mark: str) -> str:
    group = rf"(?:[{OTHER_MARK[mark]}'’]|{_GAP})"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+{lakhs})"
    return rf"^[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?$"


def parse_numbers(texts: pa.Array, mark: str) -> np.ndarray:
    """Each text's value with `mark` as the decimal mark, or NaN. `12%` is 12."""
    if not holds_character(texts, "0123456789０１２３４５６７８９∞fF-–"):  # Also infinity, and a zero of $ -.
        return np.full(len(texts), np.nan)
    if (wide := pc.match_substring_regex(texts, "^[０-９．，－]+$")).true_count:  # As East Asian keyboards type them.
        texts = pc.if_else(wide, pc.utf8_normalize(texts, "NFKC"), texts)
    if mark == "." and (values := plain_numbers(texts)) is not None:
        return values
    values = np.where(flags(pc.match_substring_regex(texts, _INFINITE)), np.inf, np.nan)
    if pc.match_substring_regex(texts, _MAY_BE_REWRITTEN).true_count:
        for pattern, replacement in _REWRITES:
            texts = pc.replace_substring_regex(texts, pattern, replacement)
    valid = pc.match_substring_regex(texts, _grammar(mark))
    bare = pc.replace_substring_regex(texts.filter(valid), rf"[^\d{mark}eE+-]", "")
    values[flags(valid)] = pc.replace_substring(bare, mark, ".").cast(pa.float64()).to_numpy()
    return values


def parse_both_ways(texts: pa.Array | list[str]) -> np.ndarray:
    """Two rows: the values with a decimal point, and with a decimal comma."""
    return np.array([parse_numbers(pa.array(texts, pa.string()), mark) for mark in OTHER_MARK])


def are_all_numbers(texts: pa.Array | list[str]) -> bool:
    """With one decimal mark or the other throughout."""
    return bool(np.isfinite(parse_both_ways(texts)).all(axis=1).any())


def mixed_signs(texts: pa.Array) -> bool:
    """Whether these numbers are in several currencies, or only some of them in percent."""
    texts = texts.filter(pc.match_substring_regex(texts, "[1-9]"))
    signs = set(pc.unique(pc.struct_field(pc.extract_regex(texts, f"(?P<sign>{_CURRENCY}|%)"), "sign")).to_pylist())
    return len(signs if "%" in signs else signs - {None}) > 1


def proven_mark(texts: pa.Array) -> str | None:
    """The only decimal mark under which these are mostly numbers; `1.5` proves one, `1.500` and `15` do not."""
    texts = texts.filter(pc.match_substring_regex(texts, r"\d"))
    if not pc.match_substring_regex(texts, "[.,]").true_count:
        return None
    read = {mark: int(np.isfinite(parse_numbers(texts, mark)).sum()) for mark in OTHER_MARK}
    return next((mark for mark in read if read[mark] == len(texts) > read[OTHER_MARK[mark]]), None)
