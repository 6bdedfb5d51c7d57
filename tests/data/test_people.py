"""Several rows per person: who the person is, and what is kept of their rows."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rai_tracker.data.columns.summary import COUNT, RECENCY, SPAN, Part, People
from rai_tracker.data.columns.values import Levels
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles, with_choices
from rai_tracker.errors import DataError
from tests.logs import orders
from tests.people import encoded, people
from tests.shared_data import SHARED_DATA, needs_shared

LOG = orders()[0]


def test_the_summary_is_what_pandas_makes_of_each_person():
    log = LOG.assign(amount=LOG["amount"].mask(LOG.index % 3 == 0))
    prepared = prepare(log)
    table, rows = prepared.dataset.table, log.groupby("customer_id", sort=False)
    assert prepared.dataset.features == (COUNT, RECENCY, SPAN, "mean amount", "usual channel")
    assert table[COUNT].tolist() == rows.size().tolist()
    today = rows["date"].max().nlargest(5).min()
    assert table[RECENCY].tolist() == (today - rows["date"].max()).dt.days.clip(lower=0).tolist()
    assert table[SPAN].tolist() == (rows["date"].max() - rows["date"].min()).dt.days.tolist()
    np.testing.assert_allclose(table["mean amount"], rows["amount"].mean(), atol=1e-3)
    assert table["usual channel"].tolist() == rows["channel"].agg(lambda own: own.mode()[0]).tolist()
    assert table["sex"].tolist() == rows["sex"].first().tolist()
    assert prepared.positions.tolist() == rows.ngroup().tolist()
    assert f"days count back from {today:%Y-%m-%d}" in prepared.preparation[0].reason


@given(st.lists(st.tuples(st.integers(-1, 5), st.integers(-1, 3)), min_size=1, max_size=40))
def test_the_commonest_value_is_the_mode_and_a_tie_goes_to_the_first(pairs):
    person, code = np.array(pairs).T
    keys = tuple("abcd")
    part = Part(name="c", how="commonest", source="c", keys=keys, labels=keys)
    found = part.of(People(person, 6), {"c": Levels(code, keys, keys, np.ones(4))}, 0)
    own = [code[(person == one) & (code >= 0)] for one in range(6)]
    assert found.codes.tolist() == [np.bincount(codes).argmax() if len(codes) else -1 for codes in own]


def test_counters_are_left_out_and_what_never_changes_keeps_its_name():
    rows = LOG.groupby("customer_id")
    log = LOG.assign(visit=rows.cumcount() + 1, age=20 + rows.ngroup() % 50, store_id=LOG.index % 7)
    assert prepare(log).dataset.features == (COUNT, RECENCY, SPAN, "mean amount", "usual channel", "age")


def test_a_measure_whose_name_ends_like_a_serial_stays_a_feature():
    rng, rows = np.random.default_rng(0), len(LOG)
    measures = {"body_mass_index": rng.normal(27, 4, rows).round(1), "Charlson index": rng.integers(8, size=rows)}
    serials = {"visit_index": LOG.groupby("customer_id").cumcount(), "invoice_no": LOG.index // 3}
    features = prepare(LOG.assign(**measures, **serials)).dataset.features
    assert features == (*prepare(LOG).dataset.features, "mean body_mass_index", "mean Charlson index")


def test_an_outcome_is_a_mean_or_whether_it_ever_held_and_a_varying_group_is_noted():
    log = LOG.assign(returned=np.where(LOG.index % 11 == 0, "yes", "no"), stars=LOG.index % 5)
    log.loc[log.index[-1], "sex"] = "M" if log["sex"].iloc[-1] == "F" else "F"
    prepared, rows = prepare(log, Roles(outcome=("returned", "stars"))), log.groupby("customer_id", sort=False)
    assert prepared.dataset.table["returned"].tolist() == rows["returned"].max().tolist()
    np.testing.assert_allclose(prepared.dataset.table["stars"], rows["stars"].mean(), atol=1e-4)
    assert any(note.startswith("'sex' varies within some people") for note in prepared.notes)


def test_a_row_without_a_key_is_in_no_cluster():
    log = LOG.assign(customer_id=LOG["customer_id"].mask(LOG.index % 50 == 0))
    prepared = prepare(log)
    assert prepared.unanswered_rows == log["customer_id"].isna().sum()
    assert prepared.dataset.data_id == prepare(log.dropna()).dataset.data_id


def test_flags_name_the_logs_columns_or_the_summarys_own():
    dataset = prepare(LOG, Roles(drop=(SPAN, "usual channel"), transform={"amount": "rank"}, weight={COUNT: 2})).dataset
    assert dataset.features == (COUNT, RECENCY, "mean amount")
    assert (dataset.encoder.transforms, dataset.encoder.weights) == ({"mean amount": "rank"}, {COUNT: 2})
    assert prepare(LOG, Roles(features=("amount", COUNT))).dataset.features == (COUNT, "mean amount")
    with pytest.raises(DataError, match="is not summarised"):
        prepare(people(), Roles(drop=(COUNT,)))


def test_a_summary_that_gives_the_outcome_away_is_left_out_and_the_settings_repeat_that():
    log = LOG.assign(left=LOG.groupby("customer_id")["date"].transform("max") < "2024")
    first = prepare(log, roles := Roles(outcome=("left",)))
    assert RECENCY not in first.dataset.features
    assert prepare(log, with_choices(roles, first.preparation)).dataset.data_id == first.dataset.data_id
    assert {RECENCY, "mean amount"} <= set(prepare(log, Roles(outcome=("left",), features=(RECENCY,))).dataset.features)


def keyed(name, distinct):
    return people().drop(columns="person").assign(**{name: 1000 + np.arange(240) % distinct})


@pytest.mark.parametrize(
    ("table", "roles"),
    [
        (people(), {}),
        (keyed("customer_id", 234), {}),
        (keyed("region_id", 12), {}),
        (keyed("product_id", 40), {}),
        (keyed("product_id", 40), {"id": ("product_id",)}),
        (keyed("doctor_id", 30), {}),
        (keyed("user_id", 30).assign(patient_id=range(240)), {}),
        (people().assign(subject=np.resize(list("abcdefghijkl"), 240)), {}),
        (keyed("person_number", 12).assign(id=range(240)), {}),
        (keyed("guest_number", 12), {}),
        (keyed("employee_id", 40).assign(account_id=range(240)), {}),
        (keyed("customer_id", 40).assign(badge=range(240)), {"id": ("badge",)}),
        (people().drop(columns="person").assign(subject=[f"MATH{100 + row % 40}" for row in range(240)]), {}),
        (keyed("customer_id", 240).assign(customer_id=lambda t: t["customer_id"].mask(t.index < 130, 0)), {}),
        (
            keyed("email", 240).assign(
                email=lambda t: (t["email"].astype(str) + "@example.com").mask(t.index < 130, "no@example.com")
            ),
            {},
        ),
        (LOG, {"as_is": True}),
    ],
)
def test_other_tables_are_not_summarised(table, roles):
    prepared = prepare(table, Roles(**roles))
    assert (len(prepared.dataset), prepared.dataset.people, prepared.positions) == (len(table), None, None)


@pytest.mark.parametrize(("name", "roles"), [("PatientNo", {}), ("ID", {}), ("badge", {"id": ("badge",)})])
def test_a_persons_key_is_known_by_its_name_or_by_id(name, roles):
    assert len(prepare(keyed(name, 40), Roles(**roles)).dataset) == 40


def test_an_id_of_the_orders_does_not_hide_the_customer():
    assert len(prepare(LOG.assign(id=LOG.index)).dataset) == len(prepare(LOG, Roles(id=("order_no",))).dataset) == 150


def test_a_placeholder_is_nobody():
    prepared = prepare(LOG.assign(customer_id=LOG["customer_id"].mask(LOG.index % 3 == 0, "Guest")))
    assert (prepared.unanswered_rows, prepared.dataset.encoder.summary.nobody) == (len(LOG[::3]), ("guest",))


def test_a_yes_or_no_gives_its_share():
    log = LOG.assign(returned=(LOG.index % 11 == 0).astype(int))
    shares = log.groupby("customer_id", sort=False)["returned"].mean()
    np.testing.assert_allclose(prepare(log).dataset.table["mean returned"], shares, atol=1e-4)


@pytest.mark.parametrize("roles", [{"per": "row"}, {"as_is": True, "id": ("customer_id",)}])
def test_what_one_person_has_in_many_rows_is_not_named(roles):
    log = orders(60, rows_each=6)[0].drop(columns="nickname")
    is_hers = log["customer_id"] == log["customer_id"][0]
    log = log.assign(town=np.where(is_hers, "Zzyzx", log["channel"]), sex=log["sex"].mask(is_hers, "Qoph"))
    prepared = prepare(log, Roles(sensitive=("sex",), **roles), labels=np.where(is_hers, "VIP Jane", log["channel"]))
    dataset = prepared.dataset
    published = f"{dataset.published_encoder.to_dict()} {prepared.label_names}".lower()
    assert not re.search("zzyzx|qoph|jane", published) and "shop" in published
    read = encoded(dataset.published_encoder, log)
    np.testing.assert_array_equal(read.points, dataset.published.points)
    if "as_is" in roles:
        unkeyed = prepare(log.drop(columns="customer_id"), Roles(sensitive=("sex",), as_is=True)).dataset
        np.testing.assert_array_equal(dataset.points, unkeyed.points)
        assert dataset.data_id == unkeyed.data_id and "Zzyzx" not in dataset.table["town"].cat.categories


@pytest.mark.parametrize("roles", [{}, {"per": "row"}, {"as_is": True}])
def test_a_label_of_one_person_is_not_named_though_it_is_a_number(roles):
    log = orders(60, rows_each=6)[0]
    labels = np.where(log["customer_id"] == log["customer_id"][0], 87_654, 10_115)
    assert prepare(log, Roles(**roles), labels=labels).label_names == {10_115: "10115"}


def test_where_two_columns_could_be_the_person_both_are_named():
    log = LOG.assign(employee_id=LOG.index % 20)
    with pytest.raises(DataError, match="both 'customer_id' and 'employee_id' could be the person"):
        prepare(log)
    assert len(prepare(log, Roles(id=("employee_id",))).dataset) == 20
    assert len(prepare(LOG.assign(customer_email=LOG["customer_id"] + "@example.com")).dataset) == 150
    assert len(prepare(LOG.assign(doctor_id=LOG.index % 20)).dataset) == 150


def test_given_labels_are_the_peoples_unless_they_differ_within_one():
    log, kinds = orders()
    assert len(prepare(log, labels=kinds).labels) == 150
    assert len(prepare(log, labels=log.index % 3).labels) == len(log)
    with pytest.raises(DataError, match="use --per row"):
        prepare(log, Roles(per="person"), labels=log.index % 3)


@pytest.mark.parametrize(("row", "label"), [(1, -1), (-1, 2)], ids=["noise", "the_last_of_many"])
def test_one_row_with_another_label_keeps_it(row, label):
    log = pd.DataFrame({"customer_id": np.arange(12_000) // 2, "amount": np.arange(12_000) % 97})
    labels = np.arange(12_000) // 2 % 2
    labels[row] = label
    np.testing.assert_array_equal(prepare(log, labels=labels).labels, labels)


def test_per_row_keeps_the_rows_and_counts_people():
    log = orders(40, rows_each=20)[0]
    log["club"] = np.where(log["customer_id"].isin(log["customer_id"].unique()[:4]), "Illuminati", log["channel"])
    dataset = prepare(log, Roles(per="row")).dataset
    assert (len(dataset), dataset.features) == (800, ("date", "amount", "channel", "club"))
    assert sorted(log["customer_id"].iloc[dataset.person_rows]) == sorted(log["customer_id"].unique())
    assert not dataset.groupings[0].counted.any()  # Hundreds of rows each, but under 30 people.
    assert "lluminati" in str(dataset.encoder.to_dict())
    assert "lluminati" not in str(dataset.published_encoder.to_dict())


@needs_shared
@pytest.mark.parametrize(("file", "count"), [("../files/order-log.csv", 120), ("jobs/cdnow_orders.csv.gz", 2357)])
def test_real_logs_need_no_flag(file, count):
    assert len(prepare(SHARED_DATA / file).dataset) == count


def test_rows_that_are_judged_by_person_are_other_data():
    log = LOG[["customer_id", "date", "amount"]]
    per_row, as_is = (
        prepare(log, Roles(**roles)).dataset for roles in ({"per": "row"}, {"as_is": True, "id": ("customer_id",)})
    )
    assert per_row.table.equals(as_is.table) and per_row.data_id != as_is.data_id
