import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rai_tracker.data.settings import Roles
from rai_tracker.prediction.formats import FILE_NAMES
from rai_tracker.prediction.model import Model
from rai_tracker.prediction.ranges import RangeCheck
from tests.prediction.people import INCOME, dataset_of, fitted, people
from tests.shared_data import SHARED_DATA, needs_shared


def amounts(rows, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "salary": rng.normal(40_000, 8_000, rows),
            "spend": rng.lognormal(4, 1.2, rows),
            "gains": rng.lognormal(8, 1, rows) * (rng.random(rows) < 0.1),
            "balance": rng.normal(0, 500, rows),
            "visits": rng.poisson(2, rows),
        }
    )


@pytest.fixture(scope="module")
def model():
    return fitted("kmeans", dataset_of(amounts(1000, 0), Roles()))[0]


def doubted(model, frame):
    check = RangeCheck(model)
    check.add(model.encoder.read(frame, model.encoder.features))
    return [column for finding in check.findings() for column in finding.details["columns"]]


@pytest.mark.parametrize("factor", [100, 0.01])
@pytest.mark.parametrize("column", ["salary", "spend", "gains", "balance"])
def test_another_unit_is_named(model, column, factor):
    new = amounts(300, 1)
    assert doubted(model, new.assign(**{column: new[column] * factor})) == [column]


def test_cents_are_noticed_in_one_row_and_in_a_part_of_the_rows(model):
    new = amounts(300, 2)
    new.loc[:59, "salary"] *= 100
    assert doubted(model, new) == doubted(model, new[:1]) == ["salary"]


def test_ordinary_rows_and_a_rise_by_a_third_raise_nothing(model):
    batches = [amounts(rows, seed) for seed in range(3, 33) for rows in (1, 3, 10, 500)]
    assert not [batch for batch in [*batches, amounts(500, 1) * 1.33] if doubted(model, batch)]


def test_a_released_model_is_checked_by_its_deciles():
    with tarfile.open(Path(__file__).parents[1] / "formats" / "models-1.tar.xz") as tar:
        files = {name: tar.extractfile(f"centres/{name}").read() for name in FILE_NAMES}
    released, new = Model.from_files(files), people(300, 1)
    assert doubted(released, new) == []
    assert doubted(released, new.assign(**{"age": new.age / 100, INCOME: new[INCOME] * 100})) == ["age", INCOME]


@needs_shared
@pytest.mark.parametrize("name", ["adult.csv.gz", "BankChurners.csv.gz", "bank-full.csv.gz", "student-por.csv"])
def test_held_out_rows_of_real_tables_raise_nothing(name):
    table = pd.read_csv(SHARED_DATA / name, sep=None, engine="python", nrows=6000).sample(frac=1, random_state=0)
    model, _ = fitted("kmeans", dataset_of(table[::2], Roles()), n_clusters=2)
    assert [doubted(model, table[1::2][:rows]) for rows in (5, 50, 3000)] == [[], [], []]
