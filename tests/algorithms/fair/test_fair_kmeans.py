import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from benchmarks.fair_reference import ADULT_FEATURES, balance, exact_assignment_cost, excess_rows, standardised
from rai_tracker.algorithms.fair.fair_kmeans import FairKMeans
from rai_tracker.errors import ConfigError, DataError
from rai_tracker.kernels.priced_assignment import soft_assign, transport
from tests.shared_data import SHARED_DATA, needs_shared

pytestmark = pytest.mark.filterwarnings("ignore:balance=.*rounding", "ignore:Number of distinct clusters")


def skewed(seed, rows, group_counts):
    """Points whose position gives their groups away."""
    rng = np.random.default_rng(seed)
    groups = np.column_stack([rng.choice(g, rows, p=rng.dirichlet([4] * g)) for g in group_counts])
    points = rng.normal(size=(rows, 3))
    for column, count in zip(groups.T, group_counts, strict=True):
        points += rng.normal(scale=2, size=(count, 3))[column]
    return points, groups.astype(float)


@pytest.mark.parametrize("rows", [50, 256, 700])
def test_soft_assignment_is_a_softmin(rows):
    rng = np.random.default_rng(0)
    costs, cells, offsets = rng.random((rows, 4)), rng.integers(3, size=rows), rng.random((3, 4))
    shares, logits = np.empty_like(costs), -(costs + offsets[cells]) / 0.02
    total, counts = soft_assign(costs, cells, offsets, 0.02, shares)
    assert total == pytest.approx(-0.02 * logsumexp(logits, axis=1).sum())
    assert_allclose(shares, softmax(logits, axis=1), atol=1e-8)
    assert_allclose(counts, np.eye(3)[cells].T @ shares)


@pytest.mark.slow
@given(seed=st.integers(0, 10_000), k=st.integers(1, 7), tied=st.booleans())
def test_transport_matches_the_hungarian_method(seed, k, tied):
    rng = np.random.default_rng(seed)
    costs = rng.random((40, k)).round(1 if tied else 12)
    sizes = rng.multinomial(40, rng.dirichlet([0.5] * k))
    labels = transport(costs, sizes, rng.normal(size=k))
    seats = np.repeat(costs, sizes, axis=1)
    assert_array_equal(np.bincount(labels, minlength=k), sizes)
    assert costs[np.arange(40), labels].sum() == pytest.approx(seats[linear_sum_assignment(seats)].sum())


@pytest.mark.slow
@settings(max_examples=60)
@given(
    seed=st.integers(0, 10_000),
    rows=st.sampled_from([12, 60, 600]),
    k=st.integers(1, 12),
    bound=st.sampled_from([0.3, 0.8, 0.95, 1.0]),
    group_counts=st.lists(st.integers(2, 5), min_size=1, max_size=3),
    coarseness=st.sampled_from([1e-9, 4, 1e9]),
    gaps=st.sampled_from([0, 0.2]),
)
def test_keeps_its_bound_and_fills_every_cluster(seed, rows, k, bound, group_counts, coarseness, gaps):
    points, groups = skewed(seed, rows, group_counts)
    groups[np.random.default_rng(seed).random(groups.shape) < gaps] = np.nan
    model = FairKMeans(k, bound, random_state=seed)
    labels = model.fit_predict(np.round(points / coarseness), sensitive_features=groups)
    assert labels.shape == (rows,)
    assert set(labels) == set(range(k))
    assert excess_rows(labels, groups, bound) <= 2
    assert model.balance_ == pytest.approx(balance(labels, groups))


@pytest.mark.parametrize("group_counts", [[2], [4], [2, 3]], ids=str)
@pytest.mark.parametrize(("k", "bound"), [(2, 1.0), (4, 0.9), (7, 0.7)])
def test_assignment_costs_within_a_percent_of_the_linear_program(group_counts, k, bound):
    points, groups = skewed(k, 400, group_counts)
    model = FairKMeans(k, bound, random_state=0).fit(points, sensitive_features=groups)
    costs = cdist(points, model.cluster_centers_, "sqeuclidean")
    assert model.inertia_ == pytest.approx(costs[np.arange(400), model.labels_].sum())
    assert model.inertia_ <= 1.01 * exact_assignment_cost(costs, groups, bound)


@needs_shared
def test_rounding_in_a_cluster_of_outliers_stays_within_a_percent():
    table = pd.read_csv(SHARED_DATA / "adult.csv.gz").sample(360, random_state=4)
    points = standardised(table[ADULT_FEATURES])
    model = FairKMeans(6, 0.9, random_state=4).fit(points, sensitive_features=table["sex"])
    costs = cdist(points, model.cluster_centers_, "sqeuclidean")
    assert model.inertia_ <= 1.01 * exact_assignment_cost(costs, table["sex"], 0.9)
    assert excess_rows(model.labels_, table["sex"], 0.9) <= 1


def test_balance_zero_is_plain_kmeans():
    points, groups = skewed(0, 500, [3])
    points[:, 0] += 20 * groups[:, 0]
    labels = FairKMeans(3, 0, random_state=0).fit_predict(points, sensitive_features=groups)
    assert adjusted_rand_score(labels, KMeans(3, n_init=5, random_state=0).fit_predict(points)) == 1


def test_finds_the_structure_that_the_groups_hide():
    rng = np.random.default_rng(0)
    group, side = rng.integers(2, size=(2, 1000))
    points = np.column_stack([30 * group, 8 * side]) + rng.normal(size=(1000, 2))
    planted = sum(points[side == s].var(axis=0).sum() * np.sum(side == s) for s in (0, 1))
    assert balance(side, group) >= 0.9
    assert FairKMeans(2, 0.9, random_state=0).fit(points, sensitive_features=group).inertia_ <= planted


@pytest.mark.parametrize("shift", [0, 1e9], ids=["centred", "far_from_origin"])
def test_predict_adds_the_offsets_of_known_groups_only(shift):
    points, codes = skewed(1, 2000, [2, 3])
    points += shift
    groups = pd.DataFrame({"sex": np.where(codes[:, 0], "f", "m"), "band": codes[:, 1]})
    model = FairKMeans(4, 0.9, random_state=0).fit(points, sensitive_features=groups)
    assert [list(values) for values in model.groups_] == [["f", "m"], [0, 1, 2]]
    assert np.mean(model.predict(points, sensitive_features=groups) == model.labels_) > 0.98
    costs = cdist(points, model.cluster_centers_, "sqeuclidean") + model.offsets_[1][codes[:, 1].astype(int)]
    for unknown in ("x", None):
        assert_array_equal(model.predict(points, sensitive_features=groups.assign(sex=unknown)), costs.argmin(axis=1))
    with pytest.raises(DataError, match="has 1 columns, but the fit had 2"):
        model.predict(points, sensitive_features=groups["sex"])


@pytest.mark.parametrize("bound", [1.2, -0.1, float("nan"), "high"])
def test_an_impossible_bound_names_the_best_one(bound):
    with pytest.raises(ConfigError, match="1, the highest possible"):
        FairKMeans(2, bound).check_groups(["a", "b"])


def test_warns_when_a_group_is_too_small_to_reach_every_cluster():
    with pytest.warns(UserWarning, match="the balance is 0.00"):
        FairKMeans(4, random_state=0).fit(skewed(0, 100, [2])[0], sensitive_features=np.arange(100) < 2)


@needs_shared
@pytest.mark.parametrize("seed", range(5))
def test_fairness_on_half_of_adult_carries_over_to_the_other_half(seed):
    adult = pd.read_csv(SHARED_DATA / "adult.csv.gz").sample(frac=1, random_state=seed)
    points, sex, half = standardised(adult[ADULT_FEATURES]), adult["sex"].to_numpy(), len(adult) // 2
    model = FairKMeans(4, 0.9, random_state=seed).fit(points[:half], sensitive_features=sex[:half])
    assert balance(model.labels_, sex[:half]) >= 0.9 - 1e-9
    assert balance(model.predict(points[half:], sensitive_features=sex[half:]), sex[half:]) >= 0.8


def test_the_thread_count_moves_nothing():
    random = np.random.default_rng(0)
    points, groups = random.normal(size=(2000, 90)), random.integers(3, size=2000)
    centres = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            centres.append(FairKMeans(5, random_state=0).fit(points, sensitive_features=groups).cluster_centers_)
    assert_array_equal(*centres)
