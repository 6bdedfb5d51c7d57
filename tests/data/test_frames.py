"""Tables, labels and sensitive attributes as people hold them in Python."""

import io

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import rai_tracker
from rai_tracker.api.keywords import request_of
from rai_tracker.api.table import open_table
from rai_tracker.data.chunks import read_chunks
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import ReadOptions, Roles
from rai_tracker.errors import DataError
from tests.data.people import ROLES, people, saved

P = people().assign(member=lambda p: p.share > 50, visits=lambda p: p["âge"].astype("Int64").mask(p.index == 3) % 7)
TWIN = prepare(P, ROLES).dataset
SHUFFLED = P.sample(frac=1, random_state=0)
LABELS = pd.Series(P.index % 3)


def parts(folder):
    (folder / "parts").mkdir()
    (folder / "parts/_SUCCESS").touch()
    for number in (1, 0):
        P[40 * number :][:40].to_parquet(folder / f"parts/part-{number}.parquet", index=False)
    return folder / "parts"


FORMS = {
    "arrow": lambda _: pa.table(P),
    "arrow_batch": lambda _: pa.record_batch(P),
    "arrow_stream": lambda _: pa.table(P).to_reader(30),
    "duckdb": lambda _: duckdb.from_arrow(pa.table(P)),
    "polars": lambda _: pl.from_pandas(P),
    "polars_categories": lambda _: pl.from_pandas(P).with_columns(
        pl.col("city").cast(pl.Categorical), pl.col("joined").dt.date()
    ),
    "lazy_polars": lambda _: pl.from_pandas(P).lazy(),
    "dict_of_lists": lambda _: P.to_dict("list"),
    "dict_of_polars": lambda _: pl.from_pandas(P).to_dict(),
    "records": lambda _: P.to_dict("records"),
    "generator": lambda _: iter(P.to_dict("records")),
    "text_file": lambda _: io.StringIO(P.to_csv(index=False)),
    "binary_file": lambda _: io.BytesIO(P.to_parquet()),
    "parquet_folder": parts,
    "json_records": lambda folder: saved(folder, P.to_json(orient="records", date_format="iso", indent=1), "p.json"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_table_gives_what_pandas_gives(tmp_path_factory, form):
    def given():
        return FORMS[form](tmp_path_factory.mktemp("form"))

    request = request_of(given(), (), {"sensitive": "sex"})
    assert [open_table(request).prepared.dataset.data_id for _ in range(2)] == [TWIN.data_id] * 2
    [chunk] = read_chunks(given(), ReadOptions(), TWIN.encoder)
    assert_array_equal(TWIN.encoder.encode(chunk.values).points, TWIN.points)


def test_a_column_called_read_does_not_make_a_frame_a_file():
    assert "read" in prepare(P.rename(columns={"share": "read"})).dataset.features


def test_a_partitioned_folder_has_its_folders_as_a_column(tmp_path):
    P.to_parquet(tmp_path, partition_cols=["sex"], index=False)
    assert prepare(tmp_path).dataset.data_id == prepare(pd.read_parquet(tmp_path)).dataset.data_id
    saved(tmp_path, P)
    with pytest.raises(DataError, match=r"folder that holds people\.csv"):
        prepare(tmp_path)


def test_a_sparse_matrix_is_read_unless_it_would_fill_memory():
    matrix = sparse.random(40, 3, density=0.5, format="csr", random_state=0)
    assert prepare(matrix).dataset.data_id == prepare(matrix.toarray()).dataset.data_id
    with pytest.raises(DataError, match=r"sparse matrix.*max_unpacked_mb"):
        prepare(sparse.coo_array((10**6, 10**4)))


@pytest.mark.parametrize(
    ("data", "message"),
    [({"a": [1, 2], "b": [1]}, "equal length"), ({"a": 1}, "a list with one dict"), (7, "this int has")],
)
def test_what_is_no_table_is_refused(data, message):
    with pytest.raises(DataError, match=message):
        prepare(data)


REST = P.drop(columns="sex")
SENSITIVE = {
    "series": (REST, P.sex),
    "series_that_is_also_a_column": (P, P.sex),
    "array_that_is_also_a_column": (P, P.sex.to_numpy()),
    "list": (P, list(P.sex)),
    "frame": (REST, P[["sex"]]),
    "dict": (REST, {"sex": list(P.sex)}),
    "polars": (pl.from_pandas(REST), pl.from_pandas(P)["sex"]),
    "shuffled_series": (REST, SHUFFLED.sex),
    "names_in_an_array": (P, np.array(["sex"])),
}


@pytest.mark.parametrize("form", SENSITIVE)
def test_sensitive_values_give_what_the_name_gives(form):
    data, sensitive = SENSITIVE[form]
    request = request_of(data, (), {"sensitive": sensitive})
    assert request.settings.data.sensitive == ("sex",)
    assert open_table(request).prepared.dataset.data_id == TWIN.data_id


def test_nameless_values_beside_a_file_score_as_a_named_column(tmp_path):
    named = rai_tracker.evaluate(P, LABELS, sensitive="sex")
    assert rai_tracker.evaluate(saved(tmp_path, REST), LABELS, sensitive=P.sex.to_numpy()).scores == named.scores


def test_values_made_from_a_column_leave_that_column_alone():
    dataset = open_table(request_of(P, (), {"sensitive": P["âge"] > 40, "as_is": True})).prepared.dataset
    assert (dataset.groupings[0].name, dataset.features) == (
        "âge (given)",
        prepare(P, Roles(as_is=True)).dataset.features,
    )
    with pytest.raises(DataError, match="sensitive= has 79 values, but the table has 80 rows"):
        request_of(P, (), {"sensitive": list(P.sex[1:])})


@pytest.mark.parametrize("rows", [SHUFFLED, SHUFFLED[:50], P[::-1]], ids=["shuffled", "sampled", "reversed"])
def test_labels_find_their_rows_by_index(rows):
    read = prepare(rows, labels=LABELS)
    assert_array_equal(read.labels, rows.index % 3)
    assert any("by their index" in note for note in read.notes)


def test_labels_without_an_index_of_their_own_go_by_position_and_a_foreign_one_is_refused():
    rows = SHUFFLED[:50]
    assert_array_equal(prepare(rows, labels=LABELS[:50]).labels, LABELS[:50])
    with pytest.raises(DataError, match="index of the labels does not match"):
        prepare(rows, labels=LABELS[SHUFFLED.index[30:]])


def test_saved_labels_find_their_rows_by_id(tmp_path):
    file = saved(tmp_path, P[["id"]].assign(cluster=LABELS), "labels.csv")
    assert_array_equal(prepare(saved(tmp_path, SHUFFLED), labels=file).labels, SHUFFLED.index % 3)
    with pytest.raises(DataError, match="lacks some of the table's rows, by its 'id'"):
        prepare(SHUFFLED.assign(id=[*SHUFFLED.id[:-1], "new"]), labels=file)
