import numpy as np
import pandas as pd
import pytest

from rai_tracker.description.describe import describe
from tests.evaluation.partitions import labelled


def pictures(columns, labels, **roles):
    description = describe(labelled(columns, labels, **roles), None)
    return {picture.column: picture for picture in description.distributions}, description.outlines


def two_clouds(apart, rows=2000, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.arange(rows) % 2
    return {"x": rng.normal(size=rows) + apart * labels, "y": rng.normal(size=rows)}, labels


def test_a_histogram_has_the_shares_between_its_round_edges():
    columns, labels = two_clouds(6)
    picture = pictures(columns, labels)[0]["x"]
    assert picture.labels == [str(edge) for edge in range(-1, 8)]
    for cluster, shares in enumerate(picture.shares):
        counts = np.histogram(columns["x"][labels == cluster], [-np.inf, *range(-1, 8), np.inf])[0]
        assert shares == pytest.approx(counts / counts.sum(), abs=0.012)


def test_the_most_telling_columns_come_first_and_no_sensitive_one_is_drawn():
    rng, labels = np.random.default_rng(0), np.arange(900) % 3
    columns = {f"noise{at}": rng.normal(size=900) for at in range(8)} | {
        "day": pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(200, size=900) + 90 * labels, "D"),
        "plan": np.array(["gold", "silver", "tin"])[labels],
        "sex": np.array(["F", "M", "M"])[labels],
    }
    found, _ = pictures(columns, labels, sensitive=("sex",))
    assert list(found)[:2] == ["plan", "day"] and len(found) == 6 and "sex" not in found
    assert (found["plan"].labels, found["plan"].shares) == (["gold", "silver", "tin"], np.eye(3).tolist())
    assert all(label.startswith(("2025-", "2026-")) for label in found["day"].labels)


@pytest.mark.parametrize("few", [1, 4])
def test_fewer_than_five_people_leave_no_trace(few):
    labels = np.arange(400) // 200
    columns = {"pay": np.tile(np.arange(200.0), 2) % 20 + 100 * labels, "plan": np.array(["a", "b"], object)[labels]}
    before, _ = pictures(columns, labels)
    columns["plan"][:few], columns["plan"][-few:] = "b", "Ann's own"
    columns["pay"][:few] = 98_765.43
    after, _ = pictures(columns, labels)
    assert after["plan"].shares[0][1] == 0 and "Ann's own" not in after["plan"].labels
    assert after["pay"].labels == before["pay"].labels and after["pay"].shares[0][-1] == 0


def test_a_far_row_does_not_stretch_its_outline():
    columns, labels = two_clouds(6, rows=300)
    columns["y"][0] = 40
    assert all(outline.wide < 0.9 for outline in pictures(columns, labels)[1])


@pytest.mark.parametrize(("apart", "touch"), [(1, True), (8, False)])
def test_outlines_overlap_where_the_clusters_do(apart, touch):
    one, other = pictures(*two_clouds(apart))[1]
    reach = 2.15 * (one.narrow + other.narrow)
    assert (np.hypot(one.x - other.x, one.y - other.y) < reach) == touch


def test_many_columns_invent_no_gap_between_random_clusters():
    points = np.random.default_rng(0).normal(size=(200, 150))
    one, other = pictures({f"x{at}": column for at, column in enumerate(points.T)}, np.arange(200) % 2)[1]
    assert np.hypot(one.x - other.x, one.y - other.y) < 1.18 * (one.narrow + other.narrow)


def test_one_column_one_cluster_and_tiny_clusters_can_be_described():
    x = np.arange(100) / 7
    assert [outline.cluster for outline in pictures({"x": x}, np.repeat([0, 1, 2], [50, 47, 3]))[1]] == [0, 1]
    assert pictures({"x": x}, np.zeros(100, int))[1] == []
