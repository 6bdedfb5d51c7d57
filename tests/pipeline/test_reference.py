"""The segments that the data supports."""

import numpy as np
import pandas as pd
import pytest

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Space
from rai_tracker.evaluation.limits import Limits
from rai_tracker.metrics.information import Information
from rai_tracker.pipeline.reference import find_reference, with_natural_segments
from tests.algorithms.classes.answers import survey
from tests.algorithms.natural.tables import planted


def reference(table, **limits):
    dataset, _ = with_natural_segments(prepare(table, space=Space(encoding="robust")).dataset, [], Limits(), 0)
    return find_reference(dataset, Limits(**limits), 0)


def noise(rows=600, columns=5):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns))).add_prefix("x")


def test_segments_with_gaps_are_natural_and_classes_in_answers_are_reproducible():
    found, (table, truth) = reference(planted()[0]), survey(missing=0.05)
    assert (found.kind, found.clusters) == ("natural", 4)
    found = reference(table)
    assert found.kind == "reproducible" and found.sizes == pytest.approx(np.bincount(truth), abs=10)


def test_it_lies_within_the_counts_that_are_asked_for():
    assert reference(survey()[0], min_clusters=2, max_clusters=2).clusters == 2
    found = reference(planted()[0], min_clusters=6, max_clusters=7)
    assert found.clusters in (6, 7) and found.kind != "natural"


@pytest.mark.slow
@pytest.mark.parametrize("own", ["nothing", "spike", "step", "lumps", "not asked"])
def test_a_columns_own_gap_is_no_segment(own):
    table, rng = noise(), np.random.default_rng(1)
    some = rng.random(600) < 0.4
    if own == "spike":
        table["gain"] = np.where(some, rng.lognormal(8, 0.2, 600), 0)
    elif own == "step":  # As the years of schooling have one at each degree.
        years = rng.choice([5, 6, 7, 8, 9, 10, 11, 13, 14, 16], 600, p=[0.03] * 4 + [0.35, 0.2, 0.01, 0.2, 0.09, 0.03])
        table = table.assign(years=years, x0=table.x0 + 0.1 * years)
    elif own == "lumps":
        table["rate"] = 12 * some + rng.normal(size=600)
    elif own == "not asked":
        table = noise(columns=9).mask(some[:, None] & (np.arange(9) < 5))
    assert reference(table).kind == "neither"


def test_a_slanting_gap_that_no_column_has_by_itself_counts():
    table = noise(columns=4).assign(rate=lambda table: 2 * (np.arange(600) % 2) + table.x0 + 0.2 * table.x1)
    found = reference(table.drop(columns="x1"))
    assert (found.kind, found.sizes) == ("natural", [300, 300])


def test_a_gap_in_one_of_very_few_columns_counts():
    table = noise(columns=2).assign(rate=lambda table: 12 * (np.arange(600) % 2) + table.x0)
    assert reference(table[["x1", "rate"]]).kind == "natural"


def test_one_trait_is_reproducible_but_never_natural():
    rng = np.random.default_rng(0)
    answers = np.clip(np.round(3 + 0.9 * rng.normal(size=(900, 1)) + 0.8 * rng.normal(size=(900, 10))), 1, 5)
    assert reference(pd.DataFrame(answers).add_prefix("q")).kind == "reproducible"


def test_information_is_the_gain_of_each_answer_and_of_the_sizes():
    table, truth = survey(missing=0.1, numbers=0)
    sizes = pd.Series(truth).value_counts(normalize=True)
    gained = np.log(3 * sizes[truth]).sum()
    for _, column in table.items():
        within = column.groupby([truth, column]).transform("count") / column.groupby(truth).transform("count")
        gained += np.log(within / column.map(column.value_counts(normalize=True))).sum()
    measured = Information().measure(Clustering(dataset=prepare(table).dataset, labels=truth))
    assert measured.value == pytest.approx(gained / len(table))
