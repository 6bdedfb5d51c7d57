"""What the report tells the person who signs, in each of its forms."""

import re
from html import unescape

import numpy as np
import pytest

from rai_tracker.comparison.against import _against_fit
from rai_tracker.config.policy_file import read_policy
from rai_tracker.data.settings import Choice
from rai_tracker.description.describe import describe
from rai_tracker.description.records import CountTable
from rai_tracker.description.small_cells import count_ranges
from rai_tracker.description.tallies import tally
from rai_tracker.errors import ConfigError
from rai_tracker.evaluation.record import Finding, Natural, Reference
from rai_tracker.evaluation.verdict import ColumnVerdict
from rai_tracker.reporting.html.answers import answers
from rai_tracker.reporting.html.report import report_html
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.reporting.progress import verdict_sentence
from rai_tracker.reporting.terminal.sweep import sweep_lines
from tests.evaluation.partitions import labelled
from tests.reporting.sample_runs import PLAIN, examined, fair_alternative, frozen, sweep, verdict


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


def test_a_winner_gets_four_answers_and_a_decision():
    run = examined()
    run.evaluation.uses_sensitive = run.evaluation.fitted_with_sensitive = False
    assert verdicts(run) == ["No", "Yes, if people's segments stay secret", "Yes", "Yes"]
    screen = first_screen(run)
    for words in (
        "2 segments of people.csv",
        "segments (clusters) by age.",
        "Is it fair? No Not fair by sex: disparate impact 0.27 (0.22 to 0.32)",
        "never reads a person's group",
        "holds centres, rounded so that no one person shows. It may be shared. This page may be shared",
        "take the fair alternative, or send both back?",
    ):
        assert words in screen
    assert verdicts(with_impact(run, 0.8))[0] == "Yes"


def test_every_sensitive_column_is_answered_for_even_one_that_was_not_audited():
    run = examined()
    run.evaluation.verdict.columns["faith"] = ColumnVerdict(answer="not_tested")
    assert "Not tested for fairness by faith" in first_screen(run)


def test_a_model_that_may_remember_its_rows_is_only_partly_private():
    run = examined()
    run.evaluation.stored.may_remember = True
    assert verdicts(run)[1] == "Partly" and "may tell who was among them" in first_screen(run)


def test_what_an_earlier_release_stored_is_not_called_safe_to_share():
    run = examined()
    run.evaluation.stored.is_coarse = False
    assert verdicts(run)[1] == "No" and "Refit it before sharing it" in first_screen(run)
    assert verdicts(sweep())[1:3] == ["Not known", "Not tested"]
    assert "may be shared" not in first_screen(sweep())
    assert "mainly age <= 30" in text_of(report_html(sweep()))


@pytest.mark.parametrize(
    ("roles", "members"), [({"outcome": ("ill",)}, "100%"), ({"sensitive": ("ill",)}, "100%"), ({}, "nearly all")]
)
def test_the_privacy_answer_says_what_a_label_reveals(roles, members):
    rng, labels, run = np.random.default_rng(0), np.repeat([0, 1], [400, 60]), examined()
    columns = {"x": rng.normal(size=460), "ill": np.where((labels == 1) | (rng.random(460) < 0.2), "yes", "no")}
    run.description = describe(labelled(columns, labels, **roles), None)
    run.evaluation.name_segments({})
    assert verdicts(run)[1] == "Yes, if people's segments stay secret"
    assert f"For example, {members} of segment 1 have ill=yes" in first_screen(run)


@pytest.mark.parametrize(
    ("usual", "own", "told"),
    [
        ([0, 0, 0, 1], [1, 2, 3], "nearly all of segment 1 have a value other than 0 for mood"),
        (range(50), range(50, 70), "nearly all of segment 1 have mood ≥ 50"),
        (range(50), range(50), None),
    ],
)
def test_a_label_can_reveal_a_range_of_values_or_none(usual, own, told):
    rng, run = np.random.default_rng(0), examined()
    mood = np.r_[rng.choice(usual, 800), rng.choice(own, 200)]
    run.description = describe(labelled({"mood": mood}, np.repeat([0, 1], [800, 200])), None)
    run.evaluation.name_segments({})
    assert told in first_screen(run) if told else verdicts(run)[1] == "Yes"


@pytest.mark.parametrize(
    ("stability", "code", "answer"),
    [(0.75, None, "Yes"), (0.7, None, "Partly"), (0.5, None, "No"), (0.9, "no_structure", "No"), (0.9, "drift", "No")],
)
def test_robust_segments_come_back_and_are_real(stability, code, answer):
    run = examined()
    run.evaluation.scores["cluster_stability"] = stability
    run.evaluation.findings += [Finding(code=code, message="So.")] if code else []
    assert verdicts(run)[2] == answer


@pytest.mark.parametrize(
    ("apart", "lifted", "words"),
    [
        ([True] * 3, [], "A gap in the data parts each segment"),
        ([True, False, False], [], "A gap sets segment 0 apart"),
        ([False] * 3, [], "No gap parts the segments"),
        ([True] * 3, ["merges_segments"], "It merges people whom a gap"),
    ],
)
def test_natural_segments_are_told_from_cuts(apart, lifted, words):
    run = examined(3)
    run.outcome.lifted = lifted
    for segment, is_apart in zip(run.evaluation.segments, apart, strict=True):
        segment.set_apart = is_apart
    assert words in first_screen(run)


@pytest.mark.parametrize(
    ("accuracy", "is_exact", "answer"),
    [(0.95, False, "Yes"), (0.8, False, "Partly"), (0.6, False, "No"), (0.6, True, "Yes"), (None, False, "Not tested")],
)
def test_explainable_segments_follow_rules(accuracy, is_exact, answer):
    run = examined()
    run.description.tree_accuracy, run.evaluation.segments[0].rule_is_exact = accuracy, is_exact
    assert verdicts(run)[3] == answer


@pytest.mark.parametrize("k", [2, 10])
def test_at_most_900_words_stand_before_the_appendix(k):
    before, heading, _ = report_html(examined(k)).partition('<h1 id="appendix">')
    assert heading and len(text_of(before).split()) <= 900


def test_a_name_given_later_stands_wherever_its_segment_does():
    run = examined()
    run.evaluation.name_segments({0: "Old hands", 1: "Newcomers"})
    text = text_of(report_html(run))
    assert "in “Newcomers” (" in text
    assert not re.search(r"[Cc]luster \d|[Ss]egment \d(?!:)", text.replace("Its segment", ""))
    assert text.partition("How they differ")[2].partition("Sign-off")[0].count("Newcomers") == 3


def test_the_policys_purpose_and_the_lines_to_sign_on_come_before_the_appendix(tmp_path):
    (file := tmp_path / "policy.yaml").write_text(
        "about:\n  purpose: <b>Plan</b> mailings\n  version: 1.10\nmin_clusters: 3"
    )
    before = text_of(report_html(examined(), policy=read_policy(str(file))).partition('id="appendix"')[0])
    assert "Purpose : <b>Plan</b> mailings Version : 1.10" in before
    assert "It fails 1 of the checks of policy.yaml" in before
    assert "Sign-off Decision Name and role Date Signature" in before
    file.write_text("about: [a, b]")
    with pytest.raises(ConfigError, match="about must hold lines of text"):
        read_policy(str(file))


@pytest.mark.parametrize("name", ["العمر (بالسنوات)", "الدخل 2024", "العمر, بالسنوات?", "גיל / 10"])
def test_a_right_to_left_name_is_isolated_whole(name):
    run = examined(2, (name, *PLAIN[1:]))
    assert f"<bdi>{name}</bdi> low (-120" in report_html(run)


def test_a_fair_alternative_leads_with_its_gain_and_its_cost():
    whole = examined()
    screen = first_screen(fair_alternative(whole), whole)
    assert "Take this model in place of the winner?" in screen
    assert re.search(r"a disparate impact of 0.90 on new people against 0.27, for 0\.\d\d of the RAI score", screen)
    assert "It reads people's group to" in screen


def test_a_frozen_model_leads_with_its_origin_its_drift_and_whether_to_keep_it():
    whole = with_impact(examined(), 0.9)
    steady, moved = (first_screen(frozen(whole, found)) for found in ([], [Finding(code="drift", message="Older.")]))
    assert "“winter”, fitted on 3 December 2025 to 900 rows of old.csv" in steady
    assert "not drifted" in steady and "It can be kept" in steady
    assert "Older." in moved and "Refit" in moved and "can be kept" not in moved


def test_a_ratio_just_under_four_fifths_reads_the_same_everywhere():
    run = with_impact(examined(), 0.7996)
    text = text_of(report_html(run))
    assert re.findall(r"[Dd]isparate impact (0\.\d+)", text)[:1] == ["0.79"] and "Disparate impact 0.79" in text


def test_the_appendix_says_why_a_higher_score_did_not_win():
    run = examined()
    merger = next(t for t in run.outcome.trials if t.status == "ok" and not t.confirmed)
    merger.passed_over, run.outcome.highest_score = "merges_segments", merger
    assert re.search(rf"\(trial {merger.number}\)[\d. ]+The highest score; merges natural", text_of(report_html(run)))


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
    assert "Segment 0 under 3% (under 5) 98–100% (196 to 200)" in text
    assert "hidden" not in text


def test_the_offer_of_a_fair_alternative_names_its_drawbacks():
    run = examined()
    fair = run.outcome.fair_alternative
    fair.uses_sensitive, fair.fitted_with_sensitive, fair.passed_over = False, True, "merges_segments"
    fair.findings = [Finding(code="unstable_cluster", message="")]
    assert "but was fitted with one, merges natural segments and has an unstable" in first_screen(run)


def test_a_frozen_model_whose_score_has_fallen_is_not_robust():
    run = frozen(examined())
    run.evaluation.rai = 0.4
    assert verdicts(run)[2] == "No" and "Refit it" in first_screen(run)


def test_stable_cuts_through_a_table_without_segments_are_only_partly_robust():
    run = examined()
    run.reference = Reference(kind="neither", clusters=1, sizes=[300])
    assert verdicts(run)[2] == "Partly" and "only a way to cut it" in first_screen(run)


def test_a_summarised_log_is_counted_in_people_and_says_how_it_was_prepared():
    run = examined()
    run.setup.people = run.setup.rows
    run.setup.preparation = [Choice(column="customer", action="per", reason="it repeats", undo="", values=("person",))]
    text = text_of(report_html(run))
    assert "sorts 300 people into" in text and f"Segment 0 {run.evaluation.cluster_sizes[0]} people" in text
    assert "people.csv has 300 people. Prepared: made one row of each customer" in text


def test_the_terminal_and_the_report_agree_that_a_drifted_model_is_to_be_refitted():
    run = frozen(examined(), [Finding(code="drift", message="Older.")])
    run.evaluation.rai = run.evaluation.origin.rai
    assert "Refit it" in first_screen(run) and "refit it" in verdict_sentence(_against_fit(run.evaluation))


def test_the_terminal_and_the_report_tell_of_the_same_gaps():
    run = examined(3)
    run.description.outcome_counts = []
    run.natural = Natural(clusters=2, sizes=[300, 150])
    run.reference = Reference(kind="reproducible", clusters=3, sizes=[150] * 3)
    for text in (first_screen(run), " ".join(sweep_lines(run))):
        assert "gaps between 2 broad groups, but not between all" in text and "No gap" not in text


def test_natural_segments_come_with_the_way_to_finer_ones():
    run = examined(3)
    run.description.outcome_counts = []
    run.reference = Reference(kind="natural", clusters=3, sizes=[150] * 3)
    assert "For finer segments, sweep again with --clusters 4 or more." in sweep_lines(run)
