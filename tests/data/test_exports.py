"""Survey tools, statistics packages and old data sets: their headers, separators, scales and codes."""

import json
import shlex
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rai_tracker.data.chunks import read_chunks
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.files.sources import read_table
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import ReadOptions, Roles, Space
from rai_tracker.errors import ConfigError, DataError
from rai_tracker.evaluation.checks.columns import coded_missing
from rai_tracker.evaluation.checks.contract import TableCase
from tests.data.people import saved
from tests.people import encoded

RNG = np.random.default_rng(1)
SCALE = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
STEPS = pd.DataFrame(RNG.integers(1, 6, (60, 2)), columns=["food", "books"])
WORDS = STEPS.map(lambda step: SCALE[step - 1]).assign(Gender=RNG.choice(["Man", "Woman"], 60))
LOANS = pd.DataFrame(
    {
        "plan": RNG.choice(["P1", "P2", "P3"], 60),
        "months": RNG.integers(6, 60, 60),
        "amount": RNG.integers(500, 9000, 60),
        "sex": RNG.choice(["F", "M"], 60),
    }
)
NAMELESS = LOANS.set_axis(["x0", "x1", "x2", "x3"], axis=1)


def rows(frame, **options):
    return frame.to_csv(index=False, header=False, **options)


def identity(source, roles=Roles(), **options):  # noqa: B008
    return prepare(source, roles, options=ReadOptions(**options)).dataset.data_id


def stored(source, roles=Roles(), **options):  # noqa: B008
    encoder = prepare(source, roles, options=ReadOptions(**options)).dataset.encoder
    return Encoder.from_dict(json.loads(json.dumps(encoder.to_dict())))


def new_points(source, encoder, **options):
    chunks = read_chunks(source, ReadOptions(**options), encoder, 25)
    return np.vstack([encoder.encode(chunk.values).points for chunk in chunks])


def codes_in(dataset):
    return list(coded_missing.search(TableCase(dataset=dataset)))


def pasted(text):
    """The options of the flags that end a note."""
    words = shlex.split(text[text.rindex("add --") + 4 :])
    return {
        flag[2:]: [value for one, value in zip(words[::2], words[1::2], strict=True) if one == flag]
        for flag in words[::2]
    }


IMPORT_IDS = ",".join(f'"{{""ImportId"":""QID{number}""}}"' for number in range(3))
KEYED = WORDS.assign(key=7_000_000 + WORDS.index)[["key", *WORDS]]
JOINED = WORDS.set_axis(["Do you like food", "Do you like books", "Gender"], axis=1)
ALIGNED = LOANS.to_string(index=False) + "\n"
# Each is the file, its options, and the table that it holds.
EXPORTS = {
    "qualtrics": (
        f"food,books,Gender\nI like food.,I like books.,Your gender?\n{IMPORT_IDS}\n{rows(WORDS)}",
        {},
        WORDS,
    ),
    "surveymonkey": (f"Respondent ID,Do you like,,Gender\n,food,books,Response\n{rows(KEYED)}", {}, JOINED),
    "only_matrices": (f"Respondent ID,Do you like,,Gender\n,food,books,\n{rows(KEYED)}", {}, JOINED),
    "only_single_answers": (f"Respondent ID,food,books,Gender\n,Response,Response,Response\n{rows(KEYED)}", {}, WORDS),
    "stated_two": (f"Do you like,,Gender\nfood,books,\n{rows(WORDS)}", {"header_rows": 2}, JOINED),
    "units_under_a_title": (
        f"Loans\nplan,months,amount,sex\ncode,count,euros,\n{rows(LOANS)}",
        {"header_rows": 2},
        LOANS,
    ),
    "no_header": (rows(LOANS), {"header_rows": 0}, NAMELESS),
    "no_header_with_a_mark": ("\ufeff" + rows(LOANS), {"header_rows": 0}, NAMELESS),
    "no_header_with_spaces": (rows(LOANS, sep=" "), {"header_rows": 0}, NAMELESS),
    "spaces": (LOANS.to_csv(index=False, sep=" "), {}, LOANS),
    "aligned": (ALIGNED, {}, LOANS),
    "aligned_and_stated": (ALIGNED, {"separator": "space"}, LOANS),
    "r_table": (
        "plan months amount sex\n" + LOANS.set_axis(LOANS.index + 1).to_csv(sep=" ", header=False, quoting=2),
        {},
        LOANS,
    ),
    "odd_separator": (LOANS.to_csv(index=False, sep="~"), {"separator": "~"}, LOANS),
    "equal_repeat": (LOANS[[*LOANS, "months"]].to_csv(index=False), {}, LOANS),
}


@pytest.mark.parametrize("form", EXPORTS)
def test_an_export_is_read_as_its_table_and_so_are_new_rows(tmp_path, form):
    text, options, table = EXPORTS[form]
    path, twin = saved(tmp_path, text), prepare(table).dataset
    assert identity(path, **options) == twin.data_id
    encoder = stored(path, **options)
    assert_array_equal(new_points(path, encoder), twin.points)
    assert prepare(path, encoder=encoder).dataset.data_id == twin.data_id
    one_person = saved(tmp_path, "".join(text.splitlines(keepends=True)[:-59]), "one.csv")
    assert_array_equal(new_points(one_person, encoder), twin.points[:1])
    assert_array_equal(new_points(saved(tmp_path, table, "plain.csv"), encoder), twin.points)


def test_a_qualtrics_workbook_has_two_header_rows_and_loses_its_bookkeeping(tmp_path):
    started = pd.Timestamp("2031-03-01") + pd.to_timedelta(WORDS.index, "h")
    own = {"StartDate": started, "Duration (in seconds)": LOANS.amount, "ResponseId": "R_" + KEYED.key.astype(str)}
    frame = pd.DataFrame(own).join(WORDS)
    second = pd.DataFrame(
        [["Start Date", "Duration (in seconds)", "Response ID", "a?", "b?", "c?"]], columns=frame.columns
    )
    pd.concat([second, frame.astype(object)]).to_excel(tmp_path / "survey.xlsx", index=False)
    assert identity(tmp_path / "survey.xlsx") == identity(WORDS)


@pytest.mark.parametrize(
    ("form", "flag"),
    [
        ("no_header", "--header-rows 0"),
        ("no_header_with_spaces", "--header-rows 0"),
        ("units_under_a_title", "--header-rows 2"),
    ],
)
def test_a_header_in_doubt_names_its_flag(tmp_path, form, flag):
    with pytest.raises(DataError, match=flag):
        prepare(saved(tmp_path, EXPORTS[form][0]))


def test_a_model_that_took_the_lower_row_for_the_header_still_finds_its_columns(tmp_path):
    path = saved(tmp_path, EXPORTS["surveymonkey"][0])
    earlier = prepare(pd.read_csv(path, skiprows=1).iloc[:, 1:]).dataset
    assert earlier.features == ("food", "books", "Response")
    assert_array_equal(new_points(path, earlier.encoder), earlier.points)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("annual income", [f"{amount} 500" for amount in range(10, 70)]),
        ("date of birth", [f"{day % 28 + 1} May {1950 + day}" for day in range(60)]),
        ("plan type", [f"Plan {number % 3}" for number in range(60)]),
    ],
)
def test_one_column_with_spaces_in_it_stays_one(tmp_path, heading, cells):
    assert prepare(saved(tmp_path, pd.DataFrame({heading: cells}))).dataset.features == (heading,)


def test_two_single_spaces_stand_around_an_empty_cell(tmp_path):
    gaps = LOANS.assign(months=LOANS.months.mask(LOANS.index == 3))
    assert identity(saved(tmp_path, gaps.to_csv(index=False, sep=" ")), separator="space") == identity(gaps)


def test_unequal_repeats_are_told_apart_and_never_mistaken_for_each_other(tmp_path):
    twice = LOANS.assign(other=LOANS.months + 1).rename(columns={"other": "months"})
    path = saved(tmp_path, twice)
    assert any("--drop months.1" in note for note in prepare(path).notes)
    assert identity(path) == identity(twice) == identity(pd.read_csv(path))
    assert identity(path, Roles(drop=("months.1",))) == identity(LOANS)
    encoder = stored(path, Roles(drop=("months",)))
    assert_array_equal(new_points(path, encoder), encoded(encoder, twice).points)
    for read in (
        lambda: new_points(path, stored(LOANS)),
        lambda: encoded(stored(LOANS), twice),
        lambda: prepare(path, encoder=stored(LOANS)),
    ):
        with pytest.raises(DataError, match="two columns named 'months'"):
            read()


def test_a_worded_scale_is_read_as_its_numbers():
    unsure = WORDS.assign(
        food=WORDS.food.mask(WORDS.index < 3, "don’t know"), books=WORDS.books.replace("Strongly agree", "agree")
    )
    numbers = WORDS.assign(food=STEPS.food.mask(WORDS.index < 3), books=STEPS.books.clip(upper=4))
    assert identity(unsure) == identity(numbers)
    assert_array_equal(encoded(stored(unsure), unsure[:4]).points, prepare(numbers).dataset.points[:4])


def test_several_scales_for_any_column_and_words_with_commas():
    frame = LOANS.assign(size=np.resize(["None", "a bit, maybe", "<=5", "NA"], 60), food=WORDS.food)
    ordered = ['*=None,"a bit, maybe",<=5', "*=" + ",".join(SCALE), "*=F,M"]
    dataset = prepare(frame, Roles(sensitive=("sex",)), options=ReadOptions(ordered=ordered)).dataset
    assert_array_equal(dataset.table["size"], np.resize([1, 2, 3, np.nan], 60))
    assert_array_equal(dataset.table.food, STEPS.food)
    assert dataset.groupings[0].labels == ("F", "M")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ordered": "plan=P1,P2"}, "'P3', which is not on its --ordered scale.*--missing plan=P3"),
        ({"ordered": "plan=P1,p1"}, "two or more different words"),
        ({"ordered": "P1,P2"}, "--ordered takes"),
        ({"ordered": "plam=P1,P2"}, "Did you mean 'plan'"),
        ({"missing": "monts=9"}, "Did you mean 'months'"),
        ({"missing": "months="}, "empty code"),
    ],
)
def test_a_wrong_scale_or_code_is_named(options, message):
    with pytest.raises((DataError, ConfigError), match=message):
        identity(LOANS, **options)


@pytest.mark.parametrize("missing", [999, "999", ["months=999", "sex=999"], {"months,sex": [999.0]}])
@pytest.mark.parametrize("form", [{}, {"sep": ";", "decimal": ",", "float_format": "%.2f"}, None])
def test_a_code_is_an_empty_cell_at_the_fit_and_for_new_rows(tmp_path, missing, form):
    gone = LOANS.index % 9 == 0
    coded = LOANS.assign(months=LOANS.months.mask(gone, 999) * 1.0, sex=LOANS.sex.mask(gone, "999"))
    twin = prepare(LOANS.assign(months=LOANS.months.mask(gone), sex=LOANS.sex.mask(gone))).dataset
    source = coded if form is None else saved(tmp_path, coded.to_csv(index=False, **form))
    assert identity(source, missing=missing) == twin.data_id
    encoder = stored(source, missing=missing)
    assert_array_equal(new_points(source, encoder), twin.points)
    assert_array_equal(encoded(encoder, coded).points, twin.points)
    assert_array_equal(new_points(source, twin.encoder, missing=missing), twin.points)


def test_new_rows_cannot_change_a_scale():
    with pytest.raises(ConfigError, match="--ordered differs from how the model reads 'plan'"):
        new_points(LOANS, stored(LOANS), ordered="plan=P1,P2,P3")


AGES = RNG.integers(18, 81, 200)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*AGES, *[999] * 9], ["999"]),
        ([*AGES, 88, *[998, 999] * 5], ["998", "999"]),
        ([*AGES, *[99] * 9], ["99"]),
        ([*AGES, *[-1, -9] * 5], ["-9", "-1"]),
        ([*AGES % 5 + 1, *[9] * 9], ["9"]),
        ([*AGES, 99999], []),
        ([*AGES, 99], None),
        ([*range(100)] * 6, None),
        ([*range(10)] * 6, None),
        ([*range(-3, 8)] * 6, None),
        ([199, 299, 499, 999] * 9, None),
        ([*AGES, *[1000] * 9], None),
    ],
)
def test_codes_are_found_and_rare_ones_are_not_quoted(values, codes):
    findings = codes_in(prepare(pd.DataFrame({"v": values}), Roles(as_is=True)).dataset)
    assert [finding.details["codes"]["v"] for finding in findings] == ([] if codes is None else [codes])
    if codes:
        assert not codes_in(
            prepare(pd.DataFrame({"v": values}), options=ReadOptions(**pasted(findings[0].message))).dataset
        )
    assert "99999" not in str(findings)


@pytest.mark.parametrize("suffix", ["sav", "zsav", "dta"])
def test_spss_and_stata_files_bring_their_labels_and_missing_codes(tmp_path, suffix):
    pyreadstat = pytest.importorskip("pyreadstat")
    gone, days = LOANS.index % 9 == 0, pd.Timestamp("2020-01-01") + pd.to_timedelta(LOANS.amount, "D")
    twin = LOANS.assign(months=LOANS.months.mask(gone), liking=STEPS.food, day=days)
    coded = twin.assign(
        sex=(LOANS.sex == "M") + 1,
        months=LOANS.months.astype(object).mask(gone, "a") if suffix == "dta" else LOANS.months.mask(gone, 999),
    )
    labels = {"sex": {1: "F", 2: "M"}, "liking": {1: "not at all", 5: "very much"}}

    def written(frame):
        if suffix == "dta":
            pyreadstat.write_dta(frame, path, variable_value_labels=labels, missing_user_values={"months": ["a"]})
        else:
            pyreadstat.write_sav(
                frame, path, variable_value_labels=labels, missing_ranges={"months": [999]}, compress=suffix == "zsav"
            )
        return path

    path = tmp_path / f"loans.{suffix}"
    assert identity(written(coded)) == identity(twin)
    encoder, ends = stored(path), coded.liking == 5
    assert_array_equal(new_points(written(coded[ends]), encoder), prepare(twin).dataset.points[ends])
    with pytest.raises(DataError, match="cannot be read as"):
        prepare(saved(tmp_path, path.read_bytes()[:300], path.name))


@pytest.mark.parametrize("encoding", ["latin-1", "cp1252", "iso8859_15"])
def test_a_stata_file_takes_pythons_names_of_encodings(tmp_path, encoding):
    pytest.importorskip("pyreadstat")
    towns = LOANS.assign(town=np.resize(["Nîmes", "Köln"], len(LOANS)))
    towns.to_stata(tmp_path / "loans.dta", write_index=False, version=114)
    assert set(read_table(tmp_path / "loans.dta", ReadOptions(encoding=encoding)).columns["town"].texts.tolist()) == {
        "Nîmes",
        "Köln",
    }


def test_an_old_stata_file_is_read_or_names_the_extra(tmp_path, monkeypatch):
    shares = LOANS.assign(share=LOANS.months / 100)
    shares.astype({"share": "float32"}).to_stata(tmp_path / "loans.dta", write_index=False, version=114)
    pytest.importorskip("pyreadstat")
    assert identity(tmp_path / "loans.dta") == identity(shares)
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(DataError, match=r"Stata.*rai-tracker\[stats\]"):
        prepare(tmp_path / "loans.dta")


MANY = np.resize([f"{one}{two}son" for one in ("Ba", "Ko", "Ze", "Vu") for two in ("mu", "ti", "ne", "so")], 60)
NUMBERED = pd.Series(LOANS.index % 20).astype(str)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        *((heading, MANY) for heading in ("first_name", "Surname", "last", "Name", "CustomerName", "Prénom", "Street")),
        ("Last Name", np.resize(MANY[:4], 60)),
        ("q7", MANY + "@example.org"),
        ("where", NUMBERED + " Mill Road"),
        ("Mobile", 7_700_900_000 + LOANS.amount),
    ],
)
def test_personal_details_are_left_out_with_a_note(heading, cells):
    frame = LOANS.assign(**{heading: cells})
    read = prepare(frame)
    assert read.dataset.data_id == identity(LOANS)
    assert any(note.startswith(f"Left out {heading!r}: it looks like") for note in read.notes)
    assert prepare(frame, Roles(features=(heading,))).dataset.features == tuple(frame.drop(columns="sex"))
    assert prepare(frame, space=Space(encoding="thesis")).dataset.features == tuple(frame)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("address", LOANS.plan),
        ("Name", LOANS.plan),
        ("email", LOANS.months > 30),
        ("product_name", MANY),
        ("last", LOANS.months),
        ("mobile", LOANS.amount),
    ],
)
def test_ordinary_columns_under_such_headings_stay(heading, cells):
    assert heading in prepare(LOANS.assign(**{heading: cells})).dataset.features


CONTACTS = pd.DataFrame(
    {
        "name": MANY + " " + MANY[::-1] + [*"abcdefghijklmno"] * 4,
        "mail": MANY + LOANS.index.astype(str) + "@example.org",
        "key": [f"C{row:03}" for row in range(60)],
        "seen": pd.date_range("2030-01-01", periods=60).astype(str),
        "town": ["Wells", *np.resize(["Bath", "York"], 59)],
        "sex": LOANS.sex,
    }
)


@pytest.mark.parametrize("columns", ["name sex", "name mail", "name key", "name seen", "name mail key town sex"])
def test_text_columns_without_a_header_never_give_a_person_as_their_names(tmp_path, columns):
    table = CONTACTS[columns.split()]
    with pytest.raises(DataError, match=r"looks like data.*--header-rows 0") as refusal:
        prepare(saved(tmp_path, rows(table)))
    assert table.name[0] not in str(refusal.value)
    assert list(read_table(saved(tmp_path, table), ReadOptions()).columns) == list(table)


def test_a_heading_that_is_also_an_answer_stays_a_heading(tmp_path):
    table = CONTACTS[["name", "sex"]].assign(Yoga=np.resize(["Yoga", ""], 60), Other=np.resize(["Other", "No"], 60))
    assert list(read_table(saved(tmp_path, table), ReadOptions()).columns) == list(table)


@pytest.mark.parametrize("separator", ["\t", ",", ";", " "])
@pytest.mark.parametrize("names", [LOANS.index * 2 + 5, "p" + LOANS.index.astype(str)], ids=["numbers", "words"])
def test_rs_row_names_have_no_heading(tmp_path, separator, names):
    text = LOANS.set_axis(names).to_csv(sep=separator, quoting=2, index_label=False)
    assert identity(saved(tmp_path, text)) == identity(LOANS)


def test_rs_bare_na_is_a_gap_and_its_quoted_one_is_namibia(tmp_path):
    table = LOANS.assign(sex=LOANS.sex.mask(LOANS.index < 9), country=np.resize(["NA", "ZA", None, "BW"], 60))
    path = saved(tmp_path, table.to_csv(index=False, quoting=2, na_rep="~").replace('"~"', "NA"))
    twin = prepare(table).dataset
    assert identity(path) == twin.data_id
    assert_array_equal(new_points(path, stored(path)), twin.points)
    [chunk] = read_chunks(path, ReadOptions(), stored(path))
    assert chunk.original["sex"].to_pylist() == list(table.sex.fillna("NA"))


@pytest.mark.parametrize("zero", [" $ -   ", "$-", "- €", "£ –"])
def test_an_accountants_dash_is_zero_and_a_bare_one_a_gap(zero):
    written = LOANS.assign(amount=[zero, "-", *(f" $ {amount:,.2f} " for amount in LOANS.amount[2:])])
    assert identity(written) == identity(LOANS.assign(amount=[0, None, *LOANS.amount[2:]]))


@pytest.mark.parametrize("version", [5, 8])
def test_a_sas_transport_file_is_read(tmp_path, version):
    pyreadstat = pytest.importorskip("pyreadstat")
    table = LOANS.assign(months=LOANS.months.mask(LOANS.index < 5))
    pyreadstat.write_xport(table, tmp_path / "loans.xpt", file_format_version=version)
    assert identity(tmp_path / "loans.xpt") == identity(table)


def test_a_sas_data_set_goes_to_its_reader_or_names_the_extra(tmp_path, monkeypatch):
    path = saved(tmp_path, bytes(12) + bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011") + bytes(99))
    pytest.importorskip("pyreadstat")
    with pytest.raises(DataError, match="cannot be read as SAS data"):
        prepare(path)
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(DataError, match=r"SAS.*rai-tracker\[stats\]"):
        prepare(path)
