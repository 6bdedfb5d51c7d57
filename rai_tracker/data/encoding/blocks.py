"""Points in blocks of rows that fit the processor's cache, as whole columns would each cross all memory."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from rai_tracker.data.encoding.features import Feature

_BLOCK_BYTES = 2**22
_TABLE_BYTES = 2**16


class Slotted:
    """Rows on their way to points: each feature's numbers, or its slots among its indicators, under its first axis."""

    def __init__(
        self,
        features: tuple[Feature, ...],
        rows: int,
        numbers: dict[int, np.ndarray],
        indicators: dict[int, np.ndarray],
        adjustments: dict[str, dict[str, int]],
    ) -> None:
        self.rows, self.adjustments = rows, adjustments
        self._numbers, self._indicators = numbers, indicators
        by_axis = [
            (axis.offset, axis.scale, feature.fill, feature.weight) for feature in features for axis in feature.axes
        ]
        self._offsets, self._scales, self._fills, self._weights = np.array(by_axis).T.copy()
        self._places = np.array(list(numbers), np.intp)
        self.spans = _spans(rows, len(by_axis))

    def blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        for span in self.spans:
            yield span, self.fill(np.empty((span.stop - span.start, len(self._offsets))), span)

    def fill(self, block: np.ndarray, span: slice) -> np.ndarray:
        offsets = self._offsets
        if self._indicators:
            slots = np.array([column[span] for column in self._indicators.values()])
            axes = slots + np.array(list(self._indicators), np.intp)[:, None]
            hot = axes + np.arange(0, block.size, len(offsets))
            if slots.min() < 0:
                axes, hot = axes[slots >= 0], hot[slots >= 0]
            block[:] = 0 - offsets
            block.reshape(-1)[hot.ravel()] = (1 - offsets).take(axes.ravel())
        if self._numbers:
            block[:, self._places if self._indicators else slice(None)] = self._scaled(span).T
        if (self._weights != 1).any():
            block *= self._weights
        return block

    def products(self, vectors: np.ndarray) -> Iterator[tuple[slice, np.ndarray, float]]:
        """Blocks of `points @ vectors`, summed in another order, each with a bound on the summed sizes of its terms.

        A category's terms are looked up, which spares filling and multiplying its many indicators.
        """
        vectors = vectors * self._weights[:, None]
        offsets = self._offsets.copy()
        offsets[self._places] = 0
        tables, constant, largest = self._tables(vectors), offsets @ vectors, np.abs(vectors).max(axis=1)

        def multiplied(span: slice) -> tuple[slice, np.ndarray, float]:
            numbers = self._scaled(span)
            products = numbers.T @ vectors[self._places] - constant
            for table, rows in tables:
                products += table.take(rows[span], axis=0)
            size = (1 + np.abs(offsets)) @ largest + np.abs(numbers).max(axis=1) @ largest[self._places]
            return span, products, float(size)

        # A block's products are added to again and again, so they are kept to a small part of the cache.
        spans = _spans(self.rows, 2 * (len(self._places) + 2 * vectors.shape[1]))
        return map(multiplied, spans)

    def _tables(self, vectors: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Tables of terms, with each row's line. Columns with few values share one that has all their combinations."""
        tables: list[tuple[np.ndarray, np.ndarray]] = []
        for start, end in pairwise(sorted([*self._numbers, *self._indicators, len(vectors)])):
            if start in self._indicators:
                table = np.vstack([np.zeros(vectors.shape[1]), vectors[start:end]])
                lines = np.add(self._indicators[start], 1, dtype=np.int32)
                if tables and len(table) * tables[-1][0].nbytes <= _TABLE_BYTES:
                    earlier, earlier_lines = tables.pop()
                    lines += earlier_lines * len(table)
                    table = (earlier[:, None] + table).reshape(-1, vectors.shape[1])
                tables.append((table, lines))
        return tables

    def _scaled(self, span: slice) -> np.ndarray:
        """Number axes by rows, before the weights."""
        part = np.array([column[span] for column in self._numbers.values()], float).reshape(-1, span.stop - span.start)
        np.copyto(part, self._fills[self._places, None], where=np.isnan(part))
        part -= self._offsets[self._places, None]
        part /= self._scales[self._places, None]
        return part


def _spans(rows: int, width: int) -> list[slice]:
    step = max(256, _BLOCK_BYTES // (8 * width))
    return [slice(first, min(first + step, rows)) for first in range(0, rows, step)]
