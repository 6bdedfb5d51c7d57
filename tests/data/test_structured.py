"""Parquet, its folders and JSON: typed values stay what they are."""

import json
from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rai_tracker.data.files.sources import read_table
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError
from tests.data.people import people, saved

P = people()


def written(path, table, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(table), path, **options)
    return path


@pytest.mark.parametrize(
    ("log", "part", "name"),
    [
        ("_delta_log/00000000000000000000.json", "year=2030", "Delta Lake"),
        ("metadata/00001-a.metadata.json", "data/year=2030", "Iceberg"),
        (".hoodie/hoodie.properties", "year=2030", "Hudi"),
    ],
)
def test_a_table_formats_folder_never_brings_back_removed_rows(tmp_path, log, part, name):
    written(tmp_path / part / "old.parquet", P)
    (tmp_path / log).parent.mkdir()
    (tmp_path / log).write_text("{}")
    for folder in (tmp_path, tmp_path / part):
        with pytest.raises(DataError, match=f"{name} table, with rows that were removed"):
            prepare(folder)


@pytest.mark.parametrize("source", ["part.parquet", ""])
def test_sparks_end_of_time_stays_in_the_year_9999(tmp_path, source):
    written(tmp_path / "part.parquet", {"until": [datetime(9999, 12, 31)]}, use_deprecated_int96_timestamps=True)
    assert read_table(tmp_path / source, ReadOptions()).columns["until"].array.to_pylist() == [datetime(9999, 12, 31)]


@pytest.mark.parametrize("decimal", [None, ","])
@pytest.mark.parametrize("form", ["parquet", "jsonl"])
def test_a_typed_number_is_a_number_beside_text_with_commas(tmp_path, form, decimal):
    doses, rates = [f"1.{137 + 10 * row}" for row in range(20)], ["1,2", "3,5", "2,25", "4,5"] * 5
    if form == "parquet":
        path = written(tmp_path / "p", {"dose": pa.array(map(Decimal, doses), pa.decimal128(10, 3)), "rate": rates})
    else:
        lines = [json.dumps({"dose": float(dose), "rate": rate}) for dose, rate in zip(doses, rates, strict=True)]
        path = saved(tmp_path, "\n".join(lines))
    assert list(prepare(path, options=ReadOptions(decimal=decimal)).dataset.table.dose) == list(map(float, doses))


def test_a_long_json_id_keeps_every_digit(tmp_path):
    table = read_table(saved(tmp_path, '{"id": 12345678901234567891}\n{"id": null}'), ReadOptions())
    assert table.columns["id"].array.to_pylist() == ["12345678901234567891", ""]


def test_a_folder_may_mix_dictionaries_and_strings_and_its_zip_codes_stay_text(tmp_path):
    written(tmp_path / "zip=00501" / "year=2030" / "a.parquet", P[:40].astype({"city": "category"}))
    written(tmp_path / "zip=10001" / "year=2031" / "b.parquet", P[40:].reset_index(drop=True))
    columns = read_table(tmp_path, ReadOptions()).columns
    assert columns["city"].array.to_pylist() == list(P.city)
    assert columns["zip"].array.to_pylist() == list(np.repeat(["00501", "10001"], 40))
    assert columns["year"].array.to_pylist() == list(np.repeat([2030, 2031], 40))


def test_a_type_that_arrow_lacks_is_named(tmp_path):
    polars = pytest.importorskip("polars")
    frame = polars.from_pandas(pd.DataFrame({"pay": range(20)})).cast(polars.Int128)
    frame.write_parquet(tmp_path / "wide.parquet")
    for source in (frame, tmp_path / "wide.parquet"):
        with pytest.raises(DataError, match=r"Int128.*Cast it"):
            prepare(source)
