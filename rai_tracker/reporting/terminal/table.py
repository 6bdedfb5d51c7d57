"""Plain aligned columns, which read the same on a terminal and in a CI log."""

import shutil
import sys
import textwrap
from collections.abc import Sequence
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size

from rai_tracker.evaluation.record import ASPECTS, Evaluation
from rai_tracker.reporting.figures import score
from rai_tracker.wording import shortened

ASPECT_HEADINGS = ("fair", "priv", "sec", "expl")
_WIDEST_CELL = 70


def aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    """The last cell of a row is never cut short, as it is the one to read or to copy."""
    cells = [[" ".join(str(cell).split()) for cell in row] for row in rows]
    cells = [[*(shortened(cell, _WIDEST_CELL) for cell in row[:-1]), *row[-1:]] for row in cells]
    widths = [max(map(cell_len, column)) for column in zip_longest(*cells, fillvalue="")]
    return [("  " + "  ".join(map(set_cell_size, row, widths))).rstrip() for row in cells]


def wrapped(*sentences: str | None, indent: str = "", hanging: str = "  ", piped_width: int = sys.maxsize) -> list[str]:
    """Within the terminal's width, with no name or flag cut in two. In a log, each stays one line to search for."""
    width = shutil.get_terminal_size((piped_width, 24)).columns
    wrapper = textwrap.TextWrapper(width, indent, indent + hanging, break_long_words=False, break_on_hyphens=False)
    return [line for sentence in filter(None, sentences) for line in wrapper.wrap(sentence)]


def aspect_cells(evaluation: Evaluation) -> list[str]:
    return [score(evaluation.aspects.get(aspect)) for aspect in ASPECTS]
