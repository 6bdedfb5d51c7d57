"""Scores are comparable only under one `scoring_id`, so a number may move only with its metric's revision.

golden.json holds each revision's numbers. After a deliberate change, raise the revision and add its entry.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from rai_tracker.data.settings import Space
from tests.metrics.configured import NAMES, THESIS, clustering_of, metric, people, thesis_metric

GOLDEN = Path(__file__).with_name("golden.json")


def numbers_of(name):
    frame, labels = people(400, seed=4)
    labels[::13] = -1
    standard = metric(name).measure(clustering_of(frame, labels, Space(sample_rows=300), seed=1))
    # Whole numbers bring ties, and the top band is a tiny cluster.
    bands = np.digitize(frame["income"].round(), [1, 4, 9])
    thesis = thesis_metric(name).measure(clustering_of(frame.round(0), bands, THESIS, seed=1))
    return [standard.value, standard.score, thesis.value, thesis.score]


@pytest.mark.parametrize("name", NAMES)
def test_numbers_move_only_with_the_revision(name):
    recorded = json.loads(GOLDEN.read_text(encoding="utf-8"))
    assert numbers_of(name) == pytest.approx(recorded[f"{name}@{metric(name).revision}"], rel=1e-9, abs=1e-12)
