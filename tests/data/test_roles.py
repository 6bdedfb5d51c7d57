import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import Roles, Space
from rai_tracker.errors import DataError
from tests.data.people import ROLES, people, saved
from tests.shared_data import SHARED_DATA, needs_shared

P = people()
REFUSED = {
    "'sex' is named in both --sensitive and --drop": Roles(sensitive=("sex*city",), drop=("SEX",)),
    "'sex' is named in both --sensitive and --id": Roles(sensitive=("sex",), id=("sex",)),
    "'sex' is named in both --sensitive and --outcome": Roles(sensitive=("sex",), outcome=("sex",)),
    "'share' is named in both --feature and --drop": Roles(features=("share",), drop=("share",)),
    "'id' is named in both --feature and --id": Roles(features=("id",), id=("id",)),
    "'share' is named in both --feature and --outcome": Roles(features=("share",), outcome=("share",)),
    "'id' is named in both --id and --outcome": Roles(id=("id",), outcome=("id",)),
    "--drop names the column 'incme'.*\nDid you mean 'income'": Roles(drop=("incme",)),
    "not audited. Add --sensitive 'âge'": Roles(bands={"âge": (30,)}),
    "--bands needs a column of numbers, but 'sex'": Roles(sensitive=("sex",), bands={"sex": (1,)}),
    "--bands needs finite edges": Roles(sensitive=("âge",), bands={"âge": (np.nan,)}),
    "No column of the table is left": Roles(drop=tuple(P.columns)),
}


def groups_by_row(grouping):
    return list(np.take(grouping.labels, grouping.codes))


@pytest.mark.parametrize("message", REFUSED)
def test_impossible_roles_are_refused(message):
    with pytest.raises(DataError, match=message):
        prepare(P, REFUSED[message])


def test_a_name_matches_in_any_spelling_unless_that_is_ambiguous():
    assert prepare(P, Roles(sensitive=(" A\u0302GE",))).dataset.groupings[0].name == "âge"
    with pytest.raises(DataError, match="'SEX' could mean 'sex' or 'Sex'"):
        prepare(P.assign(Sex=P.city), Roles(sensitive=("SEX",)))


@pytest.mark.parametrize("name", ["âge, en années", "a*b", "लिंग", "${x}", "How would you rate it? " * 9 + "Why?"])
def test_odd_names_and_values_are_kept(tmp_path, name):
    values = np.resize(["65+", "<=50K", "महिला", "${x}"], len(P))
    (grouping,) = prepare(saved(tmp_path, P.assign(**{name: values})), Roles(sensitive=(name,))).dataset.groupings
    assert (grouping.name, groups_by_row(grouping)) == (name, list(values))


def test_ids_and_outcomes_are_never_features():
    read = prepare(P.assign(id=[*P.id[:70], *P.id[:10]]), Roles(id=("id",), outcome=("share",)))
    assert read.dataset.features == ("âge", "income", "city", "joined")
    assert_array_equal(read.dataset.table.share, P.share)
    assert list(read.ids.id[:70]) == list(P.id[:70])
    assert (len(read.dataset), len(read.dataset.by_person)) == (80, 70)
    assert (
        "A few rows repeat an earlier id ('id')"
        in prepare(P.assign(id=[*P.id[:79], P.id[0]]), Roles(id=("id",))).notes[0]
    )
    with pytest.raises(DataError, match="--labels names the column 'sex', which has another role"):
        prepare(P, ROLES, labels="sex")


def test_unfit_columns_are_left_out_with_a_note():
    frame = P.assign(line=P.index + 1, remark="told us about case " + P.id, site="A", fax=None, ward_id=P.index % 4)
    read = prepare(frame)
    assert read.notes == (
        "Left out 'id': it looks like an id. --feature brings it back.",
        "Left out 'line': it looks like an id. --feature brings it back.",
        "Left out 'remark': it looks like free text. --feature brings it back.",
        "Left out 'site': it is constant. --feature brings it back.",
        "Left out 'fax': it is empty.",
    )
    coded = prepare(frame, Roles(categorical=("ward_id",), features=("remark", "site")))
    assert {"remark", "site"} < set(coded.dataset.features)
    assert list(coded.dataset.table.ward_id.cat.categories) == ["0", "1", "2", "3"]


def test_notes_hold_no_folder_id_title_or_small_group(tmp_path):
    frame = P.assign(id=["Z-77", "Z-77", *P.id[2:]], city=["Tromsø", "TROMSØ", *P.city[2:]])
    path = saved(tmp_path, f"Made for Ward Nine\n\n{frame.to_csv(index=False)}\nSource: Ward Nine\n")
    notes = "\n".join(prepare(path, Roles(sensitive=("city",), id=("id",))).notes)
    assert "A few rows repeat an earlier id" in notes
    assert "In 'city', spellings that differ" in notes
    assert not [word for word in (tmp_path.name, "Z-77", "Tromsø", "Ward Nine") if word.lower() in notes.lower()]


def test_none_is_an_answer_and_blanks_with_rs_na_are_a_group_of_their_own(tmp_path):
    frame = P.assign(faith=np.resize(["None", "NA", "?", "", "Bahá'í", "baha\u0301'i\u0301 ", "Bahá'í", "NA"], 80))
    (faith,) = prepare(saved(tmp_path, frame), Roles(sensitive=("faith",))).dataset.groupings
    assert pd.Series(groups_by_row(faith)).value_counts().to_dict() == {
        "Bahá'í": 30,
        "(missing)": 40,
        "None": 10,
    }


def test_the_thesis_reading_merges_and_drops_nothing(tmp_path):
    path = saved(tmp_path, P.assign(sex=np.resize(["F", "f", "?", "NA"], 80)))
    dataset = prepare(path, ROLES, Space(encoding="thesis")).dataset
    assert dataset.groupings[0].labels == ("?", "F", "f", "(missing)")
    assert dataset.features == tuple(P.columns)


def test_a_number_without_bands_is_cut_at_its_quartiles_with_a_note():
    read = prepare(P, Roles(sensitive=("income",)))
    assert_array_equal(read.dataset.groupings[0].codes, pd.qcut(P.income, 4, labels=False))
    assert any("'income' are its quartiles" in note for note in read.notes)


def test_an_edge_joins_the_band_above_and_gaps_join_none():
    frame = P.assign(âge=np.resize([29.9, 30, 50, np.nan], 80))
    roles = Roles(sensitive=("âge*sex", "sex*âge"), bands={"âge": (50, 30)})
    (both,) = prepare(frame, roles).dataset.groupings
    assert groups_by_row(both) == list(np.resize(["<30", "30 to <50", ">=50", "(missing)"], 80) + (" × " + P.sex))
    other = Roles(sensitive=("âge*sex",), bands={"âge": (30,)})
    assert prepare(frame, roles).dataset.data_id != prepare(frame, other).dataset.data_id


@pytest.mark.parametrize("count", [126, 127, 128, 129, 300])
def test_many_groups_keep_their_rows(count):
    frame = pd.DataFrame({"x": np.arange(3 * count) / 7, "town": [f"t{row % count}" for row in range(3 * count)]})
    frame.loc[0, "town"] = None
    (town,) = prepare(frame, Roles(sensitive=("town",))).dataset.groupings
    assert groups_by_row(town) == list(frame.town.fillna("(missing)"))


@needs_shared
@pytest.mark.parametrize(
    ("name", "shape", "numbers", "ids"),
    [
        ("adult.csv.gz", (48_842, 15), 6, []),
        ("bank-full.csv.gz", (45_211, 17), 7, []),
        ("BankChurners.csv.gz", (10_127, 23), 16, ["CLIENTNUM"]),
        ("diabetic_data.csv.gz", (101_766, 50), 11, ["encounter_id", "patient_nbr"]),
        ("student-por.csv", (649, 33), 16, []),
        ("thesis/breast_cancer.csv", (569, 32), 30, ["id"]),
        ("thesis/diabetic_data.csv", (1_001, 50), 11, ["encounter_id", "patient_nbr"]),
        ("thesis/handmade.csv", (100, 2), 2, []),
        ("thesis/heart_disease_patients.csv", (303, 12), 8, ["id"]),
        ("thesis/panic_disorder_dataset_training.csv", (1_001, 17), 1, ["Participant ID"]),
    ],
)
def test_real_tables_need_no_flags(name, shape, numbers, ids):
    read = prepare(SHARED_DATA / name, Roles(as_is=True))
    assert (len(read.dataset), len(read.columns)) == shape
    assert [column.name for column in read.columns if column.kind in ("id", "text")] == ids
    plain = pd.read_csv(SHARED_DATA / name, sep=";" if name.startswith(("bank", "student")) else ",", low_memory=False)
    measured = [column.name for column in read.columns if column.kind == "number"]
    assert len(measured) == numbers
    np.testing.assert_allclose(read.dataset.table[measured], plain[measured].replace("?", np.nan).astype(float))
