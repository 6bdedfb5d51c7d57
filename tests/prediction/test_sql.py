"""The conformance suite: real engines run each query, and every row is compared with `predict`."""

import unicodedata
from dataclasses import replace
from decimal import Decimal
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlglot
from sqlglot import exp

from rai_tracker.data.settings import ReadOptions, Roles, Space
from rai_tracker.data.sql import dialects
from rai_tracker.errors import ConfigError, RunError
from rai_tracker.rules.rule import rule_kinds
from tests.prediction.databases import ENGINES, started
from tests.prediction.people import INCOME, ROLES, dataset_of, fitted, survey, survey_dataset, untidy_people

AGE, PLAN = 'age "now"; --', "plan's */ `x`\\ ?"
SPELLINGS = [
    str,
    str.upper,
    str.lower,
    lambda text: f"\t {text.replace(' ', '   ')}\u00a0",
    lambda text: unicodedata.normalize("NFD", text.upper()),
    lambda text: "\ufeff" + text.replace("'", "’").replace(" ", "\u2003").replace("o", "ｏ"),
]
RESHAPED = replace(
    ROLES, transform={AGE: "rank", INCOME: "log", "joined": "clip"}, weight={AGE: 1.5, "town": 2.5, "joined": 0.5}
)
CASES = {
    "transforms": ("kmeans", RESHAPED, Space(), {"n_clusters": 12}),
    "robust": ("gaussian_mixture", ROLES, Space(encoding="robust"), {"covariance_type": "tied"}),
    "transformed_tree": ("rules", RESHAPED, Space(), {"n_clusters": 12, "leaves_per_cluster": 2}),
    "centres": ("kmeans", ROLES, Space(), {"n_clusters": 8}),
    "pooled": ("fair_centres", ROLES, Space(max_categories=4), {"n_clusters": 6}),
    "thesis": ("kmeans", replace(ROLES, drop=(INCOME, "joined", AGE, "ward")), Space(encoding="thesis"), {}),
    "offsets": ("fair_kmeans", replace(ROLES, sensitive=("sex", AGE, "sex*ward")), Space(min_group_rows=20), {}),
    "diagonal": ("gaussian_mixture", ROLES, Space(), {"covariance_type": "diag", "reg_covar": 0.1}),
    "full": ("gaussian_mixture", ROLES, Space(), {"covariance_type": "full", "reg_covar": 0.1, "n_components": 2}),
    "tree": ("rules", ROLES, Space(), {"n_clusters": 14, "leaves_per_cluster": 2}),
    "classes": ("classes", RESHAPED, Space(), {"n_clusters": 4}),
    "classes_with_one_covariance": ("classes", ROLES, Space(encoding="robust"), {"covariance": "shared"}),
    "classes_with_their_own": ("classes", ROLES, Space(max_categories=4), {"covariance": "own"}),
    "imitation": ("agglomerative", ROLES, Space(), {"n_clusters": 5}),
    "imitation_with_groups": ("hst_fairlets", ROLES, Space(), {}),
    "one_cluster": ("rules", ROLES, Space(), {"n_clusters": 1}),
}


def table(rows, seed, **options):
    frame = untidy_people(rows, seed, **options).rename(columns={"age": AGE, "plan": PLAN})
    hours = pd.to_timedelta(np.arange(rows) % 3 * 7, "h")
    return frame.assign(joined=pd.to_datetime(frame.joined) + hours)


@cache
def new_rows():
    frame, rng = table(700, 1, strangers=True), np.random.default_rng(0)
    for column in ("town", PLAN, "sex"):
        frame[column] = [cell if pd.isna(cell) else rng.choice(SPELLINGS)(cell) for cell in frame[column]]
    frame.loc[60:99, INCOME] *= np.tile([-1, 0, 1e-3, 50], 10)
    frame.loc[100:139, AGE] += np.tile([-60, 60, 0.5, 0.25], 10)
    frame.loc[140:179, "joined"] += pd.to_timedelta(np.tile([-30_000, 9000], 20), "D")
    frame.loc[:29, PLAN], frame.loc[30:59, "town"] = ["", " ? ", "NULL"] * 10, "276.0"
    return frame


@cache
def model_of(case):
    algorithm, roles, space, pinned = CASES[case]
    return fitted(algorithm, dataset_of(table(2000 if case == "full" else 600, 0), roles, space=space), **pinned)[0]


@pytest.fixture(scope="module", params=ENGINES)
def database(request):
    with started(*request.param) as database:
        yield database


def assert_as_predicted(database, model, frame, **options):
    dialect, run = database
    frame = frame.assign(row=range(len(frame)))
    placed = run(frame, model.to_sql(dialect, **options)).sort_values("row")
    assert list(placed) == [*frame, "cluster"]
    assert placed.cluster.tolist() == model.predict(frame, **options).tolist()
    return placed.cluster.tolist()


@pytest.mark.parametrize("case", CASES)
def test_the_query_gives_predicts_cluster_for_every_row(database, case):
    assert model_of(case).learned == case.startswith("imitation")
    assert set(assert_as_predicted(database, model_of(case), new_rows())) - {-1} == set(model_of(case).cluster_sizes)


@pytest.mark.slow
def test_the_cases_hold_every_kind_of_rule_that_is_still_made():
    assert {model_of(case).rule.kind for case in CASES} == set(rule_kinds()) - {"network"}


def test_a_fair_model_can_do_without_the_groups(database):
    frame = new_rows().drop(columns=["sex", AGE, "ward"])
    assert_as_predicted(database, model_of("offsets"), frame, ignore_groups=True)


def test_a_group_that_counts_but_is_too_rare_to_name_is_placed_as_a_new_one(database):
    frame = table(240, 0).assign(grade=[7] * 3 + [0, 1, 1] * 79)
    dataset = dataset_of(frame, replace(ROLES, sensitive=("grade",)), space=Space(min_group_rows=2))
    assert_as_predicted(database, fitted("fair_kmeans", dataset)[0], frame)


def test_each_spelling_reaches_its_own_category(database):
    towns = ["Köln", "Koln", "St John's", "Gießen", "Αθήνας", "İzmir", "서울", "ガ市", "10 m²", "c:\\new", "a\\", "276"]
    model, _ = fitted("rules", dataset_of(pd.DataFrame({"town": towns * 10}), Roles()), n_clusters=len(towns))
    spelled = [spell(town) for town in towns for spell in SPELLINGS] + ["ｶﾞ市", "276.0"]
    assert len(set(assert_as_predicted(database, model, pd.DataFrame({"town": spelled})))) == len(towns)


@pytest.mark.parametrize("algorithm", ["kmeans", "gaussian_mixture"])
def test_a_tie_goes_to_the_same_cluster(database, algorithm):
    for unit in (0.1, 0.7, 3):
        steps = pd.DataFrame({"x": np.repeat([1, 3, 5, 7], 20) * unit, "y": np.repeat([2, 4, 6, 8], 20) / 3})
        model, _ = fitted(algorithm, dataset_of(steps, Roles()))
        between = pd.DataFrame({"x": np.array([2, 4, 6]) * unit, "y": np.array([3, 5, 7]) / 3})
        assert_as_predicted(database, model, between)


@pytest.mark.parametrize("case", ["tree", "transformed_tree"])
def test_a_value_on_a_trees_limit_stays_on_its_side(database, case):
    model = model_of(case)
    frames = []
    for axis, limits in zip(model.rule.axes, model.rule.at_most_value.T, strict=True):
        column, kind = model.encoder.axes[axis].column, model.encoder.axes[axis].kind
        for limit in set(limits[np.isfinite(limits)]) if kind in ("number", "date") else ():
            frames.append(
                new_rows()[:40].assign(**{column: pd.Timestamp(limit, unit="D") if kind == "date" else limit})
            )
    assert_as_predicted(database, model, pd.concat(frames, ignore_index=True))


@pytest.mark.parametrize("algorithm", ["kmeans", "rules", "fair_kmeans"])
def test_scales_codes_for_no_answer_and_rare_values_are_read_alike(database, algorithm):
    model, new = fitted(algorithm, survey_dataset(), n_clusters=9)[0], survey(seed=1)
    assert not model.learned
    new["mood"] = [cell if pd.isna(cell) else SPELLINGS[row % 6](cell) for row, cell in enumerate(new.mood)]
    assert_as_predicted(database, model, new)


def test_names_stay_text_and_numbers_may_have_holes(database):
    (dialect, run), model = database, model_of("diagonal")
    names = {7: "O'Hara's \\'; DROP TABLE people; -- é", 12: "100% ?"}
    model = replace(model, rule=replace(model.rule, clusters=model.rule.clusters * 5 + 2), names=names)
    frame = new_rows().assign(row=range(700))
    placed, expected = run(frame, model.to_sql(dialect)).sort_values("row"), model.explain(frame)
    assert list(placed)[-2:] == ["cluster", "segment"] and placed.cluster.tolist() == expected.cluster.tolist()
    assert placed.segment.fillna("-").tolist() == expected.segment.fillna("-").tolist()
    assert set(placed.segment.fillna("-")) == {"-", *names.values()}


HOURS = pd.Series(pd.date_range("2024-03-09", periods=480, freq="15min"))  # New York's clocks change on the 10th.
DAYS = pd.Series(pd.date_range("2024-03-25", periods=8).repeat(10))


@pytest.mark.parametrize(
    "stored",
    [
        lambda moments: moments,
        lambda moments: moments.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        lambda moments: moments.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo").dt.as_unit("ns"),
        lambda moments: moments.dt.strftime("%Y-%m-%dT%H:%M:%S"),
        lambda moments: moments.dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata").astype(str),
        lambda moments: moments.dt.date,
    ],
    ids=["timestamp", "with_zone", "nanoseconds", "text", "text_with_zone", "date"],
)
def test_a_moment_is_the_same_in_every_time_zone(database, stored):
    frame = pd.DataFrame({"x": HOURS})
    model, _ = fitted("rules", dataset_of(frame, Roles()), n_clusters=12)
    assert len(set(assert_as_predicted(database, model, frame.assign(x=stored(HOURS))))) > 4


@pytest.mark.parametrize(
    ("column", "options"),
    [
        (np.float32([0.1, 0.2] * 20), {}),
        (np.float32([0.1, 0.2, 0.7] * 20), {"categorical": ("x",)}),
        ([Decimal("0.10"), Decimal("2.25"), Decimal("7.00")] * 20, {"categorical": ("x",)}),
        ([True, False] * 20, {}),
        (pd.array([True, False, None] * 20, "boolean"), {}),
        (DAYS, {"categorical": ("x",)}),
        (["a ${x} b", "a  b", "${env:HOME}", "it's \\u0024"] * 20, {}),
    ],
    ids=["float32_flag", "float32_codes", "decimal", "boolean", "boolean_with_gaps", "days_as_codes", "variables"],
)
def test_each_value_of_a_typed_column_is_matched(database, column, options):
    frame = pd.DataFrame({"x": column, "y": "the same"})  # A row with no feature at all would not be clustered.
    count = frame.x.nunique(dropna=False)
    model, _ = fitted("rules", dataset_of(frame, Roles(features=("x", "y"), **options)), n_clusters=count)
    assert len(set(assert_as_predicted(database, model, frame))) == count


def test_a_float32_on_a_bands_edge_or_among_the_codes_for_no_answer_is_read_as_it_prints(database):
    rng = np.random.default_rng(0)
    share = rng.choice(np.float32([0.1, 0.3, 0.7, 0.9]), 400)
    frame = pd.DataFrame({"share": share, "x": np.float32(rng.normal(size=400) + 3 * (share > 0.5))})
    frame = frame.assign(y=rng.normal(size=400), x=frame.x.mask(frame.index < 40, np.float32(99.9)))
    roles, options = Roles(sensitive=("share",), bands={"share": (0.7,)}), ReadOptions(missing={"x": ("99.9",)})
    model, _ = fitted("fair_kmeans", dataset_of(frame, roles, options=options))
    assert model.needs_sensitive
    assert_as_predicted(database, model, frame)


@pytest.mark.parametrize(
    ("column", "readable", "unreadable"),
    [
        ("hours", ["12", " 40.5", "999", "NA", "", None], ["12 h", "1,5", "twelve", "inf"]),
        ("left", ["2020-03-01", "1900-01-01", "n/a", None], ["01/03/2020", "25.12.2021", "01-03-20", "2020", "soon"]),
        ("mood", ["good", "REFUSED", "?", None], ["splendid", "3"]),
    ],
)
def test_a_value_that_cannot_be_read_gives_null(database, column, readable, unreadable):
    model, cells = fitted("kmeans", survey_dataset(), n_clusters=6)[0], [*readable, *unreadable]
    frame = survey(len(cells), seed=1).assign(**{column: cells}, row=range(len(cells)))
    placed = database.run(frame, model.to_sql(database.dialect)).sort_values("row").cluster
    assert placed[: len(readable)].tolist() == model.predict(frame[: len(readable)]).tolist()
    assert placed[len(readable) :].isna().all()


def test_a_column_of_the_models_own_table_keeps_the_name_cluster(database):
    frame = new_rows()[:200].rename(columns={"town": "Segment", "ward": "cluster"}).assign(row=range(200))
    model = replace(fitted("kmeans", dataset_of(frame, Roles(id=("person",), drop=("row",))))[0], names={0: "most"})
    placed = database.run(frame, model.to_sql(database.dialect)).sort_values("row")
    assert list(placed) == [*frame, "rai_cluster", "rai_segment"]
    assert placed.rai_cluster.tolist() == model.predict(frame).tolist()


@cache
def wide():
    rng = np.random.default_rng(0)
    kinds = rng.integers(3, size=(1200, 1))
    codes = np.where(rng.random((1200, 70)) < 0.2, kinds, rng.integers(30, size=(1200, 70)))
    frame = pd.DataFrame(np.char.add("Answer ", codes.astype(str)), columns=[f"q{at}" for at in range(70)])
    return fitted("kmeans", dataset_of(frame, Roles()), n_clusters=3)[0], frame


@pytest.mark.slow
def test_seventy_columns_of_thirty_categories_run(database):
    model, frame = wide()
    assert len(model.encoder.axes) == 2100 and len(model.to_sql(database.dialect)) < 75 * model.rule.centres.size
    assert len(set(assert_as_predicted(database, model, frame[:100]))) == 3


def test_past_a_dialects_limit_the_query_is_refused(monkeypatch):
    monkeypatch.setattr(dialects, "_DIALECTS", [replace(dialects.find_dialect("postgres"), most_columns=4)])
    with pytest.raises(RunError, match="working columns, but postgres takes 4"):
        model_of("centres").to_sql("postgres")


@pytest.mark.parametrize("dialect", ["sqlite", "postgres", "duckdb"])
def test_names_add_one_line_and_not_a_second_computation(dialect):
    plain, named = (replace(model_of("centres"), names=names).to_sql(dialect) for names in ({}, {0: "most"}))
    assert len(named.splitlines()) == len(plain.splitlines()) + 1
    assert 'It adds "cluster" and "segment"' in named


def test_snowflake_gets_plain_names_without_quotes():
    query = model_of("centres").to_sql("snowflake", "crm.people")
    assert "rai_row.joined" in query and "FROM crm.people" in query and 'rai_row."age ""now""; --"' in query


def test_nan_is_a_gap():
    model, frame = model_of("centres"), new_rows()
    people = pa.Table.from_pandas(frame.drop(columns=INCOME)).append_column(INCOME, pa.array(frame[INCOME].to_numpy()))
    placed = duckdb.connect().register("people", people).execute(model.to_sql()).df()
    assert placed.cluster.tolist() == model.predict(frame).tolist()


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake", "spark", "databricks", "redshift"])
@pytest.mark.parametrize("case", ["offsets", "transforms", "diagonal", "tree"])
def test_a_warehouses_form_parses_with_its_names_intact(case, dialect):
    [query] = sqlglot.parse(model_of(case).to_sql(dialect, "my-project.crm.people; --", run="a\nDROP"), dialect)
    assert {AGE, PLAN, "joined"} <= {column.name for column in query.find_all(exp.Column)}
    assert ("crm", "people; --") in {(table.db, table.name) for table in query.find_all(exp.Table)}
    assert case == "tree" or {"st john's", "c:\\new"} <= {literal.this for literal in query.find_all(exp.Literal)}


def test_what_cannot_be_exported_is_refused(trained):
    with pytest.raises(ConfigError, match=r"'postgress'.*postgres,"):
        trained("kmeans")[0].to_sql("postgress")
    with pytest.raises(ConfigError, match="--table"):
        trained("kmeans")[0].to_sql("sqlite", "crm.")
