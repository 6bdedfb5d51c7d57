"""Running an exported query on a frame, in real databases."""

import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import pyarrow as pa


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def column_type(column):
    return {"f": "DOUBLE PRECISION", "i": "BIGINT", "M": "TIMESTAMP", "b": "BOOLEAN"}.get(column.dtype.kind, "TEXT")


def result(connection, frame, query, mark):
    """The frame becomes the table `people`."""
    columns = ", ".join(f"{quoted(name)} {column_type(frame[name])}" for name in frame)
    cells = frame.astype(dict.fromkeys(frame.select_dtypes("datetime"), "str")).astype(object)
    cursor = connection.cursor()
    cursor.execute(f"CREATE TEMPORARY TABLE people ({columns})")
    rows = cells.where(frame.notna(), None).to_numpy().tolist()
    cursor.executemany(f"INSERT INTO people VALUES ({', '.join([mark] * frame.shape[1])})", rows)
    cursor.execute(query)
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def in_sqlite(frame, query):
    with closing(sqlite3.connect(":memory:")) as connection:
        return result(connection, frame, query, "?")


def in_duckdb(frame, query):
    with duckdb.connect(config={"threads": 1}) as connection:
        return connection.register("people", pa.Table.from_pandas(frame, preserve_index=False)).execute(query).df()


def in_postgres(address, frame, query):
    import psycopg

    with psycopg.connect(address, client_encoding="utf8") as connection:
        return result(connection, frame, query, "%s")
