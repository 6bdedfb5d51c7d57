"""From a file as it lies on disk to plain bytes, and from those to UTF-8."""

import bz2
import codecs
import gzip
import lzma
import re
import zipfile
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import chardet

from rai_tracker.data.files.table import ReadHints
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError

_BLOCK = 2**18
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# What spreadsheets save. Left free, the detector takes Western tables for rare alphabets.
_LATIN = ("cp1252", "cp1250", "cp1254")
_CODE_PAGES = (*_LATIN, "cp1251", "cp1253", "cp1255", "cp1256", "cp874", "gb18030", "big5hkscs", "cp932", "cp949")
# A lone £ or é tells it too little, so other alphabets compete only where their letters stand side by side.
# Bytes 91 to 97 are the same quotes and dashes in all the Latin pages.
_PAGES_BY_RUN = {rb"[\x80-\xff]{3}": _CODE_PAGES, rb"[\x80-\x90\x98-\xff]{2}": _LATIN}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def first_bytes(path: Path, count: int = 8) -> bytes:
    with path.open("rb") as file:
        return file.read(count)


def unpacked(path: Path, scratch: Path, options: ReadOptions) -> Path:
    """The file itself, or its content written into `scratch`."""
    name = path.name
    if not path.is_file():  # A pipe, which can be read only once.
        path = _copy(path.open("rb"), scratch / "piped", name, options)
    start = first_bytes(path)
    for magic, opener in _OPENERS.items():
        if start.startswith(magic):
            return _copy(opener(path), scratch / "unpacked", name, options)
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with zipfile.ZipFile(path) as archive:
            options.check_size(name, unpacked=sum(member.file_size for member in archive.infolist()))
            if _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
                return _copy(archive.open(_only_member(archive, name)), scratch / "unpacked", name, options)
    options.check_size(name, unpacked=path.stat().st_size)
    return path


def as_utf8(
    path: Path, scratch: Path, name: str, stated: str | None, hints: ReadHints, notes: list[str]
) -> tuple[Path, str]:
    """The file in UTF-8, and the encoding that it had."""
    content = path.read_bytes()
    known = hints.layout.encoding if hints.columns else None
    pages = next((pages for run, pages in _PAGES_BY_RUN.items() if re.search(run, content[:_BLOCK])), _LATIN[:1])
    likely = (*_UNICODE, *([known] if known in _CODE_PAGES else pages))
    detect = partial(chardet.detect, max_bytes=len(content) + 1, include_encodings=likely, compat_names=False)
    try:
        encoding = codecs.lookup(stated or detect(content)["encoding"] or "utf-8").name
        text = content.decode(encoding)
    except LookupError:
        raise DataError(f"--encoding {stated!r} is unknown. Try utf-8, utf-16 or cp1252.") from None
    except UnicodeError:
        raise DataError(
            f"{name} is not {encoding} text throughout. State its encoding with --encoding, "
            "or save it as UTF-8, xlsx or Parquet."
        ) from None
    encoding = "utf-8" if encoding == "ascii" else encoding
    if encoding.startswith("utf") or stated:
        notes.append(f"Read as {encoding.upper()} text.")
    else:
        notes.append(f"Read as {encoding} text, by a guess. If letters or signs look wrong, state --encoding.")
    if encoding != "utf-8":
        (path := scratch / "utf8").write_bytes(text.encode())
    return path, encoding


def _only_member(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        listed = ", ".join(member.filename for member in members[:10]) or "none"
        raise DataError(f"{name} must hold exactly one file, but holds: {listed}. Unpack it and name the table.")
    if members[0].flag_bits & 1:
        raise DataError(f"{name} is protected by a password. Unpack it first.")
    return members[0]


def _copy(stream: Any, target: Path, name: str, options: ReadOptions) -> Path:
    with stream, target.open("wb") as copy:
        while block := stream.read(_BLOCK):
            copy.write(block)
            options.check_size(name, unpacked=copy.tell())
    return target
