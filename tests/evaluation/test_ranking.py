"""Who may win."""

import pytest

from rai_tracker.evaluation.objective import Objective
from rai_tracker.evaluation.pick import Pick
from rai_tracker.evaluation.record import Evaluation

KINDS = {
    "merges": {"rai": 0.9, "scores": {"segments_kept": 0.5}},
    "reads": {"rai": 0.8, "uses_sensitive": True},
    "both": {"rai": 0.95, "uses_sensitive": True, "scores": {"segments_kept": 0.0}},
    "splits": {"rai": 0.7, "scores": {"segments_whole": 0.6}},
    "keeps": {"rai": 0.6, "scores": {"segments_kept": 0.95}},
    "rejected": {"rai": 0.99, "status": "rejected"},
}


def ranked(names, **pick):
    trials = [
        Evaluation(**{"algorithm": name, "number": n, "status": "ok", "data_id": "", "scoring_id": ""} | KINDS[name])
        for n, name in enumerate(names)
    ]
    return [(trial.algorithm, trial.passed_over) for trial in Pick(**pick).ranked(trials, Objective(name="rai"))]


def test_a_lower_score_wins_over_merging_and_reading():
    assert ranked(KINDS, natural=True) == [
        ("keeps", None),
        ("both", "merges_segments"),
        ("merges", "merges_segments"),
        ("reads", "uses_sensitive"),
        ("splits", "splits_segments"),
    ]


@pytest.mark.parametrize(
    ("names", "winner"),
    [
        (["merges", "reads", "splits"], "splits"),
        (["both", "reads", "merges", "rejected"], "merges"),
        (["both", "reads"], "reads"),
        (["both"], "both"),
    ],
)
def test_where_none_is_left_the_rule_on_segments_is_lifted_first(names, winner):
    assert ranked(names, natural=True)[0] == (winner, None)


def test_an_algorithm_that_was_asked_for_may_read_the_group():
    assert ranked(KINDS, natural=True, may_read_groups=["reads"])[0] == ("reads", None)


def test_by_score_none_is_passed_over():
    assert ranked(KINDS, natural=False) == [(name, None) for name in ("both", "merges", "reads", "splits", "keeps")]
