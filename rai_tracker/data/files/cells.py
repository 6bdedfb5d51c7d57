"""One column as the user supplied it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rai_tracker.data.files.text import tidy
from rai_tracker.errors import DataError

_SPACES = " \t\r\n\u00a0\u2009\u202f\u3000\u200b\u200e\u200f\u2060\ufeff"


def cell_text(value: object) -> str:
    """A typed cell as a CSV file would hold it."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating):
        return str(value + 0.0).removesuffix(".0")
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)


def own_array(column: pd.Series) -> pa.Array:
    """The column in its own type, or as text where Arrow has none for it."""
    if column.dtype == np.float64:  # NaN stays NaN, which saves a pass there and a copy back.
        return pa.array(column.to_numpy())
    with suppress(pa.ArrowException, OverflowError, TypeError):  # Cells of mixed types.
        array = pa.array(column, from_pandas=True)
        # Arrow stores periods and intervals as bare numbers.
        if isinstance(column.dtype, pd.ArrowDtype) or not isinstance(array.type, pa.BaseExtensionType):
            return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    return pa.array([cell_text(value) for value in column], pa.string())


def to_arrow(column: pd.Series) -> pa.Array:
    return simplified(own_array(column))


def simplified(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The column as integers, float64, timestamps in UTC, or text."""
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    kind = array.type
    if pa.types.is_dictionary(kind):
        return simplified(array.dictionary).take(array.indices)
    if pa.types.is_integer(kind) or kind in (pa.float64(), pa.string(), pa.large_string()):
        return array
    if pa.types.is_string_view(kind):
        return array.cast(pa.string())
    if pa.types.is_decimal(kind) and kind.scale <= 0:  # As text, long ids keep every digit.
        return array.cast(pa.string())
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):  # Through text: a float32 0.1 is the 0.1 of a file.
        return array.cast(pa.string()).cast(pa.float64())
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return array.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_duration(kind):
        return pa.array(array.to_pandas().dt.total_seconds())
    if pa.types.is_boolean(kind):
        return pc.if_else(array, "True", "False")
    return pa.array([cell_text(value) for value in array.to_pylist()], pa.string())


def declared_order(array: pa.Array) -> tuple[str, ...]:
    """The words of an ordered category, lowest first."""
    is_ordered = pa.types.is_dictionary(array.type) and array.type.ordered
    return tuple(map(tidy, as_text(simplified(array.dictionary)).to_pylist())) if is_ordered else ()


def as_text(array: pa.Array) -> pa.Array:
    """Every cell as text, blank where there is none."""
    if pa.types.is_floating(array.type) or pa.types.is_timestamp(array.type):
        return pa.array([cell_text(value) for value in array.to_pylist()], pa.string())
    texts = array.cast(pa.string()) if pa.types.is_integer(array.type) else array
    return pc.fill_null(texts, "") if texts.null_count else texts


def same_cells(one: pa.Array, other: pa.Array) -> bool:
    one, other = (trimmed(as_text(simplified(array))).cast(pa.string()) for array in (one, other))
    return one.equals(other)


def trimmed(texts: pa.Array) -> pa.Array:
    return pc.utf8_trim(texts, _SPACES)


def holds_character(texts: pa.Array, characters: Iterable[str]) -> bool:
    """A quick look at the raw bytes for any of these. For a slice, it covers the whole array."""
    content = bytes(texts.buffers()[2] or b"")
    # A search for one byte is many times as fast as one for several.
    return any(sign[0] in content and sign in content for sign in map(str.encode, characters))


def recoded(lookup: Sequence[int], codes: np.ndarray) -> np.ndarray:
    """`lookup[codes]`, in the narrowest type with room for -1 and for a count of the values."""
    return np.array(lookup, np.min_scalar_type(-max(lookup, default=0) - 3)).take(codes, mode="wrap")


def flags(array: pa.Array) -> np.ndarray:
    return (pc.fill_null(array, False) if array.null_count else array).to_numpy(zero_copy_only=False)


def plain_numbers(texts: pa.Array) -> np.ndarray | None:
    """The fast path: None unless every cell is blank or a number as programs write them."""
    try:
        for part in (texts[:20], texts):  # A cast that fails is slow, so a few cells go first.
            gaps = pc.min(pc.binary_length(part)).as_py() == 0
            values = (pc.if_else(pc.equal(part, ""), None, part) if gaps else part).cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    return values.to_numpy(zero_copy_only=False)


@dataclass(frozen=True, eq=False)
class Cells:
    """Most work is done once per distinct cell: `texts[codes]` is the column."""

    name: str
    array: pa.Array
    source: str = "the table"
    rows: np.ndarray | None = None
    """Each cell's row as a spreadsheet numbers it. Without them, rows count from 1."""
    value_labels: Mapping[str, str] | None = None
    """The words that SPSS or Stata shows for codes."""
    order: tuple[str, ...] = ()
    """The words of an ordered category, lowest first."""

    @property
    def holds_numbers(self) -> bool:
        return pa.types.is_integer(self.array.type) or pa.types.is_floating(self.array.type)

    @property
    def holds_dates(self) -> bool:
        return pa.types.is_timestamp(self.array.type)

    @cached_property
    def numbers(self) -> np.ndarray | None:
        """The column as float64, if it is typed so or written plainly. Such columns need no distinct cells."""
        if self.holds_numbers:
            return self.array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        return None if self.holds_dates else plain_numbers(self.array)

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        return pc.dictionary_encode(self.array, null_encoding="encode")

    @property
    def codes(self) -> np.ndarray:
        return self._encoded.indices.to_numpy()

    @cached_property
    def texts(self) -> pa.Array:
        return trimmed(as_text(self._encoded.dictionary))

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.texts))

    @property
    def is_labelled(self) -> bool:
        """Whether the codes stand for words. Numbers often have labels too: at the ends of a scale, or for 999."""
        if not self.value_labels:
            return False
        texts = self.texts.to_pylist()
        present, labelled = np.array([bool(text) for text in texts]), np.isin(texts, list(self.value_labels))
        return 2 * labelled.sum() > present.sum() and self.counts[labelled].sum() >= 0.95 * self.counts[present].sum()

    def worded(self) -> "Cells":
        if not self.value_labels:
            return self
        words = pa.array([self.value_labels.get(text, text) for text in self.texts.to_pylist()], pa.string())
        return replace(self, array=words.take(self.codes), value_labels=None)

    def refuse(self, wrong: np.ndarray, why: str) -> None:
        """Raises if any of `texts` is marked as wrong, and names the first row that holds one."""
        if wrong.any():
            first = int(np.argmax(wrong[self.codes]))
            row, cell = first + 1 if self.rows is None else self.rows[first], cell_text(self.array[first].as_py())
            raise DataError(f"In {self.source}, row {row}, the column {self.name!r} holds {cell[:60]!r}, {why}")
