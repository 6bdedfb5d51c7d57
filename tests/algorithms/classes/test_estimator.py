import doctest

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from scipy.stats import multivariate_normal, norm
from sklearn.metrics import adjusted_rand_score

from rai_tracker.algorithms import LatentClasses
from rai_tracker.algorithms.classes import estimator
from rai_tracker.algorithms.classes.columns import ClassTable
from rai_tracker.algorithms.classes.em import Cells, Em, expected
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles
from rai_tracker.errors import ConfigError, DataError
from tests.algorithms.classes.answers import survey
from tests.shared_data import SHARED_DATA, needs_shared

COVARIANCES = ["independent", "shared", "own"]


def plain_step(cells, memberships, covariance, prior, floor):
    """One step of EM, class by class and cell by cell. Gives the rows' log-likelihoods in each class."""
    rows, width = cells.numbers.shape
    is_complete, levels = ~np.isnan(cells.numbers).any(axis=1), np.zeros(memberships.shape)
    means = [
        [np.nansum((r + prior / rows) * x) / (r + prior / rows)[~np.isnan(x)].sum() for x in cells.numbers.T]
        for r in memberships
    ]
    offsets = [cells.numbers[is_complete] - mean for mean in means]
    scatters = [(r[is_complete] * offset.T) @ offset for r, offset in zip(memberships, offsets, strict=True)]
    shared = sum(scatters) / is_complete.sum()
    for k, r in enumerate(memberships):
        counted = r + prior / rows
        own = (scatters[k] + width * shared) / (r[is_complete].sum() + width)
        joint = multivariate_normal(means[k], (own if covariance == "own" else shared) + floor * np.eye(width))
        for i in range(rows):
            levels[k, i] = np.log(r.mean())
            for codes in cells.codes.T:
                if codes[i] >= 0:
                    levels[k, i] += np.log(counted[codes == codes[i]].sum() / counted[codes >= 0].sum())
            if covariance != "independent" and is_complete[i]:
                levels[k, i] += joint.logpdf(cells.numbers[i])
                continue
            for x, mean in zip(cells.numbers.T, means[k], strict=True):
                if not np.isnan(x[i]):
                    variance = np.nansum(counted * (x - mean) ** 2) / counted[~np.isnan(x)].sum()
                    levels[k, i] += norm.logpdf(x[i], mean, np.sqrt(max(variance, floor)))
    return levels


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("covariance", COVARIANCES)
def test_a_step_is_that_of_plain_em(covariance, missing):
    rng = np.random.default_rng(0)
    codes, numbers = rng.integers([2, 4], size=(40, 2)), rng.normal(size=(40, 3)) * [1, 0.1, 2] + 0.5
    codes[rng.random(codes.shape) < missing], numbers[rng.random(numbers.shape) < missing] = -1, np.nan
    cells, memberships = Cells(codes, np.array([2, 4]), numbers, np.ones(5)), rng.dirichlet(np.ones(3), 40).T
    levels = Em(covariance=covariance, prior=2.0).maximised(cells, memberships).levels(cells)
    plain = plain_step(cells, memberships, covariance, 2.0, 0.05)
    assert_allclose(levels, plain, atol=1e-8)
    shares, likelihood = expected(levels)
    assert_allclose(shares, np.exp(plain - logsumexp(plain, axis=0)), atol=1e-9)
    assert likelihood == pytest.approx(logsumexp(plain, axis=0).sum())


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_it_finds_planted_classes_through_missing_cells_and_its_rule_gives_its_labels(covariance):
    (table, truth), (new, new_truth) = survey(missing=0.1), survey(seed=1, missing=0.1)
    model = LatentClasses(3, covariance=covariance, random_state=0).fit(table)
    assert adjusted_rand_score(truth, model.labels_) > 0.9 < adjusted_rand_score(new_truth, model.predict(new))
    assert_array_equal(model.predict(table), model.labels_)
    assert_allclose(model.predict_proba(new).sum(axis=1), 1)


def test_a_fit_from_its_own_classes_ends_there_at_once():
    table, _ = survey()
    model = LatentClasses(3, random_state=0).fit(table)
    again = LatentClasses(3).fit(table[5:], start=model.labels_[5:])
    assert np.mean(again.labels_ == model.labels_[5:]) > 0.995 and again.n_iter_ < 6


@pytest.mark.parametrize("covariance", COVARIANCES)
@pytest.mark.parametrize("coverage", [1.0, 0.8])
def test_a_refit_on_columns_that_were_read_once_gives_the_plain_fits_classes(covariance, coverage):
    typed = prepare(survey(missing=0.1)[0], Roles()).dataset.typed
    model = LatentClasses(3, covariance=covariance, coverage=coverage, random_state=0)
    rows = np.sort(np.random.default_rng(0).integers(len(typed), size=len(typed)))
    start = model.fit_predict(typed)[rows]
    plain = model.fit_predict(typed.take(rows), start=start)
    assert np.mean(model.fit_predict(ClassTable.of(typed).take(rows), start=start) == plain) > 0.995
    assert np.mean(model.predict(typed.take(rows)) == plain) > 0.995


def test_a_remembered_start_is_the_one_that_a_new_search_finds():
    def fitted(table, count, seed):
        return LatentClasses(count, random_state=seed, max_iter=1).fit(table).log_likelihood_

    cases = [(survey(seed=rows)[0], count, seed) for rows in (0, 1) for count in (3, 5) for seed in (0, 1)]
    remembered = [fitted(*case) for case in cases]
    assert len(set(remembered)) > 4
    for case, likelihood in zip(cases, remembered, strict=True):
        Em._searched.cache_clear()
        assert fitted(*case) == likelihood


def test_a_missing_cell_is_neither_a_value_nor_a_median():
    table, truth = survey()
    table.iloc[:300, :3] = None
    model = LatentClasses(3, random_state=0).fit(table)
    assert adjusted_rand_score(truth[:300], model.labels_[:300]) > 0.8
    silent = model.predict_proba(table.iloc[:1].mask(np.ones((1, table.shape[1]), bool)))
    assert_allclose(np.sort(silent[0]), [0.2, 0.3, 0.5], atol=0.05)


def read_columns(table, **settings):
    model = LatentClasses(3, random_state=0, **settings).fit(table)
    return model.rule_.columns(model.features_)


def test_a_code_beside_its_label_counts_once_but_columns_that_all_agree_are_classes():
    table, truth = survey()
    codes = np.random.default_rng(0).integers(5, size=len(table))
    assert (
        len({"code", "label"} & set(read_columns(table.assign(code=codes, label=np.array(list("abcde"))[codes])))) == 1
    )
    assert len(read_columns(pd.DataFrame(dict.fromkeys("abcdef", truth)))) == 3


def test_a_lower_coverage_drops_the_columns_that_tell_least():
    table = survey()[0].assign(noise=np.random.default_rng(0).normal(size=600))
    assert "noise" in read_columns(table) and "noise" not in read_columns(table, coverage=0.9)


def test_a_spike_makes_no_class_and_a_rare_answer_is_not_held():
    (table, truth), rng = survey(), np.random.default_rng(1)
    table["refund"] = np.where(rng.random(600) < 0.6, 0, rng.lognormal(6, 1, 600))
    table.loc[:3, "way"] = "horse"
    model = LatentClasses(3, random_state=0).fit(table)
    assert adjusted_rand_score(truth, model.labels_) > 0.9
    assert_array_equal(model.predict_proba(table[:4]), model.predict_proba(table[:4].assign(way=None)))


def test_a_weight_makes_a_column_count_more():
    table, _ = survey()
    table["side"] = np.random.default_rng(0).normal(size=600)

    def follows_side(**weight):
        labels = LatentClasses(2, random_state=0).fit_predict(prepare(table, Roles(weight=weight)).dataset.typed)
        return adjusted_rand_score(table.side > 0, labels)

    assert follows_side() < 0.1 and follows_side(side=5) > 0.6


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("carcinoma", [-317.2568, -293.705, -289.2858]),
        ("gss82", [-2783.268, -2754.545, -2746.621]),
        ("values", [-504.4677, -503.3011]),
    ],
)
def test_without_its_prior_it_reaches_polcas_log_likelihoods(name, published):
    table = pd.read_csv(SHARED_DATA / "latent" / f"{name}.csv")
    for count, likelihood in enumerate(published, 2):
        model = LatentClasses(count, prior=0, init="random", n_init=20, tol=1e-9, max_iter=5000, random_state=0)
        assert model.fit(table).log_likelihood_ == pytest.approx(likelihood, abs=0.005)


def test_bad_settings_and_tables_get_a_clear_error():
    table = survey(60)[0]
    with pytest.raises(ConfigError, match="independent, shared, own"):
        LatentClasses(covariance="full").fit(table)
    with pytest.raises(DataError, match="no classes to find"):
        LatentClasses().fit(pd.DataFrame({"same": ["a"] * 20}))
    with pytest.raises(DataError, match="lacks the column 'way'"):
        LatentClasses().fit(table).predict(table.drop(columns="way"))


def test_the_docstrings_example():
    assert doctest.testmod(estimator) == (0, 4)
