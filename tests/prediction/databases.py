"""Running an exported query on a frame, in real databases. The frame becomes the table `people`."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing, contextmanager
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple
from unittest.mock import patch

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.running import need
from tests.servers import postgresql

NEW_YORK, BERLIN = "America/New_York", "Europe/Berlin"
ENGINES = [
    pytest.param(("sqlite", "UTC"), id="sqlite"),
    pytest.param(("duckdb", NEW_YORK), id="duckdb-new_york"),
    pytest.param(("duckdb", BERLIN), id="duckdb-berlin", marks=pytest.mark.slow),
    pytest.param(("postgres", NEW_YORK), id="postgres-new_york", marks=pytest.mark.slow),
    pytest.param(("postgres", BERLIN), id="postgres-berlin", marks=pytest.mark.slow),
    pytest.param(("spark", NEW_YORK), id="spark-new_york", marks=pytest.mark.slow),
]
_TYPES = {
    pa.float32(): "REAL",
    pa.float64(): "DOUBLE PRECISION",
    pa.int64(): "BIGINT",
    pa.bool_(): "BOOLEAN",
    pa.date32(): "DATE",
}


class Database(NamedTuple):
    dialect: str
    run: Callable[[pd.DataFrame, str], pd.DataFrame]


@contextmanager
def started(dialect, zone):
    if dialect == "postgres":
        with postgresql("a-password") as address:
            yield Database(dialect, partial(in_postgres, address, zone=zone))
    elif dialect == "spark":
        with local_spark(zone) as session:
            yield Database(dialect, partial(in_spark, session))
    else:
        yield Database(dialect, in_sqlite if dialect == "sqlite" else partial(in_duckdb, zone=zone))


def as_arrow(frame):
    return pa.Table.from_pandas(frame, preserve_index=False)


def declared(field):
    name = '"' + field.name.replace('"', '""') + '"'
    if pa.types.is_timestamp(field.type):
        return f"{name} {'TIMESTAMPTZ' if field.type.tz else 'TIMESTAMP'}"
    return f"{name} {'NUMERIC' if pa.types.is_decimal(field.type) else _TYPES.get(field.type, 'TEXT')}"


def result(connection, frame, query, mark):
    table, cursor = as_arrow(frame), connection.cursor()
    cursor.execute(f"CREATE TEMPORARY TABLE people ({', '.join(map(declared, table.schema))})")
    # A float32 goes in as it prints, as SQLite has no such type.
    plain = (pa.float64(), pa.int64(), pa.bool_())
    columns = [c.to_pylist() if c.type in plain else [_text(cell) for cell in c] for c in table.columns]
    cursor.executemany(f"INSERT INTO people VALUES ({', '.join([mark] * frame.shape[1])})", zip(*columns, strict=True))
    cursor.execute(query)
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def _text(cell):
    value = cell.cast(pa.string()).as_py() if cell.type == pa.float32() else cell.as_py()
    return None if value is None else str(value)


def in_sqlite(frame, query):
    with closing(sqlite3.connect(":memory:")) as connection:
        return result(connection, frame, query, "?")


def in_duckdb(frame, query, zone="UTC"):
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute(f"SET TimeZone = '{zone}'")
        return connection.register("people", as_arrow(frame)).sql(query).to_arrow_table().to_pandas()


def in_postgres(address, frame, query, zone="UTC"):
    import psycopg

    with psycopg.connect(address, client_encoding="utf8", options=f"-c TimeZone={zone}") as connection:
        return result(connection, frame, query, "%s")


@contextmanager
def local_spark(zone):
    need(find_spec("pyspark") and shutil.which("java"), "Spark (the extra `spark`, and Java)")
    from pyspark.sql import SparkSession

    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost"),
    ):
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.session.timeZone": zone,
            "spark.sql.warehouse.dir": folder,
            "spark.local.dir": folder,
        }
        with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
            yield session


def in_spark(session, frame, query):
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(as_arrow(frame), f"{folder}/people.parquet", coerce_timestamps="us")
        session.read.parquet(f"{folder}/people.parquet").createOrReplaceTempView("people")
        placed = session.sql(query)
        return pd.DataFrame(placed.collect(), columns=placed.columns)
