import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import rai_tracker
from rai_tracker.comparison.side_by_side import movement
from tests.people import people
from tests.running import mlflow_client, rai, refused

EVALUATE = ["evaluate", "people.csv", "--sensitive", "sex", "--id", "person", "--algorithm", "kmeans"]


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout.strip()


def test_three_commits_baseline_better_worse(project):
    git("init")
    commits, gates = [], []
    for name, clusters in (("baseline", 6), ("better", 3), ("worse", 9)):
        Path("model.yaml").write_text(f"params: {{n_clusters: {clusters}}}\n")
        git("add", "model.yaml")
        git("commit", "-m", name)
        commits.append(git("rev-parse", "HEAD"))
        run_id = rai(*EVALUATE, "--preset", "model.yaml", "--name", name, "--json").json["run_id"]
        assert mlflow_client().get_run(run_id).data.tags["mlflow.source.git.commit"] == commits[-1]
        if name != "baseline":
            gates.append(rai("gate", "latest", "--baseline", "previous", "--json", status=name == "worse").json)
    assert [[check["passed"] for check in gate["checks"]] for gate in gates] == [[True, True], [True, False]]
    runs = rai("history", "--json").json["runs"]
    assert [(run["name"], run["git_commit"]) for run in runs] == list(
        zip(["baseline", "better", "worse"], commits, strict=True)
    )
    assert [run["change"] for run in runs] == [None, runs[1]["rai"] - runs[0]["rai"], runs[2]["rai"] - runs[1]["rai"]]
    assert rai("compare", "best", "latest", "--json").json["runs"][0]["name"] == "better"
    rai("gate", "worse", "--baseline", "better", "--tolerance", 0.9)

    Path("model.yaml").write_text("scoring: extended\n")
    rai(*EVALUATE, "--preset", "model.yaml")
    out = rai("history", "--output", "trend.svg").out
    assert "Changed: scoring extended" in out and "+dirty" in out
    assert commits[0][:7] in Path("trend.svg").read_text()
    assert "another scoring" in refused("gate", "latest", "--baseline", "better")
    comparison = rai("compare", "better", "latest", "--json").json
    assert comparison["comparable"] is False
    assert comparison["config_differences"]["scoring.weights.security.dunn"] == [None, 1]
    assert "RAI" not in (out := rai("compare", "better", "latest").out) and 'Worse than "better"' in out


def test_every_run_form(swept):
    best, fair = swept["best"], swept["fair_alternative"]
    forms = {
        "base": best,
        "latest": best,
        "best": best,
        swept["run_id"]: best,
        "base:17": swept["trials"][17],
        "base:k=3": swept["best_by_clusters"]["3"],
        "base:fair": fair,
        fair["run_id"][:10]: fair,
    }
    runs = rai("compare", *forms, "--json").json["runs"]
    assert [(run["number"], run["rai"]) for run in runs] == [
        (trial["number"], trial["rai"]) for trial in forms.values()
    ]


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("bass", "Did you mean 'base'?"),
        ("base:99", "0 to 25"),
        ("base:k=25", "It has k=2, k=3"),
        ("previous", "no scored run before"),
        ("abcdef", "The most recent are"),
    ],
)
def test_an_unknown_run_lists_the_candidates(swept, reference, message):
    assert message in refused("gate", reference)


def test_an_ambiguous_name_lists_the_candidates(project):
    ids = [rai(*EVALUATE, "--name", "twin", "evaluate.repeats=0", "--json").json["run_id"] for _ in range(2)]
    message = refused("report", "twin")
    assert all(run_id in message for run_id in ids)


def test_differences_are_set_against_the_noise_of_the_metrics(swept):
    rai(*EVALUATE, "--clusters", 3, "--name", "again")
    _, same, other = rai("compare", "base:2", "again", "base:fair", "--json").json["runs"]
    assert (same["differences"]["rai"]["change"], same["differences"]["rai"]["exceeds_noise"]) == (0, False)
    assert same["movement"]["rows"] == np.diag(same["cluster_sizes"]).tolist()
    [_, other] = rai("compare", "base", "base:fair", "--json").json["runs"]
    assert other["differences"]["rai"]["exceeds_noise"] and other["differences"]["rai"]["noise"] > 0
    assert np.sum(other["movement"]["rows"], axis=0).tolist() == other["cluster_sizes"]
    assert 'A trade with "base"' in rai("compare", "base", "base:fair").out


def test_the_rand_index_is_scikit_learns():
    rng = np.random.default_rng(0)
    before = rng.integers(-1, 4, size=300)
    after = np.where(rng.random(300) < 0.3, rng.integers(6, size=300), before)
    assert movement(before, after).adjusted_rand == pytest.approx(adjusted_rand_score(before, after))


def test_one_sweep_is_ranked_again_without_its_data(swept):
    Path("people.csv").unlink()
    within = [trial for trial in swept["trials"] if trial["status"] == "ok"]
    plain = rai("compare", "base", "--json").json["runs"]
    assert (len(plain), plain[0]["number"]) == (len(within), swept["best"]["number"])
    by_balance = rai("compare", "base", "--objective", "balance", "--pick", "score", "--json").json["runs"]
    assert [run["scores"]["balance"] for run in by_balance] == sorted(
        (t["scores"]["balance"] for t in within), reverse=True
    )
    [top, *_] = rai(
        "compare",
        "base",
        "--pick=score",
        "scoring.weights.rai={fairness:1,privacy:0,security:0,explainability:0}",
        "--json",
    ).json["runs"]
    assert top["rai"] == max(trial["aspects"]["fairness"] for trial in within)
    assert top["scoring_id"] != swept["scoring_id"]
    assert "base:" in rai("compare", "base", "limits.at_least.balance=0.8").out
    assert "Without refitting" in refused("compare", "base", "scoring.distance=cosine")
    assert "only for finalists" in refused("compare", "base", "--objective", "dunn")


def test_gate_floors(swept):
    checks = rai("gate", "base", "--at-least", "rai=0.1", "--at-least", "balance=0.99", "--json", status=1).json[
        "checks"
    ]
    assert [(check["name"], check["value"], check["bound"], check["passed"]) for check in checks[1:]] == [
        ("rai", swept["best"]["rai"], 0.1, True),
        ("balance", swept["best"]["scores"]["balance"], 0.99, False),
    ]
    assert "Did you mean 'balance'?" in refused("gate", "base", "--at-least", "balanse=0.5")
    people(seed=1).to_csv("people.csv", index=False)
    rai(*EVALUATE, "evaluate.repeats=0")
    assert "other data" in refused("gate", "latest", "--baseline", "base")


@pytest.mark.parametrize("reference", ["base", "base:fair", "base:20"])
def test_report(swept, reference):
    rai("report", reference, "--output", "out.html")
    assert "people.csv" in Path("out.html").read_text(encoding="utf-8")
    assert "would overwrite" in refused("report", reference, "--output", "people.csv")
    assert "Name it out.html" in refused("report", reference, "--output", "out.pdf") and not Path("out.pdf").exists()


def test_compare_in_python(swept):
    frame = rai_tracker.compare("base", "base:fair")
    assert frame["rai"].tolist() == [swept["best"]["rai"], swept["fair_alternative"]["rai"]]
    assert frame["rai_change"].iloc[1] == pytest.approx(frame["rai"].diff().iloc[1])
    assert rai_tracker.compare("base", objective="privacy", pick="score")["objective"].is_monotonic_decreasing
    ranked = rai_tracker.compare("base", objective="privacy")
    assert ranked["passed_over"].notna().is_monotonic_increasing
    assert ranked.groupby(ranked["passed_over"].notna())["objective"].is_monotonic_decreasing.tolist() == [True, True]


def test_gate_refuses_settings_that_it_would_not_apply(swept):
    assert "--at-least" in refused("gate", "base", "limits.at_least.balance=0.8")


def test_a_selector_means_the_sweep_although_an_evaluation_shares_its_name(swept):
    rai(*EVALUATE, "--name", "base", "evaluate.repeats=0")
    assert rai("report", "base:3", "--json").json["run_id"] == swept["trials"][3]["run_id"]


def test_undefined_scores_stay_zero_when_runs_are_compared_on_shared_metrics(project):
    rai(*EVALUATE, "--clusters", 3)
    lump = rai_tracker.evaluate("people.csv", np.zeros(240), sensitive="sex", id="person", track=True)
    [_, compared] = rai("compare", "previous", "latest", "--json").json["runs"]
    assert compared["shared"][1]["rai"] == pytest.approx(lump.rai)


def test_history_and_gate_in_python(swept):
    assert rai_tracker.history()["rai"].to_dict() == {"base": swept["best"]["rai"]}
    lost = [check.name for check in rai_tracker.gate("base", baseline="base:fair").checks if not check.passed]
    assert lost == ["four-fifths rule by sex"]
    assert rai_tracker.gate("base:fair", baseline="base", tolerance=0.9)
    verdict = rai_tracker.gate("base:fair", baseline="base", tolerance=0)
    assert not verdict and [check.passed for check in verdict.checks] == [True, False]


@pytest.mark.parametrize("flag", [("--weight", "age=5"), ("--transform", "age=rank")])
def test_scores_under_another_weight_or_transform_are_not_comparable(project, flag):
    rai(*EVALUATE, "evaluate.repeats=0", "--name", "plain")
    rai(*EVALUATE, "evaluate.repeats=0", "--name", "treated", *flag)
    found = rai("compare", "plain", "treated", "--json").json
    assert found["comparable"] is False and found["runs"][1]["differences"] == {}
    assert found["runs"][1]["reason"].startswith("another scoring")
