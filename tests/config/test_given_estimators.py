"""Any valid scikit-learn clusterer is fitted as it is given."""

import json
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from sklearn import cluster
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler, scale

import rai_tracker
from tests.people import people
from tests.running import mlflow_client, refused

TABLE = people(60)[["age", "income", "hours"]]
POINTS = scale(TABLE)
GRAPH = kneighbors_graph(POINTS, 25)
QUICK = ["metric.sensitivity_analysis.refits=2"]


def chebyshev(a, b):
    return max(abs(a - b))


@pytest.mark.parametrize(
    "estimator",
    [
        cluster.KMeans(3, init=POINTS[:3], n_init=1),
        cluster.KMeans(3, init=POINTS[:3].tolist(), n_init=1),
        cluster.KMeans(5, random_state=np.random.RandomState(3)),
        cluster.DBSCAN(0.6, metric=chebyshev),
        cluster.AgglomerativeClustering(3, connectivity=lambda points: kneighbors_graph(points, 25)),
        cluster.AgglomerativeClustering(None, distance_threshold=4),
        cluster.MeanShift(bandwidth=1.2, seeds=POINTS[:9]),
        cluster.Birch(n_clusters=cluster.AgglomerativeClustering(3), threshold=0.3),
        GaussianMixture(3, means_init=POINTS[:3], random_state=1),
        BayesianGaussianMixture(n_components=3, random_state=np.int64(1)),
        make_pipeline(FunctionTransformer(np.tanh), "passthrough", cluster.KMeans(3, init=POINTS[:3], n_init=1)),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.filterwarnings("ignore:the number of connected components")
def test_an_estimator_is_fitted_as_given(estimator):
    result = rai_tracker.evaluate(TABLE, estimator, overrides=QUICK)
    assert adjusted_rand_score(result.labels, clone(estimator).fit_predict(POINTS)) == 1
    assert len(result.cluster_sizes) > 1 and "sensitivity_analysis" in result.scores
    assert "<" not in json.dumps(result.params)


@pytest.mark.parametrize(
    ("model", "params"),
    [
        (cluster.AgglomerativeClustering(3, connectivity=GRAPH), {}),
        (make_pipeline(cluster.AgglomerativeClustering(3, connectivity=GRAPH.toarray())), {}),
        (cluster.AffinityPropagation(preference=np.full(60, -20.0)), {}),
        ("agglomerative", {"n_clusters": 3, "linkage": "ward", "connectivity": GRAPH}),
    ],
    ids=["sparse", "pipeline", "preference", "params"],
)
def test_one_that_is_tied_to_its_rows_goes_without_refits(model, params):
    result = rai_tracker.evaluate(TABLE, model, params=params)
    plain = cluster.AgglomerativeClustering(**params) if params else clone(model)
    assert adjusted_rand_score(result.labels, plain.fit_predict(POINTS)) == 1
    assert "tied to its rows" in result.not_applicable["sensitivity_analysis"]
    assert result.rai == rai_tracker.evaluate(TABLE, result.labels).rai


def test_a_pipeline_that_names_columns_is_given_them():
    frame = people(60)[["age", "income", "region"]]
    columns = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")), (OneHotEncoder(), ["region"])
    )
    pipeline = make_pipeline(columns, cluster.KMeans(4, random_state=0))
    result = rai_tracker.evaluate(frame, pipeline, overrides=QUICK)
    assert adjusted_rand_score(result.labels, clone(pipeline).fit_predict(frame)) == 1


def test_its_objects_are_neither_changed_nor_logged(project):
    generator = np.random.RandomState(3)
    estimator = cluster.KMeans(3, init=POINTS[:3], n_init=1, random_state=generator)
    result = rai_tracker.evaluate(TABLE, estimator, track=True, overrides=QUICK)
    assert generator.rand() == np.random.RandomState(3).rand()
    config = mlflow_client().download_artifacts(result.run_id, "config.yaml", ".")
    assert "init: <ndarray>" in Path(config).read_text()
    assert "init was a Python object" in refused("evaluate", "people.csv", "--preset", config)


@pytest.mark.parametrize(("sampler", "package"), [("CmaEsSampler", "cmaes"), ("GPSampler", "torch")])
def test_a_sampler_without_its_package_is_refused_before_any_trial(project, sampler, package):
    if find_spec(package):
        pytest.skip(f"{package} is installed")
    message = refused("sweep", "people.csv", f"sampler._target_=optuna.samplers.{sampler}")
    assert f"pip install {package}" in message
    assert not Path("rai-runs/records.db").exists()
