import csv
import io
import json
from datetime import timedelta
from html import unescape
from xml.etree import ElementTree

import matplotlib
import pytest

from rai_tracker.evaluation.record import Finding
from rai_tracker.reporting.artifacts import run_artifacts
from rai_tracker.reporting.charts.sweep import sweep_charts
from rai_tracker.reporting.charts.trend import trend_svg
from rai_tracker.reporting.frames import evaluation_frame, trials_frame
from rai_tracker.reporting.html.report import notebook_html, report_html
from rai_tracker.reporting.note import run_note
from rai_tracker.store.runs import Outcome
from tests.reporting.sample_runs import AWKWARD, FORMULA, SCRIPT, evaluation, failed, rejected, run_of, sweep

TRIAL_FILES = {
    "tree.svg", "tree.json", "rules.txt", "cluster_sizes.csv", "cluster_sizes.svg", "groups.csv", "profiles.csv",
}  # fmt: skip
SWEEP_FILES = {
    "leaderboard.csv", "report.html", "by_cluster_count.svg", "fairness_against_score.svg",
}  # fmt: skip
DISPARITY = Finding(code="group_disparity", message="Skewed.", details={"column": "sex"})


def lines_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def texts_of(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_a_sweep_logs_its_winners_files_and_its_own():
    run = sweep()
    files = run_artifacts(run)
    assert set(files) == TRIAL_FILES | SWEEP_FILES | {"outcomes.csv"}
    assert files["rules.txt"].startswith("Cluster 0: age <= 30\nCluster 1: age > 30\n")
    assert json.loads(files["tree.json"])["tree"][0] == {"question": "age <= 30", "yes": 1, "no": 2}
    assert [int(line["rows"]) for line in lines_of(files["cluster_sizes.csv"])] == run.evaluation.cluster_sizes
    rare = [line for line in lines_of(files["groups.csv"]) if line["group"] not in ("F", "M")]
    assert {(line["rows"], line["share"], line["share_range"][:5]) for line in rare} == {("<5", "", "under")}
    board = lines_of(files["leaderboard.csv"])
    assert (board[0]["rank"], int(board[0]["number"])) == ("1", run.evaluation.number)
    assert [line["status"] for line in board if not line["rank"]] == ["rejected"] * 4 + ["failed"]


def test_users_text_stays_text_in_pictures_and_sheets():
    files = run_artifacts(sweep(20, AWKWARD))
    texts = {name: texts_of(text) for name, text in files.items() if name.endswith(".svg")}
    assert any(text.startswith("आय प्रति माह \ufffd & co <= ") for text in texts["tree.svg"])
    assert f"'{FORMULA}" in lines_of(files["profiles.csv"])[0]
    for name in ("profiles.csv", "groups.csv", "leaderboard.csv"):
        assert not [
            cell for line in csv.reader(io.StringIO(files[name])) for cell in line if cell.startswith(("=", "@"))
        ]


@pytest.mark.parametrize(
    ("run", "files", "verdict"),
    [
        (run_of("trial", evaluation=failed()), {"error.txt"}, "mine failed"),
        (run_of("trial", evaluation=rejected()), {"cluster_sizes.csv"}, "Rejected"),
        (run_of("sweep", state="running"), set(), "This sweep has no result yet"),
        (
            run_of(
                "sweep", outcome=Outcome(objective="rai", trials=[rejected(), failed(1)], objective_values=[0.5, None])
            ),
            {"leaderboard.csv", "report.html"},
            "No trial met the limits",
        ),
    ],
)
def test_runs_without_a_winner_say_so_everywhere(run, files, verdict):
    assert set(run_artifacts(run)) == files
    assert run_note(run).startswith(f"**{verdict}")
    for page in (report_html(run), notebook_html(run)):
        assert verdict in page
        assert "<script" not in page


def test_a_note_escapes_markup_and_keeps_the_alternative_when_it_is_cut():
    message = f"{SCRIPT} ![x](http://a.test) www.a.test *b* _c_ `d` snake_case\n# e"
    run = sweep().model_copy(deep=True)
    run.outcome.findings += [Finding(code="proxy", message=f"{message} {count}") for count in range(99)]
    note = run_note(run)
    assert note.startswith("**Winner: ")
    assert len(note) < 5000
    assert "Fair alternative: " in note
    assert "more findings: see" in note
    assert message.replace("\n", " ") in unescape(note)
    assert not [markup for markup in ("<", "[", "://", "www.", "*b", "_c_", "`", "# e") if markup in note]


def test_a_trials_report_has_its_sweeps_alternatives_but_not_the_winners_findings():
    whole = sweep().model_copy(deep=True)
    whole.outcome.findings.append(Finding(code="sampled", message="The winner was fitted on a sample."))
    own = [finding for finding in whole.outcome.findings if finding.code == "small_groups"]
    trial = run_of("trial", evaluation=whole.outcome.trials[6].model_copy(update={"findings": own}))
    page = report_html(trial, whole)
    assert "Rejected: it is outside the limits set for it (tiny cluster)" in page and "The other models tried" in page
    assert "Some groups are too small to judge" in page
    assert "Groups are placed unevenly" not in page
    assert "fitted on a sample" not in page
    assert "Not tested</b> The model was not built again" in page


def test_the_report_explains_weights_own_metrics_and_drift():
    drift = {
        "clusters": [{"cluster": -1, "share_at_fit": 0.12, "share_now": 0.34}],
        "cluster_shift": 0.22,
        "features": [{"column": "age", "psi": 0.31}],
    }
    page = report_html(run_of(evaluation=evaluation(drift=drift), setup=sweep().setup))
    assert "Made of: silhouette 20%, tree explainability 80%" in page
    for text in ("A measure added by whoever", "needs refits", "Noise", "34%", "0.310", "free text"):
        assert text in page


def test_frames():
    metrics = evaluation_frame(evaluation())
    assert metrics.loc["inertia", "score"] == evaluation().scores["inertia"]
    assert metrics["not_applicable"].dropna().to_dict() == {"sensitivity_analysis": "needs refits"}
    trials = trials_frame([failed(), evaluation(1)])
    assert trials["rai"].isna().tolist() == [True, False]
    assert trials.loc[1, "param/n_clusters"] == 3
    assert "rai" in trials_frame([])


def history(count, new_data_from):
    return [
        run_of(
            evaluation=evaluation(at % 9, data_id=str(at >= new_data_from)),
            git_commit=f"{at:07d}abc",
            time=sweep().time + timedelta(hours=at),
        )
        for at in range(count)
    ]


def strokes(svg, key):
    """How many unbroken stretches the line of this score has."""
    return ElementTree.fromstring(svg).find(f".//*[@id='{key}']")[0].get("d").count("M")


def test_the_trend_is_in_order_of_time_and_breaks_where_the_data_changed():
    svg = trend_svg(history(4, 2)[::-1])
    assert [text for text in texts_of(svg) if text.startswith("000")] == [f"{at:07d}" for at in (3, 2, 1, 0)]
    assert (strokes(svg, "rai"), strokes(trend_svg(history(4, 9)), "rai")) == (2, 1)


@pytest.mark.parametrize(("count", "caption"), [(0, "0 runs"), (1, "1 run "), (1000, "The last 200 runs")])
def test_the_trend_stays_small_and_says_what_it_leaves_out(count, caption):
    svg = trend_svg(history(count, 99))
    assert any(text.startswith(caption) for text in texts_of(svg))
    assert len(svg) < 250_000


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["$5 to $x_1$", r"$\frac$ <b>&", "आय प्रति माह", "第一四半期"])
def test_a_name_in_a_chart_stays_text_and_the_callers_style_stays_theirs(name):
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        assert name in texts_of(trend_svg([run_of(name=name, evaluation=evaluation())]))
        assert matplotlib.rcParams["font.size"] == 30


def test_a_sweeps_charts_mark_its_winner_and_its_fair_alternative():
    outcome = sweep().outcome.model_copy(update={"pareto_aspects": ["fairness", "privacy"], "pareto_front": [1, 2]})
    charts = sweep_charts(outcome)
    assert set(charts) == {"by_cluster_count", "fairness_against_score", "pareto_front"}
    for svg in charts.values():
        assert {"winner", "fair alternative"} <= set(texts_of(svg))


def test_the_line_in_the_fairness_chart_is_the_verdicts_bar():
    outcome = sweep().outcome.model_copy(deep=True)
    for trial in outcome.trials:
        trial.verdict.bar = 0.7
    assert "the bar, 0.7" in texts_of(sweep_charts(outcome)["fairness_against_score"])
