"""What a reader of a stored model can work out about one person."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from sklearn.metrics import roc_auc_score

from rai_tracker.data.disclosure import coarse
from rai_tracker.data.encoding.groups import Cut, GroupRule
from rai_tracker.data.settings import Roles, Space
from rai_tracker.description.describe import describe
from tests.evaluation.partitions import labelled
from tests.people import encoded
from tests.prediction.people import dataset_of, fitted
from tests.running import rai

MEANS = {"kmeans": "centres", "gaussian_mixture": "means"}


def segments(rows, columns, seed, apart):
    rng = np.random.default_rng(seed)
    centres = apart * rng.normal(size=(4, columns))
    return pd.DataFrame(centres[np.arange(rows) % 4] + rng.normal(size=(rows, columns))).add_prefix("x")


def with_means(name, frame, **settings):
    """The model, and its clusters' means in the table's units."""
    pinned = {"covariance_type": "spherical"} if name == "gaussian_mixture" else {}
    model, _ = fitted(name, dataset_of(frame, Roles(features=tuple(frame)), **settings), n_init=5, **pinned)
    offsets, scales = np.array([(axis.offset, axis.scale) for axis in model.encoder.axes]).T
    return model, getattr(model.rule, MEANS[name]) * scales + offsets


def test_one_row_moves_a_figure_by_half_a_step_at_most():
    rng = np.random.default_rng(0)
    figures, influence = rng.normal(size=5000), rng.lognormal(-5, 2, size=5000)
    errors = np.abs(coarse(figures, influence) - figures) / influence
    assert errors.max() < 2 and 0.5 < np.median(errors[influence < 0.01]) < 1


@pytest.mark.parametrize("name", MEANS)
@pytest.mark.parametrize("encoding", ["standard", "thesis"])
def test_a_centre_times_its_size_is_not_its_only_claim(name, encoding):
    frame = segments(400, 6, seed=0, apart=6) * 1000
    frame["claim"] = np.where(frame.index % 4 == 1, np.random.default_rng(0).uniform(0, 3000, 400), 0)
    errors = []
    for claim in np.geomspace(123.45, 12_345.67, 12):
        frame.loc[0, "claim"] = claim
        model, means = with_means(name, frame, space=Space(encoding=encoding))
        own = model.rule.components(encoded(model.encoder, frame[:1]))[0]
        errors.append(abs(means[own, -1] * model.cluster_sizes[model.rule.clusters[own]] / claim - 1))
    assert np.median(errors) > 0.3


def test_nor_is_a_profiles_mean_times_its_size():
    claims = np.append(np.zeros(60), np.random.default_rng(0).uniform(0, 3000, 90))
    claims[0] = 1234.56
    columns = {"claim": claims, "paid": claims / 2, "age": np.arange(150) % 50}
    description = describe(labelled(columns, [1] * 60 + [0] * 90, outcome=("paid",)), None)
    assert description.profiles[0].values[1] == description.outcome_means[0].values[1] == 0
    assert description.profiles[0].values[0] == pytest.approx(claims[60:].mean(), abs=25)


@pytest.mark.parametrize("name", MEANS)
def test_two_models_one_row_apart_tell_less_of_it_than_its_clusters_centre_does(name):
    errors = []
    for seed in range(4):
        frame = segments(401, 10, seed, apart=3)
        (before, old), (after, new) = with_means(name, frame[1:]), with_means(name, frame)
        row = frame.iloc[0].to_numpy()
        totals = [
            np.array([model.cluster_sizes[cluster] for cluster in model.rule.clusters]) @ means
            for model, means in ((before, old), (after, new))
        ]
        old, new = (means[np.square(means - row).sum(axis=1).argmin()] for means in (old, new))
        overall = [np.array([axis.offset for axis in model.encoder.axes]) for model in (before, after)]
        guesses = [new, 101 * new - 100 * old, totals[1] - totals[0], 401 * overall[1] - 400 * overall[0]]
        errors.append([np.mean(np.square(guess - row)) for guess in guesses])
    by_the_centre, *by_subtraction = np.mean(errors, axis=0)
    assert min(by_subtraction) > by_the_centre


@pytest.mark.parametrize("name", ["kmeans", "rules"])
@pytest.mark.parametrize("answered", [301, 300])
def test_the_stored_median_is_nobodys_value_unless_many_share_it(name, answered):
    rng = np.random.default_rng(answered)
    frame = pd.DataFrame({"pay": rng.uniform(1e4, 9e4, 400).round(2), "children": rng.poisson(2, 400)})
    frame.loc[answered:, "pay"] = np.nan
    model, fit = fitted(name, dataset_of(frame, Roles()), n_clusters=6)
    pay, children = (feature.fill for feature in model.encoder.encodings)
    assert pay not in {frame.pay.median(), *frame.pay} and 149 <= (frame.pay < pay).sum() <= 151
    assert children == frame.children.median()
    assert not model.learned and np.array_equal(model.predict(frame), fit.labels)


@pytest.mark.parametrize("column", ["pay", "born"])
def test_a_groups_edge_is_nobodys_value_and_the_groups_and_the_data_id_are_the_quartiles(column):
    rng = np.random.default_rng(0)
    born = pd.to_datetime(rng.choice(np.arange(-9000, 12_000, 3), 200, replace=False), unit="D")
    frame = pd.DataFrame({"x": rng.normal(size=200), "pay": rng.lognormal(10, 1, 200).round(2), "born": born})
    dataset = dataset_of(frame, Roles(sensitive=(column,)))
    [rule], numbers = dataset.published_encoder.rules, dataset.numbers(column)
    assert not np.isin(rule.cuts[0].edges, numbers).any()
    exact = Cut(column=column, edges=tuple(np.sort(numbers)[[49, 99, 149]]), edge_goes_up=False)
    by_quartiles = replace(dataset.encoder, rules=(GroupRule(name=column, cuts=(exact,)),))
    for encoder in (by_quartiles, dataset.encoder):
        again = dataset_of(frame, Roles(), encoder=encoder)
        assert again.data_id == dataset.data_id
        assert np.array_equal(again.groupings[0].codes, dataset.groupings[0].codes)


def test_the_drift_baselines_of_two_models_one_row_apart_mostly_hide_its_answers():
    frame = pd.DataFrame(np.random.default_rng(0).choice(list("abc"), size=(601, 40))).add_prefix("q")
    before, after = (
        json.loads(fitted("kmeans", dataset_of(rows, Roles()))[0].to_files()["model.json"])["baselines"]
        for rows in (frame[1:], frame)
    )
    assert np.mean([before[column]["counts"] != after[column]["counts"] for column in frame]) < 0.35


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "pinned"),
    [
        ("kmeans", {}),
        ("rules", {}),
        ("agglomerative", {}),
        *(("classes", {"covariance": kind}) for kind in ("independent", "shared", "own")),
        *(("gaussian_mixture", {"covariance_type": kind}) for kind in ("full", "tied", "diag", "spherical")),
    ],
)
def test_no_simple_score_tells_the_fitted_rows_from_new_ones(name, pinned):
    aucs = []
    for seed in range(100, 110):
        frame = segments(2300, 20, seed, apart=0.7)
        model, _ = fitted(name, dataset_of(frame[:300], Roles()), **pinned)
        table = encoded(model.encoder, frame)
        second, own = np.sort(affinities := model.rule.affinities(table), axis=1)[:, -2:].T
        total = logsumexp(affinities, axis=1)
        scores = own, own - second, own - total, total, own - np.square(table.points).sum(axis=1)
        aucs.append([roc_auc_score(frame.index < 300, score) for score in scores])
    assert np.mean(aucs, axis=0).max() <= 0.55


@pytest.mark.parametrize(
    ("name", "rows", "flagged"),
    [("classes", 300, True), ("kmeans", 300, True), ("rules", 300, False), ("classes", 3000, False)],
)
def test_a_model_with_many_figures_for_few_rows_says_so(name, rows, flagged):
    answers = segments(rows, 20, seed=0, apart=0.7).apply(pd.qcut, q=4, labels=list("abcd")).astype(str)
    model, _ = fitted(name, dataset_of(answers, Roles()), n_clusters=4)
    assert model.rule.may_remember(model.encoder.encodings, rows) == flagged


def test_a_classs_mean_times_its_size_is_not_its_only_large_claim():
    frame, errors = segments(400, 6, seed=0, apart=6), []
    frame["claim"] = np.random.default_rng(0).uniform(0, 1, 400) + 3000 * (frame.index % 4 == 1)
    for claim in np.geomspace(300, 1500, 12):
        frame.loc[0, "claim"] = claim
        model, _ = fitted("classes", dataset_of(frame, Roles()), n_clusters=4)
        own = model.rule.components(encoded(model.encoder, frame[:1]))[0]
        errors.append(abs(model.rule.means[own, -1] * 100 / claim - 1))
    assert np.median(errors) > 0.3


@pytest.mark.slow
@pytest.mark.parametrize(("apart", "flagged"), [(0, True), (2, False)])
def test_clusters_cut_from_noise_may_remember_their_rows_also_when_frozen_on_more(project, apart, flagged):
    segments(400, 20, seed=1, apart=apart).to_csv("few.csv", index=False)
    segments(4000, 20, seed=1, apart=apart).to_csv("many.csv", index=False)
    fit = rai(
        "evaluate", "few.csv", "--algorithm", "kmeans", "--clusters", 4, "--name", "fit", "evaluate.repeats=0", "--json"
    ).json
    frozen = rai("evaluate", "many.csv", "--model", "fit", "evaluate.repeats=0", "--json").json
    assert fit["stored"]["may_remember"] == frozen["stored"]["may_remember"] == flagged
