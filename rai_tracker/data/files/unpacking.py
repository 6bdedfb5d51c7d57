"""From a file as it lies on disk to plain bytes, and from those to UTF-8."""

import bz2
import codecs
import gzip
import lzma
import shutil
import zipfile
from pathlib import Path, PurePosixPath
from typing import Any

from charset_normalizer import from_path

from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError

_BLOCK = 2**18
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}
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


def as_utf8(path: Path, scratch: Path, name: str, options: ReadOptions, notes: list[str]) -> Path:
    try:
        encoding = codecs.lookup(options.encoding or _detect_encoding(path, name)).name
        notes.append(f"Read as {encoding.upper()} text.")
        if encoding == "utf-8" and not options.encoding:  # The detector has decoded all of it.
            return path
        with path.open(encoding=encoding, newline="") as text, (scratch / "utf8").open("wb") as copy:
            shutil.copyfileobj(text, codecs.getwriter("utf-8")(copy))
    except LookupError:
        raise DataError(f"--encoding {options.encoding!r} is unknown. Try utf-8, utf-16 or cp1252.") from None
    except UnicodeError as error:
        raise DataError(
            f"{name} is not {encoding} text throughout ({getattr(error, 'reason', error)}). "
            "State its encoding with --encoding, or save it again as UTF-8."
        ) from None
    return scratch / "utf8"


def _detect_encoding(path: Path, name: str) -> str:
    # Left free, the detector takes Western tables for other alphabets; it also takes symbols for noise.
    match = from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10.0).best()
    if match is None:
        raise DataError(
            f"{name} is not a table in UTF-8, UTF-16 or Windows-1252 text. State its encoding with --encoding, "
            "or save it as CSV, xlsx, Parquet or JSON Lines."
        )
    return match.encoding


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
