"""New rows whose decimal mark or date order the training table never showed."""

import json

import numpy as np
import pandas as pd
import pytest

from rai_tracker.data.chunks import read_chunks
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError
from rai_tracker.prediction.assign import predict_file
from tests.prediction.people import INCOME, dataset_of, fitted, people

TRAINING = pd.DataFrame(
    {"pay": [900 + 370 * n**2 for n in range(20)], "joined": [f"2024-03-{n + 5:02}" for n in range(20)]}
)
DAY_FIRST = TRAINING.assign(joined=[f"{n + 5:02}/03/2024" for n in range(20)])


def stored(training):
    return Encoder.from_dict(json.loads(json.dumps(prepare(training).dataset.encoder.to_dict())))


def new_file(folder, pay=("950",) * 12, joined=("2024-03-04",) * 12, sep=";"):
    pd.DataFrame({"pay": pay, "joined": joined}).to_csv(folder / "new.csv", sep=sep, index=False)
    return folder / "new.csv"


def predicted(path, encoder, column, **options):
    return np.concatenate([chunk.values[column] for chunk in read_chunks(path, ReadOptions(**options), encoder, 4)])


def evaluated(path, encoder, column, **options):
    return prepare(path, options=ReadOptions(**options), encoder=encoder).dataset.table[column].to_numpy()


readers = pytest.mark.parametrize("read", [predicted, evaluated])


@readers
@pytest.mark.parametrize("training", [TRAINING, TRAINING.assign(pay=TRAINING.pay + 0.5)])
@pytest.mark.parametrize("plain_rows", [0, 8])
def test_a_point_between_semicolons_needs_the_flag(tmp_path, read, training, plain_rows):
    path = new_file(tmp_path, pay=["950"] * plain_rows + ["66.824"] * (12 - plain_rows))
    with pytest.raises(DataError, match=f"row {plain_rows + 2}.*'pay'.*ambiguous.*--decimal"):
        read(path, stored(training), "pay")
    assert read(path, stored(training), "pay", decimal=",")[-1] == 66_824
    assert read(path, stored(training), "pay", decimal=".")[-1] == 66.824


@readers
@pytest.mark.parametrize(
    ("first", "sep", "last"), [("1.234,5", ";", 66_824), ("1234.5", ";", 66.824), ("950", ",", 66.824)]
)
def test_the_file_settles_its_own_mark_for_all_chunks(tmp_path, read, first, sep, last):
    path = new_file(tmp_path, pay=["950"] * 4 + [first] * 4 + ["66.824"] * 4, sep=sep)
    assert read(path, stored(TRAINING), "pay")[-1] == last


@readers
@pytest.mark.parametrize("training", [TRAINING, TRAINING.assign(joined=pd.to_datetime(TRAINING.joined))])
@pytest.mark.parametrize("blank_rows", [0, 8])
def test_iso_dates_in_training_settle_no_order(tmp_path, read, training, blank_rows):
    path = new_file(tmp_path, joined=[""] * blank_rows + ["03/04/2024"] * (12 - blank_rows))
    with pytest.raises(DataError, match=f"row {blank_rows + 2}.*'joined'.*ambiguous.*--date-order"):
        read(path, stored(training), "joined")
    assert read(path, stored(training), "joined", date_order="mdy")[-1] == np.datetime64("2024-03-04")
    assert read(path, stored(DAY_FIRST), "joined")[-1] == np.datetime64("2024-04-03")


@readers
def test_the_file_settles_its_own_order_for_all_chunks(tmp_path, read):
    path = new_file(tmp_path, joined=["03/03/2024"] * 4 + ["03/25/2024"] * 4 + ["03/04/2024"] * 4)
    assert read(path, stored(TRAINING), "joined")[-1] == np.datetime64("2024-03-04")


def test_a_served_date_is_read_only_if_it_has_one_meaning():
    def served(date):
        return stored(TRAINING).read(pd.DataFrame({"pay": [950], "joined": [date]}))["joined"][0]

    assert served("25/03/2024") == served("03/25/2024") == served("25 March 2024") == np.datetime64("2024-03-25")
    with pytest.raises(DataError, match=r"'03/04/2024'.*ambiguous"):
        served("03/04/2024")


def test_predict_says_once_what_it_took_from_training(tmp_path, monkeypatch):
    monkeypatch.setattr("rai_tracker.prediction.assign.CHUNK_CELLS", 1)
    training = people()
    model, _ = fitted(
        "kmeans", dataset_of(training.assign(joined=pd.to_datetime(training.joined).dt.strftime("%m/%d/%Y")))
    )
    people(2500).assign(**{"joined": "03/04/2020", INCOME: "31,500"}).to_csv(tmp_path / "new.csv", index=False)
    assert predict_file(model, tmp_path / "new.csv", tmp_path / "placed.csv", ReadOptions()).notes == [
        f"In {INCOME!r} the comma separates thousands; --decimal changes that.",
        "Dates in 'joined' have the month first.",
    ]
