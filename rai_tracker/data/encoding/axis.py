"""What one column of the encoded points means in the table's own terms."""

from dataclasses import dataclass
from typing import Literal

MISSING = "(missing)"


@dataclass(frozen=True, kw_only=True)
class Axis:
    """`point * scale + offset` gives back the table's value, unless its `Feature` has a transform or a weight.

    That is the number itself, a date as days since 1970, 1 or 0 for an indicator, or an ordinal's
    index into `categories` (-1 when missing).
    """

    column: str
    kind: Literal["number", "date", "indicator", "ordinal"]
    offset: float = 0.0
    scale: float = 1.0
    categories: tuple[str, ...] = ()
    """The values that set an indicator (several when rare ones are pooled), or an ordinal's values in code order."""
    whole: bool = False
    """Every value of a number was an integer, so rules can say `age > 58` rather than `age > 58.5`."""
