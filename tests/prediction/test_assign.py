import csv
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.files.writing import spreadsheet_safe
from rai_tracker.data.settings import ReadOptions, Roles
from rai_tracker.errors import ConfigError, DataError
from rai_tracker.metrics.groups import Balance, DisparateImpact
from rai_tracker.prediction import assign
from rai_tracker.prediction.output import table_writer
from tests.prediction.people import INCOME, dataset_of, fitted, people
from tests.shared_data import SHARED_DATA, needs_shared


@pytest.fixture
def place(tmp_path, monkeypatch):
    """Saves a frame as CSV and predicts it, in chunks of 1,000 rows."""
    monkeypatch.setattr(assign, "CHUNK_CELLS", 1)

    def run(model, frame, output="placed.csv", ignore_groups=False, **dialect):
        frame.to_csv(tmp_path / "new.csv", index=False, **dialect)
        return assign.predict_file(
            model, tmp_path / "new.csv", tmp_path / output, ReadOptions(), ignore_groups=ignore_groups
        )

    return run


@pytest.mark.parametrize("name", ["kmeans", "hdbscan", "fair_kmeans", "fairlets"])
def test_chunks_add_up_to_the_whole_table(trained, place, tmp_path, name):
    model, new = trained(name)[0], people(2500, seed=1)
    new = new[new.columns[::-1]].assign(postcode="01234", remark=['said "no", twice\nthen left', ""] * 1250)
    summary, labels = place(model, new), model.predict(new)
    expected = new.assign(cluster=labels).to_csv(index=False, lineterminator="\n")
    assert (tmp_path / "placed.csv").read_bytes() == expected.encode()
    assert (summary.rows, summary.noise_rows) == (2500, (labels < 0).sum())
    assert summary.cluster_sizes == np.bincount(labels[labels >= 0], minlength=len(summary.cluster_sizes)).tolist()
    scored = Clustering(dataset=dataset_of(new, Roles(), encoder=model.encoder), labels=labels)
    assert summary.balance == {"sex": pytest.approx(Balance().measure(scored).value)}
    assert summary.disparate_impact == {"sex": pytest.approx(DisparateImpact().measure(scored).value)}


def test_gaps_and_new_categories_are_counted(trained, place):
    new = people(2500, seed=1).astype({"age": "Int64"})
    new.loc[[0, 1500, 2499], "age"] = None
    new.loc[[5, 2000], "plan"] = "gold"
    new.loc[[7, 8, 9], "sex"] = [None, "X", "X"]
    plain, fair = place(trained("kmeans")[0], new), place(trained("fair_kmeans")[0], new)
    assert (plain.missing, plain.unseen, plain.notes) == ({"age": 3}, {"plan": 2}, [])
    assert (fair.missing, fair.unseen) == ({"age": 3, "sex": 1}, {"plan": 2, "sex": 2})
    assert "For 3 rows the group is new" in fair.notes[1]


def test_a_french_export_is_placed_alike_and_keeps_its_text(trained, place, tmp_path):
    model, new = trained("kmeans")[0], people(seed=1)
    place(model, new, sep=";", decimal=",", encoding="cp1252")
    placed = pd.read_csv(tmp_path / "placed.csv")
    assert_array_equal(placed.cluster, model.predict(new))
    assert placed[INCOME][0] == str(new[INCOME][0]).replace(".", ",")


@pytest.mark.parametrize(
    ("output", "read"),
    [("out.CSV.gz", pd.read_csv), ("out.tsv", pd.read_table), ("out.parquet", pd.read_parquet)],
)
@pytest.mark.parametrize("source", ["new.csv", "new.parquet"])
def test_the_extension_chooses_the_format(trained, place, tmp_path, source, output, read):
    model, new = trained("kmeans")[0], people(2500, seed=1)
    (new.to_csv if source == "new.csv" else new.to_parquet)(tmp_path / source, index=False)
    assign.predict_file(model, tmp_path / source, tmp_path / output, ReadOptions())
    assert read(tmp_path / output).astype(str).equals(new.assign(cluster=model.predict(new)).astype(str))


def test_an_earlier_cluster_column_is_kept(trained, place, tmp_path):
    summary = place(trained("kmeans")[0], people().assign(**{"cluster": "=old", "cluster (before)": "older"}))
    placed = pd.read_csv(tmp_path / "placed.csv")
    assert list(placed)[-3:] == ["cluster (before) (before)", "cluster (before)", "cluster"]
    assert placed.iloc[0, -3:-1].tolist() == ["'=old", "older"]
    assert summary.notes == ["The file's own column 'cluster' is kept as 'cluster (before) (before)'."]


def test_a_files_own_probability_is_no_formula_either(trained, tmp_path):
    model = trained("kmeans")[0]
    assign.predict_file(model, people().assign(probability="=1+1"), tmp_path / "out.csv", ReadOptions(), explain=True)
    assert set(pd.read_csv(tmp_path / "out.csv").probability) == {"'=1+1"}


@given(st.lists(st.tuples(*[st.text('a1,"\n\r\t =+-@＝é', max_size=4)] * 2), min_size=2, max_size=20))
def test_cells_come_back_as_written_and_never_as_formulas(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("cells") / "out.csv"
    table = pa.table(list(zip(*rows[1:], strict=True)), names=list(rows[0]))
    with table_writer(path, parsed=()) as write:
        write(table[:1])
        write(table[1:])
    read = csv.reader(io.StringIO(path.read_bytes().decode(), newline=""))
    assert list(read) == [[spreadsheet_safe(cell) for cell in row] for row in rows]


@pytest.mark.parametrize("cell", ["a,b", '5" tall', "a\nb", "a\rb"])
def test_a_cell_that_needs_quotes_gets_them_among_many_plain_rows(tmp_path, cell):
    rows = [[str(row), cell if row == 5_000 else "plain"] for row in range(30_000)]
    with table_writer(tmp_path / "out.csv", parsed=()) as write:
        write(pa.table(list(zip(*rows, strict=True)), names=["id", "note"]))
    text = (tmp_path / "out.csv").read_bytes().decode()
    assert list(csv.reader(io.StringIO(text, newline=""))) == [["id", "note"], *rows]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.drop(columns="age"), "'age'"),
        (lambda rows: rows.drop(columns="sex"), "'sex'.*lacks it.*--ignore-groups"),
        (lambda rows: rows.assign(age=[*rows.age[:-1], "old"]), "row 2501.*'age'.*'old'"),
    ],
)
def test_a_refusal_leaves_the_earlier_output_and_nothing_else(trained, place, tmp_path, spoil, message):
    (tmp_path / "placed.csv").write_text("earlier")
    with pytest.raises(DataError, match=message):
        place(trained("fair_kmeans")[0], spoil(people(2500, seed=1)))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new.csv", "placed.csv"]
    assert (tmp_path / "placed.csv").read_text() == "earlier"


def test_the_input_is_never_overwritten_and_no_format_is_faked(trained, place):
    with pytest.raises(DataError, match="overwrite"):
        place(trained("kmeans")[0], people(), output="new.csv")
    with pytest.raises(ConfigError, match=r"out\.xlsx must end in"):
        place(trained("kmeans")[0], people(), output="out.xlsx")


def test_ignoring_the_groups_shows_the_balance_that_is_left(trained, place):
    model, new = trained("fair_kmeans")[0], people(2500, seed=1)
    assert place(model, new, ignore_groups=True).balance["sex"] < place(model, new).balance["sex"] - 0.1
    unknown = place(model, new.drop(columns="sex"), ignore_groups=True)
    assert unknown.balance == {}
    assert "fairness is unknown" in unknown.notes[0]


@needs_shared
def test_fair_kmeans_stays_fair_on_the_other_half_of_adult(tmp_path):
    adult = pd.read_csv(SHARED_DATA / "adult.csv.gz").sample(frac=1, random_state=0)
    half = len(adult) // 2
    model, _ = fitted("fair_kmeans", dataset_of(adult[:half], Roles(sensitive=("sex",))), n_clusters=4, balance=0.9)
    assert assign.predict_file(model, adult[half:], tmp_path / "placed.csv", ReadOptions()).balance["sex"] >= 0.8
