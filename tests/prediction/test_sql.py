import unicodedata
from dataclasses import replace
from functools import cache, partial

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlglot
from sqlglot import exp

from rai_tracker.data.settings import Roles, Space
from rai_tracker.errors import ConfigError
from tests.prediction.databases import in_duckdb, in_postgres, in_sqlite
from tests.prediction.people import INCOME, ROLES, dataset_of, fitted, survey, survey_dataset, untidy_people
from tests.servers import postgresql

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


@pytest.fixture(scope="module", params=["sqlite", "duckdb", "postgres"])
def database(request):
    if request.param != "postgres":
        yield request.param, {"sqlite": in_sqlite, "duckdb": in_duckdb}[request.param]
        return
    with postgresql("a-password") as address:
        yield request.param, partial(in_postgres, address)


def assert_as_predicted(database, model, frame, **options):
    dialect, run = database
    frame = frame.assign(row=range(len(frame)))
    placed = run(frame, model.to_sql(dialect, **options)).sort_values("row")
    assert list(placed) == [*frame, "cluster"]
    assert placed.cluster.tolist() == model.predict(frame, **options).tolist()
    return placed.cluster.tolist()


@pytest.mark.parametrize("case", CASES)
def test_the_query_gives_predicts_cluster_for_every_row(database, case):
    assert not model_of(case).learned
    assert set(assert_as_predicted(database, model_of(case), new_rows())) == set(model_of(case).cluster_sizes)


def test_a_fair_model_can_do_without_the_groups(database):
    frame = new_rows().drop(columns=["sex", AGE, "ward"])
    assert_as_predicted(database, model_of("offsets"), frame, ignore_groups=True)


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


def test_a_word_among_sqlites_numbers_is_a_gap():
    frame = new_rows().astype({AGE: object}).fillna({AGE: "NA"})
    assert_as_predicted(("sqlite", in_sqlite), model_of("centres"), frame)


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
