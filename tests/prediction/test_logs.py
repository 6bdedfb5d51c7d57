"""A model of people, given their log; and rows with no feature at all. `predict`, files, MLflow and SQL agree."""

from dataclasses import replace
from functools import cache

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
import sqlglot
from numpy.testing import assert_array_equal

from rai_tracker.data.chunks import read_chunks
from rai_tracker.data.prepare import by_table_row, prepare
from rai_tracker.data.settings import ReadOptions, Roles, Space
from rai_tracker.errors import DataError
from rai_tracker.prediction.assign import predict_file
from rai_tracker.prediction.model import Model
from rai_tracker.tracking.pyfunc import save_pyfunc
from tests.logs import orders
from tests.people import people
from tests.prediction.databases import ENGINES, started
from tests.prediction.people import fitted, load_algorithm

CASES = {
    "centres": ("kmeans", Roles(), {"n_clusters": 8}),
    "tree": ("rules", Roles(), {"n_clusters": 8, "leaves_per_cluster": 2}),
    "with_groups": ("fair_kmeans", Roles(), {"n_clusters": 5}),
    "imitation": ("agglomerative", Roles(), {"n_clusters": 4}),
    "per_row": ("kmeans", Roles(per="row"), {"n_clusters": 3}),
}


def untidy_log(seed, later_days=0):
    log, rng = orders(300, seed)[0], np.random.default_rng(seed)
    log["date"] += pd.to_timedelta(later_days * 24 + rng.integers(24, size=len(log)), "h")
    log["rating"] = rng.choice(["Poor", "Fair", "Good", "Excellent", "Don't know"], len(log))
    log["product"] = [f"p{number}" for number in rng.zipf(1.6, len(log)) % 400]
    log["joined"] = log.groupby("customer_id")["date"].transform("min").dt.floor("D")
    log["returned"] = (rng.random(len(log)) < 0.1).astype(int)
    log.loc[rng.random(len(log)) < 0.1, "customer_id"] = "Guest"
    for column in ("customer_id", "date", "amount", "channel"):
        log[column] = log[column].mask(rng.random(len(log)) < 0.05)
    log["customer_id"] = log["customer_id"].mask(log.index % 7 == 0, " " + log["customer_id"])
    return log


@cache
def case_of(name):
    algorithm, roles, pinned = CASES[name]
    prepared = prepare(untidy_log(0), roles, Space(encoding="robust"))
    model, fit = fitted(algorithm, prepared.dataset, **pinned)
    return Model.from_files(model.to_files()), by_table_row(fit.labels, prepared.positions)


@cache
def survey_case():
    table = people().drop(columns="person").astype({"age": float, "income": float, "hours": float})
    table.loc[::10, ["age", "income", "hours"]] = 999, np.nan, np.nan
    table.loc[::20, "region"] = None
    return table, prepare(table)


@pytest.fixture(scope="module", params=ENGINES)
def engine(request):
    with started(*request.param) as database:
        yield database


@pytest.mark.parametrize("case", ["centres", "tree", "with_groups", "per_row"])
def test_each_row_gets_the_cluster_that_its_person_was_fitted_in(case):
    model, labels = case_of(case)
    assert_array_equal(model.predict(untidy_log(0)), labels)
    assert_array_equal(model.explain(untidy_log(0))["cluster"], labels)


@pytest.mark.parametrize("case", CASES)
def test_sql_gives_predicts_cluster_for_every_row(engine, case):
    (dialect, run), model = engine, case_of(case)[0]
    for log in (untidy_log(0), untidy_log(1, later_days=90)):
        placed = run(log, model.to_sql(dialect)).sort_values("order_no")
        assert list(placed) == [*log, "cluster"]
        assert_array_equal(placed["cluster"], model.predict(log))


def test_a_cell_that_sql_cannot_read_leaves_its_person_without_a_cluster(engine):
    (dialect, run), log = (
        engine,
        orders(300)[0].assign(returned=0, rating="Good", product="p1", joined=pd.Timestamp("2023")),
    )
    log["amount"] = log["amount"].astype(str).mask(log.index == 5, "lots")
    placed = run(log, case_of("centres")[0].to_sql(dialect))
    assert set(placed["customer_id"][placed["cluster"].isna()]) == {log["customer_id"][5]}


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake", "spark", "redshift"])
def test_the_other_dialects_parse(dialect):
    assert sqlglot.parse_one(case_of("with_groups")[0].to_sql(dialect), dialect).named_selects[-1] == "cluster"


def test_days_count_from_the_fits_last_day_or_from_a_later_logs():
    (model, labels), log = case_of("centres"), untidy_log(0)
    lapsed = log.groupby(log["customer_id"].str.strip())["date"].transform("max") < "2024"
    assert_array_equal(model.predict(log[lapsed]), labels[lapsed])
    shifted = log.assign(date=log["date"] + pd.Timedelta(days=400))
    assert_array_equal(model.predict(shifted), labels)
    assert f"-- {model.encoder.summary.counted_from}" in model.to_sql()


def test_a_mistyped_date_moves_only_its_own_person(engine):
    (dialect, run), (model, labels), log = engine, case_of("centres"), untidy_log(0)
    row = log["date"].where(labels >= 0).idxmax()
    log.loc[row, "date"] = pd.Timestamp("2042-01-01")
    others = log["customer_id"].str.strip() != log["customer_id"][row].strip()
    assert_array_equal(model.predict(log)[others], labels[others])
    assert_array_equal(run(log, model.to_sql(dialect)).sort_values("order_no")["cluster"], model.predict(log))


def test_sql_knows_no_answer_in_any_spelling(engine):
    (dialect, run), rng = engine, np.random.default_rng(0)
    table = pd.DataFrame({name: rng.choice(["Disagree", "Neutral", "Agree"], 90) for name in "ab"})
    table.loc[:8] = "Don’t  know"
    model = fitted("kmeans", prepare(table).dataset, n_clusters=3)[0]
    placed = run(table.assign(row=range(90)), model.to_sql(dialect)).sort_values("row")["cluster"]
    assert placed.tolist() == model.predict(table).tolist() and (placed < 0).sum() == 9


def test_a_file_is_placed_whole_although_it_is_written_in_parts(tmp_path):
    (model, labels), file = case_of("centres"), tmp_path / "log.csv"
    untidy_log(0).to_csv(file, index=False)
    chunks = read_chunks(file, ReadOptions(), model.encoder, rows=500)
    assert_array_equal(np.concatenate([model.predict_values(c.values, ignore_groups=False) for c in chunks]), labels)
    summary = predict_file(model, file, tmp_path / "placed.csv", ReadOptions())
    assert_array_equal(pd.read_csv(tmp_path / "placed.csv")["cluster"], labels)
    assert (summary.unanswered_rows, summary.noise_rows) == ((labels < 0).sum(), 0)
    assert model.encoder.summary.counted_from in summary.notes
    with pytest.raises(DataError, match="more than 500 rows"):
        predict_file(model, file, tmp_path / "placed.csv", ReadOptions(max_rows=500))


def test_a_frozen_model_summarises_new_rows_as_it_did_its_own():
    model, log = case_of("centres")[0], untidy_log(1, later_days=90)
    prepared = prepare(log, encoder=model.scoring_encoder)
    assert_array_equal(by_table_row(model.place(prepared.dataset), prepared.positions), model.predict(log))


@pytest.mark.slow
def test_the_served_model_takes_the_log(tmp_path):
    model, labels = case_of("centres")
    save_pyfunc(model.to_files(), tmp_path)
    served = mlflow.pyfunc.load_model(tmp_path)
    assert_array_equal(served.predict(untidy_log(0)), labels)
    assert served.predict(served.input_example).min() >= 0


@pytest.mark.parametrize("columns", ["scored", "numbers"])
def test_a_row_with_no_feature_gets_minus_one_everywhere(engine, columns):
    (dialect, run), (table, prepared) = engine, survey_case()
    model, fit = fitted(replace(load_algorithm("kmeans"), columns=columns), prepared.dataset, n_clusters=3)
    labels = by_table_row(fit.labels, prepared.positions)
    assert_array_equal(np.flatnonzero(labels < 0), np.arange(0, 240, 20))
    assert_array_equal(model.predict(table), labels)
    assert_array_equal(run(table.assign(row=range(240)), model.to_sql(dialect)).sort_values("row")["cluster"], labels)
    explained = model.explain(table).iloc[0]
    assert (explained["cluster"], explained["why"], pd.isna(explained["runner_up"])) == (-1, "nothing to go by", True)


def test_a_model_of_a_table_taken_as_it_is_places_every_row():
    table = survey_case()[0]
    assert fitted("kmeans", prepare(table, Roles(as_is=True)).dataset)[0].predict(table).min() == 0
