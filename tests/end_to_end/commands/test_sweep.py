import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from tests.people import people
from tests.running import PLUGIN, assert_stores_agree, logged_runs, mlflow_client, rai, refused, without_ids

SMALL = ["sweep", "people.csv", "--sensitive", "sex", "--workers", 1]
TRIAL_ARTIFACTS = {
    *("tree.svg", "tree.json", "rules.txt", "cluster_sizes.csv", "cluster_sizes.svg"),
    *("groups.csv", "profiles.csv", "evaluation.json", "config.yaml"),
}


def codes(result):
    return {finding["code"] for finding in result["findings"]}


def test_the_winner_is_the_planted_segmentation_with_the_best_confirmed_mean(swept):
    best, finalists = swept["best"], swept["finalists"]
    assert len(best["cluster_sizes"]) == 3
    assert best == finalists[0] == swept["best_by_clusters"]["3"]
    rivals = {t["partition_id"] for t in swept["trials"] if t["status"] == "ok" and not t["passed_over"]}
    assert len({finalist["partition_id"] for finalist in finalists}) == len(finalists) == min(5, len(rivals))
    means = [finalist["confirmed"]["mean"] for finalist in finalists]
    assert means == sorted(means, reverse=True)
    assert all(f["confirmed"]["low"] <= f["confirmed"]["mean"] <= f["confirmed"]["high"] for f in finalists)
    assert swept["structure"] > 1.05
    assert "dunn" in best["scores"]
    assert {str(len(t["cluster_sizes"])) for t in swept["trials"] if t["status"] == "ok"} == set(
        swept["best_by_clusters"]
    )


def test_every_trial_carries_the_proxies_once(swept):
    [proxy] = [finding for finding in swept["findings"] if finding["code"] == "proxy"]
    assert all(trial["findings"].count(proxy) == 1 for trial in swept["trials"])
    assert "proxy" in mlflow_client().get_run(swept["trials"][5]["run_id"]).data.tags["rai.findings"]


def test_a_skewed_winner_comes_with_its_cause_and_a_fair_alternative(swept):
    assert {"group_disparity", "proxy"} <= codes(swept)
    fair = swept["fair_alternative"]
    assert swept["best"]["scores"]["disparate_impact"] < 0.8 <= fair["scores"]["disparate_impact"]
    eligible = [t for t in swept["trials"] if t["status"] == "ok" and t["scores"]["disparate_impact"] >= 0.8]
    blind = [trial for trial in eligible if not trial["uses_sensitive"] and len(trial["cluster_sizes"]) == 3]
    assert not fair["uses_sensitive"] and len(fair["cluster_sizes"]) == 3 and fair["exact_rule"]
    assert fair["new_people"]["disparate_impact"] >= 0.8
    blind = [trial for trial in blind if trial["new_people"]["disparate_impact"] >= 0.8]
    assert fair["values"]["information"] >= 0.95 * max(trial["values"]["information"] for trial in blind)
    note = mlflow_client().get_run(swept["run_id"]).data.tags["mlflow.note.content"]
    assert "Winner" in note.splitlines()[0]
    assert "Fair alternative" in note


def test_saved_labels_follow_the_input(swept):
    labels = pd.read_csv("labels.csv")
    assert labels["person"].tolist() == people()["person"].tolist()
    assert labels["cluster"].value_counts().sort_index().tolist() == swept["best"]["cluster_sizes"]


def test_mlflow_holds_every_trial_with_its_numbers_and_artifacts(swept, tmp_path):
    assert_stores_agree(swept)
    client = mlflow_client()
    for trial in swept["trials"]:
        run = client.get_run(trial["run_id"])
        name, _, why = run.info.run_name.partition(" (")
        assert name.endswith(f"{trial['algorithm']} k={len(trial['cluster_sizes'])} #{trial['number']}")
        assert bool(why) == bool(trial["passed_over"])
        assert run.data.params == {"algorithm": trial["algorithm"], **{k: str(v) for k, v in trial["params"].items()}}
        for prefix, field in (("aspect", "aspects"), ("score", "scores"), ("value", "values")):
            assert {name: run.data.metrics[f"{prefix}/{name}"] for name in trial[field]} == trial[field]
        assert ("rai" in run.data.metrics) == (trial["status"] == "ok")
        assert (run.data.tags["rai.kind"], run.data.tags["rai.data_id"]) == ("trial", trial["data_id"])
        if trial["status"] == "ok":
            assert {entry.path for entry in client.list_artifacts(trial["run_id"])} >= TRIAL_ARTIFACTS
    assert "rejected" in {trial["status"] for trial in swept["trials"]}
    folder = Path(client.download_artifacts(swept["run_id"], "", str(tmp_path)))
    assert json.loads((folder / "evaluation.json").read_text()) == swept["best"]
    assert pd.read_csv(folder / "leaderboard.csv")["rai"][0] == pytest.approx(swept["best"]["rai"], abs=1e-3)
    assert (folder / "report.html").is_file() and (folder / "model/MLmodel").is_file()
    assert all(ElementTree.parse(picture).getroot().tag.endswith("svg") for picture in folder.glob("*.svg"))
    assert re.search(r"region is (north|south|east)|(age|income|hours) (>|<=) \d\d", (folder / "rules.txt").read_text())


def test_running_a_finished_sweep_again_only_prints_it(swept):
    runs = len(logged_runs(mlflow_client()))
    out = rai(*SMALL, "--id", "person", "--name", "base", "--trials", 26).out
    assert len(logged_runs(mlflow_client())) == runs
    for words in (
        "240 people",
        "auditing sex",
        "26 trials",
        "Winner:",
        "lands in cluster",
        "Fair alternative",
        "Next:",
    ):
        assert words in out


def test_a_sweeps_logged_config_reproduces_it(swept, tmp_path):
    config = mlflow_client().download_artifacts(swept["run_id"], "config.yaml", str(tmp_path))
    assert without_ids(rai("sweep", "--preset", config, "--json").json) == without_ids(swept)


@pytest.mark.parametrize("algorithm", ["kmeans", "dbscan", "fair_kmeans"])
def test_a_trials_logged_config_reproduces_its_scores(swept, tmp_path, algorithm):
    trial = next(trial for trial in swept["trials"] if trial["algorithm"] == algorithm)
    config = mlflow_client().download_artifacts(trial["run_id"], "config.yaml", str(tmp_path))
    again = rai("evaluate", "people.csv", "--preset", config, "--json").json
    assert trial["scores"].items() <= again["scores"].items()
    assert [again[key] for key in ("rai", "data_id", "scoring_id")] == [
        trial[k] for k in ("rai", "data_id", "scoring_id")
    ]


def test_thesis_scoring_of_mixed_families_is_reproduced_too(project):
    people(60).to_csv("few.csv", index=False)
    arguments = ["few.csv", "--drop", "person", "--preset", "thesis", "--trials", 1, "--finalists", 0, "--json"]
    [trial] = rai("sweep", *arguments).json["trials"]
    assert "inertia" in trial["not_applicable"]
    config = mlflow_client().download_artifacts(trial["run_id"], "config.yaml", ".")
    assert rai("evaluate", "--preset", config, "--json").json["rai"] == trial["rai"]


def test_a_users_own_estimator_and_metric_with_a_pareto_objective(project):
    own = ["--config-dir", PLUGIN, "--algorithm", "slices", "--param", "mood=chatty", "--clusters", "2-3"]
    goal = [
        "objective=pareto",
        "objective.aspects=[evenness,silhouette,balance]",
        "scoring.weights.fairness.evenness=1",
    ]
    sweep = rai(*SMALL, *own, *goal, "--json").json
    assert (len(sweep["trials"]), sweep["stopped"]) == (6, "exhausted")
    assert all(trial["scores"]["evenness"] == 1 for trial in sweep["trials"])
    front = [trial for trial in sweep["trials"] if trial["number"] in sweep["pareto_front"]]
    assert sweep["best"]["rai"] == max(trial["rai"] for trial in front)


def test_without_a_winner_the_limit_to_relax_is_named(project):
    flags = ["--algorithm", "kmeans", "--clusters", "3-4", "limits.at_least.balance=0.95", "--save-labels", "out.csv"]
    assert "Relax limits.at_least.balance" in rai(*SMALL, *flags, status=1).out
    assert not Path("out.csv").exists()
    assert rai("gate", "latest", "--json", status=1).json["passed"] is False
    assert not logged_runs(mlflow_client(), "metrics.rai > 0")


def test_a_preset_skips_what_cannot_run_and_says_so(project):
    flags = ["--sensitive", "region", "--preset", "fair", "--trials", 8, "--finalists", 0, "--workers", 1]
    flags += ["limits.at_least.disparate_impact=0"]  # The regions are the segments, so no model meets the preset's.
    assert "hst_fairlets, signed need one sensitive column with two" in rai("sweep", "people.csv", *flags).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--sensitive", "sexx"], "Did you mean 'sex'?"),
        (["--algorithm", "kmean"], "Did you mean 'kmeans'?"),
        (["--algorithm", "kmeans", "--param", "n_inits=3"], "Did you mean 'n_init'?"),
        (["--algorithm", "kmeans", "--param", "n_init=-1"], "'n_init' parameter"),
        (["--param", "n_init"], "KEY=VALUE"),
        (["--clusters", "8-3"], "is empty"),
        (["--clusters", "few"], "such as 3-8"),
        (["--clusters", "60-70"], "too few"),
        (["algorithm.dbscan.space.min_samples.low=90"], "empty range"),
        (["--trials", 0], "search.trials is 0"),
        (["--objective", "balance", "--drop", "sex"], "no column is marked as sensitive"),
        (["--algorithm", "fair_kmeans", "--drop", "sex"], "--sensitive"),
        (["--algorithm", "fairlets", "--sensitive", "region"], "region has 3 groups"),
        (["--algorithm", "fairlets", "--sensitive", "sex", "--param", "ratio=1:1"], "best"),
        (["--save-labels", "people.csv"], "would overwrite"),
        (["--name", "latest"], "another name"),
        (["execution.memory_gb=0.1"], "execution.memory_gb"),
        (["algorithm.agglomerative.pair_bytes=10000000"], "algorithm.agglomerative.max_rows"),
        (["--tracking-uri", "./mlruns"], "use --store"),
        (["--storage", "nonsense"], "cannot be opened"),
        (["other.csv"], "Unexpected argument 'other.csv'"),
    ],
)
def test_bad_input_is_refused_before_any_trial(project, arguments, message):
    assert message in refused("sweep", "people.csv", *arguments)
    assert "no runs" in refused("history")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (["--drop", "hours"], "the data (data.drop was [] and is now ['hours'])"),
        (["scoring.weights.privacy.k_anonymity=1"], "scoring.weights.privacy.k_anonymity"),
        (["algorithm.dbscan.space.min_samples.high=9"], "the search space: algorithm.dbscan.space.min_samples.high"),
        (["--algorithm", "kmeans"], "the search space: algorithms"),
        (["--objective", "min_aspect"], "objective.name"),
        (["--seed", 4], "seed was 0 and is now 4"),
    ],
)
def test_a_changed_sweep_is_refused_under_the_same_name(swept, change, message):
    assert message in refused(*SMALL, "--id", "person", "--name", "base", *change)


def test_one_changed_value_is_changed_data(swept):
    table = people()
    table.loc[239, "age"] += 1
    table.to_csv("people.csv", index=False)
    assert "other values in people.csv" in refused(*SMALL, "--id", "person", "--name", "base")
