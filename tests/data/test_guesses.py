"""Each guess of the default preparation: where it acts, and an ordinary table on which it must not."""

import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from rai_tracker.data.columns.leaks import told_shares
from rai_tracker.data.prepare import by_table_row, prepare
from rai_tracker.data.settings import ReadOptions, Roles, Space, with_choices
from rai_tracker.errors import DataError
from tests.people import encoded
from tests.shared_data import SHARED_DATA, needs_shared

ROWS = 400
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def drawn(kind, *arguments, seed=1):
    return getattr(np.random.default_rng(seed), kind)(*arguments, size=ROWS)


def with_code(values, code, rows=20):
    return np.concatenate([np.full(rows, code), values[rows:]])


def table(**columns):
    return pd.DataFrame({"x": drawn("normal", seed=90), "y": drawn("normal", seed=91), **columns})


def choices(frame, **roles):
    return {(c.column, c.action, *c.values) for c in prepare(frame, Roles(**roles)).preparation}


def items(top, *codes):
    return {f"q{n}": with_code(drawn("integers", top + 1, seed=n), codes[n % len(codes)], 3) for n in range(4)}


@pytest.mark.parametrize(
    ("name", "values", "code"),
    [
        ("age", drawn("integers", 18, 91), 999),
        ("age", drawn("integers", 18, 66), 99),
        ("rating", drawn("integers", 11), 99),
        ("temperature", drawn("normal", 5, 12).round(1), 999.9),
        ("temperature", drawn("normal", 5, 12).round(1), -999),
        ("mood", drawn("integers", 1, 6), -9),
        ("income", drawn("lognormal", 10, 0.6).round(), 9_999_999),
        ("BMI", drawn("normal", 27, 4).round(1), 0),
    ],
)
def test_a_code_is_as_an_empty_cell(name, values, code):
    prepared = prepare(table(**{name: with_code(values, code)}))
    assert [(c.column, c.values) for c in prepared.preparation] == [(name, (str(code),))]
    assert prepared.dataset.data_id == prepare(table(**{name: with_code(values, np.nan)})).dataset.data_id


def test_single_digits_are_codes_only_across_a_block():
    assert choices(table(**items(3, 7, 9))) == {(f"q{n}", "missing", "7", "9") for n in range(4)}
    assert choices(table(q0=with_code(drawn("integers", 4), 9))) == set()


ORDINARY = {
    "body weight": {"weight": drawn("normal", 75, 12), "Weight (kg)": drawn("normal", 3.4, 0.5, seed=2)},
    "a rare large amount": {"basket": with_code(drawn("integers", 5, 120), 999, 2)},
    "a premium price": {"price": with_code(drawn("integers", 5, 120), 999)},
    "a top-coded long tail": {"gain": with_code(drawn("lognormal", 8, 1).round().clip(max=41_000), 99_999)},
    "prices that end in nine": {"plan": drawn("choice", [9, 19, 29, 99])},
    "ages up to 99": {"age": with_code(drawn("integers", 18, 95), 99)},
    "two lumps": {"oxygen": np.where(drawn("random") < 0.5, drawn("integers", 60, 75), drawn("integers", 95, 100))},
    "two-digit years": {"year": drawn("choice", [97, 98, 99, 0, 1, 2, 3])},
    "counts": {f"visits{n}": drawn("poisson", 1.5, seed=n) for n in range(12)},
    "scales to nine": {f"q{n}": drawn("integers", 1, 10, seed=n) for n in range(4)},
    "cylinders": {"cylinders": drawn("choice", [3, 4, 5, 6, 8])},
    "scales about zero": {"a": drawn("integers", -3, 4), "b": drawn("choice", [-3, -1, 1, 3], seed=2)},
    "a balance": {"balance": drawn("integers", -9, 300)},
    "true zeros": {name: with_code(drawn("normal", 30, 4, seed=len(name)), 0) for name in ("hours", "weight_lost")},
    "unordered words": {"colour": drawn("choice", ["Fair", "Dark", "Medium"]), "ok": drawn("choice", ["Good", "Bad"])},
    "one skipped question": {"car": drawn("choice", ["Petrol", "Diesel", "Not applicable"])},
    "a refusal among bands": {"band": drawn("choice", ["1", "2", "3+", "Refused"])},
    "a refused loan": {f"loan{n}": drawn("choice", ["Granted", "Refused"], seed=n) for n in range(2)},
    "a project's own records": {"status": drawn("choice", list("abc")), "duration": drawn("normal", 9, 2)},
    "a course": {name: drawn("normal", 9, 2, seed=len(name)) for name in ("completion_time", "progress", "status")},
    "a diet": {"initial_weight": drawn("normal", 90, 12), "final_weight": drawn("normal", 80, 12, seed=2)},
    "a social stratum": {"stratum": drawn("integers", 1, 7)},
    "a date that is no timestamp": {"joined": pd.Timestamp("2020") + pd.to_timedelta(drawn("integers", 900), "D")},
    "near a postcode": {"zip_count": drawn("integers", 6), "post_count": drawn("integers", 6, seed=2)},
    "near a trait": {"race_time": drawn("integers", 40, 50), "Essex": drawn("integers", 3), "age": drawn("normal")},
    "names and labels": {name: drawn("choice", list("abc"), seed=len(name)) for name in ("source", "label", "value")},
    "ranks": {name: drawn("integers", 1, 6, seed=len(name)) for name in ("health_status", "income_category", "class")},
    "sales by region": {"share_of_region": drawn("random").round(1), "id_checks": drawn("integers", 4)},
    "another's sex": {"pet": drawn("choice", ["male", "female"])},
    "some empty cells": {"z": with_code(drawn("normal"), np.nan, 200)},
}


@pytest.mark.parametrize("columns", ORDINARY.values(), ids=ORDINARY)
def test_an_ordinary_table_is_left_as_it_is(columns):
    prepared = prepare(table(**columns))
    assert prepared.preparation == ()
    assert prepared.dataset.data_id == prepare(table(**columns), Roles(as_is=True)).dataset.data_id


def test_worded_answers_score_as_their_numbers():
    steps = {"q1": drawn("integers", 5), "q2": drawn("integers", 3, 5, seed=2)}
    words = {name: np.array(AGREEMENT, dtype=object)[step] for name, step in steps.items()}
    words["q1"][:9] = "Don't know"
    prepared = prepare(table(**words)).dataset.table
    np.testing.assert_array_equal(prepared["q1"], with_code(steps["q1"] + 1, np.nan, 9))
    np.testing.assert_array_equal(prepared["q2"], steps["q2"] + 1)


@pytest.mark.parametrize("word", ["Don’t know", "not asked", "Prefer not to say"])
@pytest.mark.parametrize("numbers", [drawn("integers", 1, 6), drawn("normal", 50, 9).round(2)], ids=["scale", "amount"])
@pytest.mark.parametrize("rows", [3, 150])
def test_a_non_answer_among_numbers_is_missing(word, numbers, rows):
    first = prepare(frame := table(q=with_code(numbers.astype(str), word, rows)))
    assert first.dataset.data_id == prepare(table(q=with_code(numbers, np.nan, rows))).dataset.data_id
    np.testing.assert_array_equal(encoded(first.dataset.encoder, frame).points, first.dataset.points)
    assert [choice.undo for choice in first.preparation] == ["--categorical q"]
    again = prepare(frame, options=with_choices(ReadOptions(), first.preparation))
    assert (again.preparation, again.dataset.data_id) == ((), first.dataset.data_id)


@pytest.mark.parametrize("name", ["ward_id", "Region", "payment type", "BranchCode"])
def test_codes_are_categories_unless_a_flag_treats_them_as_numbers(name):
    frame = table(**{name: drawn("choice", [1, 2, 7, 30])})
    prepared = prepare(frame)
    assert prepared.dataset.data_id == prepare(frame, Roles(categorical=(name,))).dataset.data_id
    [choice] = prepared.preparation
    assert (choice.action, shlex.split(choice.undo)) == ("codes", ["--transform", f"{name}=none"])
    undone, as_is = prepare(frame, Roles(transform={name: "none"})), prepare(frame, Roles(as_is=True))
    assert undone.dataset.data_id == as_is.dataset.data_id != prepared.dataset.data_id


def test_undoing_rs_na_keeps_those_who_answered_none():
    frame = table(religion=drawn("choice", ["None", "NA", "Hindu"]))
    assert prepare(frame).preparation[-1].undo == "--categorical religion"
    assert list(prepare(frame, Roles(categorical=("religion",))).dataset.table["religion"]) == list(frame["religion"])


def test_a_block_that_was_not_asked_is_missing():
    block = {f"q{n}": with_code(drawn("choice", ["yes", "no"], seed=n), "not asked", 100) for n in range(3)}
    assert prepare(table(**block)).dataset.table[list(block)].isna().sum().tolist() == [100] * 3


@pytest.mark.parametrize(
    "columns",
    [
        {"WTMEC2YR": drawn("lognormal", 10), "SDMVSTRA": drawn("integers", 15), "SEQN": np.arange(ROWS) * 3.0},
        {"weight": (weights := drawn("lognormal")) / weights.mean()},
        {"Timestamp": pd.date_range("2024", periods=ROWS, freq="h")},
        {"Billing Zip": [f"{code:05}" + "-1234" * int(code % 9 == 0) for code in drawn("integers", 99_999)]},
        {name: pd.date_range("2024", periods=ROWS, freq="h") for name in ("Start time", "Completion time")},
        {"final_weight": drawn("lognormal", 8)},
        {"nationality": [f"land {chr(0x4E00 + number)}" for number in drawn("integers", 70)]},
    ],
    ids=" ".join,
)
def test_bookkeeping_is_left_out(columns):
    assert choices(table(**columns)) == {(name, "left_out") for name in columns}
    assert prepare(table(**columns)).dataset.features == ("x", "y")


def test_a_sensitive_trait_is_audited_and_never_a_feature_unasked():
    frame = table(Gender=drawn("choice", ["F", "M"]), ethnic_group=drawn("choice", list("abc"), seed=2))
    assert choices(frame) == {("Gender", "audited"), ("ethnic_group", "audited")}
    assert choices(frame, sensitive=("Gender",)) == {("ethnic_group", "left_out")}
    assert prepare(frame).dataset.features == ("x", "y")
    assert prepare(frame, Roles(features=("Gender",))).dataset.features == ("x", "y", "Gender")


@pytest.mark.parametrize(
    "name",
    [
        *("religious_affiliation", "Gender of respondent (optional)", "How do you describe your gender?"),
        *("donor_gender", "PassengerSex", "Subscriber ethnicity"),
        *("gender_id", "GenderDesc", "race_concept_id", "ethnicity_name", "Kön", "Płeć", "Пол", "性别"),
    ],
)
def test_a_trait_is_known_within_a_question(name):
    assert choices(table(**{name: drawn("choice", list("abc"))})) == {(name, "audited")}


def telling_table():
    left, sex = drawn("random") < 0.2, drawn("choice", ["F", "M"], seed=2)
    title = np.where(sex == "M", "Mr", drawn("choice", ["Ms", "Mrs"], seed=3))
    related = {"usage": drawn("normal", seed=4) + 2 * left, "height": drawn("normal", seed=5) + 2 * (sex == "M")}
    return table(left=left, sex=sex, score=left + drawn("normal", 0, 0.1, seed=6), title=title, **related)


def test_a_feature_that_tells_the_outcome_or_a_group_is_left_out_and_a_related_one_is_not():
    prepared = prepare(telling_table(), Roles(outcome=("left",), sensitive=("sex",)))
    assert {c.column: c.reason for c in prepared.preparation} == {"score": "gives left away", "title": "tells sex"}
    assert prepared.dataset.features == ("x", "y", "usage", "height")
    assert prepared.group_proxies == {}


def test_the_flag_that_undoes_it_keeps_the_other_features():
    prepared = prepare(telling_table(), Roles(outcome=("left",), sensitive=("sex",), features=("title",)))
    assert prepared.dataset.features == ("x", "y", "title", "usage", "height")
    assert ([c.undo for c in prepared.preparation], prepared.group_proxies) == (["--feature score"], {"title": "sex"})


@pytest.mark.parametrize("features", [(), ("a", "b")])
def test_what_most_features_tell_is_structure(features):
    kind = drawn("integers", 2)
    frame = pd.DataFrame({name: 9 * kind + drawn("normal", seed=ord(name)) for name in "abc"}).assign(kind=kind)
    assert prepare(frame, Roles(outcome=("kind",), features=features)).dataset.features == (features or tuple("abc"))


@pytest.mark.parametrize("shift", [1.0, 3.0])
def test_the_auc_is_scikit_learns(shift):
    member = drawn("random") < 0.3
    feature = pd.Series((drawn("normal", seed=2) + shift * member).round(1))
    auc = roc_auc_score(member, feature)
    assert [told_shares(feature.to_frame("x"), pd.Series(member), auc + margin)["x"] for margin in (-1e-9, 1e-9)] == [
        1,
        0,
    ]


def test_the_correlation_is_spearmans_and_an_id_tells_nothing():
    target = pd.Series(drawn("normal"))
    features = pd.DataFrame({"x": (target + drawn("normal", seed=2)).round(1), "id": pd.Categorical(range(ROWS))})
    rho = features["x"].corr(target, "spearman")
    assert told_shares(features, target, correlation=rho - 1e-9) == {"x": 1, "id": 0}
    assert told_shares(features, target, correlation=rho + 1e-9) == {"x": 0, "id": 0}
    assert told_shares(features[["id"]], target > 0) == {"id": 0}


def test_a_row_without_any_feature_is_not_clustered():
    frame = table(sex=drawn("choice", ["F", "M"]), given=np.arange(ROWS) % 3)
    frame.loc[::4, ["x", "y"]] = np.nan
    prepared = prepare(frame, labels="given")
    assert (len(prepared.dataset), prepared.unanswered_rows) == (300, 100)
    assert prepared.dataset.data_id == prepare(frame.dropna(), labels="given").dataset.data_id
    np.testing.assert_array_equal(
        by_table_row(prepared.labels, prepared.positions), frame["given"].where(frame["x"].notna(), -1)
    )
    assert len(prepare(frame, Roles(as_is=True), labels="given").dataset) == ROWS
    with pytest.raises(DataError, match="Only 6 of the people in the table have any feature"):
        prepare(frame.iloc[[*range(8), *range(8, 80, 4)]], labels="given")


def test_robust_scoring_says_what_it_mended():
    frame = table(spend=drawn("lognormal"), metres=(height := drawn("normal", seed=2)), feet=3.28 * height)
    frame["joined"] = pd.Timestamp("2020") + pd.to_timedelta(drawn("integers", 900, seed=3), "D")
    frame["typo"] = with_code(drawn("normal", seed=4), 70, 1)
    mended = {(c.column, c.action) for c in prepare(frame, space=Space(encoding="robust")).preparation}
    assert mended == {("spend", "log"), ("metres", "weighted"), ("feet", "weighted"), ("typo", "clip")}


def test_the_choices_as_settings_repeat_the_preparation():
    frame = telling_table().assign(**items(3, 7, 9), mood=drawn("choice", AGREEMENT), zip=drawn("integers", 9999))
    first = prepare(frame, roles := Roles(outcome=("left",)))
    assert {choice.action for choice in first.preparation} == {"left_out", "audited", "missing", "ordered"}
    options = with_choices(ReadOptions(), first.preparation)
    again = prepare(frame, with_choices(roles, first.preparation), Space(), options)
    assert (again.preparation, again.dataset.data_id) == ((), first.dataset.data_id)


def test_a_users_own_codes_and_categories_win():
    frame = table(age=with_code(drawn("integers", 18, 91), 999), mood=drawn("choice", AGREEMENT))
    assert [c.undo for c in prepare(frame).preparation] == ["--missing age=none", "--categorical mood"]
    prepared = prepare(frame, Roles(categorical=("mood",)), options=ReadOptions(missing={"age": "none"}))
    assert (prepared.preparation, prepared.dataset.table["age"].max()) == ((), 999)


@needs_shared
def test_public_tables_without_faults_are_left_as_they_are():
    files = [*SHARED_DATA.glob("labelled/*"), *SHARED_DATA.glob("latent/*"), *SHARED_DATA.glob("jobs/[htb]*")]
    assert {choice.action for file in files for choice in prepare(file).preparation} == {"audited"}
