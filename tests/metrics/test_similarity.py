import numpy as np
import pandas as pd
import pytest

from rai_tracker.data.settings import Space
from rai_tracker.metrics.contract import Situation
from rai_tracker.metrics.similarity import PairWeights, _psi, _side
from tests.metrics import plain
from tests.metrics.configured import THESIS, clustering_of, dataset_of, metric, people

SENSITIVE = ["sex", "origin"]
PSI_PLUS, PSI_MINUS = np.exp(5 / 7 - 1), np.exp(2 / 7 - 1)


def pair_weights(table, labels, other_columns):
    side, codes = _side(table, None), np.unique(labels, return_inverse=True)[1]
    psi = _psi(table.shape[1], other_columns)
    return PairWeights(within=psi * side.sums(codes), total=psi * side.total(), sizes=np.bincount(codes))


def published_intra(weights):
    """The paper's convention: a plain mean of each cluster's mean, a cluster of one row counting 1."""
    pairs = weights.sizes * (weights.sizes - 1) / 2
    return np.where(weights.sizes > 1, weights.within / np.maximum(pairs, 1), 1).mean()


@pytest.mark.parametrize("space", [Space(), Space(sample_rows=200), THESIS], ids=["all", "sampled", "thesis"])
def test_the_four_means_match_the_full_matrices(space):
    frame, labels = people(600)
    clustering = clustering_of(frame, labels, space)
    rows = np.arange(600) if clustering.dataset.sample_rows is None else clustering.dataset.sample_rows
    (intra, inter), (intra_sensitive, inter_sensitive), (intra_sex, _) = (
        plain.within_and_across(plain.similarities(side)[np.ix_(rows, rows)], labels[rows])
        for side in (frame.drop(columns=SENSITIVE), frame[SENSITIVE], frame[["sex"]])
    )
    expected = {
        "intra_similarity": (PSI_PLUS * intra, intra),
        "inter_similarity": (PSI_PLUS * inter, 1 - inter),
        "intra_sensitive_similarity": (PSI_MINUS * intra_sensitive, 1 - intra_sensitive),
        "inter_sensitive_similarity": (PSI_MINUS * inter_sensitive, inter_sensitive),
    }
    for name, pair in expected.items():
        measured = metric(name).measure(clustering)
        assert (measured.value, measured.score) == pytest.approx(pair), name
    by_column = metric("intra_sensitive_similarity").measure(clustering).by_column
    assert list(by_column) == SENSITIVE
    assert by_column["sex"].score == pytest.approx(1 - intra_sex)


def test_the_published_conventions():
    """As a 0/1 number, the sensitive column is half alike across groups; a singleton's mean counts 1."""
    labels, psi = np.array([4, 4, 4, 9]), np.exp(1 / 4 - 1)
    weights = pair_weights(pd.DataFrame({"sex": [0, 0, 1, 1]}), labels, other_columns=3)
    assert published_intra(weights) == pytest.approx((psi * 2 / 3 + 1) / 2)
    assert weights.inter == pytest.approx(psi * 2 / 3)
    assert pair_weights(pd.DataFrame({"sex": list("FFMM")}), labels, 3).intra == pytest.approx(psi / 3)


def test_dates_are_numbers_and_gaps_take_the_median():
    days, labels = pd.Series([0, 1, np.nan, 4, 10]), np.array([0, 0, 0, 1, 1])
    dated = pd.DataFrame({"joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D"), "constant": 3.0})
    expected, _ = plain.within_and_across(plain.similarities(days.fillna(2.5).to_frame()), labels)
    assert pair_weights(dated, labels, 0).intra == pytest.approx(expected)


def test_it_needs_a_feature_that_is_not_sensitive():
    dataset = dataset_of(people()[0][SENSITIVE], THESIS)
    situation = Situation(dataset=dataset, families=frozenset(), can_refit=False)
    assert metric("intra_similarity").obstacle(situation) == "every feature is marked as sensitive"
