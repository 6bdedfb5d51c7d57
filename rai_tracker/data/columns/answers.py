"""What `--missing` and `--ordered` say about each column of a table."""

from dataclasses import replace

from rai_tracker.data.columns.roles import named_columns
from rai_tracker.data.columns.values import Reading
from rai_tracker.data.files.cells import Cells
from rai_tracker.data.files.table import Table
from rai_tracker.data.files.text import fold
from rai_tracker.data.settings import EVERY_COLUMN, ReadOptions
from rai_tracker.errors import ConfigError

Words = tuple[str, ...]


class Answers:
    """Each list holds a column, or None for any, with its words."""

    def __init__(self, options: ReadOptions, table: Table) -> None:
        for column, words in options.ordered.items():
            if len(words) < 2 or not all(words) or len(set(map(fold, words))) < len(words):
                raise ConfigError(
                    f"--ordered needs two or more different words for {column!r}, lowest first, as in "
                    f"--ordered 'size=low,mid,high', but got {','.join(words)!r}."
                )
        for column, words in options.missing.items():
            if not words or not all(words):
                raise ConfigError(f"--missing has an empty code for {column!r}. Give one, as in --missing age=999.")
        self.codes = _resolved("--missing", options.missing, table)
        self.scales = _resolved("--ordered", options.ordered, table)

    def missing(self, column: str) -> Words:
        return tuple(dict.fromkeys(code for name, codes in self.codes if name in (column, None) for code in codes))

    def named_scale(self, column: str) -> Words:
        return dict(self.scales).get(column, ())

    def scale(self, cells: Cells) -> Words:
        """The column's own scale, or else the first for `*` that has all of its words."""
        if named := self.named_scale(cells.name):
            return named
        for words in (words for name, words in self.scales if name is None):
            reading = Reading(kind="number", order=words, missing=self.missing(cells.name))
            answered = reading.answered(cells)
            if reading.steps(answered.texts[: 10 * len(words)])[1].any():
                continue
            values, stray = reading.steps(answered.texts)
            if not stray.any() and (values > 0).any():
                return words
        return ()

    def added_to(self, trained: Reading, cells: Cells) -> Reading:
        """New rows may have further codes for "no answer", but a model's scales are settled."""
        if (words := self.named_scale(cells.name)) and list(map(fold, words)) != list(map(fold, trained.order)):
            raise ConfigError(
                f"--ordered differs from how the model reads {cells.name!r}. Leave it out, or fit a new model with it."
            )
        return replace(trained, missing=tuple(dict.fromkeys(trained.missing + self.missing(cells.name))))


def _resolved(flag: str, given: dict[str, Words], table: Table) -> list[tuple[str | None, Words]]:
    return [
        (column, words)
        for entry, words in given.items()
        for column in (named_columns(flag, (entry,), table) if entry.strip(EVERY_COLUMN) else (None,))
    ]
