import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from rai_tracker.prediction.output import table_writer


def mixed(rows, seed):
    rng = np.random.default_rng(seed)
    words = {f"w{size}": rng.choice([f"v{at}" for at in range(size)], rows) for size in (2, 3, 40, 5, 7, 90, 4)}
    return pd.DataFrame({"x": rng.normal(size=rows), **words, "y": rng.lognormal(size=rows)})


@pytest.mark.parametrize("name", ["placed.csv", "placed.csv.gz"])
def test_lines_made_in_parts_keep_their_order(tmp_path, name):
    frame = mixed(30_000, 0).astype(str)
    with table_writer(tmp_path / name, parsed=()) as write:
        write(pa.Table.from_pandas(frame))
    assert pd.read_csv(tmp_path / name, dtype=str).equals(frame)
