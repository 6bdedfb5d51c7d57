"""Cluster labels that the user already has: in a column, a file or an array."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rai_tracker.data.columns.given import by_index
from rai_tracker.data.columns.names import names_a_key
from rai_tracker.data.columns.summary import People
from rai_tracker.data.columns.values import Levels, Reading
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.data.files.cells import Cells, as_text, cell_text, to_arrow
from rai_tracker.data.files.numerals import parse_numbers
from rai_tracker.data.files.sources import read_table
from rai_tracker.data.files.table import Table
from rai_tracker.data.files.text import find_name
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError, suggestion

_HEADERS = ("cluster", "label", "labels", "clusters", "segment")


def labels_column(labels: object, table: Table) -> str | None:
    return find_name(cell_text(labels), table.columns) if isinstance(labels, str | int) else None


def read_labels(labels: object, table: Table, options: ReadOptions) -> tuple[np.ndarray, dict[int, str]]:
    """One integer per row. Whole numbers are kept, with -1 as noise; other labels are numbered, and also returned."""
    if name := labels_column(labels, table):
        cells = table.columns[name]
    elif isinstance(labels, str | os.PathLike):
        cells = _file_cells(Path(labels).expanduser(), table, options)
    else:
        array = np.asarray(labels, dtype=None if hasattr(labels, "dtype") else object)
        if array.ndim != 1 and array.shape[1:] != (1,):
            raise DataError(f"The labels have the shape {array.shape}. Give one label for each row of {table.source}.")
        positions = by_index(labels, table, "the labels")
        cells = Cells(
            "labels", to_arrow(pd.Series((array if positions is None else array[positions]).ravel())), "the labels"
        )
    if len(cells.array) != len(table):
        raise DataError(
            f"There are {len(cells.array):,} labels in {cells.source}, but {len(table):,} rows in {table.source}. "
            "Give one label for each row, in the same order."
        )
    return _coded(cells)


def common_names(labels: np.ndarray, names: dict[int, str], people: People | None) -> dict[int, str]:
    """Of the labels that five people have. Without `people`, each row is one."""
    codes, distinct = pd.factorize(labels)
    holders = np.bincount(codes if people is None else people.pairs(codes, len(distinct))[1], minlength=len(distinct))
    return {label: names.get(label, str(label)) for label in distinct[holders >= FEWEST_ROWS].tolist()}


def _file_cells(path: Path, table: Table, options: ReadOptions) -> Cells:
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long for a file.)
        raise DataError(
            f"--labels {str(path)!r} is neither a column of {table.source} nor a file. "
            f"{suggestion(str(path), table.columns)}"
        )
    # The table's own dialect says nothing about this file's.
    file = read_table(path, replace(options, encoding=None, separator=None, sheet=None, header_rows=None))
    names = [name for name in file.columns if name not in file.indexes]
    if known := next((found for header in _HEADERS if (found := find_name(header, names))), None):
        cells, positions = file.columns[known], _by_ids(file, table, known)
        if positions is None:
            return cells
        assert cells.rows is not None
        return replace(cells, array=cells.array.take(positions), rows=cells.rows[positions])
    if len(names) != 1:
        raise DataError(f"The labels file {file.source} has {len(names)} columns. Name the right one 'cluster'.")
    cells = file.columns[names[0]]
    heading = pa.array(names)
    is_label = names[0] in cells.texts.to_pylist() or not np.isnan(parse_numbers(heading, ".")[0])
    if not is_label or (names == ["0"] and len(file) == len(table)):  # pandas heads a nameless column with 0.
        return cells
    return Cells("labels", pa.concat_arrays([heading, as_text(cells.array).cast(pa.string())]), file.source)


def _by_ids(file: Table, table: Table, held_in: str) -> np.ndarray | None:
    """Each row's place in a file that has ids of the table's, or None if the file follows the table's order."""
    shared = [name for name in file.columns if name != held_in and find_name(name, table.columns)]
    if not shared:
        return None
    distinct = {name: len(file.columns[name].texts) for name in shared}
    likeliest = max(shared, key=lambda name: (names_a_key(name), name not in file.indexes, distinct[name]))
    is_id = names_a_key(likeliest) or 2 * distinct[likeliest] > len(file)
    labels = file.columns[held_in].codes
    for key in [[likeliest], shared] if is_id else [shared]:
        given, rows = (pd.MultiIndex.from_arrays([_ids(one, name) for name in key]) for one in (file, table))
        if given.equals(rows):
            return None
        firsts = np.flatnonzero(~given.duplicated())
        found, own = given[firsts].get_indexer(rows), given[firsts].get_indexer(given)
        if (found >= 0).all() and (labels[firsts][own] == labels).all():
            table.notes.append(f"Matched the labels to the rows by {', '.join(map(repr, key))}, not by position.")
            return firsts[found]
    fault = "lacks some of the table's rows" if (found < 0).any() else "repeats an id with different labels"
    raise DataError(
        f"{file.source} {fault}, by its {likeliest!r}. Give one label for each id in {table.source}, "
        f"or keep only the column {held_in!r} to match the labels by position."
    )


def _ids(table: Table, name: str) -> pd.Series:
    """Without what saving changes: the apostrophe that guards a formula, leading zeros, and pandas' `.0`."""
    cells = table.columns[find_name(name, table.columns) or name]
    bare = pc.replace_substring_regex(pc.utf8_ltrim(cells.texts, "'"), r"^0*(\d+)(\.0)?$", r"\1")
    return (bare if len(pc.unique(bare)) == len(bare) else cells.texts).take(cells.codes).to_pandas()


def _coded(cells: Cells) -> tuple[np.ndarray, dict[int, str]]:
    numbers = parse_numbers(cells.texts, ".")
    gaps = Reading(kind="number").absent(cells.texts)
    if np.isnan(numbers[~gaps]).any():  # Among words, `None` may name a segment.
        gaps = Reading(kind="category").absent(cells.texts)
    cells.refuse(gaps, "but every row needs a label. Use -1 for noise.")
    if ((numbers == np.rint(numbers)) & (numbers >= -1) & (numbers < 2**31)).all():
        return numbers.astype(np.int64)[cells.codes], {}
    if not np.isnan(numbers).any():
        cells.refuse(numbers != np.rint(numbers), "but labels are whole numbers or names.")
    levels = Reading(kind="category").read(cells)
    assert isinstance(levels, Levels)
    noise = np.array([key == "-1" for key in levels.keys])
    numbers = np.where(noise, -1, np.cumsum(~noise) - 1)
    return numbers[levels.codes], dict(zip(numbers.tolist(), levels.labels, strict=True))
