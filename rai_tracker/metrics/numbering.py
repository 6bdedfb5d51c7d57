"""A numbering of clusters that does not depend on their names."""

import numpy as np

from rai_tracker.algorithms.clustering import Clustering


def neutral_codes(clustering: Clustering) -> np.ndarray:
    """The codes by falling size, then first row, so that renaming clusters moves no random draw and breaks no tie."""
    rows = len(clustering.codes)
    first_rows = np.full(clustering.k, rows)
    np.minimum.at(first_rows, clustering.codes, np.arange(rows))
    return np.argsort(np.lexsort((first_rows, -clustering.sizes)))[clustering.codes]
