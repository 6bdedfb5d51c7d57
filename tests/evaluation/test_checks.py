from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact
from sklearn.metrics import calinski_harabasz_score

import rai_tracker
from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.config.compose import compose
from rai_tracker.data.settings import Space
from rai_tracker.errors import ConfigError
from rai_tracker.evaluation import checks
from rai_tracker.evaluation.checks import contract
from rai_tracker.evaluation.checks.contract import Stage
from rai_tracker.evaluation.checks.settings import FindingSettings
from rai_tracker.evaluation.checks.structure import separation, shuffled_copy, structure
from rai_tracker.evaluation.fairness import chance_of_so_few
from tests.evaluation.partitions import dataset_of, findings_of, from_counts, k_means, labelled, table_findings
from tests.people import encoded, people
from tests.shared_data import SHARED_DATA, needs_shared


def messages(findings, code):
    return [finding.message for finding in findings if finding.code == code]


def test_a_disparity_names_the_cluster_and_the_groups():
    assert messages(findings_of(from_counts([[440, 380], [20, 80], [40, 40]])), "group_disparity") == [
        "sex=F lands in cluster 1 at 0.25 times the rate of sex=M."
    ]


@pytest.mark.parametrize(
    "counts",
    [[[40, 34], [6, 12]], [[6000, 5000], [4000, 5000]], [[200, 200, 15], [200, 200, 9]]],
    ids=["within_chance", "exactly_four_fifths", "small_group_within_chance"],
)
def test_no_disparity(counts):
    assert not findings_of(from_counts(counts))


def test_a_disparity_reads_the_same_whatever_the_hidden_count():
    found = [findings_of(from_counts([[500 - few, 400 + few], [few, 100 - few]])) for few in (1, 2, 3, 4)]
    assert all(findings == found[0] for findings in found)
    assert found[0][0].message.startswith("sex=F lands in cluster 1 at under 0.1 times")


@pytest.mark.parametrize("table", [[[3, 97], [20, 80]], [[0, 30], [9, 21]], [[400, 9600], [520, 9480]]])
def test_the_quick_p_value_lies_just_above_fishers(table):
    (inside, outside), (other_inside, other_outside) = np.array(table)
    quick = chance_of_so_few(inside, inside + outside, other_inside, other_inside + other_outside)
    assert 1 - 1e-9 <= quick / fisher_exact(table, alternative="less").pvalue < 1.1


@pytest.mark.slow
def test_unrelated_groups_rarely_raise_a_disparity():
    rng = np.random.default_rng(0)
    columns = {"x": rng.normal(size=900), "sex": rng.choice(["F", "M"], 900), "race": rng.choice(list("abcde"), 900)}
    clustering = labelled(columns, np.zeros(900, int), sensitive=("sex", "race"))
    trials = [Clustering(dataset=clustering.dataset, labels=rng.integers(8, size=900)) for _ in range(300)]
    assert sum(bool(findings_of(trial)) for trial in trials) <= 6


@pytest.mark.parametrize(("exceptions", "restated"), [(0, True), (10, True), (11, False)])
def test_a_column_restates_the_clusters_when_it_removes_nine_tenths_of_the_errors(exceptions, restated):
    plan = ["basic"] * (200 + exceptions) + ["gold"] * (100 - exceptions)
    found = findings_of(labelled({"plan": plan, "x": np.arange(300) % 17}, [0] * 200 + [1] * 100))
    assert [finding.details["columns"] for finding in found] == [["plan"]] * restated


def test_table_findings():
    small = table_findings(from_counts([[100, 100, 12, 3]]).dataset)
    assert messages(small, "small_groups")[0].startswith("In sex, X and 1 unnamed group (<5 rows) have under 30 rows")
    assert "not audited" in table_findings(from_counts([[100, 12]]).dataset)[0].message
    assert not table_findings(from_counts([[30, 30]]).dataset)
    unaudited = table_findings(dataset_of({"x": np.arange(90) % 7}, Space(sample_rows=50)), looks_sensitive=["gender"])
    assert "gender looks sensitive" in messages(unaudited, "no_sensitive_column")[0]
    assert "50 of the 90 rows" in messages(unaudited, "sampled")[0]


def test_a_proxy_names_correlated_columns_together():
    rng = np.random.default_rng(0)
    sex = rng.integers(2, size=600)
    height = 2.5 * sex + rng.normal(size=600)
    columns = {"age": rng.normal(size=600), "height": height, "shoe": height + rng.normal(0, 0.2, 600), "sex": sex}
    (finding,) = table_findings(dataset_of(columns, sensitive=("sex",)), Stage.SLOW_TABLE)
    assert finding.details["carriers"] == [["height", "shoe"]]
    assert finding.details["auc"] > 0.9 > 0.6 > finding.details["auc_without"]


@pytest.mark.parametrize("gap", [0.0, 1.1, 1.3])
def test_stopping_at_a_hopeless_first_fold_loses_no_proxy(gap, monkeypatch):
    rng = np.random.default_rng(1)
    sex = rng.integers(2, size=600)
    dataset = dataset_of({"height": gap * sex + rng.normal(size=600), "sex": sex}, sensitive=("sex",))
    quick = table_findings(dataset, Stage.SLOW_TABLE)
    monkeypatch.setattr("rai_tracker.evaluation.proxies.HOPELESS", np.inf)
    assert quick == table_findings(dataset, Stage.SLOW_TABLE)


@pytest.mark.parametrize("seed", range(5))
def test_a_small_wide_table_of_noise_has_no_proxy_even_when_clustered_on_the_column(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(40, 120))).add_prefix("x").assign(sex=["F", "M"] * 20)
    space = Space(cluster_on_sensitive=True, min_group_rows=1)
    assert not table_findings(dataset_of(frame, space, sensitive=("sex",)), Stage.SLOW_TABLE, seed=seed)


@needs_shared
def test_bank_churners_reveal_gender_through_income_and_credit():
    frame = pd.read_csv(SHARED_DATA / "BankChurners.csv.gz").iloc[:, 1:-2]
    (finding,) = table_findings(dataset_of(frame, sensitive=("Gender",)), Stage.SLOW_TABLE)
    assert finding.details["carriers"][:2] == [["Income_Category"], ["Credit_Limit", "Avg_Open_To_Buy"]]


def blobs(spread):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(300, 4)) + spread * rng.normal(size=(3, 4))[np.arange(300) % 3]
    return dataset_of(pd.DataFrame(points).add_prefix("x"))


def structure_of(clustering):
    return structure(clustering, FindingSettings())


def test_noise_has_no_structure_and_blobs_have():
    noise = k_means(blobs(0), 3)
    assert [finding.code for finding in findings_of(noise, Stage.CHOSEN, structure=structure_of(noise))] == [
        "no_structure"
    ]
    assert structure_of(k_means(blobs(5), 3)) > 2


def test_separation_is_the_ratio_of_sums_of_squares():
    clustering = k_means(blobs(2), 3)
    expected = calinski_harabasz_score(clustering.points, clustering.labels) * 2 / 297
    assert separation(clustering.points + 1e6, clustering.labels) == pytest.approx(expected)


def test_structure_survives_copies_that_cannot_be_fitted():
    clustering, calls = k_means(blobs(5), 3), []

    def unreliable(copy):
        calls.append(copy)
        if len(calls) == 1:
            raise ValueError("singular")
        return np.zeros(len(copy), int) if len(calls) == 2 else clustering.refit(copy)

    assert structure_of(replace(clustering, refit=unreliable)) > 2
    assert structure_of(replace(clustering, refit=lambda copy: np.full(len(copy), -1))) is None
    assert structure_of(replace(clustering, refit=None)) is None


def test_a_shuffled_copy_keeps_points_and_table_in_step():
    rng = np.random.default_rng(0)
    dataset = dataset_of({"x": rng.normal(size=90), "town": rng.choice(list("abc"), 90)})
    copy = shuffled_copy(dataset, rng)
    assert not np.allclose(copy.points, dataset.points)
    np.testing.assert_allclose(copy.points, encoded(dataset.encoder, copy.table).points)


def test_an_impossible_setting_is_named():
    with pytest.raises(ConfigError, match=r"findings\.proxy_auc is 75"):
        compose(["findings.proxy_auc=75"])


def test_a_check_is_one_file_in_the_folder(tmp_path, monkeypatch):
    (tmp_path / "lopsided.py").write_text(
        "from rai_tracker.evaluation.checks.contract import Found, Stage, check\n"
        "@check('One segment holds most people', Stage.TRIAL)\n"
        "def lopsided(case):\n"
        '    """One cluster has over half of the rows.\n\n    Take more clusters."""\n'
        "    if 2 * case.clustering.sizes.max() > len(case.dataset):\n"
        "        yield Found('Most rows are in one cluster.')\n"
    )
    monkeypatch.setattr(checks, "__path__", [*checks.__path__, str(tmp_path)])
    monkeypatch.setattr(contract, "_DECLARED", dict(contract.all_checks()))
    monkeypatch.setattr(contract, "all_checks", contract.all_checks.__wrapped__)
    assert messages(findings_of(from_counts([[60, 60], [30, 30]])), "lopsided") == ["Most rows are in one cluster."]
    assert contract.all_checks()["lopsided"].advice == "Take more clusters."


def test_every_check_has_a_result_and_says_why_where_it_did_not_look():
    results = rai_tracker.evaluate(people(), "kmeans", sensitive="sex", id="person").checks
    assert list(results) == list(contract.all_checks())
    assert {results[code].status for code in ("group_disparity", "proxy")} == {"found"}
    assert (results["unstable_cluster"].status, results["outcome_leak"].status) == ("absent", "not_tested")
    assert all(bool(result.reason) == result.status.startswith("not_") for result in results.values())
