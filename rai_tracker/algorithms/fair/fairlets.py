"""Fair k-center through fairlets (Chierichetti, Kumar, Lattanzi and Vassilvitskii, 2017)."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from rai_tracker.algorithms.fair.decomposition import matched, plain
from rai_tracker.algorithms.fair.fairlet_clusterer import FairletClusterer, nearest_centres, representatives
from rai_tracker.errors import ConfigError, suggestion

DECOMPOSITIONS = ("plain", "matching")


class Fairlets(FairletClusterer):
    """Cuts the rows into fairlets, and clusters one row of each by farthest-first k-center.

    Every cluster holds the two groups at `ratio` ("1:2" or 0.5) or more evenly. Left open, it is the best ratio that
    the data meets with fairlets of `fairlet_size` rows. `decomposition` is "plain" (random) or "matching" (near rows).
    """

    def __init__(
        self,
        n_clusters: int = 8,
        ratio: str | float | None = None,
        *,
        decomposition: str = "plain",
        fairlet_size: int = 9,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.ratio = ratio
        self.decomposition = decomposition
        self.fairlet_size = fairlet_size
        self.random_state = random_state

    def _cluster(
        self, points: np.ndarray, minority: np.ndarray, random: np.random.RandomState
    ) -> tuple[np.ndarray, np.ndarray]:
        if self.decomposition not in DECOMPOSITIONS:
            hint = suggestion(str(self.decomposition), DECOMPOSITIONS)
            raise ConfigError(f"decomposition={self.decomposition!r} is unknown. {hint}")
        if self.decomposition == "plain":
            fairlets = plain(minority, self.ratio_)
        else:
            fairlets = matched(points, minority, self.ratio_, lambda a, b: cdist(points[a], points[b]))
        leaders = representatives(points, fairlets, self.n_clusters)
        centres, gaps = [random.randint(len(leaders))], np.full(len(leaders), np.inf)
        while len(centres) < self.n_clusters:
            gaps = np.minimum(gaps, cdist(leaders[centres[-1:]], leaders)[0])
            gaps[centres[-1]] = -1
            centres.append(int(gaps.argmax()))
        return fairlets, nearest_centres(leaders, np.array(centres))
