import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans

from rai_tracker.data.chunks import read_chunks
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.files.writing import atomic_output, refuse_overwrite, spreadsheet_safe, write_labels
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import ReadOptions, Roles, Space
from rai_tracker.errors import DataError
from tests.data.people import ROLES, people, saved
from tests.people import encoded
from tests.shared_data import SHARED_DATA, needs_shared

P = people()


def test_the_standard_space_matches_a_plain_reference():
    frame = P[["income", "city"]].assign(income=P.income.mask(P.index < 3))
    filled, flags = frame.income.fillna(frame.income.median()), pd.get_dummies(frame.city).astype(float)
    expected = np.column_stack([(filled - filled.mean()) / filled.std(ddof=0), flags - flags.mean()])
    assert_allclose(prepare(frame).dataset.points, expected)


def test_points_filled_in_many_blocks_match_a_plain_reference():
    rng = np.random.default_rng(0)
    words = pd.DataFrame(rng.choice(list("abcdefghijklmnopqrst"), (1500, 20))).add_prefix("q")
    frame = words.assign(x=rng.normal(size=1500))
    encoder = prepare(frame).dataset.encoder
    frame.loc[::7, ["q3", "x"]] = "new", np.nan
    plain = [
        frame[axis.column].isin(axis.categories) if axis.categories else frame.x.fillna(encoder.encodings[-1].fill)
        for axis in encoder.axes
    ]
    expected = [(column - axis.offset) / axis.scale for column, axis in zip(plain, encoder.axes, strict=True)]
    assert_array_equal(encoded(encoder, frame).points, np.column_stack(expected))


def test_a_file_of_many_blocks_keeps_its_rows_and_their_numbers(tmp_path):
    frame = pd.DataFrame({"pay": np.arange(30_000) / 4, "team": np.resize(["a" * 150, "b" * 150], 30_000)})
    path = saved(tmp_path, frame)
    assert prepare(path).dataset.data_id == prepare(frame).dataset.data_id
    with pytest.raises(DataError, match="row 29002, the column 'pay' holds 'lots'"):
        prepare(saved(tmp_path, path.read_text().replace("\n7250.0,", "\nlots,")))


def test_the_dataset_shares_no_memory_with_the_callers_frame():
    frame = people()
    table = prepare(frame).dataset.table
    frame.loc[0, ["income", "joined"]] = 0.5, pd.Timestamp("1999-01-01")
    table.loc[1, "income"] = 0.25
    assert (table.income[0], table.joined[0], frame.income[1]) == (P.income[0], P.joined[0], P.income[1])


def test_saved_labels_are_plain_utf8(tmp_path):
    write_labels(tmp_path / "labels.csv", pd.DataFrame({"nom": ["Zoë", "=1+1"]}), np.array([0, -1]))
    assert (tmp_path / "labels.csv").read_bytes() == "nom,cluster\nZoë,0\n'=1+1,-1\n".encode()


@needs_shared
def test_the_thesis_space_gives_the_thesis_partition():
    folder = SHARED_DATA / "thesis"
    case = json.loads((folder / "cases.json").read_text())["kmeans"]
    roles, space = Roles(drop=tuple(case["drop"])), Space(encoding="thesis")
    read = prepare(folder / case["file"], roles, space, labels=folder / case["labels"])
    assert_array_equal(KMeans(**case["params"]).fit_predict(read.dataset.points), read.labels)


def test_feature_selects_ordinary_columns_and_brings_back_dropped_ones():
    assert prepare(P, Roles(features=("income,SHARE",))).dataset.features == ("income", "share")
    assert prepare(P, Roles(features=("id",))).dataset.features == tuple(P.columns.drop("sex"))
    assert prepare(P, ROLES).dataset.features == ("âge", "income", "share", "city", "joined")


def test_data_id_follows_values_and_roles():
    changed = P.assign(share=P.share.mask(P.index == 79, 1.23))
    assert len({read.dataset.data_id for read in (prepare(P), prepare(changed), prepare(P, Roles(as_is=True)))}) == 3


def test_bands_and_intersections():
    age, both = prepare(P, Roles(sensitive=("âge", "sex*âge"), bands={"âge": (30, 50)})).dataset.groupings
    assert age.labels == ("<30", "30 to <50", ">=50")
    assert_array_equal(age.codes, np.digitize(P["âge"], [30, 50]))
    assert_array_equal(age.counted, np.bincount(age.codes) >= 30)
    assert list(np.take(both.labels, both.codes)) == list(P.sex + " × " + np.take(age.labels, age.codes))


def test_a_stored_encoder_reads_new_rows_as_in_training(tmp_path):
    path = saved(tmp_path, P.to_csv(index=False, sep=";", decimal=",", date_format="%m/%d/%Y"))
    dataset = prepare(path, ROLES).dataset
    encoder = Encoder.from_dict(json.loads(json.dumps(dataset.encoder.to_dict())))
    chunks = list(read_chunks(path, ReadOptions(), encoder, rows=30))
    assert_array_equal(np.vstack([encoder.encode(chunk.values).points for chunk in chunks]), dataset.points)
    assert [cell for chunk in chunks for cell in chunk.original["id"].to_pylist()] == list(P["id"])
    raw = pd.read_csv(path, sep=";", dtype=str, keep_default_na=False)
    for row in range(20):
        assert_array_equal(encoded(encoder, raw[row : row + 1]).points[0], dataset.points[row])
    odd = raw[:2].assign(city="Oslo", share=None, sex=["m", "X"])
    assert encoder.adjustments(encoder.read(odd, encoder.features)) == {"missing": {"share": 2}, "unseen": {"city": 2}}
    assert encoder.rules[0].known_codes(encoder.read(odd, ["sex"])).tolist() == [1, -1]
    assert prepare(P, encoder=encoder).dataset.data_id == dataset.data_id
    with pytest.raises(DataError, match="needs 'share', which the table lacks"):
        prepare(P.drop(columns="share"), encoder=encoder)


def test_labels_come_from_a_column_a_bare_file_or_our_own_output(tmp_path):
    labels = np.arange(80) % 3 - 1
    write_labels(tmp_path / "ours.csv", prepare(P, Roles(id=("id",))).ids, labels)
    assert list(pd.read_csv(tmp_path / "ours.csv", dtype=str)["id"]) == list(P["id"])
    for given in (tmp_path / "ours.csv", saved(tmp_path, "\n".join(map(str, labels))), list(labels)):
        assert_array_equal(prepare(P, labels=given).labels, labels)
    assert prepare(P.assign(k=labels), labels="k").dataset.data_id == prepare(P).dataset.data_id
    with pytest.raises(DataError, match=r"80 labels in ours.csv, but 70 rows"):
        prepare(P[:70].drop(columns="id"), labels=tmp_path / "ours.csv")


def test_outputs_do_no_harm(tmp_path):
    assert [spreadsheet_safe(text) for text in ("=1+1", "-1", "-1+A1", "65+")] == ["'=1+1", "-1", "'-1+A1", "65+"]
    path = saved(tmp_path, "kept")
    with pytest.raises(KeyError), atomic_output(path) as temporary:
        temporary.write_text("half")
        raise KeyError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["kept"]
    (tmp_path / "link").hardlink_to(path)
    with pytest.raises(DataError, match="would overwrite"):
        refuse_overwrite(tmp_path / "link", [path])
