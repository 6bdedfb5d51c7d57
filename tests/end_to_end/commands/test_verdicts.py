"""Verdicts that hold: on what the stored model gives, and between two runs, whichever is named first."""

import contextlib
import itertools
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rai_tracker
from rai_tracker.api.request import Request
from rai_tracker.api.sign_off import run_gate
from rai_tracker.comparison.against import falls
from tests.logs import orders
from tests.people import people
from tests.running import rai, refused

pytestmark = pytest.mark.slow
ROLES = {"sensitive": "sex", "track": True, "experiment": "story"}


def table(rows=900, seed=0, blur=1.0):
    """Three segments, unevenly filled by sex and with their own churn; two yes/no columns; and one that leaks."""
    rng = np.random.default_rng(seed)
    segment = rng.integers(3, size=rows)
    centres = np.array([[0, 0, 0, 4], [4, 0, 4, 0], [0, 4, 4, 4]])
    frame = pd.DataFrame(centres[segment] + blur * rng.normal(size=(rows, 4)), columns=list("abcd"))
    left = rng.random(rows) < np.array([0.1, 0.3, 0.7])[segment]
    return frame.assign(
        paperless=rng.choice(["yes", "no"], rows),
        partner=rng.choice(["yes", "no"], rows),
        sex=np.where(rng.random(rows) < np.array([0.85, 0.3, 0.3])[segment], "F", "M"),
        left=np.where(left, "yes", "no"),
        refund=left * 10 + rng.random(rows),
    )


def run(name, model="kmeans", k=3, params=(), **options):
    params = {"n_clusters": k, **dict(params)}
    return rai_tracker.evaluate("people.csv", model, params=params, name=name, outcome="left", **ROLES | options)


@pytest.fixture(scope="module")
def told(new_project):
    with contextlib.chdir(folder := new_project()):
        table().to_csv("people.csv", index=False)
        return folder, {
            "base": run("base"),
            "flags": run("flags", k=4, features=["paperless", "partner"]),
            "leaky": run("leaky", as_is=True, against="base"),
            "fair": run("fair", "fair_kmeans", params={"balance": 0.99}, drop="partner", against="base"),
            "many": run("many", k=8, drop="d", against="fair"),
        }


@pytest.fixture
def story(told):
    with contextlib.chdir(told[0]):
        yield told[1]


def against(first, second):
    return rai("compare", first, second, "--json").json["runs"][1]["against"]


def impact(labels, groups):
    rates = pd.crosstab(labels, groups, normalize="columns")
    return (rates.min(axis=1) / rates.max(axis=1)).min()


def test_two_yes_no_columns_score_higher_and_are_not_better(story):
    flags = story["flags"]
    assert flags.rai > story["base"].rai and flags.against.own.rai < flags.against.rai
    assert flags.against.verdict != "better"
    assert set(flags.against.columns) == {"a", "b", "c", "d", "paperless", "partner"}
    assert [f.details["columns"] for f in flags.findings if f.code == "restates_column"] == [["paperless", "partner"]]
    for baseline in ("base", "many"):
        assert "only restate" in rai("gate", "flags", "--baseline", baseline, "--remeasure", status=1).out
        assert against(baseline, "flags")["verdict"] != "better"


def test_a_column_that_leaks_or_is_forbidden_favours_neither(story):
    assert "refund" not in story["leaky"].against.columns
    Path("policy.yaml").write_text("forbidden_columns: [d]")
    ruled = run("ruled", policy="policy.yaml", against="base", track=False)
    assert "d" not in ruled.against.columns and "c" in ruled.against.columns


def test_mending_fairness_at_a_cost_is_a_trade_and_losing_it_fails_the_gate(story):
    assert (story["fair"].against.verdict, story["fair"].against.fairer_by) == ("trade", ["sex"])
    checks = rai("gate", "base", "--baseline", "fair", "--remeasure", "--json", status=1).json["checks"]
    assert [check["name"] for check in checks if not check["passed"]] == ["four-fifths rule by sex"]


def test_if_one_is_better_the_other_is_not_and_none_beats_itself(story):
    verdicts = set()
    for one, other in itertools.combinations(story, 2):
        there, back = against(one, other), against(other, one)
        assert there["change"] == -back["change"]
        assert (there["verdict"], back["verdict"]) != ("better", "better")
        verdicts |= {there["verdict"], back["verdict"]}
    assert {"better", "worse", "trade"} <= verdicts
    assert {against(name, name)["verdict"] for name in story} == {"same"}


def test_which_run_is_the_newer_changes_nothing(story):
    again = run("again", against="flags", track=False).against
    assert (again.own.rai, again.rai) == pytest.approx((story["flags"].against.rai, story["flags"].against.own.rai))


def test_a_verdict_stands_beside_the_two_scores_that_it_compares(story):
    flags = story["flags"]
    for command in (["history"], ["compare", "base", "flags"]):
        out = " ".join(rai(*command).out.split())
        assert f"{flags.against.own.rai:.2f} against {flags.against.rai:.2f}" in out
        assert f"RAI score is {flags.rai:.2f}" not in out and f" {flags.rai:.2f} " not in out.partition("changed")[0]


def test_the_terminal_keeps_within_its_width(story, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = rai("compare", *story).out.splitlines()
    assert len(lines) < 35
    assert max(map(len, lines + rai("history").out.splitlines()[:-1])) <= 80


@pytest.mark.parametrize(
    ("change", "fall"),
    [
        (lambda new: new, None),
        (lambda new: table(seed=1, blur=2.5), "its score fell"),
        (lambda new: new.assign(left=new["left"].sample(frac=1, random_state=0).to_numpy()), "of the outcome"),
        (lambda new: new.assign(sex=np.where((new["a"] < 2) & (new["b"] < 2), "F", "M")), "impact by sex fell"),
    ],
)
def test_a_frozen_model_is_set_against_its_own_fit(story, change, fall):
    result = rai_tracker.evaluate(change(table(seed=1)), run="base")
    assert (result.against.basis, result.against.name) == ("fit", "base")
    assert (result.against.rai, result.against.own.rai) == (result.origin.rai, result.rai)
    assert result.against.verdict == ("worse" if fall else "same")
    assert fall is None or fall in " ".join(result.against.falls)


@pytest.mark.parametrize(("fall", "must_refit"), [(0.025, False), (0.035, True)])
def test_however_many_rows_a_fall_that_another_explaining_tree_can_cause_is_no_reason_to_refit(story, fall, must_refit):
    evaluation = rai_tracker.evaluate(table(rows=5000, seed=1), run="base")._evaluation
    origin = evaluation.origin.model_copy(update={"rai": evaluation.rai + fall, "rows": 5000})
    assert bool(falls(evaluation.model_copy(update={"origin": origin}))) == must_refit


def test_a_frozen_model_that_fell_is_not_kept(project):
    table().to_csv("people.csv", index=False)
    table(seed=1, blur=2.5).to_csv("later.csv", index=False)
    run("base")
    assert "Refit it" in rai("evaluate", "later.csv", "--model", "base", "--experiment", "story").out
    assert "against its fit" in rai("gate", "latest", "--baseline", "base", "--remeasure", status=1).out
    page = rai_tracker.report().read_text()
    assert "its score fell" in page.lower() and "It can be kept" not in page


def test_a_continued_sweep_is_one_step_at_its_last_end(project):
    command = ["sweep", "people.csv", "--sensitive", "sex", "--algorithm", "kmeans", "--finalists", 0, "--workers", 1]
    for name, trials in (("first", 1), ("second", 2), ("first", 3)):
        rai(*command, "--name", name, "--trials", trials)
    steps = rai("history", "--json").json["runs"]
    assert [(step["name"], step["against"] and step["against"]["name"]) for step in steps] == [
        ("second", None),
        ("first", "second"),
    ]


def two_valued(rows, seed):
    rng = np.random.default_rng(seed)
    is_woman = rng.random(rows) < 0.5
    flags = rng.random((rows, 3)) < np.where(is_woman, 0.8, 0.2)[:, None]
    return pd.DataFrame(flags.astype(int), columns=list("abc")).assign(sex=np.where(is_woman, "F", "M"))


def test_a_fair_fit_whose_stored_model_is_not_fair_is_stopped(project):
    two_valued(600, 0).to_csv("flags.csv", index=False)
    flags = ["flags.csv", "--sensitive", "sex", "--algorithm", "fairlets", "--clusters", 3, "evaluate.repeats=0"]
    out = " ".join(rai("evaluate", *flags, "--name", "paired").out.split())
    assert "Not fair by sex" in out and "only imitates" in out
    assert "in the stored model" in rai("gate", "paired", "--at-least", "disparate_impact=0.7", status=1).out
    assert rai("evaluate", *flags, "limits.at_least.disparate_impact=0.7", "--json").json["status"] == "rejected"
    assert "cannot be registered" in refused("register", "latest", "paired")


def test_whatever_passes_a_floor_meets_it_on_what_predict_writes(project):
    passed = []
    for seed, frame in enumerate([two_valued(800, 1), people(800, 2).drop(columns="person")]):
        frame.to_csv("rows.csv", index=False)
        algorithms = "fairlets,fair_kmeans,fair_centres,agglomerative"
        flags = ["--sensitive", "sex", "--clusters", "2-3", "--trials", 6, "--finalists", 0, "--workers", 1]
        sweep = rai("sweep", "rows.csv", *flags, "--algorithm", algorithms, "--seed", seed, "--name", seed, "--json")
        for trial in (trial for trial in sweep.json["trials"] if trial["status"] == "ok"):
            name = f"{seed}:{trial['number']}"
            gated = rai_tracker.gate(name, at_least={"disparate_impact": 0.6})
            rai("predict", name, "rows.csv", "--output", "placed.csv")
            assert gated.checks[-1].value <= impact(pd.read_csv("placed.csv")["cluster"], frame["sex"]) + 1e-9
            passed.append(gated.passed)
    assert any(passed) and not all(passed)


def test_given_labels_are_the_segments_names(project):
    frame = table(300)
    frame["tier"] = np.where(frame["a"] > 2, "Prime", np.where(frame["b"] > 2, "Near prime", "Subprime"))
    frame.to_csv("tiers.csv", index=False)
    out = " ".join(
        rai("evaluate", "tiers.csv", "--sensitive", "sex", "--labels", "tier", "--name", "tiers").out.split()
    )
    assert "Subprime: " in out and "(Subprime)" in out
    assert "Subprime" in rai_tracker.report("tiers").read_text()
    rai("predict", "tiers", "tiers.csv", "--output", "placed.csv")
    assert (pd.read_csv("placed.csv")["segment"] == frame["tier"]).mean() > 0.9
    numbers = frame["tier"].map({"Prime": 7, "Near prime": 1, "Subprime": 3})
    result = rai_tracker.evaluate(frame.drop(columns="tier"), numbers, sensitive="sex")
    assert result.labels.tolist() == numbers.tolist() and result.status == "ok"
    assert result.segments["cluster"].tolist() == [1, 3, 7]


def test_a_copy_of_the_sensitive_column_does_not_pass_as_blind(project):
    frame = table(300).assign(title=lambda rows: rows["sex"].map({"F": "Ms", "M": "Mr"}))
    Path("policy.yaml").write_text("blind: true")
    result = rai_tracker.evaluate(frame, "kmeans", sensitive="sex", policy="policy.yaml", features=["title", "a"])
    assert [check.passed for check in result.policy.checks] == [False]


def test_a_metric_is_one_file_and_its_docstring_is_in_the_report(project):
    Path("mine/metric").mkdir(parents=True)
    Path("mine/metric/even_sizes.py").write_text(
        "from rai_tracker import Measurement, Metric\n"
        "class EvenSizes(Metric):\n"
        '    """The smallest cluster over the largest.\n\n    It cannot show who is in them."""\n'
        "    def measure(self, clustering):\n"
        "        ratio = clustering.sizes.min() / clustering.sizes.max()\n"
        "        return Measurement(value=ratio, score=ratio)\n"
    )
    flags = ["--config-dir", "mine", "--algorithm", "kmeans", "--trials", 2, "--finalists", 0, "--workers", 1]
    best = rai("sweep", "people.csv", *flags, "scoring.weights.fairness.even_sizes=1", "--json").json["best"]
    assert best["scores"]["even_sizes"] == min(best["cluster_sizes"]) / max(best["cluster_sizes"])
    page = rai_tracker.report().read_text()
    assert "The smallest cluster over the largest." in page and "It cannot show who is in them." in page


def test_two_summaries_of_a_log_are_compared_on_the_columns_of_both(project):
    orders()[0].to_csv("log.csv", index=False)
    options = {"track": True, "clusters": 3, "overrides": ["evaluate.repeats=0"]}
    whole = rai_tracker.evaluate("log.csv", "kmeans", **options)
    less = rai_tracker.evaluate("log.csv", "kmeans", drop=["amount", "date"], **options)
    assert whole.against is None and {"mean amount", "days since last row"} <= set(less.against.columns)


def test_a_model_that_restates_a_column_is_not_the_best_baseline_and_sets_no_standard(project):
    frame = table(300)
    for name, labels in (("restated", frame["partner"]), ("real", (frame["a"] + frame["c"] > 4).astype(int))):
        rai_tracker.evaluate(frame, labels.to_numpy(), name=name, outcome="left", **ROLES)
    assert rai("compare", "best", "latest", "--json").json["runs"][0]["name"] == "real"
    [_, watched, *_] = rai_tracker.gate("real", baseline="restated", overrides=["gate.watch=disparate_impact"]).checks
    assert watched.passed and watched.value < watched.bound and "no standard" in watched.message


def test_a_policys_sizes_are_held_against_a_stored_model_that_no_sweep_examined(project):
    table(400, blur=3)[list("abcd")].to_csv("rows.csv", index=False)
    flags = ["--algorithm", "agglomerative", "--param", "linkage=ward", "--finalists", 0, "--workers", 1]
    trials = rai("sweep", "rows.csv", *flags, "--trials", 3, "--name", "s", "--json").json["trials"]
    number = next(trial["number"] for trial in trials if trial["imitation"] is None)
    Path("policy.yaml").write_text("min_cluster_share: 0.01\nmax_cluster_share: 0.99")
    gated, _ = run_gate(Request.of({"policy": "policy.yaml"}), f"s:{number}")
    placed = rai("predict", f"s:{number}", "rows.csv", "--output", "placed.csv", "--json").json
    assert gated.evaluation.imitation.cluster_sizes == placed["cluster_sizes"] != gated.evaluation.cluster_sizes


def test_a_colleagues_model_that_restates_a_column_is_not_the_best_baseline(project, empty_mlflow_db):
    frame, shared = table(300), {"tracking_uri": f"sqlite:///{shutil.copy(empty_mlflow_db, project / 'shared.db')}"}
    real, options = (frame["a"] + frame["c"] > 4).astype(int), {"features": ["partner", "a"], **ROLES, **shared}
    restated = rai_tracker.evaluate(frame, frame["partner"].to_numpy(), name="restated", store="theirs", **options)
    good = rai_tracker.evaluate(frame, real.to_numpy(), name="real", store="theirs", **options)
    rai_tracker.evaluate(frame, np.arange(300) % 2, name="poor", **options)
    gated = rai_tracker.gate("poor", baseline="best", **shared)
    assert (gated.against.name, gated.passed) == ("real", False) and restated.rai > good.rai


def test_previous_is_the_last_scored_run_for_every_command(project):
    frame = table(300)
    for name, labels in (("sound", np.arange(300) % 2), ("rejected", np.arange(300) < 3)):
        rai_tracker.evaluate(frame, labels.astype(int), name=name, **ROLES)
    newest = rai_tracker.evaluate(frame, np.arange(300) % 3, against="previous", **ROLES)
    assert newest.against.name == rai_tracker.compare("previous", "latest").index[0] == "rejected"
    assert "The baseline rejected is" in refused("gate", "latest", "--baseline", "previous")


def survey():
    rng = np.random.default_rng(0)
    ticked = [rng.choice(["asthma", "diabetes", "gout", "eczema"], rng.integers(1, 4), False) for _ in range(240)]
    return people().assign(conditions=list(map(";".join, ticked)))


@pytest.mark.parametrize(
    ("make", "source", "made"),
    [(survey, "conditions", "conditions: gout"), (lambda: orders()[0], "amount", "mean amount")],
)
def test_a_feature_that_is_made_of_a_column_counts_as_that_column(project, make, source, made):
    make().to_csv("rows.csv", index=False)
    rai_tracker.evaluate("rows.csv", "kmeans", name="whole", track=True, overrides=["evaluate.repeats=0"])
    Path("policy.yaml").write_text(f"forbidden_columns: [{source}]")
    assert f"it clusters on {source}," in rai("gate", "whole", "--policy", "policy.yaml", status=1).out
    frozen = rai_tracker.evaluate("rows.csv", run="whole", policy="policy.yaml")
    assert [violation.limit for violation in frozen.violations] == ["limits.forbidden_columns"]
    assert made in rai_tracker.evaluate("rows.csv", "kmeans", drop=source, against="whole").against.columns


def test_a_later_log_is_set_against_the_model_of_an_earlier_one(project):
    log = orders()[0].assign(returned=lambda rows: rows["amount"].rank() % 7)
    options = {"outcome": "returned", "overrides": ["evaluate.repeats=0"]}
    rai_tracker.evaluate(log.iloc[:-50], "kmeans", name="first", track=True, **options)
    against = rai_tracker.evaluate(log, "kmeans", against="first", **options).against
    assert against.basis == "model" and "outcome_separation" in against.own.values


def test_history_goes_on_where_a_table_has_changed_beyond_reading(project):
    options = {"sensitive": "sex", "track": True, "against": "none", "overrides": ["evaluate.repeats=0"]}
    for dropped in ("age", "hours"):
        rai_tracker.evaluate("people.csv", "kmeans", drop=dropped, **options)
    people().drop(columns="sex").to_csv("people.csv", index=False)
    assert "no such column" in rai("history", "--json").json["runs"][1]["against_reason"]


def test_a_floor_on_a_costly_metric_is_measured_on_the_stored_model(project):
    table(400, blur=3)[list("abcd")].to_csv("rows.csv", index=False)
    ward = rai_tracker.evaluate("rows.csv", "agglomerative", track=True, overrides=["evaluate.repeats=0"])
    placed = rai_tracker.evaluate("rows.csv", rai_tracker.load(ward).predict("rows.csv"))
    assert placed.scores["dunn"] < ward.scores["dunn"]
    assert rai_tracker.gate(ward, at_least={"dunn": 0}).checks[-1].value == pytest.approx(placed.scores["dunn"])
