"""One verdict on fairness, which holds on new people, and which every output repeats."""

from html import unescape

import numpy as np
import pandas as pd
import pytest

import rai_tracker
from rai_tracker.comparison.against import judged
from rai_tracker.comparison.gate import gate
from rai_tracker.evaluation.checks.settings import FindingSettings
from rai_tracker.evaluation.fairness import decide
from rai_tracker.evaluation.record import Scores
from rai_tracker.reporting.html.answers import answers
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.reporting.note import run_note
from rai_tracker.reporting.progress import verdict_cell, verdict_sentence
from rai_tracker.reporting.terminal.results import evaluation_lines
from rai_tracker.reporting.terminal.runs import gate_lines
from rai_tracker.store.progress import Measured
from rai_tracker.store.runs import Outcome, Sweep
from rai_tracker.tracking import names
from rai_tracker.wording import group_phrase
from tests.evaluation.partitions import from_counts


def evaluated(counts, *overrides, groups="FMXYZ", **columns):
    """The run of labels whose table of clusters by `sex` is `counts`."""
    counts = np.array(counts)
    cluster, group = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])
    x = 3 * cluster + np.random.default_rng(0).normal(size=len(group))
    frame = pd.DataFrame({"x": x, "sex": np.array(list(groups))[group], **columns})
    roles = {"sensitive": ["sex", *({"race"} & set(columns))], "outcome": list({"deny"} & set(columns))}
    return rai_tracker.evaluate(frame, cluster, overrides=list(overrides), **roles)._run


def verdict_on(counts, saw_groups=False):
    return decide(from_counts(counts), FindingSettings(), saw_groups=saw_groups)


def floor_check(run, floor=0.8):
    return gate(run, {"disparate_impact": floor}, None, 0, ()).checks[-1]


@pytest.mark.parametrize(
    ("counts", "bar", "answer", "claim", "in_report"),
    [
        ([[700, 600], [300, 400]], 0.7, "yes", "Fair by sex: disparate impact 0.75, where 0.7 is fair.", "Yes"),
        ([[700, 600], [300, 400]], 0.8, "no", "Not fair by sex: disparate impact 0.75, where 0.8 is fair.", "No"),
        ([[70, 60], [30, 40]], 0.8, "too_few_rows", "Too few rows to tell whether", "Too few rows to tell"),
    ],
)
def test_the_terminal_the_report_mlflow_and_the_gate_give_one_verdict(counts, bar, answer, claim, in_report):
    run = evaluated(counts, f"findings.rate_ratio={bar}")
    assert run.evaluation.verdict.answer == names.tags(run)["rai.fair"] == answer
    assert answers(Subject(run))[0].verdict == in_report
    assert claim in " ".join(" ".join(evaluation_lines(run)).split())
    assert claim in unescape(run_note(run))
    assert claim in " ".join(gate_lines(run, gate(run, {}, None, 0, ())))


def test_evenness_that_was_fitted_to_few_rows_is_no_proof():
    counts = np.array([[75, 74], [75, 75], [75, 76], [75, 75]])
    few, many = verdict_on(counts, saw_groups=True), verdict_on(10 * counts, saw_groups=True)
    assert few.answer == "too_few_rows" and few.new_people.low < 0.8 < few.new_people.disparate_impact < 0.87
    assert many.is_fair and many.new_people.disparate_impact > 0.9
    assert verdict_on(counts * few.columns["sex"].rows_needed // 600, saw_groups=True).is_fair


def test_a_model_that_never_saw_the_groups_keeps_its_own_figure():
    verdict = verdict_on([[75, 70], [75, 80]])
    assert verdict.is_fair and verdict.new_people.disparate_impact == pytest.approx(70 / 75)
    assert verdict.new_people.low < 0.8 and verdict.new_people.high == 1


def test_the_rows_that_would_tell_a_gap_from_chance_do():
    counts = np.array([[70, 60], [30, 40]])
    assert verdict_on(counts * verdict_on(counts).columns["sex"].rows_needed // 200).answer == "no"


@pytest.mark.parametrize("counts", [[[100, 100, 29], [100, 100, 0], [100, 100, 0]], [[200, 29, 0], [200, 0, 29]]])
def test_a_small_group_that_is_shut_out_fails(counts):
    run = evaluated(counts)
    assert run.evaluation.verdict.answer == "no" and not run.evaluation.verdict.reaches()
    assert not (check := floor_check(run)).passed and "sex=X" in check.message
    assert run.evaluation.checks["group_disparity"].status == "found"


def test_a_small_group_within_chance_is_named_as_too_small_to_judge():
    run = evaluated([[100, 100, 12], [100, 100, 8]])
    assert floor_check(run).passed and "X is too small to judge" in run_note(run)


def test_a_column_with_nothing_to_compare_cannot_be_checked():
    race = np.resize(["a"] * 18 + ["b", "c"], 400)
    run = evaluated([[100, 100], [100, 100]], race=race)
    assert [column.answer for column in run.evaluation.verdict.columns.values()] == ["yes", "not_tested"]
    assert not (check := floor_check(run)).passed and "race has no two groups" in check.message
    assert run.evaluation.checks["group_disparity"].status == "not_tested"


def test_every_failing_cluster_is_named_with_its_outcome():
    counts = [[1300, 120], [500, 110], [200, 70]]
    deny = np.concatenate([np.arange(sum(row)) % 100 < share for row, share in zip(counts, (6, 12, 29), strict=True)])
    run = evaluated(counts, groups=["no", "yes"], deny=np.where(deny, "yes", "no"))
    [finding] = [finding for finding in run.evaluation.findings if finding.code == "group_disparity"]
    assert finding.message == (
        "sex=yes lands in cluster 2 (32% deny=yes) at 2.3 times the rate of sex=no, and in cluster 0 (6.3% deny=yes) "
        "at 0.61 times, and in cluster 1 (13% deny=yes) at 1.5 times."
    )


def test_one_person_in_a_cluster_of_their_own_is_set_aside_and_named():
    deny = np.where(np.arange(767) % 4 == 0, "yes", "no")
    run = evaluated([[200, 200], [183, 183], [1, 0]], deny=deny)
    assert run.evaluation.scores["disparate_impact"] == 1 and run.evaluation.verdict.set_aside == [2]
    out = " ".join(" ".join(evaluation_lines(run)).split())
    assert "Fair by sex" in out and "This leaves out cluster 2, with under 5 rows." in out
    assert run.evaluation.segments[1].outcomes["deny"]["yes"] == "24–26%"
    assert run.description.profiles[0].values[1] == pytest.approx(3, abs=0.2)
    assert "against" in run.evaluation.segments[0].description


def test_each_outcome_is_shown_by_segment_and_group_unless_it_describes_few_people():
    cells = [(200, 20), (100, 50), (100, 2), (100, 30)]
    deny = np.concatenate([np.where(np.arange(rows) < denied, "yes", "no") for rows, denied in cells])
    first, second = evaluated([[200, 100], [100, 100]], deny=deny).evaluation.segments
    assert first.outcomes_by_group == {"deny=yes": {"sex=F": 0.1, "sex=M": 0.5}}
    assert second.outcomes_by_group == {"deny=yes": {"sex=F": None, "sex=M": None}}


def test_a_groups_share_is_written_no_finer_than_it_is_kept():
    cells = [(300, 17), (100, 50), (100, 20), (300, 30)]
    deny = np.concatenate([np.where(np.arange(rows) < denied, "yes", "no") for rows, denied in cells])
    first_row = next(
        line for line in evaluation_lines(evaluated([[300, 100], [100, 300]], deny=deny)) if " 400 " in line
    )
    assert " 6% " in first_row and " 50% " in first_row


def test_a_higher_score_that_loses_the_four_fifths_rule_is_a_trade_however_slightly():
    fair, unfair = evaluated([[70, 63], [30, 37]]), evaluated([[70, 60], [30, 40]])
    own, theirs = (Scores(rai=rai, fairness=run.evaluation.verdict) for rai, run in ((0.9, unfair), (0.7, fair)))
    against = judged(unfair, fair, Measured(**dict(theirs), own=own, basis="labels", noise=0.01))
    assert (against.verdict, against.lost_rule, against.less_fair_by) == ("trade", ["sex"], ["sex"])


def test_a_band_of_numbers_reads_as_a_comparison():
    phrases = [group_phrase("born", label) for label in (">1977", "<=1959", "1960 to <1977")]
    assert phrases == ["born > 1977", "born <= 1959", "born=1960 to <1977"]


def test_a_higher_score_outside_the_limits_makes_no_model_worse():
    sound, lump = evaluated([[50, 50], [50, 50]]), evaluated([[95, 95], [5, 5]])
    against = judged(sound, lump, Measured(rai=0.9, own=Scores(rai=0.7), basis="labels", noise=0.01))
    assert (against.verdict, against.doubt) == ("unsure", "that model is outside the limits")


def test_a_gate_fails_where_the_rule_that_the_baseline_met_cannot_be_checked():
    fair, unaudited = evaluated([[50, 50], [50, 50]]), evaluated([[90, 10], [90, 10]])
    measured = Measured(rai=0.7, own=Scores(rai=0.8, fairness=unaudited.evaluation.verdict), basis="model", noise=0.01)
    checks = gate(unaudited, {}, fair, 0, ["rai"], lambda *_: measured).checks
    assert [check.name for check in checks if not check.passed] == ["four-fifths rule by sex"]


def test_a_plain_model_just_over_the_bar_is_fair_only_once_most_draws_are():
    counts = np.array([[81, 100], [100, 82], [100, 99]])
    few = verdict_on(counts)
    assert (few.answer, few.new_people.disparate_impact) == ("too_few_rows", pytest.approx(0.81)) and few.reaches()
    assert verdict_on(counts * few.columns["sex"].rows_needed // counts.sum()).is_fair


def test_a_count_that_a_sweep_was_asked_for_is_a_trade():
    two, three = evaluated([[50, 50]] * 2), evaluated([[50, 50]] * 3, "limits.min_clusters=3")
    swept = Sweep(**dict(three) | {"kind": "sweep"}, outcome=Outcome(objective="rai"))
    measured = Measured(rai=0.9, own=Scores(rai=0.8), basis="record", noise=0.01)
    assert "A trade with" in (sentence := verdict_sentence(judged(swept, two, measured)))
    assert "has 3 to 20 clusters, as was asked" in sentence
    assert judged(three, two, measured).verdict == "worse"


def test_no_two_equal_figures_stand_beside_better_or_worse():
    fair, unfair = evaluated([[500, 500], [500, 500]]), evaluated([[900, 100], [100, 900]])
    close = judged(fair, fair, Measured(rai=0.824, own=Scores(rai=0.816), basis="record", noise=0))
    assert "0.816 against 0.824" in verdict_sentence(close) and verdict_cell(close) == "worse: 0.824 to 0.816"
    own, theirs = (Scores(rai=0.82, fairness=run.evaluation.verdict) for run in (fair, unfair))
    fairer = judged(fair, unfair, Measured(**dict(theirs), own=own, basis="record", noise=0))
    assert "it scores the same (0.82), and is fairer" in verdict_sentence(fairer)
    assert verdict_cell(fairer) == "better: the same score, 0.82"
