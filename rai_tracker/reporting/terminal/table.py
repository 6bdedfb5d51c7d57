"""Plain aligned columns, which read the same on a terminal and in a CI log."""

import shutil
import textwrap
from collections.abc import Sequence

from rich.cells import cell_len

from rai_tracker.evaluation.record import ASPECTS, Evaluation
from rai_tracker.reporting.figures import score

ASPECT_HEADINGS = ("fair", "priv", "sec", "expl")
_WIDEST_CELL = 70
_MOST_SIZES = 10


def aligned(rows: Sequence[Sequence[object]], indent: str = "  ") -> list[str]:
    cells = [[_cut(" ".join(str(cell).split())) for cell in row] for row in rows]
    widths = [
        max(cell_len(row[column]) for row in cells if column < len(row)) for column in range(max(map(len, cells)))
    ]
    return [
        (
            indent + "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=False))
        ).rstrip()
        for row in cells
    ]


def wrapped(text: str, indent: str = "", hanging: str | None = None) -> list[str]:
    """Within the terminal's width, with no name or flag cut in two."""
    return textwrap.wrap(
        text,
        shutil.get_terminal_size((120, 24)).columns,
        initial_indent=indent,
        subsequent_indent=f"{indent}  " if hanging is None else hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )


def aspect_cells(evaluation: Evaluation) -> list[str]:
    return [score(evaluation.aspects.get(aspect)) for aspect in ASPECTS]


def sizes_cell(evaluation: Evaluation) -> str:
    sizes = evaluation.cluster_sizes
    noise = f" + {evaluation.noise_rows} noise" if evaluation.noise_rows else ""
    return " ".join(map(str, sizes[:_MOST_SIZES])) + " ..." * (len(sizes) > _MOST_SIZES) + noise


def _cut(text: str) -> str:
    return text if len(text) <= _WIDEST_CELL else f"{text[: _WIDEST_CELL - 15]}...{text[-12:]}"
