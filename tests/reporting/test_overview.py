import re
from datetime import UTC, datetime
from html import unescape

import pytest

from rai_tracker.evaluation.record import Finding
from rai_tracker.reporting.html.report import MOST_STEPS, Step, overview_html
from rai_tracker.reporting.html.tables import trial_rows
from rai_tracker.tracking import names
from tests.browser import fresh_page
from tests.reporting.sample_runs import (
    ARABIC,
    AWKWARD,
    IMAGE,
    SCRIPT,
    evaluation,
    examined,
    frozen,
    rejected,
    run_of,
    verdict,
)
from tests.reporting.test_browser import ILLEGIBLE_TEXT

STEP = Step(SCRIPT, datetime(2026, 3, 1, tzinfo=UTC), True, "kmeans k=3", "0.712", "0.51", f"dropped {IMAGE}", "+0.02")


def text_of(html):
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<svg.*?</svg>|<[^>]+>", " ", html, flags=re.DOTALL)).split())


def test_every_segment_and_every_trial_is_on_it():
    run = examined(20)
    text = text_of(overview_html(run))
    assert text.count("income high (13,100 against 4,400)") == 20
    assert all(f"{trial.title} (trial {trial.number})" in text for trial in run.outcome.trials)
    assert text.count("Rejected: tiny cluster") == 4


def test_one_sentence_says_which_is_fairer_for_whom_and_at_what_cost():
    run = examined()
    skew = Finding(code="group_disparity", message="", details={"column": "sex", "group": "F", "reference": "M"})
    best = evaluation(0, rai=0.704, scores={"disparate_impact": 0.42}, findings=[skew])
    fair = evaluation(1, rai=0.656, scores={"disparate_impact": 0.85}, passed_over="merges_segments")
    update = {"best": best, "fair_alternative": fair, "trials": [best, fair], "objective_values": [0.704, 0.656]}
    run.outcome = run.outcome.model_copy(update=update | {"finalists": []})
    run.evaluation = best
    assert (
        "Fair alternative: gaussian_mixture k=3 (trial 1) is fairer between sex=F and sex=M: expect a disparate impact "
        "of 0.85 on new people against 0.42, for 0.04 of the RAI score. It needs no sensitive column to place people "
        "and merges natural segments."
    ) in text_of(overview_html(run))


def test_a_fair_models_flattering_impact_stands_only_beside_the_one_to_expect():
    run = examined()
    fair = run.outcome.fair_alternative
    fair.scores["disparate_impact"], fair.verdict = 0.9876, verdict(0.8149)
    trial = run_of("trial", evaluation=fair)
    trial.setup = run.setup.model_copy(update={"config": {"objective": {"name": "rai", "aspects": []}}})
    assert " DI 0.81 " in names.title(trial) and names.tags(trial)[names.IMPACT] == "0.81"
    [row] = [row for row in trial_rows(run) if row.name.endswith(f"(trial {fair.number})")]
    assert row.figures["impact to expect"] == "0.81"
    assert re.search(r"Disparate impact \S+ 0.98 ... to expect on new people \S+ 0.81", text_of(overview_html(run)))


def test_a_thousand_trials_take_under_a_megabyte():
    run = examined(20, AWKWARD)
    trials = [(rejected(n) if n % 9 == 8 else evaluation(n, 2 + n % 19)) for n in range(1000)]
    update = {"trials": trials, "objective_values": [trial.rai for trial in trials]}
    run.outcome = run.outcome.model_copy(update=update | {"pareto_aspects": ["fairness", "privacy", "security"]})
    page = overview_html(run, [STEP] * (MOST_STEPS + 1))
    assert len(page.encode()) < 1_000_000
    assert len(set(re.findall(r"\(trial (\d+)\)", page))) == 1000
    assert f"These are the last {MOST_STEPS} steps" in page


def test_a_value_that_mlflow_cannot_hold_says_that_it_is_cut():
    assert len(cut := names.fitted("age, " * 2000)) == names.LONGEST_VALUE
    assert cut.endswith("(cut short; record.json has all of it)")


@pytest.mark.slow
def test_it_fits_mlflows_frame_and_shows_markup_as_text():
    with fresh_page(viewport={"width": 530, "height": 500}) as page:
        for run in (examined(20, AWKWARD), examined(2, ARABIC), frozen(examined())):
            page.set_content(overview_html(run, [STEP]).replace("<details>", "<details open>"))
            assert page.title() == "Overview: spring"
            assert page.locator("script, img").count() == 0
            assert SCRIPT in page.locator("#steps").inner_text()
            assert page.evaluate("document.documentElement.scrollWidth") <= 530
            assert page.evaluate(ILLEGIBLE_TEXT) == []
