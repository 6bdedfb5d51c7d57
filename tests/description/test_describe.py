import re

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from rai_tracker.data.disclosure import shortest_between
from rai_tracker.data.settings import Space
from rai_tracker.description.describe import describe
from rai_tracker.metrics.contract import Tree
from tests.evaluation.partitions import labelled


def grown(clustering, leaves, smallest=5):
    model = DecisionTreeClassifier(max_leaf_nodes=leaves, min_samples_leaf=smallest, random_state=0)
    nodes = model.fit(clustering.points, clustering.labels).tree_
    return model, Tree(
        left=nodes.children_left,
        right=nodes.children_right,
        axis=nodes.feature,
        threshold=nodes.threshold,
        cluster=model.classes_[nodes.value[:, 0].argmax(axis=1)],
        rows=nodes.n_node_samples,
        accuracy=0.97,
    )


def rules_of(columns, labels, leaves=2, smallest=5):
    clustering = labelled(columns, np.asarray(labels, dtype=int))
    return [(r.cluster, r.text) for r in describe(clustering, grown(clustering, leaves, smallest)[1]).rules]


def meets(frame, condition):
    """Reads a condition as a person would, against the raw table."""
    if match := re.fullmatch(r"(\w+) (?:is (not )?(\w+)|(not )?in \{(.*)\})", condition):
        values = (match[3] or match[5]).replace("(missing)", "missing").split(", ")
        return frame[match[1]].astype(object).fillna("missing").isin(values) != bool(match[2] or match[4])
    column = next(name for name in frame if name in condition)
    query = re.sub(r"\d{4}-\d\d-\d\d", r"'\g<0>'", condition.removesuffix(" (or missing)"))
    return frame.eval(query) | (frame[column].isna() & condition.endswith("(or missing)"))


@pytest.mark.parametrize("encoding", ["standard", "thesis"])
@pytest.mark.parametrize("seed", range(3))
def test_each_rule_selects_exactly_the_rows_of_its_leaf(seed, encoding):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.integers(18, 90, 900),
            "debt": np.where(rng.random(900) < 0.1, np.nan, rng.normal(0, 1e4, 900)),
            "dose": rng.random(900) / 1e4 if encoding == "standard" else rng.random(900),
            "region": rng.choice(["north", "south", "east", "west", "isles", None], 900),
        }
    )
    if encoding == "standard":
        frame["joined"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(2000, size=900), unit="D")
    clustering = labelled(frame, rng.integers(4, size=900), Space(encoding=encoding))
    model, tree = grown(clustering, 40)
    leaves, rules = model.apply(clustering.points), describe(clustering, tree).rules
    assert len(rules) == 40
    assert [(r.cluster, -r.rows) for r in rules] == sorted((r.cluster, -r.rows) for r in rules)
    for rule in rules:
        chosen = np.all([meets(frame, condition) for condition in rule.text.split(" and ")], axis=0)
        assert chosen.tolist() == (leaves == leaves[chosen][0]).tolist(), rule.text
        assert (rule.rows, rule.cluster) == (chosen.sum(), tree.cluster[leaves[chosen][0]])


def test_rules_merge_ranges_and_speak_in_the_tables_units():
    age = np.tile(np.arange(20, 80), 2)
    assert rules_of({"age": age}, (age > 30) & (age <= 58), 3) == [
        (0, "age > 58"),
        (0, "age <= 30"),
        (1, "30 < age <= 58"),
    ]
    days = pd.Series(pd.date_range("2024-02-01", periods=60)).repeat(2).reset_index(drop=True)
    assert rules_of({"joined": days}, days > "2024-02-29")[1] == (1, "joined > 2024-02-29")
    region = np.tile(["north", "south", "east"], 20)
    assert rules_of({"region": region}, region == "east") == [(0, "region is not east"), (1, "region is east")]


@pytest.mark.parametrize(
    ("low", "high", "may_be_low", "expected"),
    [(4870.5, 5311.2, False, 5000), (32.1, 32.2, False, 32.15), (32.1, 32.2, True, 32.1), (-0.3, 0.02, False, 0)],
)
def test_limits_are_short(low, high, may_be_low, expected):
    assert shortest_between(low, high, may_be_low=may_be_low) == expected


def test_a_leaf_of_few_rows_has_no_count_and_no_condition():
    clustering = labelled({"pay": np.append(np.arange(60) % 30 + 0.5, [700.5, 900.5])}, [0] * 60 + [1] * 2)
    description = describe(clustering, grown(clustering, 2, smallest=1)[1])
    assert [(node.question, node.rows) for node in description.tree] == [
        ("pay (condition hidden)", None), (None, "hidden"), (None, "<5"),
    ]  # fmt: skip
    assert [rule.text for rule in description.rules] == ["nearly all rows"]


def test_profiles_match_a_plain_group_by():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"pay": rng.normal(3000, 500, 600), "town": rng.choice(list("abc"), 600, p=[0.2, 0.5, 0.3])})
    frame.loc[::9, "pay"] = np.nan
    labels = rng.integers(-1, 2, size=600)
    description = describe(labelled(frame, labels), None)
    parts = [frame[labels == cluster] for cluster in (0, 1, -1)] + [frame]
    assert [cluster.name for cluster in description.clusters] == ["0", "1", "noise"]
    for shown, pay in zip(description.profiles[0].values, (part.pay for part in parts), strict=True):
        one_row = (pay - pay.mean()).abs().max() / pay.count()
        assert shown % 10 == 0 and abs(shown - pay.mean()) <= 2.5 * one_row
    assert description.profiles[1].values == ["b"] * 4
    assert description.profiles[1].shares == [round((part.town == "b").mean(), 3) for part in parts]


@pytest.mark.parametrize(("labels", "last"), [(np.arange(4000) // 2, "others"), (np.full(4000, -1), "noise")])
def test_a_degenerate_clustering_has_a_small_description(labels, last):
    rng = np.random.default_rng(0)
    columns = {"x": rng.normal(size=4000), "sex": rng.choice(["F", "M"], 4000)}
    description = describe(labelled(columns, labels, sensitive=("sex",)), None)
    assert description.clusters[-1].name == last
    assert sum(cluster.rows for cluster in description.clusters) == 4000
    assert len(description.model_dump_json()) < 5000
