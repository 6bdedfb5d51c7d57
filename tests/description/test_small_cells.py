import numpy as np
import pytest
from scipy.linalg import null_space

from rai_tracker.description.describe import describe
from rai_tracker.description.records import ClusterSize, Description
from rai_tracker.description.small_cells import count_ranges, hidden_in_list, is_small, telling_value
from rai_tracker.description.tallies import tally
from tests.evaluation.partitions import from_counts, labelled


def undetermined(equations):
    """Which unknowns no combination of these sums can isolate."""
    return np.abs(null_space(np.array(equations, dtype=float))).sum(axis=1) > 1e-9


@pytest.mark.parametrize("seed", range(60))
def test_no_sum_of_what_is_shown_isolates_a_small_count(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(2, 7, size=2)
    counts = rng.poisson(rng.choice([0.5, 3, 30, 30], size=width) * rng.choice([0.2, 1, 3], size=(height, 1)))
    counts[:, 0] += 5
    result = tally((), counts)
    assert result.hidden[is_small(counts)].all()
    cells = np.eye(counts.size).reshape(height, width, -1)
    known = [*cells.sum(axis=1), *cells.sum(axis=0)[~result.hidden_totals], *cells[~result.hidden]]
    assert undetermined(known)[is_small(counts).ravel()].all()
    for total in cells.sum(axis=0)[is_small(counts.sum(axis=0))]:
        assert np.linalg.matrix_rank([*known, total]) > np.linalg.matrix_rank(known)


@pytest.mark.parametrize(
    ("counts", "hidden"),
    [
        ([90, 9, 0], []),
        ([90, 9, 3], [9, 3]),
        ([90, 9, 1, 1], [9, 1, 1]),
        ([90, 9, 4, 4], [9, 4, 4]),
        ([90, 2, 3], [2, 3]),
    ],
)
def test_a_list_hides_a_second_count_only_when_it_must(counts, hidden):
    assert np.array(counts)[hidden_in_list(np.array(counts))].tolist() == hidden


def test_a_small_group_hides_one_rectangle():
    table = describe(from_counts([[300, 200], [60, 70], [3, 100]]), None).groups[0]
    assert table.counts == [[300, 200], ["hidden", "hidden"], ["<5", "hidden"]]
    assert table.totals == [363, 370]


def test_an_outlier_has_no_profile_and_cannot_be_subtracted():
    income = np.append(np.random.default_rng(0).normal(100, 10, 100), 987_654.0)
    columns = {"income": income, "spent": income / 2, "town": ["Ely"] * 50 + ["Rye"] * 50 + ["Hamlet"]}
    description = describe(labelled(columns, [0] * 70 + [1] * 30 + [2], outcome=("spent",)), None)
    rest = [pytest.approx(mean, abs=1) for mean in (income[:70].mean(), income[70:100].mean())]
    assert description.profiles[0].values == [*rest, "<5", "hidden"]
    assert description.outcome_means[0].values[2:] == ["<5", "hidden"]
    assert "Hamlet" not in description.model_dump_json()


def test_a_share_is_hidden_when_the_rest_of_its_cluster_is_small():
    flag = [1] * 98 + [0] * 2 + [1] * 20 + [0] * 30
    profile = describe(labelled({"flag": flag, "x": np.arange(150) % 7}, [0] * 100 + [1] * 50), None).profiles[0]
    assert (profile.values, profile.shares) == (["1", "0", "1"], [None, None, 0.787])


def test_a_column_does_not_reveal_a_cell_of_its_intersection():
    counts = np.array([[50, 2, 40, 45], [40, 41, 42, 43], [60, 61, 62, 63]])
    cluster, group = np.divmod(np.repeat(np.arange(12), counts.ravel()), 4)
    columns = {
        "x": np.arange(len(group)) % 11,
        "sex": np.where(group < 2, "F", "M"),
        "race": np.where(group % 2, "b", "a"),
    }
    tables = describe(labelled(columns, cluster, sensitive=("sex", "sex*race")), None).groups
    assert tables[0].counts[0] == [52, 85]
    assert not any(isinstance(count, int) for count in tables[1].counts[0])


def test_two_leavers_in_one_cluster_leave_anothers_share_readable():
    table = describe(from_counts([[600, 300], [279, 211], [150, 2]]), None).groups[0]
    ranges = count_ranges(table, [900, 490, 152])
    assert (ranges[1][1].rows_text(), ranges[1][1].share_text()) == ("209 to 213", "42–44%")
    assert ranges[2][1].rows_text() == "under 5"


@pytest.mark.parametrize("seed", range(40))
def test_each_range_holds_its_count(seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.choice([1, 30, 300], size=rng.integers(2, 6, size=2))) + 1
    table = tally(tuple("abcde"[: counts.shape[1]]), counts).table("x")
    least, most, _ = np.array(count_ranges(table, counts.sum(axis=1).tolist())).transpose(2, 0, 1)
    truth = np.vstack([counts, counts.sum(axis=0)])
    assert (least <= truth).all() and (truth <= most).all()


@pytest.mark.parametrize("rest", ["(missing)", "(other values)"])
def test_an_outcome_with_gaps_is_still_shown_by_its_rarer_answer(rest):
    description = Description(clusters=[ClusterSize(name=name, rows=100) for name in "01"])
    table = tally(("no", "yes", rest), np.array([[90, 10, 0], [30, 20, 50]])).table("left")
    at, shares = telling_value(description, table)
    assert (table.labels[at], [part.share for part in shares]) == ("yes", [0.1, 0.2, 0.15])
