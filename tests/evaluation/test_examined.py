"""What is said of a model's segments and of its table's columns."""

import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans

import rai_tracker
from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.prepare import prepare
from rai_tracker.metrics.natural import SegmentsWhole
from tests.algorithms.natural.tables import planted, population
from tests.running import rai, refused
from tests.shared_data import SHARED_DATA, needs_shared


def found(result, code):
    return next((finding for finding in result.findings if finding.code == code), None)


def test_segments_kept_forgives_splits_and_not_merges():
    table, truth = planted()

    def kept(labels):
        return rai_tracker.evaluate(table, labels, sensitive=["sex"]).scores["segments_kept"]

    assert kept(truth) > 0.98 and kept(2 * truth + (table.x0 > table.x0.median())) > 0.98
    assert kept(np.minimum(truth, 2)) < 0.02
    assert kept(np.where(table.index % 5 == 0, -1, truth)) == pytest.approx(0.78, abs=0.04)


def test_real_segments_are_stable_and_apart_and_each_has_its_sentence():
    table, _ = planted()
    result = rai_tracker.evaluate(table, "kmeans", clusters=4, sensitive=["sex"])
    segments = result.segments
    assert (segments.stability > 0.95).all() and segments.set_apart.all() and not found(result, "no_gaps")
    assert segments.rows.tolist() == result.cluster_sizes
    for cluster, sentence in enumerate(segments.description):
        means = table[result.labels == cluster].mean(numeric_only=True)
        assert sentence.startswith(f"{means.idxmax()} high ({means.max():.2g} against")


def test_a_stable_cut_is_not_set_apart():
    result = rai_tracker.evaluate(population(), "kmeans", clusters=2, sensitive=["sex"])
    assert result.scores["cluster_stability"] > 0.85 and not result.segments.set_apart.any()
    assert found(result, "no_gaps") and "segments_kept" in result.not_applicable


def test_cuts_through_a_ball_are_unstable():
    result = rai_tracker.evaluate(np.random.default_rng(0).normal(size=(400, 10)), KMeans(5, n_init=1))
    assert found(result, "unstable_cluster")
    assert result.scores["cluster_stability"] == result.segments.stability.min() < 0.6


def test_outcome_separation_is_the_share_of_variance_explained():
    table, truth = planted()
    table["cost"] = truth + np.random.default_rng(0).normal(size=len(table))
    result = rai_tracker.evaluate(table, truth, sensitive=["sex"], outcome=["cost"])
    explained = table.cost.groupby(truth).transform("mean").var() / table.cost.var()
    assert result.values["outcome_separation"] == pytest.approx(explained)


@pytest.mark.parametrize("kind", ["number", "category", "missing"])
def test_a_column_that_gives_the_outcome_away_is_named(kind):
    table = population()
    left = table.x0 + np.random.default_rng(1).normal(0, 2, len(table)) > 1
    noise = np.random.default_rng(2).random(len(table))
    telling = {"number": left + noise / 2, "category": np.where(left, "shut", "open"), "missing": table.x1.where(left)}
    table = table.assign(left=np.where(left, "yes", "no"), **{"closed on": telling[kind]})
    leak = found(rai_tracker.evaluate(table, "kmeans", outcome=["left"], as_is=True), "outcome_leak")
    assert leak.details["columns"] == ["closed on"] and leak.message.endswith("--drop 'closed on'")
    prepared = rai_tracker.evaluate(table, "kmeans", outcome=["left"])
    assert not found(prepared, "outcome_leak") and "closed on" in [choice.column for choice in prepared.preparation]


@needs_shared
@pytest.mark.parametrize(
    ("file", "outcome", "prefix", "count"),
    [("BankChurners.csv.gz", "Attrition_Flag", "Naive_Bayes", 2), ("student-por.csv", "G3", "G2", 1)],
)
def test_inspect_names_the_leaks_of_real_tables(file, outcome, prefix, count):
    def leaks(*flags):
        findings = rai("inspect", SHARED_DATA / file, "--outcome", outcome, "--json", *flags).json["findings"]
        return [name for f in findings if f["code"] == "outcome_leak" for name in f["details"]["columns"]]

    named = leaks("--as-is")
    assert [name[: len(prefix)] for name in named] == [prefix] * count
    assert leaks() == leaks("--as-is", *(f"--drop={name}" for name in named)) == []


@pytest.mark.parametrize(
    ("code", "blemish"),
    [
        ("skewed_column", lambda table: table.assign(x0=np.exp(table.x0 / 2))),
        ("extreme_values", lambda table: table.assign(x0=table.x0.mask(table.index == 3, 1e12))),
        ("redundant_columns", lambda table: table.assign(**{"x0 again": table.x0 * 2.54 + 1})),
    ],
)
def test_the_flags_that_a_finding_gives_mend_it(project, code, blemish):
    blemish(planted()[0]).to_csv("table.csv", index=False)

    def messages(*flags):
        result = rai("evaluate", "table.csv", "--algorithm=kmeans", "--clusters=4", "--as-is", "--json", *flags).json
        return [finding["message"] for finding in result["findings"] if finding["code"] == code]

    [message] = messages()
    assert "x0" in message.partition(":")[0]
    assert messages(*shlex.split(message.partition(": ")[2])) == []


@pytest.mark.parametrize(
    ("flag", "cause"),
    [("--transform=region=log", "region"), ("--transform=incme=log", "income"), ("--weight=age=-1", "-1")],
)
def test_a_treatment_that_cannot_apply_stops_a_sweep_before_any_trial(project, flag, cause):
    assert cause in refused("sweep", "people.csv", flag)
    assert not (project / "rai-runs/records.db").exists()


def test_a_column_with_a_long_tail_and_extreme_values_is_advised_one_transform(project):
    table = population().assign(spend=lambda table: np.random.default_rng(0).lognormal(size=len(table)))
    table.assign(spend=table.spend.mask(table.index == 3, 1e9)).to_csv("t.csv", index=False)
    flags = {
        f["code"]: f["details"].get("flags") for f in rai("inspect", "t.csv", "--as-is", "--json").json["findings"]
    }
    assert flags["extreme_values"] == flags["skewed_column"] == ["--transform spend=rank"]


def test_a_small_count_is_not_said_to_have_a_long_tail():
    table = population().assign(failures=np.random.default_rng(0).choice(4, 600, p=[0.8, 0.12, 0.05, 0.03]))
    assert not found(rai_tracker.evaluate(table[["x0", "failures"]], "kmeans", clusters=2, as_is=True), "skewed_column")


def test_segments_whole_forgives_a_split_where_the_rows_thin_out_and_no_other():
    rng = np.random.default_rng(4)
    truth = rng.integers(3, size=1500)
    table = pd.DataFrame(np.array([[0, 0], [3.8, 0], [0, 12]])[truth] + rng.normal(size=(1500, 2))).add_prefix("x")
    natural = (truth == 2).astype(int)

    def whole(labels):
        dataset = replace(prepare(table).dataset, natural=natural)
        return SegmentsWhole().measure(Clustering(dataset=dataset, labels=np.asarray(labels))).score

    assert whole(natural) == whole(np.zeros(1500, int)) == whole(np.where(natural, 2, table.x0 > 1.9)) == 1
    assert whole(natural * (1 + (table.x0 > 0))) == pytest.approx(0.5, abs=0.06)
    assert whole(2 * natural + np.arange(1500) % 2) == pytest.approx(0.5, abs=0.06)


def test_many_small_patches_of_one_segment_are_not_forgiven():
    rng = np.random.default_rng(1)
    points = np.vstack([rng.random((300, 2)), rng.random((100, 2)) + 5])
    labels = KMeans(12, random_state=0).fit_predict(points)
    assert rai_tracker.evaluate(points, labels).scores["segments_whole"] < 0.5
