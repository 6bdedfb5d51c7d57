"""What the report tells the person who signs, in each of its forms."""

import re
from html import unescape

import numpy as np
import pytest

from rai_tracker.description.records import CountTable
from rai_tracker.description.small_cells import count_ranges
from rai_tracker.description.tallies import tally
from rai_tracker.evaluation.record import ColumnResult, Finding, Interval, Natural
from rai_tracker.evaluation.verdict import ColumnVerdict
from rai_tracker.reporting.html.answers import answers
from rai_tracker.reporting.html.report import report_html
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.reporting.html.tables import by_column_tables
from tests.reporting.sample_runs import examined, fair_alternative, frozen, sweep, verdict


def text_of(html):
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<svg.*?</svg>|<[^>]+>", " ", html, flags=re.DOTALL)).split())


def first_screen(*runs):
    return text_of(report_html(*runs).partition("</header>")[0])


def verdicts(run):
    return [answer.verdict for answer in answers(Subject(run))]


def with_impact(run, impact):
    run.evaluation.scores["disparate_impact"] = run.evaluation.values["disparate_impact"] = impact
    result = run.evaluation.by_column["disparate_impact"]["sex"]
    result.score = result.value = impact
    run.evaluation.verdict = verdict(impact)
    return run


def test_a_winner_gets_an_answer_to_each_question_and_a_decision():
    run = examined()
    run.evaluation.uses_sensitive = run.evaluation.fitted_with_sensitive = False
    assert verdicts(run) == ["No", "No", "No, they are cuts", "Yes", "No policy was given"]
    screen = first_screen(run)
    for words in (
        "The winner of a search: 2 segments",
        "Is it fair by sex? No Disparate impact 0.27, where 0.8 is fair. sex=F lands in cluster",
        "take the fair alternative, or send both back?",
    ):
        assert words in screen
    assert verdicts(with_impact(run, 0.8))[0] == "Yes"


def test_every_sensitive_column_is_answered_for_even_one_that_was_not_audited():
    run = examined()
    run.setup.sensitive.append("faith")
    run.evaluation.verdict.columns["faith"] = ColumnVerdict(answer="not_tested")
    assert "Is it fair by faith? Not tested" in first_screen(run)
    assert "Does it read sex or faith to place people?" in first_screen(run)


@pytest.mark.parametrize(
    ("natural", "apart", "answer"),
    [
        (3, [True] * 3, "Yes"),
        (2, [True, False, False], "Partly"),
        (4, [False] * 3, "No, it merges some"),
        (1, [False] * 3, "No, they are cuts"),
    ],
)
def test_natural_segments_are_told_from_cuts(natural, apart, answer):
    run = examined(3)
    run.natural = Natural(clusters=natural, sizes=[])
    for segment, is_apart in zip(run.evaluation.segments, apart, strict=True):
        segment.set_apart = is_apart
    assert verdicts(run)[2] == answer


def test_a_winner_that_merges_segments_is_said_to_whatever_its_count():
    run = examined(3)
    run.natural, run.evaluation.scores["segments_kept"] = Natural(clusters=3, sizes=[]), 0.0
    assert verdicts(run)[2] == "No, it merges some"


def test_a_record_of_the_first_release_says_what_was_not_tested():
    assert verdicts(sweep())[2:4] == ["Not tested", "Not tested"]
    assert "Mainly: age <= 30" in text_of(report_html(sweep()))


def test_a_fair_alternative_leads_with_its_gains_and_costs():
    whole = examined()
    whole.evaluation.uses_sensitive = False
    gains, costs = first_screen(fair_alternative(whole), whole).partition("To decide")[0].split("Costs")
    assert "fair by sex, which the winner is not: expect a ratio of 0.90 against 0.27" in gains
    assert "overall score is lower" in costs and "reads people's group" in costs


def test_a_frozen_model_leads_with_its_origin_its_drift_and_whether_to_keep_it():
    whole = with_impact(examined(), 0.9)
    steady, moved = (first_screen(frozen(whole, found)) for found in ([], [Finding(code="drift", message="Older.")]))
    assert "“winter”, fitted on 3 December 2025 to 900 rows of old.csv" in steady
    assert "No drift" in steady and "It can be kept" in steady
    assert "has drifted. Older." in moved and "Refit" in moved and "can be kept" not in moved


def test_a_ratio_just_under_four_fifths_reads_the_same_everywhere():
    run = with_impact(examined(), 0.7996)
    text = text_of(report_html(run))
    assert "Disparate impact 0.79, where" in text
    assert re.findall(r"Disparate impact (?:not in the RAI score )?(0\.\d+)", text) == ["0.79"] * 3


def test_a_model_that_stands_below_a_lower_score_says_why():
    run = examined()
    rest = [t for t in run.outcome.trials if t.status == "ok" and not t.confirmed and t.number != run.evaluation.number]
    run.outcome.best.partition_id, run.outcome.best.confirmed = "same", Interval(mean=0.9, low=0.8, high=1)
    twin, merger = sorted(rest, key=lambda trial: -trial.rai)[:2]
    twin.partition_id, merger.passed_over = "same", "merges_segments"
    run.outcome.highest_score = merger
    text = text_of(report_html(run))
    assert "winner, finalist at 0.900 when measured again" in text
    assert f"(trial {twin.number}): the same clusters as trial {run.evaluation.number}" in text
    assert f"(trial {merger.number}): highest score, passed over as it merges natural segments" in text


def test_the_range_of_a_hidden_count_holds_it():
    rng = np.random.default_rng(0)
    for _ in range(200):
        counts = rng.choice([0, 1, 2, 3, 4, 5, 9, 40, 300], size=(3, 3)) + np.array([10, 0, 0])
        ranges = count_ranges(tally(("a", "b", "c"), counts).table("group"), counts.sum(axis=1).tolist())
        least, most, _ = np.array(ranges[:-1]).transpose(2, 0, 1)
        assert ((least <= counts) & (counts <= most)).all()


def test_a_hidden_count_is_shown_as_its_range():
    run = sweep().model_copy(deep=True)
    run.description.clusters[0].rows, run.description.clusters[1].rows = 200, 100
    counts = [["<5", "hidden"], ["hidden", "hidden"]]
    run.description.groups = [CountTable(column="sex", labels=["F", "M"], counts=counts, totals=[60, 240])]
    text = text_of(report_html(run))
    assert "Cluster 0 under 3% (under 5) 98–100% (196 to 200)" in text
    assert "hidden" not in text


def test_the_offer_of_a_fair_alternative_names_its_drawbacks():
    run = examined()
    fair = run.outcome.fair_alternative
    fair.uses_sensitive, fair.fitted_with_sensitive, fair.passed_over = False, True, "merges_segments"
    fair.findings = [Finding(code="unstable_cluster", message="")]
    assert "But it was built with their group, merges natural segments and is unstable." in first_screen(run)


def test_an_outcome_is_no_row_among_the_scores_of_sensitive_columns():
    run = examined()
    run.evaluation.by_column["outcome_separation"] = {"left": ColumnResult(value=0.2, score=0.2)}
    [table] = by_column_tables(Subject(run), ["sex"])
    assert "Disparate impact" in (names := [row[0].text for row in table.rows]) and "Outcome separation" not in names
