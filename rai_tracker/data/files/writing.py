"""Writing files without harm: no formula in a cell, no overwritten input, no half-written output."""

import csv
import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from rai_tracker.data.files.cells import cell_text
from rai_tracker.errors import DataError

FORMULA_SIGNS = "=+-@＝＋－＠\t\r"
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"\s*[+-](?:[\d.,]*\d[\d.,]*(?:[eE][+-]?\d+)?%?)?\s*")


def spreadsheet_safe(text: str) -> str:
    """The text behind an apostrophe if a spreadsheet would run it as a formula. Numbers stay as they are."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def refuse_overwrite(output: str | os.PathLike[str], inputs: Iterable[object]) -> None:
    """Raise unless `output` can be written without harm. Inputs that are not paths are ignored."""
    path = Path(output).expanduser()
    try:
        for source in inputs:
            if isinstance(source, str | os.PathLike) and _same_file(path, Path(source).expanduser()):
                raise DataError(f"The output {output} would overwrite the input {source}. Choose another name.")
        folder = path.resolve().parent
        if path.is_dir():
            raise DataError(f"The output {output} is a folder. Name a file in it.")
        if not folder.is_dir():
            raise DataError(f"The folder of the output {output} does not exist. Create it, or choose another.")
        if path.exists() and not path.is_file():
            raise DataError(f"The output {output} is a device or pipe. Name an ordinary file.")
        if not os.access(folder, os.W_OK | os.X_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise DataError(f"The output {output} is not writable. Choose another place.")
    except OSError as error:
        raise DataError(f"Cannot write {output}: {error.strerror}. Choose another place.") from None


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


@contextmanager
def atomic_output(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary path with the same suffixes, which becomes `path` only if the block succeeds."""
    refuse_overwrite(path, ())
    target = Path(path).expanduser().resolve()
    temporary = target.with_name(f".{secrets.token_hex(4)}.{target.name[-60:]}")
    try:
        yield temporary
        if target.exists():  # A file that the user made private stays private.
            temporary.chmod(target.stat().st_mode)
        temporary.replace(target)
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror or error}. Free the file or choose another.") from error
    finally:
        temporary.unlink(missing_ok=True)


def write_labels(path: str | os.PathLike[str], ids: pd.DataFrame, labels: np.ndarray) -> None:
    """A CSV file with the id columns and `cluster`, one line per row."""
    names = [f"{name} (id)" if str(name).casefold() == "cluster" else str(name) for name in ids.columns]
    columns = [[spreadsheet_safe(cell_text(cell)) for cell in column] for _, column in ids.items()]
    with atomic_output(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*map(spreadsheet_safe, names), "cluster"])
        writer.writerows(zip(*columns, np.asarray(labels).tolist(), strict=True))
