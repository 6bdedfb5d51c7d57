"""Fair k-center through fairlets (Chierichetti, Kumar, Lattanzi and Vassilvitskii, 2017)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from scipy.spatial.distance import cdist

from rai_tracker.algorithms.fair.decomposition import matched, plain
from rai_tracker.algorithms.fair.fairlet_clusterer import FairletClusterer, nearest_centres, representatives
from rai_tracker.algorithms.parameters import Count


@dataclass(eq=False, repr=False)
class Fairlets(FairletClusterer):
    """Cuts the rows into fairlets, and clusters one row of each by farthest-first k-center.

    Every cluster holds the two groups at `ratio` ("1:2" or 0.5) or more evenly. Left open, it is the best ratio that
    the data meets with fairlets of `fairlet_size` rows. `decomposition` is "plain" (random) or "matching" (near rows).
    """

    n_clusters: Count = 8
    ratio: str | float | None = None
    _: KW_ONLY
    decomposition: Literal["plain", "matching"] = "plain"
    fairlet_size: Count = 9
    random_state: Any = None

    def _cluster(
        self, points: np.ndarray, minority: np.ndarray, random: np.random.RandomState
    ) -> tuple[np.ndarray, np.ndarray]:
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
