"""--policy, from the file to the registry."""

import contextlib
import math
from pathlib import Path

import pytest

import rai_tracker
from rai_tracker.comparison.gate import gate
from rai_tracker.comparison.policy_checks import policy_verdict
from rai_tracker.evaluation.limits import Limits
from rai_tracker.evaluation.policy import Policy
from rai_tracker.evaluation.record import CheckResult, Finding
from rai_tracker.tracking.registry import model_tags, policy_tags
from tests.people import people
from tests.reporting.sample_runs import evaluation, run_of, sweep
from tests.running import mlflow_client, rai, refused

POLICY = """# Agreed in March.
blind: true
forbidden_columns: [Region]
forbidden_findings: [restates_column]
at_least: {rai: 0.3, sensitivity_analysis: 0.6}
min_clusters: 3
max_clusters: 4
"""
TABLE = ["people.csv", "--sensitive", "sex", "--id", "person", "--outcome", "left"]
SEARCH = ["sweep", *TABLE, "--algorithm", "kmeans", "--trials", 2, "--finalists", 0, "--workers", 1]


def table(seed=0):
    return people(seed=seed).assign(left=["no", "no", "yes"] * 80)


@pytest.fixture(scope="module")
def searched(new_project):
    with contextlib.chdir(new_project()):
        table().to_csv("people.csv", index=False)
        Path("policy.yaml").write_text(POLICY)
        yield rai(*SEARCH, "--policy", "policy.yaml", "--clusters", "2-9", "--name", "ruled", "--json").json


def policy(text):
    Path("other.yaml").write_text(text)
    return ["--policy", "other.yaml"]


def broken(document):
    assert document["policy"]["passed"] == all(check["passed"] for check in document["policy"]["checks"])
    return {check["name"]: check["message"] for check in document["policy"]["checks"] if not check["passed"]}


def test_a_sweep_searches_within_the_policy_and_its_winner_registers_with_it(searched):
    assert {len(trial["cluster_sizes"]) for trial in searched["trials"]} == {3, 4}
    assert len(searched["policy"]["checks"]) == 7 and not broken(searched)
    assert rai("gate", "ruled", "--policy", "policy.yaml", "--json").json["policy"] == searched["policy"]
    assert rai("register", "ruled", "kept", "--policy", "policy.yaml", "--json").json["policy"] == searched["policy"]
    tags = mlflow_client().get_model_version("kept", "1").tags
    assert tags["rai.policy"] == POLICY and len(tags) <= 22
    assert [line.split()[1] for line in tags["rai.policy_checks"].splitlines()] == [
        f"{check['name']}:" for check in searched["policy"]["checks"]
    ]
    page = rai_tracker.report("ruled", output="ruled.html").read_text()
    assert "It passes every check of policy.yaml" in page and "among the forbidden_columns" in page


def test_a_model_that_breaks_it_is_stopped_by_name_and_the_registry_is_unchanged(searched):
    rai("evaluate", *TABLE, "--algorithm", "fair_kmeans", "--clusters", 3, "--name", "reads", "evaluate.repeats=0")
    rai("gate", "reads")
    for command in (["gate", "reads"], ["register", "reads", "stopped"]):
        command += ["--policy", "policy.yaml"]
        assert {"blind", "forbidden_columns.Region"} <= set(broken(rai(*command, "--json", status=1).json))
        assert "blind: it reads a sensitive column" in rai(*command, status=1).out
    assert not mlflow_client().search_registered_models("name = 'stopped'")
    assert "blind" in broken(rai("report", "reads", "--policy", "policy.yaml", "--json").json)
    assert "Send it back: it does not meet the policy" in Path("report.html").read_text()
    assert not rai_tracker.gate("reads", policy=Path("policy.yaml"))


def test_a_policy_that_nothing_meets_names_the_line_and_the_nearest_value(searched):
    found = rai(*SEARCH, *policy("at_least: {disparate_impact: 0.99}\nmax_clusters: 3"), "--json", status=1).json
    nearest = max(trial["new_people"]["disparate_impact"] for trial in found["trials"])
    assert list(broken(found)) == ["winner", "at_least.disparate_impact"]
    assert f"is {nearest:.3f}, and the policy asks for at least 0.99" in broken(found)["at_least.disparate_impact"]
    assert rai("register", found["name"], "none", "--json", status=1).json["version"] is None


def test_a_frozen_model_is_held_to_the_policy_of_its_run(searched):
    table(seed=1).to_csv("later.csv", index=False)
    later = rai("evaluate", "later.csv", "--model", "ruled", "evaluate.repeats=0", "--json").json
    assert later["status"] == "ok" and not broken(later)
    assert "sensitivity analysis at the fit is" in str(later["policy"])
    same = rai("evaluate", "people.csv", "--model", "ruled", "evaluate.repeats=0", "--json").json
    assert same["rai"] == pytest.approx(same["origin"]["rai"], abs=1e-9) != searched["best"]["rai"]
    assert "No drift: this is the very table" in rai_tracker.report().read_text()


def test_a_frozen_model_that_clusters_on_a_forbidden_column_is_rejected(searched):
    result = rai_tracker.evaluate(table(), run="ruled", overrides="limits.forbidden_columns=[Age]")
    assert result.status == "rejected" and [v.limit for v in result.violations] == ["limits.forbidden_columns"]


def test_a_misspelt_forbidden_finding_is_refused_without_a_policy_too(searched):
    assert "Did you mean 'proxy'?" in refused(*SEARCH, "limits.forbidden_findings=[proxi]")


def test_a_python_result_holds_its_checks(searched):
    result = rai_tracker.evaluate(table(), "kmeans", sensitive="sex", policy="policy.yaml", params={"n_clusters": 5})
    assert result.status == "rejected" and not result.policy
    assert result.policy.checks[-1].message == "the number of clusters is 5, and the policy allows at most 4"


def test_labels_from_elsewhere_fail_the_lines_that_cannot_be_checked(searched):
    given = policy(POLICY.replace("Region", "hours"))
    result = rai("evaluate", *TABLE, "--labels", "region", *given, "evaluate.repeats=0", "--json").json
    assert list(broken(result)) == ["blind", "forbidden_columns.hours", "at_least.sensitivity_analysis"]
    assert all("cannot be checked" in message for message in broken(result).values())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("forbiden_columns: [age]", "Did you mean 'forbidden_columns'?"),
        ("forbidden_columns: [regoin]", "Did you mean 'region'?"),
        ("forbidden_findings: [no_structur]", "Did you mean 'no_structure'?"),
        ("at_least: {disparate_impakt: 0.8}", "Did you mean 'disparate_impact'?"),
        ("at_least: {rai: 0.5}\nat_least: {privacy: 0.5}", "'at_least' 2 times"),
        ("at_least: {rai: 80}", "between 0 and 1"),
        ("min_clusters: four", "min_clusters is 'four'"),
        ("forbidden_columns:", "no value"),
        ("# Nothing yet.", "must hold limits"),
        ("at_least: {", "cannot be read as YAML"),
    ],
)
def test_a_faulty_policy_is_refused_by_name(searched, text, message):
    for command in (SEARCH, ["gate", "ruled"]):
        assert message in refused(*command, *policy(text))


def test_a_search_that_cannot_meet_the_policy_is_refused_before_it_starts(searched):
    given = ["--policy", "policy.yaml"]
    assert "rules out 2 to 2 clusters" in refused(*SEARCH, *given, "--clusters", 2)
    assert "among the forbidden_columns" in refused(*SEARCH, *given, "--feature", "region")
    assert "without a --sensitive column" in refused(*SEARCH[:2], *SEARCH[4:], "--as-is", *given)
    assert "would overwrite" in refused("report", "ruled", *given, "--output", "policy.yaml")


def test_own_limits_tighten_a_policy_and_never_loosen_it():
    lines = {"max_clusters": 30, "min_cluster_share": 0.05, "blind": True, "at_least": {"rai": 0.5, "privacy": 0.5}}
    rules = Policy(name="p", text="", lines=lines)
    assert rules.imposed_on(Limits(), []) == lines
    own = Limits(min_cluster_share=0.01, at_least={"rai": 0.1, "privacy": 0.9, "security": 0.2})
    assert rules.imposed_on(own, ["max_clusters", "blind"]) == lines | {
        "max_clusters": 20,
        "at_least": {"rai": 0.5, "privacy": 0.9, "security": 0.2},
    }


def checks(lines, model):
    return policy_verdict(Policy(name="p", text="", lines=lines), run_of(evaluation=model, setup=sweep().setup)).checks


@pytest.mark.parametrize("code", ["outcome_leak", "unstable_cluster", "no_structure"])
def test_a_finding_that_nothing_looked_for_is_not_taken_for_absent(code):
    [check] = checks({"forbidden_findings": [code]}, evaluation())
    assert not check.passed and "cannot be checked" in check.message


@pytest.mark.parametrize(
    ("status", "passed"), [("found", False), ("absent", True), ("not_applicable", True), ("not_tested", False)]
)
def test_a_forbidden_finding_is_judged_by_what_its_check_recorded(status, passed):
    model = evaluation(checks={"no_structure": CheckResult(status=status)})
    assert checks({"forbidden_findings": ["no_structure"]}, model)[0].passed == passed


@pytest.mark.parametrize(
    ("code", "flags", "reason"),
    [
        ("drift", [], "only `evaluate --model` looks for it"),
        ("skewed_column", ["scoring=thesis"], "the thesis encoding takes the columns as they are"),
        ("out_of_range", [], "only `predict` looks for it"),
    ],
)
def test_a_policy_fails_on_a_finding_that_a_fresh_fit_is_not_tested_for(searched, code, flags, reason):
    given = policy(f"forbidden_findings: [{code}]")
    result = rai_tracker.evaluate(table(), "kmeans", sensitive="sex", id="person", policy=given[1], overrides=flags)
    assert result.checks[code] == CheckResult(status="not_tested", reason=reason)
    assert [(check.passed, check.message) for check in result.policy.checks] == [
        (False, f"{code} cannot be checked, as {reason}")
    ]


def test_a_forbidden_finding_rejects_a_model():
    found = evaluation(findings=[Finding(code="no_structure", message="Nothing there.")])
    for model, passed in ((found, False), (evaluation(), True)):
        assert (Limits(forbidden_findings=("no_structure",)).judged(model).status == "ok") == passed


def test_a_figure_just_under_its_floor_is_not_rounded_up_to_it():
    model = evaluation(rai=0.699996)
    assert "rai is 0.699996, and" in checks({"at_least": {"rai": 0.7}}, model)[0].message
    assert "rai is 0.699996, under" in Limits(at_least={"rai": 0.7}).judged(model).violations[0].message
    failing = gate(run_of(evaluation=model), {"rai": 0.7}, None, 0, ()).checks[-1]
    assert failing.message == "0.699996, under 0.700 (the floor)"


def test_a_version_keeps_the_tags_of_earlier_ones_and_all_of_a_long_policy():
    assert set(model_tags(evaluation(), {"score/inertia"})) - set(model_tags(evaluation(), ())) == {"score/inertia"}
    long = Policy(name="p", text="# why\n" * 1000, lines={"min_clusters": 2})
    tags = policy_tags(long, policy_verdict(long, sweep()))
    assert tags["rai.policy"] + tags["rai.policy.2"] == long.text


def test_a_search_for_proxies_that_failed_does_not_pass_for_none(project, monkeypatch):
    monkeypatch.setattr("rai_tracker.api.sweeping.examine_table", math.sqrt)  # It fails in the worker.
    Path("p.yaml").write_text("forbidden_findings: [proxy]")
    flags = ["--sensitive", "sex", "--trials", 1, "--finalists", 0, "--workers", 1, "--policy", "p.yaml", "--json"]
    [check] = rai("sweep", "people.csv", *flags, status=1).json["policy"]["checks"]
    assert check["message"] == "proxy cannot be checked, as the search for it failed"
