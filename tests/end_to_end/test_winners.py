"""The winner of a whole sweep."""

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import rai_tracker
from tests.algorithms.natural.tables import planted, population
from tests.running import logged_runs, mlflow_client, rai, without_ids

QUICK = ["--sensitive", "sex", "--workers", 1, "--finalists", 1]


def blemished(rows, seed):
    """Four segments in two far pairs, which score best when each pair is merged, and a long tail."""
    table, truth = planted(rows, seed)
    far = 30 * (truth[:, None] // 2) + np.random.default_rng(seed + 1).normal(size=(rows, 12))
    return table.assign(x0=np.exp(table.x0 / 2)).join(pd.DataFrame(far).add_prefix("y")), truth


def test_the_winner_keeps_the_segments_and_the_highest_score_is_named(project):
    table, truth = blemished(600, 0)
    table.to_csv("t.csv", index=False)
    sweep = ["sweep", "t.csv", *QUICK, "--trials", 7, "--name", "s", "search.algorithms=[natural,kmeans]", "--as-is"]
    text = rai(*sweep, "--save-labels", "labels.csv").out
    found = rai(*sweep, "--json").json
    best, top = found["best"], found["highest_score"]
    assert adjusted_rand_score(truth, pd.read_csv("labels.csv").cluster) > 0.95
    assert found["natural"]["clusters"] == len(best["segments"]) == 4
    assert (top["status"], top["passed_over"], best["passed_over"]) == ("ok", "merges_segments", None)
    assert top["rai"] > best["rai"] and found["reference"] == {
        "kind": "natural",
        "clusters": 4,
        "sizes": best["cluster_sizes"],
    }
    unwrapped = " ".join(text.split())
    assert "4 natural segments" in text and all(segment["description"] in unwrapped for segment in best["segments"])
    assert len(text.splitlines()) <= 20

    new, new_truth = blemished(300, 5)
    assert adjusted_rand_score(new_truth, rai_tracker.load("s").predict(new)) > 0.95
    [logged] = logged_runs(mlflow_client(), "tags.`rai.role` LIKE '%top%'")
    assert int(logged.data.tags["rai.trial"]) == top["number"]
    for pick, first in (("natural", best), ("score", top)):
        assert rai_tracker.compare("s", pick=pick).index[0] == f"s:{first['number']}"

    by_score = rai("sweep", "t.csv", *QUICK, "--trials", 6, "--pick", "score", "--as-is", "--json").json
    assert by_score["best"]["number"] == by_score["highest_score"]["number"]
    assert by_score["best"]["scores"]["segments_kept"] < 0.5
    assert {trial["passed_over"] for trial in by_score["trials"]} == {None}


def test_a_count_that_must_merge_segments_still_has_a_winner_beside_the_natural_count(project):
    planted()[0].to_csv("t.csv", index=False)
    text = rai("sweep", "t.csv", *QUICK, "--trials", 3, "--clusters", 2).out
    assert "Winner: " in text and "4 natural segments" in text


def test_one_population_has_no_natural_segments_but_the_counts_to_choose_from(project):
    table = population()
    table.assign(cost=table.x0 + np.random.default_rng(1).normal(0, 3, len(table))).to_csv("t.csv", index=False)
    sweep = ["sweep", "t.csv", *QUICK, "--trials", 3, "search.algorithms=[classes]", "--outcome", "cost", "--name", "s"]
    text, found = rai(*sweep).out, rai(*sweep, "--json").json
    assert found["natural"]["clusters"] == 1 and "no_gaps" in {finding["code"] for finding in found["findings"]}
    assert (
        "but no gap parts them" in text and found["reference"]["kind"] == "reproducible" and "outcome explained" in text
    )
    assert list(found["best_by_clusters"]) == ["2", "3", "4"]
    assert all({"cluster_stability", "outcome_separation"} <= set(t["scores"]) for t in found["trials"])


def test_a_sweep_that_continues_ends_as_the_unbroken_one(project):
    blemished(300, 2)[0].to_csv("t.csv", index=False)
    sweep = ["sweep", "t.csv", *QUICK, "--algorithm=natural,kmeans,gaussian_mixture", "--json"]
    rai(*sweep, "--trials", 3, "--name", "broken")
    continued = rai(*sweep, "--trials", 14, "--name", "broken").json
    assert without_ids(continued) == without_ids(rai(*sweep, "--trials", 14, "--name", "whole").json)


def test_only_the_column_that_is_skewed_is_called_so(project):
    table, truth = planted()
    table.assign(origin=np.where(truth == 0, "a", "b")).to_csv("t.csv", index=False)
    text = rai("evaluate", "t.csv", "--sensitive", "sex,origin", "--algorithm", "natural", "--as-is").out
    assert "Not fair by origin: " in text and "Not fair by sex" not in text


def test_labels_from_elsewhere_are_not_said_to_be_blind(project):
    table, truth = planted()
    table.assign(made=truth).to_csv("t.csv", index=False)
    ran = rai("evaluate", "t.csv", "--sensitive", "sex", "--labels", "made")
    assert "Too few rows to tell whether it is fair by sex" in ran.out
    assert "never reads" not in ran.out and "without them" not in ran.out
    assert "UTF-8" not in ran.err and "separated" not in ran.err


def test_history_says_each_change_once(project):
    planted()[0].to_csv("t.csv", index=False)
    sweep = ["sweep", "t.csv", *QUICK, "--trials", 1, "--missing", "x2=99", "--transform", "x1=rank"]
    rai(*sweep, "--transform", "x0=rank")
    assert rai(*sweep, "--drop", "x0", "--blind", "--name", "b", "--json").json["changes"] == ["dropped x0", "blind"]
    assert rai("evaluate", "t.csv", "--model", "b", "--blind", "--json").json["changes"] == ["a frozen model"]


def test_long_segments_stay_whole_unless_more_clusters_are_asked_for(project):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=600)
    table = pd.DataFrame({"x": 8 * truth + rng.normal(size=600), "sex": rng.choice(["f", "m"], 600)})
    table["z"] = 3 * truth + rng.normal(size=600)
    along = rng.random((600, 1)) + 0.03 * rng.normal(size=(600, 3))
    table.join(pd.DataFrame(along).add_prefix("y")).to_csv("t.csv", index=False)
    found = rai("sweep", "t.csv", *QUICK, "--trials", 6, "search.algorithms=[natural,kmeans]", "--as-is", "--json").json
    assert len(found["best"]["cluster_sizes"]) == 2 and found["highest_score"]["passed_over"] == "splits_segments"
    finer = rai("sweep", "t.csv", *QUICK, "--trials", 3, "--clusters", 4, "--json").json["best"]
    assert (len(finer["cluster_sizes"]), finer["passed_over"]) == (4, None)
