import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans

from rai_tracker.data.chunks import read_chunks
from rai_tracker.data.encoder import Encoder
from rai_tracker.data.export import atomic_output, refuse_overwrite, spreadsheet_safe, write_labels
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import ReadOptions, Roles, Space
from rai_tracker.errors import DataError
from tests.data.people import ROLES, people, saved
from tests.shared_data import SHARED_DATA, needs_shared

P = people()


def test_the_standard_space_matches_a_plain_reference():
    frame = P[["income", "city"]].assign(income=P.income.mask(P.index < 3))
    filled, flags = frame.income.fillna(frame.income.median()), pd.get_dummies(frame.city).astype(float)
    expected = np.column_stack([(filled - filled.mean()) / filled.std(ddof=0), flags - flags.mean()])
    assert_allclose(prepare(frame).dataset.points, expected)


@needs_shared
def test_the_thesis_space_gives_the_thesis_partition():
    folder = SHARED_DATA / "thesis"
    case = json.loads((folder / "cases.json").read_text())["kmeans"]
    roles, space = Roles(drop=tuple(case["drop"])), Space(encoding="thesis")
    read = prepare(folder / case["file"], roles, space, labels=folder / case["labels"])
    assert_array_equal(KMeans(**case["params"]).fit_predict(read.dataset.points), read.labels)


def test_feature_selects_ordinary_columns_and_brings_back_dropped_ones():
    assert prepare(P, Roles(features=("income,SHARE",))).dataset.features == ("income", "share")
    assert prepare(P, Roles(features=("id",))).dataset.features == tuple(P.columns)
    assert prepare(P, ROLES).dataset.features == ("âge", "income", "share", "city", "joined")


def test_data_id_follows_values_and_roles():
    changed = P.assign(share=P.share.mask(P.index == 79, 1.23))
    assert len({read.dataset.data_id for read in (prepare(P), prepare(changed), prepare(P, ROLES))}) == 3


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
    assert_array_equal(np.vstack([encoder.transform(chunk.values).points for chunk in chunks]), dataset.points)
    assert list(pd.concat([chunk.original for chunk in chunks])["id"]) == list(P["id"])
    raw = pd.read_csv(path, sep=";", dtype=str, keep_default_na=False)
    for row in range(20):
        assert_array_equal(encoder.transform(raw[row : row + 1]).points[0], dataset.points[row])
    odd = raw[:2].assign(city="Oslo", share=None, sex=["m", "X"])
    assert encoder.transform(odd).adjustments == {"missing": {"share": 2}, "unseen": {"city": 2}}
    assert encoder.group_codes(odd).tolist() == [[1], [-1]]
    assert prepare(P, encoder=encoder).dataset.data_id == dataset.data_id
    with pytest.raises(DataError, match="needs the column 'share'"):
        prepare(P.drop(columns="share"), encoder=encoder)


def test_labels_come_from_a_column_a_bare_file_or_our_own_output(tmp_path):
    labels = np.arange(80) % 3 - 1
    write_labels(tmp_path / "ours.csv", prepare(P, Roles(id=("id",))).ids, labels)
    assert list(pd.read_csv(tmp_path / "ours.csv", dtype=str)["id"]) == list(P["id"])
    for given in (tmp_path / "ours.csv", saved(tmp_path, "\n".join(map(str, labels))), list(labels)):
        assert_array_equal(prepare(P, labels=given).labels, labels)
    assert prepare(P.assign(k=labels), labels="k").dataset.data_id == prepare(P).dataset.data_id
    with pytest.raises(DataError, match=r"80 labels in ours.csv, but 70 rows"):
        prepare(P[:70], labels=tmp_path / "ours.csv")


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
