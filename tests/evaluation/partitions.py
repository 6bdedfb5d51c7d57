import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles, Space
from rai_tracker.description.describe import describe
from rai_tracker.evaluation.checks.contract import ModelCase, Stage, TableCase, run_checks
from rai_tracker.evaluation.record import Evaluation


def dataset_of(columns, space=None, **roles):
    return prepare(pd.DataFrame(columns), Roles(**roles, as_is=True), space or Space()).dataset


def labelled(columns, labels, space=None, **roles):
    return Clustering(dataset=dataset_of(columns, space, **roles), labels=np.asarray(labels))


def from_counts(counts, groups="FMXYZ"):
    """A clustering whose table of clusters by `sex` is `counts`."""
    counts = np.array(counts)
    cluster, group = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])
    columns = {"x": np.random.default_rng(0).normal(size=len(group)), "sex": np.array(list(groups))[group]}
    return labelled(columns, cluster, sensitive=("sex",))


def k_means(dataset, k):
    def refit(rows):
        return KMeans(k, n_init=3, random_state=0).fit_predict(rows.points)

    return Clustering(dataset=dataset, labels=refit(dataset), refit=refit)


def findings_of(clustering, stage=Stage.TRIAL, **fields):
    """`fields` are those of the evaluation."""
    evaluation = Evaluation(algorithm="kmeans", status="ok", data_id="d", scoring_id="s", **fields)
    case = ModelCase(
        dataset=clustering.dataset, clustering=clustering, evaluation=evaluation, description=describe(clustering, None)
    )
    return run_checks(case, stage).findings


def table_findings(dataset, stage=Stage.TABLE, **fields):
    return run_checks(TableCase(dataset=dataset, **fields), stage).findings
