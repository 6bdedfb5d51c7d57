"""Who may win."""

import pytest

from rai_tracker.evaluation.objective import Objective
from rai_tracker.evaluation.ranking import MOST_UNSTABLE, Ranking
from rai_tracker.evaluation.record import Evaluation, Finding, Interval, Reference, StoredSummary
from tests.reporting.sample_runs import verdict

THREE = Reference(kind="natural", clusters=3, sizes=[], information=1.0)
KINDS = {
    "merges": {"rai": 0.9, "scores": {"segments_kept": 0.5}},
    "reads": {"rai": 0.8, "uses_sensitive": True},
    "both": {"rai": 0.95, "uses_sensitive": True, "scores": {"segments_kept": 0.0}},
    "splits": {"rai": 0.7, "scores": {"segments_whole": 0.6}},
    "two": {"rai": 0.69, "cluster_sizes": [9, 9]},
    "six": {"rai": 0.695, "cluster_sizes": [9] * 6},
    "imitated": {"rai": 0.68, "exact_rule": False},
    "vague": {"rai": 0.67, "values": {"information": 0.94}},
    "vaguer": {"rai": 0.675, "values": {"information": 0.5}},
    "shaky": {"rai": 0.66, "scores": {"cluster_stability": 0.59}},
    "keeps": {"rai": 0.6, "scores": {"segments_kept": 0.95, "cluster_stability": 0.6}, "values": {"information": 0.96}},
    "rejected": {"rai": 0.99, "status": "rejected", "values": {"information": 5.0}},
}


def trial(number, **fields):
    usual = {"algorithm": "a", "status": "ok", "data_id": "", "scoring_id": "", "cluster_sizes": [9] * 3}
    return Evaluation(**usual | {"number": number, "exact_rule": True, "values": {"information": 1.0}} | fields)


def ranking(**settings):
    return Ranking(**{"objective": Objective(), "reference": THREE} | settings)


def standings(names, **settings):
    return ranking(**settings).standings([trial(n, algorithm=name, **KINDS[name]) for n, name in enumerate(names)])


def test_the_lowest_score_wins_if_it_alone_meets_every_condition():
    found = standings(KINDS)
    assert not found.lifted
    assert [(trial.algorithm, trial.passed_over) for trial in found.trials] == [
        ("keeps", None),
        ("both", "uses_sensitive"),
        ("merges", "merges_segments"),
        ("reads", "uses_sensitive"),
        ("splits", "splits_segments"),
        ("six", "other_count"),
        ("two", "other_count"),
        ("imitated", "no_exact_rule"),
        ("vaguer", "describes_less"),
        ("vague", "describes_less"),
        ("shaky", "unstable"),
        ("rejected", None),
    ]


@pytest.mark.parametrize(
    ("names", "winner", "lifted"),
    [
        (["vague", "shaky", "two"], "vague", []),
        (["shaky", "two"], "shaky", ["unstable"]),
        (["imitated", "vague", "vaguer"], "vague", ["describes_less"]),
        (["imitated", "two"], "imitated", ["no_exact_rule"]),
        (["six", "two", "splits"], "two", ["other_count"]),
        (["merges", "reads", "splits"], "splits", ["splits_segments"]),
        (["both", "reads", "merges", "rejected"], "merges", ["merges_segments"]),
        (["both", "reads"], "reads", ["uses_sensitive"]),
        (["both"], "both", ["uses_sensitive", "merges_segments"]),
    ],
)
def test_where_none_is_left_as_little_as_possible_is_lifted(names, winner, lifted):
    found = standings(names)
    assert (found.winner.algorithm, found.winner.passed_over, found.lifted) == (winner, None, lifted)


@pytest.mark.parametrize("name", ["reads", "imitated"])
def test_an_algorithm_that_was_asked_for_may_read_the_group_or_lack_an_exact_rule(name):
    assert standings(KINDS, asked_for=[name]).winner.algorithm == name


def test_by_score_none_is_passed_over():
    found = standings(KINDS, by_score=True)
    assert found.winner.algorithm == "both" and {trial.passed_over for trial in found.trials} == {None}


def test_without_a_reference_only_gaps_and_the_group_count():
    assert standings(KINDS, reference=None).winner.algorithm == "six"


def test_a_finer_reference_may_split_natural_segments_and_move_their_borders():
    finer = THREE.model_copy(update={"kind": "reproducible", "kept": 0.52})
    assert standings(["merges", "keeps"], reference=finer).winner.algorithm == "merges"
    assert standings(["splits", "keeps"], reference=finer).winner.algorithm == "splits"


def test_in_a_table_without_segments_one_question_does_not_win():
    question = trial(0, rai=0.9, values={"information": 2.0}, findings=[Finding(code="restates_column", message="")])
    neither = THREE.model_copy(update={"kind": "neither"})
    assert ranking(reference=neither).standings([question, trial(1, rai=0.5)]).winner.number == 1


@pytest.mark.parametrize(("kind", "winner"), [("natural", 0), ("reproducible", 1), ("neither", 1)])
def test_a_rule_that_reads_one_column_wins_only_where_a_gap_parts_it(kind, winner):
    cut = trial(0, rai=0.9, stored=StoredSummary(holds="", columns=["age"], is_coarse=True))
    reference = THREE.model_copy(update={"kind": kind})
    assert ranking(reference=reference).standings([cut, trial(1, rai=0.5)]).winner.number == winner


def test_testing_for_stability_ends_where_all_leaders_fail():
    tested = [trial(n, rai=0.9 - n / 100, scores={"cluster_stability": 0.3}) for n in range(MOST_UNSTABLE)]
    untested = trial(9, rai=0.5)
    assert ranking().standings([*tested[1:], untested]).winner.number == 9
    found = ranking().standings([*tested, untested])
    assert (found.winner.number, found.lifted) == (0, ["unstable"])


def test_the_best_mean_wins_over_a_lucky_first_draw():
    means = [0.70, 0.80, 0.79]
    finalists = [trial(n, rai=0.9 - n / 10, confirmed=Interval(mean=m, low=m, high=m)) for n, m in enumerate(means)]
    assert [t.number for t in ranking().standings([*finalists, trial(3, rai=0.75)]).trials] == [1, 2, 0, 3]


def test_the_fair_alternative_and_each_counts_best_obey_the_same_conditions():
    def model(number, rai, impact, information, count=3):
        sizes, values = [9] * count, {"information": information}
        return trial(number, rai=rai, verdict=verdict(impact), values=values, cluster_sizes=sizes)

    trials = [model(0, 0.7, 0.4, 1), model(1, 0.9, 0.9, 0.2), model(2, 0.6, 0.9, 0.7)]
    found = ranking().standings([*trials, model(3, 0.95, 0.9, 0.3, 2), model(4, 0.8, 0.9, 0.8, 2)])
    assert ranking().fair_alternative(found, None).number == 2
    assert {count: best.number for count, best in ranking().best_by_clusters(found).items()} == {"2": 4, "3": 0}
    assert ranking().fair_alternative(ranking().standings(trials[1:]), None) is None


def test_a_pareto_front_holds_only_trials_that_could_win():
    aspects = [{"privacy": 0.9, "security": 0.9}, {"privacy": 0.8, "security": 0.1}, {"privacy": 0.1, "security": 0.8}]
    trials = [trial(n, rai=0.5, aspects=scores, exact_rule=n > 0) for n, scores in enumerate(aspects)]
    found = ranking(objective=Objective(name="pareto", aspects=("privacy", "security"))).standings(trials)
    assert sorted(found.front) == [1, 2]


@pytest.mark.parametrize(
    ("answer", "settings", "winner"),
    [
        ("yes", {}, "plain"),
        ("too_few_rows", {}, "plain"),
        ("no", {}, "fair"),
        ("yes", {"asked_for": ["fair"]}, "fair"),
        ("yes", {"reference": None}, "fair"),
        ("yes", {"by_score": True}, "fair"),
    ],
)
def test_a_model_fitted_with_the_groups_wins_only_where_the_plain_leader_is_unfair(answer, settings, winner):
    judged = verdict(0.9 if answer == "yes" else 0.7)
    judged.columns["sex"].answer = answer
    plain = trial(0, algorithm="plain", rai=0.7, verdict=judged)
    fair = trial(1, algorithm="fair", rai=0.71, verdict=verdict(0.95), fitted_with_sensitive=True)
    found = ranking(**settings).standings([plain, fair])
    assert found.winner.algorithm == winner and not found.lifted
    assert found.trials[1].passed_over == ("fitted_with_sensitive" if winner == "plain" else None)
    alternative = ranking(**settings).fair_alternative(found, None)
    assert (alternative and alternative.algorithm) == ("fair" if answer == "too_few_rows" else None)
