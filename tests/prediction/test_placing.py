import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles, Space
from rai_tracker.prediction.output import table_writer
from rai_tracker.prediction.placing import _clearly_nearest, placed
from rai_tracker.prediction.rules.centres import Centres
from tests.prediction.people import people


def mixed(rows, seed):
    rng = np.random.default_rng(seed)
    words = {f"w{size}": rng.choice([f"v{at}" for at in range(size)], rows) for size in (2, 3, 40, 5, 7, 90, 4)}
    return pd.DataFrame({"x": rng.normal(size=rows), **words, "y": rng.lognormal(size=rows)})


def slotted(encoder, frame):
    return encoder.slotted(encoder.read(frame, encoder.features))


@pytest.mark.parametrize("encoding", ["robust", "thesis"])
@pytest.mark.parametrize("columns", [slice(None), slice("w2", "w4"), ["x", "y"]])
def test_products_are_those_of_the_points(monkeypatch, columns, encoding):
    monkeypatch.setattr("rai_tracker.data.encoding.blocks._BLOCK_BYTES", 1)
    fitted, new = mixed(900, 0).loc[:, columns], mixed(700, 1)
    encoder = prepare(fitted, Roles(weight={fitted.columns[1]: 3.0}), Space(encoding=encoding)).dataset.encoder
    new.loc[::7, ["w3", "w90", "w5", "x"]] = "new", "new", None, np.nan
    points, vectors = encoder.transform(new).points, np.random.default_rng(2).normal(size=(len(encoder.axes), 6))
    blocks = list(slotted(encoder, new).products(vectors))
    assert_allclose(np.vstack([products for _, products, _ in blocks]), points @ vectors, rtol=0, atol=1e-11)
    assert all((np.abs(points[span]) @ np.abs(vectors)).max() <= size for span, _, size in blocks)


@pytest.mark.parametrize("name", ["kmeans", "hdbscan", "fair_kmeans"])
def test_rows_are_placed_as_their_points_are(trained, name):
    model = trained(name)[0]
    values = model.encoder.read(people(2500, seed=1), model.encoder.readings)
    for codes in (model.group_codes(values), None):
        expected = model.place(model.encoder.encode(values).points, codes)
        assert_array_equal(placed(model, model.encoder.slotted(values), codes), expected, strict=True)


def test_a_tie_is_left_to_the_points():
    frame = mixed(900, 0)
    dataset = prepare(frame).dataset
    rows, groups = slotted(dataset.encoder, frame), np.empty((900, 0))
    step = np.random.default_rng(0).normal(size=len(dataset.axes))

    def around(point):
        return Centres(
            clusters=np.array([4, 2]), centres=np.array([point + step, point - step]), offsets=np.empty((0, 2))
        )

    clear = around(dataset.points[5] + 1e-6 * step)
    assert_array_equal(_clearly_nearest(clear, rows, groups), clear.place(dataset.points, groups))
    assert _clearly_nearest(around(dataset.points[5]), rows, groups) is None


@pytest.mark.parametrize("name", ["placed.csv", "placed.csv.gz"])
def test_lines_made_in_parts_keep_their_order(tmp_path, name):
    frame = mixed(30_000, 0).astype(str)
    with table_writer(tmp_path / name, parsed=()) as write:
        write(pa.Table.from_pandas(frame))
    assert pd.read_csv(tmp_path / name, dtype=str).equals(frame)
