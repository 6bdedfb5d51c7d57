"""What can safely be said of a hidden count: the range that the published counts already give away."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rai_tracker.evaluation.description import Count, CountTable, Description
from rai_tracker.evaluation.findings.wording import percent
from rai_tracker.evaluation.small_cells import SMALLEST_SHOWN


class Range(NamedTuple):
    least: int
    most: int
    of: int
    """The rows that it is a part of."""

    @property
    def share(self) -> float | None:
        return self.least / self.of if self.least == self.most else None

    def share_text(self) -> str:
        if self.share is not None:
            return percent(self.share)
        low, high = 100 * self.least // self.of, min(math.ceil(100 * self.most / self.of), 100)
        if self.least == 0 and self.most < self.of:
            return f"under {100 * self.most // self.of + 1}%"
        return f"{low}–{high}%"

    def rows_text(self) -> str:
        if self.share is not None:
            return f"{self.least:,}"
        return f"{self.least:,} to {self.most:,}" if self.least else f"under {self.most + 1}"


def count_ranges(table: CountTable, sizes: Sequence[int]) -> list[list[Range]]:
    """A line for each cluster, whose `sizes` are given, then one for all rows."""
    lines = zip([*table.counts, table.totals], [*sizes, sum(sizes)], strict=True)
    return [_parts(counts, size) for counts, size in lines]


def _parts(counts: Sequence[Count], whole: int) -> list[Range]:
    labels: dict[Count, tuple[int, int]] = {"<5": (0, SMALLEST_SHOWN - 1), "hidden": (SMALLEST_SHOWN, whole)}
    bounds = [(count, count) if isinstance(count, int) else labels[count] for count in counts]
    least, most = (sum(ends) for ends in zip(*bounds, strict=True))
    ranges = []
    for count, (low, high) in zip(counts, bounds, strict=True):
        if count == "hidden":
            low, high = max(low, whole - (most - high)), whole - (least - low)
        ranges.append(Range(low, high, whole))
    return ranges


def telling_value(description: Description, table: CountTable) -> tuple[int, Sequence[Range]]:
    """The place of the rarer of two values, or else of the one whose share differs most; its shares, then overall."""
    columns = list(zip(*count_ranges(table, [cluster.rows for cluster in description.clusters]), strict=True))

    def interest(at: int) -> float:
        shares = [share.least / share.of for share in columns[at]]
        return -shares[-1] if len(columns) == 2 else max(shares) - min(shares)

    at = max(range(len(columns)), key=interest)
    return at, columns[at]
