"""Points in blocks of rows that fit the processor's cache, as whole columns would each cross all memory."""

from collections.abc import Iterator

import numpy as np

from rai_tracker.data.encoding.features import Feature

_BLOCK_BYTES = 2**21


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
        step = max(256, _BLOCK_BYTES // (8 * len(by_axis)))
        self.spans = [slice(first, min(first + step, rows)) for first in range(0, rows, step)]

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
            places = np.array(list(self._numbers), np.intp)
            part = np.array([column[span] for column in self._numbers.values()], float)
            np.copyto(part, self._fills[places, None], where=np.isnan(part))
            part -= offsets[places, None]
            part /= self._scales[places, None]
            block[:, places if self._indicators else slice(None)] = part.T
        if (self._weights != 1).any():
            block *= self._weights
        return block
