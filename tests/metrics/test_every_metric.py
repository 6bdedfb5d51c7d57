"""What must hold for each metric in conf/metric."""

import contextlib
import dataclasses
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rai_tracker.data.cache import DerivedCache
from rai_tracker.data.settings import Space
from rai_tracker.errors import ConfigError
from rai_tracker.metrics.contract import Need, Situation, Undefined
from tests.metrics.configured import NAMES, clustering_of, dataset_of, metric, people, settings_of, thesis_metric

RANDOM = {"differential_privacy_loss", "sensitivity_analysis", "tree_explainability"}
DRAWN_ONCE = {"cluster_stability"}
"""Random, but not measured again under fresh seeds."""
BY_HALVES_OF_THE_ROWS = {"segments_whole"}
NEED_TWO_CLUSTERS = {
    "silhouette", "natural_fairness", "davies_bouldin", "dunn", "inter_similarity", "inter_sensitive_similarity"
}  # fmt: skip
CASES = ["plain", "duplicates", "singletons", "noise", "noise_as_singletons"]
every_metric = pytest.mark.parametrize("name", NAMES)


def case(kind):
    frame, labels = people()
    if kind == "duplicates":
        frame = frame.iloc[np.arange(150) % 14].reset_index(drop=True)
    if kind == "singletons":
        labels[:3] = [3, 4, 5]
    if kind.startswith("noise"):
        labels[::9] = -1
    return frame, labels, Space(min_group_rows=5, noise="singletons" if kind == "noise_as_singletons" else "cluster")


def numbers(measurement):
    parts = [measurement, *measurement.by_column.values()]
    return [number for part in parts for number in (part.value, part.score)]


def assert_in_range(measurement):
    found = numbers(measurement)
    assert all(type(number) is float and np.isfinite(number) for number in found)
    assert all(0 <= score <= 1 for score in found[1::2])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", CASES)
@pytest.mark.parametrize("build", [metric, thesis_metric])
def test_range_renamed_labels_and_row_order(build, kind):
    frame, labels, space = case(kind)
    order = np.random.default_rng(0).permutation(len(labels))
    clustering = clustering_of(frame, labels, space)
    renamed = clustering_of(frame, np.where(labels < 0, -1, 40 - 7 * labels), space)
    shuffled = clustering_of(frame.iloc[order], labels[order], space)
    for name in NAMES:
        measured = build(name).measure(clustering)
        assert_in_range(measured)
        assert numbers(build(name).measure(renamed)) == pytest.approx(numbers(measured), abs=1e-10), name
        if name not in RANDOM | DRAWN_ONCE | BY_HALVES_OF_THE_ROWS:
            assert numbers(build(name).measure(shuffled)) == pytest.approx(numbers(measured), abs=1e-10), name


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("labels", [[0] * 10, [-1] * 10, range(10), [0] * 9 + [1], [0, 1] * 5], ids=str)
@pytest.mark.parametrize("x", [np.arange(10) ** 1.5, [0.0] * 9 + [1.0]], ids=["distinct", "nearly_constant"])
@pytest.mark.parametrize("sample_rows", [None, 2, 1])
def test_tiny_tables_give_a_score_or_say_why_not(labels, x, sample_rows):
    frame = pd.DataFrame({"x": x, "sex": list("FFFMMMMFMM")})
    clustering = clustering_of(frame, list(labels), Space(min_group_rows=1, sample_rows=sample_rows))
    for name in NAMES:
        for build in (metric, thesis_metric):
            with contextlib.suppress(Undefined):
                assert_in_range(build(name).measure(clustering))


@every_metric
def test_one_cluster(name):
    clustering = clustering_of(people()[0], np.zeros(150, dtype=int))
    if name in NEED_TWO_CLUSTERS:
        with pytest.raises(Undefined, match="two clusters"):
            metric(name).measure(clustering)
    else:
        assert_in_range(metric(name).measure(clustering))


@every_metric
def test_only_random_metrics_follow_the_seed_or_work_again(name):
    clustering = clustering_of(*people())
    first = metric(name).measure(clustering)
    derived = len(clustering.cache._entries)
    again = [metric(name).measure(clustering.reseeded(seed)).value for seed in (1, 2, 3)]
    assert (again != [first.value] * 3) == (name in RANDOM)
    assert len(clustering.cache._entries) - derived == (3 if name in RANDOM else 0)
    afresh = metric(name).measure(replace(clustering, seed=2, cache=DerivedCache())).value
    assert (afresh == again[1]) == (name not in DRAWN_ONCE)


@every_metric
def test_the_config_lists_every_setting_at_its_default(name):
    defaults = {field.name: field.default for field in dataclasses.fields(metric(name))}
    assert settings_of(name) == {"_target_": settings_of(name)["_target_"], **defaults}


@pytest.mark.parametrize("bad", [-1, "many", float("nan"), float("inf"), [3]], ids=str)
def test_a_bad_setting_is_named(bad):
    for name in NAMES:
        for setting in settings_of(name).keys() - {"_target_"}:
            with pytest.raises(ConfigError, match=rf"metric\.{name}\.{setting} is .*Set it to"):
                metric(name, **{setting: bad})


def left_out(build=metric, families=("partition",), can_refit=True, **data):
    dataset = dataset_of(people()[0], **data)
    situation = Situation(dataset=dataset, families=frozenset(families), can_refit=can_refit)
    return {name for name in NAMES if build(name).obstacle(situation)}


def test_which_metrics_apply():
    of_means = {"inertia", "differential_privacy_loss"}
    of_groups = {name for name in NAMES if Need.GROUPS in metric(name).needs}
    assert len(NAMES) == 27
    assert len(of_groups) == 11
    assert left_out(families=["partition", "density"]) == left_out(thesis_metric) == set()
    assert left_out(thesis_metric, families=["partition", "density"]) == left_out(thesis_metric, []) == of_means
    assert left_out(can_refit=False) == {"sensitivity_analysis", "cluster_stability"}
    assert left_out(space=Space(distance="gower", min_group_rows=5)) == of_means | {"davies_bouldin"}
    assert left_out(sensitive=()) == left_out(space=Space(min_group_rows=100)) == of_groups
    assert left_out(thesis_metric, sensitive=()) == of_groups - {"representation_disparity"}
