import numpy as np
import pandas as pd
import pytest

from rai_tracker.algorithms.clustering import numbered_by_size
from rai_tracker.data.settings import Space
from tests.metrics import plain
from tests.metrics.configured import THESIS, clustering_of, metric, people


@pytest.mark.parametrize("name", ["inertia", "davies_bouldin"])
@pytest.mark.parametrize("noise", ["cluster", "singletons"])
def test_all_rows_count_even_beside_a_sample(name, noise):
    frame, labels = people(300)
    labels[:70] = -1
    clustering = clustering_of(frame, labels, Space(noise=noise, sample_rows=50))
    measured = metric(name).measure(clustering)
    assert (measured.value, measured.score) == pytest.approx(getattr(plain, name)(clustering.points, clustering.codes))


@pytest.mark.parametrize("name", ["inertia", "davies_bouldin"])
def test_a_far_origin_costs_no_digits(name):
    frame, labels = people()
    near = (frame[["income", "hours"]] * 64).round() / 64
    expected, _ = getattr(plain, name)(near.to_numpy(), labels)
    assert metric(name).measure(clustering_of(near + 1e9, labels, THESIS)).value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("clusters", "epsilon", "further"), [(3, 10, 0), (3, 1, 0), (7, 1, 0), (60, 10, 0), (3, 1, 110)]
)
def test_privacy_loss_matches_twenty_plain_draws(clusters, epsilon, further):
    frame, _ = people(1200)
    frame = frame.join(pd.DataFrame(np.random.default_rng(0).normal(size=(1200, further))).add_prefix("x"))
    labels = numbered_by_size(pd.qcut(frame["income"], clusters, labels=False).to_numpy())
    clustering = clustering_of(frame, labels, seed=3)
    generator = clustering.generator("differential_privacy_loss")
    expected, _ = plain.differential_privacy_loss(clustering.points, labels, generator, epsilon)
    assert metric("differential_privacy_loss", epsilon=epsilon).measure(clustering).value == pytest.approx(expected)


def test_clusters_with_one_mean_keep_no_row():
    clustering = clustering_of(pd.DataFrame({"x": [-1, 1, -2, 2] * 5}), [0, 0, 1, 1] * 5, THESIS)
    assert metric("differential_privacy_loss").measure(clustering).score == 0
