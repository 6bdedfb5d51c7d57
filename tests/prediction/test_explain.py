import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal, norm

from rai_tracker.data.settings import ReadOptions, Roles, Space
from rai_tracker.prediction.assign import predict_file
from tests.people import encoded
from tests.prediction.people import ROLES, dataset_of, fitted, people, survey, survey_dataset, untidy_people

TERM = re.compile(r"(.*?) \(([+-][\d.]+)\)(?:; |$)")


def by_column(model, terms):
    return pd.Series(terms).groupby([axis.column for axis in model.encoder.axes]).sum().to_dict()


def assert_why(row, why, leads, lead):
    """`why` names the largest of the columns' `leads`, with the row's own values, and adds up to `lead`."""
    *named, (last, rest) = TERM.findall(why)
    expected = sorted((item for item in leads.items() if item[1] >= 0.005), key=lambda item: -item[1])[:3]
    assert last == "all else" and len(named) == len(expected)
    for (words, figure), (column, value) in zip(named, expected, strict=True):
        assert float(figure) == pytest.approx(value, abs=0.0051)
        shown = words.removeprefix(f"{column} is ")
        if column.startswith("balancing"):
            assert words == column
        elif pd.isna(row[column]):
            assert shown == "missing"
        else:
            assert shown == row[column] if isinstance(row[column], str) else float(shown) == row[column]
    assert sum(float(figure) for _, figure in named) + float(rest) == pytest.approx(lead, abs=0.021)


def with_gaps(rows):
    frame = people(rows, seed=1).astype({"age": float})
    frame.loc[::4, "age"] = frame.loc[::5, "plan"] = frame.loc[::7, "joined"] = None
    return frame.set_axis(range(100, 100 + rows))


@pytest.mark.parametrize("name", ["kmeans", "fair_centres", "fair_kmeans"])
def test_a_centres_reason_is_the_difference_in_squared_distance(trained, name):
    model, new = trained(name)[0], with_gaps(60)
    explained, rule = model.explain(new), model.rule
    assert explained.index.equals(new.index) and explained.cluster.tolist() == model.predict(new).tolist()
    for (index, row), point in zip(new.iterrows(), encoded(model.encoder, new).points, strict=True):
        squares = (point - rule.centres) ** 2
        offsets = rule.offsets[:, "FM".index(row.sex)] if name == "fair_kmeans" else np.zeros(len(squares))
        costs = squares.sum(axis=1) + offsets
        own, other = np.argsort(costs)[:2]
        assert explained.loc[index, ["cluster", "runner_up"]].tolist() == rule.clusters[[own, other]].tolist()
        leads = by_column(model, squares[other] - squares[own]) | {"balancing sex": offsets[other] - offsets[own]}
        assert_why(row, explained.why[index], leads, costs[other] - costs[own])
    assert explained.why.str.contains("balancing sex").any() == (name == "fair_kmeans")
    assert not model.explain(new.drop(columns="sex"), ignore_groups=True).why.str.contains("sex").any()


@pytest.mark.parametrize("covariance", ["diag", "full"])
def test_a_mixtures_reason_is_the_difference_in_log_density(covariance):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.gamma(2, size=(1020, 4)) @ np.triu(np.ones((4, 4))), columns=list("abcd"))
    model, _ = fitted("gaussian_mixture", dataset_of(frame[:1000], Roles()), covariance_type=covariance)
    rule, new = model.rule, frame[1000:]
    factors = rule.whitening if covariance == "full" else np.array([np.diag(line) for line in rule.whitening])
    covariances = np.linalg.inv(factors @ factors.transpose(0, 2, 1))
    priors = rule.log_weights - np.linalg.slogdet(factors)[1]
    explained = model.explain(new)
    for (index, row), point in zip(new.iterrows(), encoded(model.encoder, new).points, strict=True):
        parts = zip(rule.means, covariances, strict=True)
        if covariance == "diag":
            densities = np.array([norm.logpdf(point, mean, np.sqrt(spread.diagonal())) for mean, spread in parts])
        else:
            joint = [[multivariate_normal.logpdf(point[:n], m[:n], c[:n, :n]) for n in range(1, 5)] for m, c in parts]
            densities = np.diff(joint, prepend=0)
        chances = priors + densities.sum(axis=1)
        own, other = np.argsort(-chances)[:2]
        assert explained.loc[index, ["cluster", "runner_up"]].tolist() == rule.clusters[[own, other]].tolist()
        assert explained.probability[index] == pytest.approx(softmax(chances)[own], abs=1e-4)
        leads = by_column(model, densities[own] - densities[other])
        assert_why(row, explained.why[index], leads, chances[own] - chances[other])


def meets(row, condition, common):
    """Reads one condition as a person would."""
    if found := re.fullmatch(r"(?:(\S+) < )?(.*) (<=|>) ([\d.-]+)( \(or missing\))?", condition):
        low, column, sign, limit, or_missing = found.groups()
        if pd.isna(value := row[column]):
            return bool(or_missing)
        read = str if column == "joined" else float
        return value > read(limit) if sign == ">" else value <= read(limit) and (not low or value > read(low))
    column, negation, names = re.fullmatch(
        r"(.*?) (?:is )?(not )?(?:in \{|(?<=is )|(?<=not ))(.*?)\}?", condition
    ).groups()
    value = "missing" if pd.isna(row[column]) else row[column]
    names = re.split(", | or ", names)
    return bool(negation) != (value in names or ("rare" in names and value not in (*common, "missing")))


@pytest.mark.parametrize(
    ("columns", "space"),
    [
        (["age", "joined"], Space()),
        (["plan", "town"], Space(max_categories=4)),
        (["plan", "town"], Space(encoding="thesis")),
    ],
    ids=["numbers", "categories", "ordinals"],
)
def test_a_row_meets_the_words_of_its_own_leaf_and_of_no_other(columns, space):
    old, new = untidy_people(400)[columns], untidy_people(300, seed=1, strangers=True)[columns]
    old, new = old.dropna(how="all"), new.dropna(how="all")
    model, fit = fitted("rules", dataset_of(old, Roles(), space=space), n_clusters=6, leaves_per_cluster=2)
    assert model.predict(old).tolist() == fit.labels.tolist()
    explained, rules = model.explain(new), model.leaf_rules()
    assert len(rules) == 6 and (explained.cluster != explained.runner_up).all()
    common = old.town.value_counts().index[:3] if "town" in old else ()
    for index, row in new.iterrows():
        met = [
            (cluster, leaf)
            for cluster, rule in rules.items()
            for leaf in rule.split("; or ")
            if all(meets(row, condition, common) for condition in leaf.split(" and "))
        ]
        assert met == [(explained.cluster[index], explained.why[index])]


def test_a_trees_limit_is_a_round_figure_in_the_gap():
    spend = np.r_[np.linspace(101.37, 212.91, 50), np.linspace(977.03, 1200.55, 40)]
    model, _ = fitted("rules", dataset_of(pd.DataFrame({"spend": spend}), Roles()), n_clusters=2)
    assert model.leaf_rules() == {0: "spend <= 600 (or missing)", 1: "spend > 600"}
    assert model.predict(pd.DataFrame({"spend": [600, 600.000001]})).tolist() == [0, 1]


@pytest.mark.parametrize("kind", ["clip", "rank", "log"])
def test_a_limit_under_a_transform_is_in_the_tables_units(kind):
    spend = np.r_[np.linspace(101.37, 212.91, 995), np.linspace(9e5, 1e6, 5)]
    dataset = dataset_of(pd.DataFrame({"spend": spend}), Roles(transform={"spend": kind}))
    model, fit = fitted("rules", dataset, n_clusters=5, min_share=0)
    assert model.predict(dataset.table).tolist() == fit.labels.tolist()
    new = pd.DataFrame({"spend": np.geomspace(1, 1e7, 500)})
    assert all(meets({"spend": value}, why, ()) for value, why in zip(new.spend, model.explain(new).why, strict=True))


def test_a_scale_is_explained_in_its_words():
    dataset, new = survey_dataset(), survey(seed=1)
    answers = new.assign(mood=new.mood.replace("Refused", None))
    tree = fitted("rules", dataset, n_clusters=9)[0].explain(new).why
    asked = [(row, part) for row, why in tree.items() for part in why.split(" and ") if part.startswith("mood")]
    assert asked and all(meets(answers.loc[row], part, ()) for row, part in asked)
    named = fitted("kmeans", dataset)[0].explain(new).why.str.extract(r"mood is (.*?) \(")[0].dropna()
    assert len(named) and named.tolist() == answers.mood.fillna("missing")[named.index].tolist()


def test_a_tree_keeps_its_rule_beside_a_typo():
    frame = people().assign(age=lambda table: table.age.mask(table.index == 0, 123_456))
    model, fit = fitted("rules", dataset_of(frame[["age"]], Roles()), n_clusters=3)
    assert model.leaf_rules() and model.predict(frame).tolist() == fit.labels.tolist()


@pytest.mark.parametrize("covariance", ["tied", "diag"])
def test_the_probability_is_the_estimators_but_for_rounding(covariance):
    frame = pd.DataFrame(np.random.default_rng(0).gamma(2, size=(2000, 3)), columns=list("abc"))
    dataset = dataset_of(frame, Roles())
    model, fit = fitted("gaussian_mixture", dataset, covariance_type=covariance)
    errors = model.explain(frame).probability - fit.estimator.predict_proba(dataset.points).max(axis=1)
    assert errors.abs().mean() < 0.01


def test_a_learned_rules_reason_is_the_difference_in_its_sums(trained):
    model, new = trained("agglomerative")[0], with_gaps(30)
    explained, rule = model.explain(new), model.rule
    for (index, row), point in zip(new.iterrows(), encoded(model.encoder, new).points, strict=True):
        sums = rule.weights @ point + rule.constants
        own, other = np.argsort(-sums)[:2]
        leads = by_column(model, (rule.weights[own] - rule.weights[other]) * point)
        assert_why(row, explained.why[index], leads, sums[own] - sums[other])


def test_one_cluster_has_no_runner_up_and_no_rows_have_no_reasons(trained):
    model, _ = fitted("kmeans", dataset_of(people(), ROLES), n_clusters=1)
    assert model.explain(people(5)).runner_up.isna().all()
    assert list(trained("kmeans")[0].explain(people()[:0])) == ["cluster", "why", "runner_up"]


@pytest.mark.parametrize("output", ["placed.csv", "placed.parquet"])
def test_a_file_gets_the_same_reasons_and_keeps_its_own_columns(trained, tmp_path, output):
    model, new = trained("fair_kmeans")[0], with_gaps(40).assign(why="theirs").reset_index(drop=True)
    new.to_csv(tmp_path / "new.csv", index=False)
    predict_file(model, tmp_path / "new.csv", tmp_path / output, ReadOptions(), explain=True)
    placed = (pd.read_csv if output.endswith("csv") else pd.read_parquet)(tmp_path / output)
    assert list(placed)[-4:] == ["why (before)", "cluster", "why", "runner_up"]
    assert placed.iloc[:, -3:].to_numpy().tolist() == model.explain(new).to_numpy().tolist()
