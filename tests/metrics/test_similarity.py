import numpy as np
import pandas as pd
import pytest

from rai_tracker.algorithms.fair.pair_weights import comparable
from rai_tracker.data.settings import Space
from rai_tracker.metrics.contract import Situation
from tests.metrics import plain
from tests.metrics.configured import THESIS, clustering_of, dataset_of, metric, people

SENSITIVE = ["sex", "origin"]
PSI_PLUS, PSI_MINUS = np.exp(5 / 7 - 1), np.exp(2 / 7 - 1)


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


def test_a_sensitive_number_is_half_alike_across_groups_and_a_category_not_at_all():
    features, psi = pd.DataFrame(np.arange(36.0).reshape(12, 3) ** 2).add_prefix("x"), np.exp(1 / 4 - 1)
    for sex, share in [([0, 1] * 6, 0.75), (list("FM") * 6, 0.5)]:
        clustering = clustering_of(features.assign(sex=sex), np.arange(12) // 6, THESIS)
        assert metric("inter_sensitive_similarity").measure(clustering).value == pytest.approx(psi * share)


def test_dates_are_numbers_and_gaps_take_the_median():
    days = pd.Series([0, 1, np.nan, 4, 10])
    assert comparable(pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D")).tolist() == [0, 0.1, 0.25, 0.4, 1]
    assert comparable(pd.Series([3.0, 3.0])).tolist() == [0, 0]


def test_it_needs_a_feature_that_is_not_sensitive():
    dataset = dataset_of(people()[0][SENSITIVE], THESIS)
    situation = Situation(dataset=dataset, families=frozenset(), can_refit=False)
    assert metric("intra_similarity").obstacle(situation) == "every feature is marked as sensitive"
