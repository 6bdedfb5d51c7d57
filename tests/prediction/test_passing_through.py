"""Columns of every Arrow type come out of `predict` as they went in."""

import uuid
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import given, settings
from hypothesis import strategies as st

from rai_tracker.data.settings import ReadOptions
from rai_tracker.prediction.assign import predict_file
from tests.prediction.people import people

ROWS = 6
PEOPLE = people(ROWS, seed=1)


def whole(bits, signed=True):
    return st.integers(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else st.integers(0, 2**bits - 1)


def decimals(digits, scale):
    return st.integers(1 - 10**digits, 10**digits - 1).map(lambda number: Decimal(f"{number}e-{scale}"))


TEXTS, BYTES, SMALL = st.text(max_size=5), st.binary(max_size=5), whole(8)
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
CELLS = {
    pa.null(): st.none(),
    pa.bool_(): st.booleans(),
    **{getattr(pa, f"int{bits}")(): whole(bits) for bits in (8, 16, 32, 64)},
    **{getattr(pa, f"uint{bits}")(): whole(bits, signed=False) for bits in (8, 16, 32, 64)},
    **{getattr(pa, f"float{bits}")(): st.floats(width=bits, allow_nan=False) for bits in (16, 32, 64)},
    pa.decimal32(7, 2): decimals(7, 2),
    pa.decimal64(15, 0): decimals(15, 0),
    pa.decimal128(38, 10): decimals(38, 10),
    pa.decimal256(60, 3): decimals(60, 3),
    **dict.fromkeys([pa.string(), pa.large_string(), pa.string_view()], TEXTS),
    **dict.fromkeys([pa.binary(), pa.large_binary(), pa.binary_view()], BYTES),
    pa.binary(3): st.binary(min_size=3, max_size=3),
    **dict.fromkeys([pa.date32(), pa.date64()], st.dates()),
    **{pa.time32(unit): st.integers(0, 86_400 * PER_SECOND[unit] - 1) for unit in ("s", "ms")},
    **{pa.time64(unit): st.integers(0, 86_400 * PER_SECOND[unit] - 1) for unit in ("us", "ns")},
    **{
        pa.timestamp(unit, zone): whole(34).map(lambda seconds, unit=unit: seconds * PER_SECOND[unit] + 1)
        for unit in PER_SECOND
        for zone in (None, "Asia/Kolkata")
    },
    **{pa.duration(unit): whole(40) for unit in PER_SECOND},
    **{kind(pa.int8()): st.lists(SMALL | st.none(), max_size=3) for kind in (pa.list_, pa.large_list, pa.list_view)},
    pa.list_(pa.int8(), 2): st.lists(SMALL, min_size=2, max_size=2),
    pa.list_(pa.timestamp("ns")): st.lists(whole(60), max_size=2),
    pa.struct({"a": pa.int8(), "b": pa.list_(pa.string())}): st.fixed_dictionaries({"a": SMALL, "b": st.lists(TEXTS)}),
    pa.map_(pa.string(), pa.int8()): st.dictionaries(TEXTS, SMALL, max_size=2),
    **{pa.dictionary(pa.int8(), pa.string(), ordered): TEXTS for ordered in (False, True)},
}


def column(kind):
    return st.lists(CELLS[kind] | st.none(), min_size=ROWS, max_size=ROWS).map(lambda cells: pa.array(cells, kind))


def with_people(arrays):
    table = pa.Table.from_pandas(PEOPLE, preserve_index=False)
    for array in (
        *arrays,
        pa.array([uuid.UUID(int=row).bytes for row in range(ROWS)], pa.uuid()),
        pa.array(['{"a": 1}'] * ROWS, pa.json_()),
    ):
        table = table.append_column(
            pa.field(f" a  {array.type} {len(table.schema)}", array.type, metadata={"unit": "u"}), array
        )
    return table


@settings(max_examples=8)
@given(arrays=st.tuples(*map(column, CELLS)))
def test_every_type_comes_back_equal(trained, tmp_path_factory, arrays):
    folder, model = tmp_path_factory.mktemp("types"), trained("kmeans")[0]
    (folder / "lake").mkdir()
    pq.write_table(table := with_people(arrays), file := folder / "lake" / "part.parquet", row_group_size=4)
    for source in (file, folder / "lake"):
        predict_file(model, source, folder / "out.parquet", ReadOptions())
        placed, given = pq.read_table(folder / "out.parquet"), pq.read_table(file)
        assert placed.schema.remove(len(given.schema)).equals(given.schema, check_metadata=False)
        assert [name for name in given.column_names if not is_equal(placed[name], given[name])] == []
        assert placed.field(-2).metadata[b"unit"] == b"u"
        assert placed["cluster"].to_pylist() == model.predict(PEOPLE).tolist()
    predict_file(model, table, folder / "out.parquet", ReadOptions())
    assert all(map(is_equal, pq.read_table(folder / "out.parquet").columns, given.columns))
    predict_file(model, file, folder / "out.csv", ReadOptions())
    assert pd.read_csv(folder / "out.csv").cluster.tolist() == model.predict(PEOPLE).tolist()


def is_equal(one, other):
    if pa.types.is_dictionary(one.type):
        return one.type == other.type and one.to_pylist() == other.to_pylist()
    return one.equals(other)


def test_pandas_gets_its_own_types_back_and_spark_sees_the_cluster(trained, tmp_path):
    frame = PEOPLE.assign(visits=pd.array([1, None] * 3, "Int64")).set_index("person")
    table = pa.table(frame)
    spark = b"org.apache.spark.sql.parquet.row.metadata"
    pq.write_table(table.replace_schema_metadata(table.schema.metadata | {spark: b"{}"}), tmp_path / "new.parquet")
    predict_file(trained("kmeans")[0], tmp_path / "new.parquet", tmp_path / "out.parquet", ReadOptions())
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet").drop(columns="cluster"), frame)
    assert spark not in pq.read_metadata(tmp_path / "out.parquet").metadata
