"""What a sweep says of the models beside its winner."""

from html import unescape

import pytest

from rai_tracker.comparison.history import Step
from rai_tracker.evaluation.objective import Objective
from rai_tracker.evaluation.ranking import Ranking
from rai_tracker.evaluation.record import Finding, Interval, Violation
from rai_tracker.reporting.html.report import overview_html, report_html
from rai_tracker.reporting.note import run_note
from rai_tracker.reporting.reasons import (
    blind_alternative_sentence,
    fair_alternative_sentence,
    lifted_sentence,
)
from rai_tracker.reporting.terminal.runs import history_lines
from rai_tracker.reporting.terminal.sweep import sweep_lines
from rai_tracker.store.runs import Outcome
from tests.reporting.sample_runs import evaluation, rejected, sweep

DISPARITY = Finding(code="group_disparity", message="Skewed.")


def outcome_of(best, *others, objective="rai", **fields):
    trials = [best, *others]
    values = [trial.score_of(objective) for trial in trials]
    return Outcome(objective=objective, best=best, trials=trials, objective_values=values, **fields)


def sweep_with(outcome):
    return sweep().model_copy(update={"outcome": outcome, "evaluation": outcome.best})


def test_the_fair_alternative_comes_with_its_cost():
    best = evaluation(0, rai=0.704, scores={"disparate_impact": 0.7999})
    fair = evaluation(2, rai=0.656, scores={"disparate_impact": 0.85})
    outcome = outcome_of(best, fair, fair_alternative=fair, findings=[DISPARITY])
    assert fair_alternative_sentence(outcome) == (
        "Fair alternative: fair_kmeans k=3 (trial 2) is fairer by sex: expect a disparate impact of 0.85 on new people "
        "against 0.79, for 0.04 of the RAI score. It reads people's group to place them."
    )
    assert "No fair alternative" in fair_alternative_sentence(Outcome(objective="rai", best=best, findings=[DISPARITY]))
    assert fair_alternative_sentence(Outcome(objective="rai", best=fair)) is None


@pytest.mark.parametrize(
    ("objective", "winners", "alternatives"),
    [
        ("rai", "RAI score 0.71 ±0.01", "at no cost in RAI score"),
        ("min_aspect", "0.50 ±0.01, RAI score 0.71", "for 0.10 of the"),
    ],
)
def test_the_output_shows_the_figures_that_the_cost_is_worked_out_from(objective, winners, alternatives):
    best = evaluation(0, rai=0.712, min_aspect=0.5, confirmed=Interval(mean=0.734, low=0.724, high=0.744))
    fair = evaluation(2, rai=0.723, min_aspect=0.4)
    outcome = outcome_of(best, fair, objective=objective, finalists=[best], fair_alternative=fair)
    lines = {line.partition(":")[0]: line for line in sweep_lines(sweep_with(outcome))}
    assert "kmeans k=3 (trial 0)" in lines["Winner"] and winners in lines["Winner"]
    assert "fair_kmeans k=3 (trial 2)" in lines["Fair alternative"] and alternatives in lines["Fair alternative"]


def test_a_fair_winner_does_not_hide_the_disparity_that_it_corrects():
    winner = evaluation(2, rai=0.74, scores={"disparate_impact": 0.85})
    blind = evaluation(3, rai=0.72, scores={"disparate_impact": 0.13}, findings=[DISPARITY])
    others = [evaluation(1, rai=0.6), evaluation(5, rai=0.73), rejected(6).model_copy(update={"rai": 0.9})]
    run = sweep_with(outcome_of(winner, *others, blind))
    for text in ("\n".join(sweep_lines(run)), unescape(run_note(run)), report_html(run)):
        assert (
            "Best model that uses no sensitive column: kmeans k=3 (trial 3): expect a disparate impact of 0.13 on new "
            "people against 0.85, for 0.02 of the RAI score. That model has a group disparity: Skewed."
        ) in text


def test_a_model_without_a_sensitive_column_is_named_only_beside_a_winner_with_one():
    fair, blind = evaluation(2), evaluation(0)
    assert "disparity" not in blind_alternative_sentence(outcome_of(fair, blind))
    assert blind_alternative_sentence(outcome_of(blind, fair, evaluation(1))) is None
    assert blind_alternative_sentence(outcome_of(fair, rejected(0))) is None


def test_rates_of_8_and_10_in_a_hundred_meet_the_four_fifths_rule():
    winner = evaluation(0, rai=0.9, scores={"disparate_impact": 0.3})
    fair = evaluation(1, scores={"disparate_impact": 0.08 / 0.1})
    ranking = Ranking(objective=Objective())
    assert fair.scores["disparate_impact"] < 0.8
    assert ranking.fair_alternative(ranking.standings([winner, fair]), 0.8) is fair
    assert fair.verdict.reaches()


def test_a_stability_just_under_its_threshold_is_never_rounded_up_to_it():
    stable = {"cluster_stability": 0.597}
    best, top = evaluation(0, values=stable, scores=stable), evaluation(1)
    run = sweep_with(outcome_of(best, top, highest_score=top))
    beside = overview_html(run).partition("stability</th>")[2].partition("</td>")[0]
    for text in (beside, "\n".join(history_lines([Step(run=run)], 1))):
        assert "0.59" in text and "0.60" not in text


def test_one_gap_in_score_is_given_as_one_figure():
    best, top = evaluation(0, rai=0.736), evaluation(1, rai=0.734, passed_over="merges_segments")
    outcome = outcome_of(best, top, highest_score=top, fair_alternative=top)
    assert "for 0.01 of the RAI score" in fair_alternative_sentence(outcome)


def test_the_cost_of_merging_is_not_taken_from_a_trial_that_splits_off_a_row():
    floor = Violation(limit="limits.at_least.disparate_impact", reason="low", message="it is unfair")
    unfair = evaluation(1, rai=0.7, scores={"segments_kept": 1}, status="rejected", violations=[floor])
    tiny = rejected(3).model_copy(update={"rai": 0.84, "scores": {"segments_kept": 1}})
    outcome = outcome_of(evaluation(0, scores={"segments_kept": 0.2}), tiny, unfair, lifted=["merges_segments"])
    assert lifted_sentence(outcome).endswith("(trial 1) keeps them, at RAI 0.70, but it is unfair.")


def test_a_trial_that_misses_only_a_higher_fair_impact_is_not_denied():
    best, other = (evaluation(n, scores={"disparate_impact": impact}) for n, impact in enumerate([0.3, 0.85]))
    assert "0.8 was reached, but not" in fair_alternative_sentence(outcome_of(best, other, findings=[DISPARITY]))


@pytest.mark.parametrize(
    ("reason", "why"),
    [("other_count", "has another count"), ("merges_segments", "merges natural"), (None, "scores no higher")],
)
def test_an_alternative_that_scores_higher_says_once_why_it_lost(reason, why):
    best, fair = evaluation(0, rai=0.7), evaluation(1, rai=0.75, passed_over=reason)
    sentence = fair_alternative_sentence(outcome_of(best, fair, fair_alternative=fair))
    assert f"It did not win, as it {why}" in sentence and sentence.count(why) == 1
