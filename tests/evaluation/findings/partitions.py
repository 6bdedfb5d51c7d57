import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles, Space


def dataset_of(columns, space=None, **roles):
    return prepare(pd.DataFrame(columns), Roles(**roles), space or Space()).dataset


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
