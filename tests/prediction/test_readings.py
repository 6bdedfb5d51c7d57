"""What was guessed of a column at the fit holds for `predict`, the logged model and SQL."""

from datetime import timedelta
from functools import cache

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
import sqlglot

from rai_tracker.data.settings import ReadOptions, Roles
from rai_tracker.errors import DataError
from rai_tracker.prediction.assign import predict_file
from rai_tracker.tracking.pyfunc import save_pyfunc
from tests.prediction.databases import ENGINES, in_duckdb, started
from tests.prediction.people import dataset_of, fitted

OPTIONS = np.array(["Bus", "Car (own, shared)", "Vélo", "Driver's lift", "100% on_foot"])


@pytest.fixture(scope="module", params=ENGINES)
def database(request):
    with started(*request.param) as database:
        yield database


def answers(seed, separator=";"):
    rng = np.random.default_rng(seed)
    seconds = rng.integers(0, 86_400, 300)
    frame = pd.DataFrame(
        {
            "finish": [f"{s // 1800}:{s // 60 % 60:02}:{s % 60:02}" for s in seconds],
            "bed": [f"{s // 60 % 24:02}:{s % 60:02}" for s in seconds],
            "lap": [f"{s % 59 + 20}:{s % 53:02}" for s in seconds],
            "joined": rng.integers(43_000, 46_000, 300).astype(float),
            "opt_in": rng.choice(["Yes", "y", "TRUE", "1", "no", "N", "0", "NA"], 300),
            "town": rng.choice(["Bath", "Bath.", "York"], 300),
            "travel": [separator.join(OPTIONS[row]) for row in rng.random((300, 5)) < 0.4],
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.05)


@cache
def model_of(algorithm):
    return fitted(algorithm, dataset_of(answers(0), Roles()), n_clusters=8)[0]


@pytest.mark.parametrize("algorithm", ["kmeans", "rules"])
@pytest.mark.parametrize("separator", [";", ", "])
def test_sql_agrees_with_predict(database, algorithm, separator):
    dialect, run = database
    model, new = model_of(algorithm), answers(1, separator)
    new = new.assign(travel=new.travel.str.upper(), row=new.index)
    placed = run(new, model.to_sql(dialect)).sort_values("row")
    assert placed.cluster.tolist() == model.predict(new).tolist()
    assert placed.cluster.nunique() > 4


def test_a_row_that_skipped_its_only_question_is_in_no_cluster(database):
    table = answers(0)[["travel"]].fillna("Not asked")
    model = fitted("kmeans", dataset_of(table, Roles()), n_clusters=4)[0]
    placed = database.run(table.assign(row=table.index), model.to_sql(database.dialect)).sort_values("row")
    assert placed.cluster.tolist() == model.predict(table).tolist()
    assert (placed.cluster == -1).tolist() == table.travel.isin(["", "Not asked"]).tolist()


def test_sql_agrees_with_predict_on_a_log_of_such_answers(database):
    log, new = (answers(seed).assign(customer_id=1000 + np.arange(300) % 60) for seed in (0, 1))
    model = fitted("kmeans", dataset_of(log, Roles()), n_clusters=4)[0]
    placed = database.run(new.assign(row=new.index), model.to_sql(database.dialect)).sort_values("row")
    assert model.encoder.summary
    assert placed.cluster.tolist() == model.predict(new).tolist()


def test_sql_reads_a_databases_own_times_and_a_number_of_seconds():
    model, new = model_of("kmeans"), answers(1).dropna()
    typed = new.assign(
        finish=pd.to_timedelta(new.finish).dt.total_seconds(), bed=pd.to_datetime(new.bed, format="%H:%M").dt.time
    )
    assert in_duckdb(typed, model.to_sql("duckdb")).cluster.tolist() == model.predict(new).tolist()
    assert (
        model.predict(typed.assign(finish=typed.finish * timedelta(seconds=1))).tolist() == model.predict(new).tolist()
    )


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("finish", "59:30"),
        ("finish", "-0:10:00"),
        ("finish", "1:02:03.5"),
        ("bed", "10:15 PM"),
        ("lap", "3:1"),
        ("lap", "1:75"),
    ],
)
def test_a_time_that_sql_cannot_read_gets_no_cluster(database, column, cell):
    dialect, run = database
    assert run(answers(1)[:3].assign(**{column: cell}), model_of("kmeans").to_sql(dialect)).cluster.isna().all()


@pytest.mark.parametrize("dialect", ["bigquery", "databricks", "postgres", "redshift", "snowflake", "spark"])
def test_the_other_dialects_parse_and_name_the_question(dialect):
    query = model_of("kmeans").to_sql(dialect)
    assert len(sqlglot.parse(query, dialect)) == 1
    assert '"travel": the ticked options' in query


def test_predict_and_the_logged_model_ask_for_the_question_and_not_its_options(tmp_path):
    model, new = model_of("kmeans"), answers(1, ", ")
    new.to_csv(tmp_path / "new.csv", index=False)
    predict_file(model, tmp_path / "new.csv", tmp_path / "out.csv", ReadOptions(), explain=True)
    placed = pd.read_csv(tmp_path / "out.csv")
    assert list(placed)[:8] == [*new, "cluster"]
    save_pyfunc(model.to_files(), tmp_path / "logged")
    logged = mlflow.pyfunc.load_model(str(tmp_path / "logged"))
    assert list(logged.predict(new)) == placed.cluster.tolist() == model.predict(new).tolist()
    assert len(logged.predict(logged.input_example)) == 1
    for place in (model.predict, lambda rows: predict_file(model, rows, tmp_path / "out.csv", ReadOptions())):
        with pytest.raises(DataError, match="'travel',"):
            place(new.drop(columns="travel"))
