import json

import pandas as pd
import pytest
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans

from rai_tracker.algorithms.clustering import Clustering, numbered_by_size
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles
from tests.metrics.configured import THESIS, thesis_metric
from tests.shared_data import SHARED_DATA, needs_shared

ESTIMATORS = {"kmeans": KMeans, "agglomerative": AgglomerativeClustering, "dbscan": DBSCAN}


@needs_shared
@pytest.mark.parametrize("name", ["kmeans", "single_linkage", "dbscan", "gaussian_mixture", "handmade"])
def test_the_thesis_scores_are_reproduced(name):
    folder = SHARED_DATA / "thesis"
    case = json.loads((folder / "cases.json").read_text(encoding="utf-8"))[name]
    clustering = Clustering(
        dataset=prepare(folder / case["file"], Roles(drop=tuple(case["drop"])), THESIS).dataset,
        labels=numbered_by_size(pd.read_csv(folder / case["labels"])["label"].to_numpy()),
        refit=lambda dataset, rows, _: ESTIMATORS[case["algorithm"]](**case["params"]).fit_predict(
            dataset.points[rows]
        ),
    )
    expected = {
        metric: pytest.approx(score["expected"], abs=score["tolerance"])
        for metric, score in case["scores"].items()
        if "expected" in score
    }
    assert len(expected) >= 6
    assert {metric: thesis_metric(metric).measure(clustering).score for metric in expected} == expected
