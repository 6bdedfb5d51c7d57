import numpy as np
import pandas as pd
import pytest

from rai_tracker.data.settings import Space
from tests.metrics import plain
from tests.metrics.configured import THESIS, clustering_of, metric, people

MEANS = ["representation_disparity", "average_euclidean"]
WORST_VALUE = {
    "demographic_parity": max,
    "t_closeness": max,
    "disparate_impact": min,
    "balance": min,
    "l_diversity": min,
}


@pytest.mark.parametrize("name", [*MEANS, *WORST_VALUE])
@pytest.mark.parametrize(("noise", "noisy_rows"), [("cluster", 0), ("cluster", 2), ("singletons", 120)])
def test_each_column_and_their_summary_match_a_crosstab(name, noise, noisy_rows):
    frame, labels = people()
    labels[:noisy_rows] = -1
    clustering = clustering_of(frame, labels, Space(noise=noise, min_group_rows=5, sample_rows=40))
    codes = clustering.codes
    if name == "disparate_impact":  # Its noise is one cluster, which is set aside if it is tiny.
        codes, frame = (labels[noisy_rows:], frame[noisy_rows:]) if noisy_rows < 5 else (labels, frame)
    expected = {column: plain.group_metrics(codes, frame[column])[name] for column in ("sex", "origin")}
    measured = metric(name).measure(clustering)
    assert {column: (part.value, part.score) for column, part in measured.by_column.items()} == {
        column: pytest.approx(pair) for column, pair in expected.items()
    }
    values, scores = zip(*expected.values(), strict=True)
    assert measured.value == pytest.approx(WORST_VALUE.get(name, np.mean)(values))
    if name == "representation_disparity":
        assert measured.score == pytest.approx(1 - min(np.mean(values), 1))
    else:
        assert measured.score == pytest.approx(np.mean(scores) if name in MEANS else min(scores))


@pytest.mark.parametrize("name", [*MEANS, *WORST_VALUE])
def test_a_tiny_group_is_left_out_and_so_is_a_cluster_that_holds_only_it(name):
    frame, labels = people()
    frame = frame.drop(columns="origin")
    frame.loc[:2, "sex"], labels[:2] = "unknown", 3
    measured = metric(name).measure(clustering_of(frame, labels))
    assert (measured.value, measured.score) == pytest.approx(plain.group_metrics(labels[3:], frame["sex"][3:])[name])


def test_disparity_over_all_columns_counts_every_value_and_constant_columns():
    frame, labels = people()
    frame["constant"] = 1
    expected = np.mean([plain.group_metrics(labels, frame[name])["representation_disparity"][0] for name in frame])
    measured = metric("representation_disparity", over="all_columns").measure(clustering_of(frame, labels, THESIS))
    assert measured.value == pytest.approx(expected)
    assert list(measured.by_column) == ["sex", "origin"]


def test_balance_of_four_fifths_is_not_the_four_fifths_rule():
    frame = pd.DataFrame({"x": np.arange(100) % 7, "sex": list("F" * 20 + "M" * 30 + "F" * 30 + "M" * 20)})
    clustering = clustering_of(frame, np.arange(100) // 50)
    assert metric("balance").measure(clustering).value == pytest.approx(0.8)
    assert metric("disparate_impact").measure(clustering).value == pytest.approx(2 / 3)


@pytest.mark.parametrize(("noise", "smallest"), [("cluster", 7), ("singletons", 1)])
def test_k_anonymity_is_the_smallest_scored_cluster(noise, smallest):
    frame, labels = people()
    labels[:7] = -1
    measured = metric("k_anonymity").measure(clustering_of(frame, labels, Space(noise=noise)))
    assert (measured.value, measured.score) == (smallest, smallest / 20)
