"""SPSS, Stata and SAS files, with their value labels. What they declare as missing is missing."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rai_tracker.data.files.cells import cell_text
from rai_tracker.data.files.frames import frame_batch
from rai_tracker.data.files.table import Batch
from rai_tracker.data.files.text import tidy
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError

_FORMATS = {
    "sav": ("SPSS", rb"\$FL[23]"),
    "dta": ("Stata", rb"<stata_dta>|[\x66-\x73][\x00-\x02]\x01"),  # Before Stata 13: version, byte order and type.
    "xport": ("SAS", rb"HEADER RECORD\*{7}LIB"),
    "sas7bdat": ("SAS", rb"\x00{12}\xc2\xea\x81\x60"),
}


def statistical_format(start: bytes) -> str | None:
    """By a file's first bytes, under pyreadstat's name for it."""
    return next((kind for kind, (_, signature) in _FORMATS.items() if re.match(signature, start)), None)


def _iconv_name(encoding: str) -> str:
    """ReadStat knows neither `latin-1` nor `utf_8`."""
    return codecs.lookup(encoding).name.removesuffix("-sig").replace("iso8859", "iso-8859").replace("euc_", "euc-")


def statistical_batches(path: Path, kind: str, source: str, options: ReadOptions, notes: list[str]) -> Iterator[Batch]:
    program = _FORMATS[kind][0]
    try:
        import pyreadstat
    except ImportError:
        raise DataError(
            f"{source} was saved by {program}. To read it: pip install 'rai-tracker[stats]'. Or export it as CSV."
        ) from None
    read = getattr(pyreadstat, f"read_{kind}")
    try:
        encoding = options.encoding and _iconv_name(options.encoding)
        _, about = read(path, metadataonly=True, encoding=encoding)
        rows, columns = about.number_rows or 0, about.number_columns or 0
        options.check_size(source, rows=rows, columns=columns, unpacked=8 * rows * columns)
        frame, about = read(path, encoding=encoding, dates_as_pandas_datetime=True)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, LookupError, UnicodeError, OverflowError) as error:
        raise DataError(
            f"{source} cannot be read as {program} data ({error}). Save it again, or state its --encoding."
        ) from None
    notes.append(f"Read as {program} data, with its value labels and missing codes.")
    # A float is stored in 32 bits, and 0.1 would come out as 0.10000000149.
    floats = [name for name, stored in about.readstat_variable_types.items() if stored == "float"]
    frame = frame.astype({name: "float32" for name in floats if frame[name].dtype.kind == "f"})
    value_labels = {
        tidy(name): {cell_text(code): label for code, label in labels.items()}
        for name, labels in about.variable_value_labels.items()
    }
    yield replace(frame_batch(frame), value_labels=value_labels, row_index=None)
