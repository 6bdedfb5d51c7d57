"""A multiple-choice question as one yes/no column for each of its options."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from rai_tracker.data.files.cells import Cells
from rai_tracker.data.files.text import find_name, fold

ONE_SEPARATOR = (("|", ";"), (",", ";"), ("; ", ";"), (" ;", ";"))
"""A form's download and its sheet part the same options differently, so all separators are one."""


class Option(NamedTuple):
    """What could be ticked in a multiple-choice question."""

    question: str
    text: str
    gaps: tuple[str, ...]
    """The folded answers that say nothing of any option, such as an empty one."""

    @property
    def column(self) -> str:
        return f"{self.question}: {self.text}"


def option_list(answer: str) -> str:
    """With a semicolon on each side of each option, so that `;yoga;` is found in no other option."""
    answer = fold(answer)
    for old, new in ONE_SEPARATOR:
        answer = answer.replace(old, new)
    return f";{answer};"


def option_columns(columns: Mapping[str, Cells], options: Iterable[Option]) -> dict[str, Cells]:
    """Of the questions among these columns. Where a question is unanswered, so is each option."""
    answers: dict[str, pa.Array] = {}
    added = {}
    for option in options:
        if question := find_name(option.question, columns):
            cells = columns[question]
            if question not in answers:
                answers[question] = pa.array(map(option_list, cells.texts.to_pylist()), pa.string())
            ticks = pc.if_else(pc.match_substring(answers[question], option_list(option.text)), "yes", "no")
            ticks = pc.if_else(pc.is_in(answers[question], pa.array(map(option_list, option.gaps))), "", ticks)
            added[option.column] = Cells(option.column, ticks.take(cells.codes), cells.source, cells.rows)
    return added
