from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from rai_tracker.data.cache import DerivedCache
from rai_tracker.data.settings import Space
from rai_tracker.kernels import closest_pairs
from rai_tracker.metrics import pairs
from tests.metrics import plain
from tests.metrics.configured import THESIS, clustering_of, metric, people

METRICS = ["silhouette", "natural_fairness", "individual_consistency", "fairness_through_awareness", "dunn"]


def assert_all_match(clustering, distances):
    for name in METRICS:
        measured = metric(name).measure(clustering)
        expected = getattr(plain, name)(distances, clustering.sample.codes)
        assert (measured.value, measured.score) == pytest.approx(expected, abs=1e-10), name


@pytest.mark.parametrize("sample_rows", [None, 180])
@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "cosine", "gower"])
def test_each_distance_matches_its_full_matrix(distance, sample_rows):
    frame, labels = people(450)
    labels[:9] = -1
    clustering = clustering_of(frame, labels, Space(distance=distance, sample_rows=sample_rows, noise="singletons"))
    rows = np.arange(450) if sample_rows is None else clustering.dataset.sample_rows
    if distance == "gower":
        ranges = {name: np.ptp(frame[name]) for name in ("income", "hours", "visits")}
        distances = plain.gower(frame.drop(columns=["sex", "origin"]).iloc[rows], ranges)
    else:
        distances = cdist(clustering.points[rows], clustering.points[rows], distance.replace("manhattan", "cityblock"))
        np.fill_diagonal(distances, 0)
    assert_all_match(clustering, distances)


def test_gower_treats_ordinal_codes_as_categories():
    frame, labels = people()
    ranges = {name: np.ptp(frame[name]) for name in ("income", "hours", "visits")}
    assert_all_match(clustering_of(frame, labels, replace(THESIS, distance="gower")), plain.gower(frame, ranges))


@pytest.mark.parametrize("space", [Space(), THESIS], ids=["scaled", "whole_numbers"])
@pytest.mark.parametrize(("columns", "values"), [(1, 3), (3, 5), (120, 3)], ids=["duplicates", "grid", "wide"])
def test_ties_count_in_proportion_for_the_first_and_later_clusterings(space, columns, values):
    rng = np.random.default_rng(1)
    whole = rng.integers(values, size=(300, columns))[rng.integers(300, size=500)]
    clustering = clustering_of(pd.DataFrame(whole).add_prefix("x"), rng.integers(3, size=500), space)
    distances = cdist(clustering.points, clustering.points)
    assert_all_match(clustering, distances)
    later = (whole[:, 0] + (rng.random(500) < 0.2)) % 2
    assert_all_match(replace(clustering, labels=later, cache=DerivedCache()), distances)


def test_distinct_rows_that_are_nearly_all_equally_far_apart():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(np.eye(300) + np.eye(300, k=1) * (np.arange(300) > 200)).add_prefix("x")
    clustering = clustering_of(frame, rng.integers(3, size=300), THESIS)
    assert_all_match(clustering, cdist(clustering.points, clustering.points))


def test_scaling_does_not_break_ties():
    """The 3% cut falls among the 29 neighbouring pairs, 28 of which stay together."""
    clustering = clustering_of(pd.DataFrame({"x": np.arange(30) * 0.1 + 0.05}), np.arange(30) // 15)
    assert metric("individual_consistency").measure(clustering).value == pytest.approx(28 / 29)


def test_another_share_and_a_missed_band(monkeypatch):
    bands = closest_pairs.likely_bands
    monkeypatch.setattr(closest_pairs, "likely_bands", lambda *given: [(0.0, 1e-3), (50.0, 60.0), *bands(*given)])
    clustering = clustering_of(*people())
    for share in (0.03, 0.4, 1e-9):
        expected, _ = plain.individual_consistency(cdist(*[clustering.points] * 2), clustering.codes, share)
        measured = metric("individual_consistency", closest_share=share).measure(clustering)
        assert measured.value == pytest.approx(expected)


def test_the_three_core_metrics_share_one_pass_and_the_cut_is_searched_once(monkeypatch):
    cuts, real = [], pairs.mean_distances

    def counted(pairwise, codes, cut):
        cuts.append(cut)
        return real(pairwise, codes, cut)

    monkeypatch.setattr(pairs, "mean_distances", counted)
    first = clustering_of(*people())
    for clustering in (first, first.reseeded(5), replace(first, labels=first.labels % 2, cache=DerivedCache())):
        for name in METRICS[:3]:
            metric(name).measure(clustering)
    assert len(cuts) == 2
    assert cuts[0] is cuts[1]
