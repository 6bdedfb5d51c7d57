"""How a table lay in its file. A model keeps this, so that new rows are read as its own were."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Layout:
    header_rows: int = 1
    separator: str | None = None
    repeated: tuple[str, ...] = ()
    """Headings that stood over several unequal columns."""


@dataclass(frozen=True, kw_only=True)
class Precedent:
    """What a model knows of the file to come. It settles doubts, and never overrules what the file shows."""

    layout: Layout = Layout()
    columns: frozenset[str] = frozenset()
    answers: frozenset[str] = frozenset()
    """Words that people had as values. Like `columns`, they are folded."""


NO_PRECEDENT = Precedent()
