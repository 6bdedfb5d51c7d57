"""An origin from which rows of encoded categories are mostly zeros."""

import numpy as np

_PROBES = 101


def typical_row(points: np.ndarray) -> tuple[np.ndarray, float]:
    """The medians of some rows, and the mean number of axes on which those rows differ from them."""
    probes = points[:: 1 + len(points) // _PROBES]
    medians = np.sort(probes, axis=0)[len(probes) // 2]  # Never the mean of two values, which no row would have.
    return medians, np.count_nonzero(probes != medians) / len(probes)
