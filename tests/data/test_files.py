import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rai_tracker.data.chunks import read_chunks
from rai_tracker.data.files.sources import read_table
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import ConfigError, DataError
from tests.data.people import ROLES, people, saved

P = people()
CSV = P.to_csv(index=False, lineterminator="\n")
LINES = CSV.splitlines(keepends=True)


def with_cell(column, cell):
    return P.assign(**{column: P[column].astype(str).mask(P.index == 4, cell)})


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


TWINS = {
    "clean": CSV,
    **{encoding: CSV.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")},
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "gzip": gzip.compress(CSV.encode()),
    "zip": zipped(**{"export/people.csv": CSV, "__MACOSX/._people.csv": "x"}),
    "zipped_tsv": zipped(people=P.to_csv(index=False, sep="\t")),
    "spaces": P.astype(str).map(" {} ".format).rename(columns=" {} ".format),
    "decomposed": CSV.replace("ö", "o\u0308").replace("â", "a\u0302"),
    "french": P.assign(income=[f"{pay:,.2f} €".translate({44: "\u202f", 46: ","}) for pay in P.income]),
    "german": P.assign(income=[f"{pay:,.2f}".translate({44: ".", 46: ","}) for pay in P.income]),
    "full_width": with_cell("âge", "".join(chr(0xFF10 + int(digit)) for digit in str(P["âge"][4]))),
    "accounting": P.assign(income=[f"({-pay})" if pay < 0 else pay for pay in P.income]),
    "european": P.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "month_names": P.to_csv(index=False, sep="\t", date_format="%b %d, %Y"),
    "commas_in_the_title_and_footnote": "Staff, 2024\n" + P.to_csv(index=False, sep="|") + "\nSource: HR, payroll\n",
    "markdown_fence": f"```csv\n{CSV}```\n",
    "excel_hint": "sep=;\n" + P.to_csv(index=False, sep=";"),
    "signs": P.assign(income=P.income.map("${:,.2f}".format), share=P.share.map("{}%".format)),
    "quoted": P.to_csv(index=False, quoting=1),
    "title_and_footnote": f"Staff, 2024\n\n{CSV}\nSource: payroll\n",
    "total": CSV + "Total,,,99,,,\n",
    "total_and_mean": CSV + "Total,,,99,,,\nMean,41,,9,,,\n",
    "empty_rows": "".join([*LINES[:9], "\n,,,,,,\n", *LINES[9:]]),
    "dashes_below_the_header": "".join([LINES[0], ",-,,-,-,,\n", *LINES[1:]]),
    "empty_column": CSV.replace("\n", ",\n"),
    "index": P.to_csv(),
    "spellings": P.assign(sex=P.sex.mask(P.index < 9, " " + P.sex.str.lower())).rename(columns={"sex": " Sex "}),
    "column_order": P[P.columns[::-1]],
    "parquet": P.to_parquet(),
    "jsonl": P.to_json(orient="records", lines=True, date_format="iso"),
}
REFUSED = {
    "is empty": "",
    "no rows": LINES[0],
    "at least 10": P[:9],
    "damaged or truncated": gzip.compress(CSV.encode())[:-40],
    "row 82 has 2 cells": CSV + "1,2",
    "row 10 has 8 cells": "".join([*LINES[:9], "x," + LINES[9], *LINES[10:]]),
    "never closed": CSV + '1,2,F,3,4,x,"2020',
    "not one whole JSON list": '[{"a": 1}, {"a"',
    "row 82 repeats the header": CSV + CSV,
    "row 6.*'income'.*infinite": with_cell("income", "inf"),
    "row 6.*'income'.*'lots'": with_cell("income", "lots"),
    "row 2.*--date-order": P.assign(joined="01/02/2024"),
    "row 2.*--decimal": P[["sex"]].assign(pay=[f"1,{n:03}" for n in range(80)]).to_csv(sep=";", index=False),
    "Row 1 of people.csv looks like data": "".join(LINES[1:]),
    "must hold exactly one file, but holds: a, b": zipped(a=CSV, b=CSV),
    "people.csv is damaged": zipped(a=CSV)[:-30],
    "csv is damaged or truncated": P.to_parquet()[:-30],
    "line 6 holds a NUL": with_cell("city", "a\0b"),
    "row 3 runs on over": "pay,team\n" + '1.5,a\n2.5,"b\n3.5,c\n4.5,d\n' * 8,
    "'share'.*mix decimal marks": P.assign(share=np.resize(["1.5", "2.5", "2,5"], 80)),
    "is a document or web page": "<html><table></table></html>",
    "row 6.*'joined'.*no date": with_cell("joined", "2021-02-30"),
    "row 2.*'share'.*carry a unit": P.assign(share=P.share.map("{} kg".format)),
    "row 2 is not one whole JSON": '{"a": 1}\n{"a"',
}


@pytest.mark.parametrize("form", TWINS)
def test_a_saved_form_equals_its_clean_twin(tmp_path, form):
    assert prepare(saved(tmp_path, TWINS[form]), ROLES).dataset.data_id == prepare(P, ROLES).dataset.data_id


@pytest.mark.parametrize("marker", ["?", "NA", "n/a", "None", "-", "#N/A", "NaN", "null", " "])
def test_a_marker_among_numbers_is_a_gap(tmp_path, marker):
    twin = prepare(P.assign(share=P.share.mask(P.index == 4))).dataset
    assert prepare(saved(tmp_path, with_cell("share", marker))).dataset.data_id == twin.data_id


def test_options_override_what_the_file_suggests(tmp_path):
    frame = pd.DataFrame(
        {
            "город": np.resize(["Тверь", "Омск, центр"], 12),
            "dose": 1 + np.arange(12) / 8,
            "day": pd.date_range("2024-02-01", periods=12),
        }
    )
    text = frame.to_csv(index=False, sep="~", decimal=",", float_format="%.3f", date_format="%m/%d/%Y")
    path, given = saved(tmp_path, text, encoding="cp1251"), {"encoding": "cp1251", "separator": "~"}
    read = prepare(path, options=ReadOptions(**given, decimal=",", date_order="mdy"))
    assert read.dataset.data_id == prepare(frame).dataset.data_id
    other = prepare(path, options=ReadOptions(**given, decimal=".", date_order="dmy")).dataset.table
    assert (other.dose[1], other.day[0]) == (1125, pd.Timestamp("2024-01-02"))


def test_points_that_could_separate_thousands_are_not_taken_for_plain_numbers(tmp_path):
    pay = 1000 + 37 * np.arange(80)
    frame = P[["sex", "share"]].assign(pay=[f"{amount / 1000:.3f}" for amount in pay])
    read = prepare(saved(tmp_path, frame.to_csv(index=False, sep=";", decimal=",")))
    assert list(read.dataset.table.pay) == list(pay)
    with pytest.raises(DataError, match="--decimal"):
        prepare(saved(tmp_path, frame.drop(columns="share").to_csv(index=False, sep=";")))


@pytest.mark.parametrize(("cells", "mixed"), [("$5 €6 7", True), ("50% 0.6 7%", True), ("$5 6 $7", False)])
def test_mixed_units_get_a_note(cells, mixed):
    notes = prepare(P.assign(share=np.resize(cells.split(), 80))).notes
    assert any("'share' mixes units" in note for note in notes) == mixed


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"encoding": "latin-99"}, "--encoding 'latin-99' is unknown"),
        ({"encoding": "ascii"}, "not ascii text throughout"),
        ({"separator": ";;"}, "--separator must be one character"),
        ({"decimal": ";"}, "--decimal must be"),
        ({"date_order": "ymd"}, "--date-order must be"),
    ],
)
def test_a_wrong_option_is_named(tmp_path, option, message):
    with pytest.raises((DataError, ConfigError), match=message):
        prepare(saved(tmp_path, CSV), options=ReadOptions(**option))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(DataError, match=r"peple.csv does not exist. Did you mean 'people.csv'"):
        prepare(saved(tmp_path, CSV).with_name("peple.csv"))


@pytest.mark.parametrize("form", ["title_and_footnote", "total", "empty_rows", "empty_column"])
def test_nothing_is_skipped_without_a_note(tmp_path, form):
    assert any(note.startswith("Skipped") for note in prepare(saved(tmp_path, TWINS[form])).notes)


@pytest.mark.parametrize("message", REFUSED)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, message):
    with pytest.raises(DataError, match=message):
        prepare(saved(tmp_path, REFUSED[message]))


@pytest.mark.parametrize(("key", "limit"), [("max_rows", 50), ("max_columns", 5), ("max_unpacked_mb", 0)])
@pytest.mark.parametrize("form", ["clean", "gzip", "zip", "parquet", "jsonl"])
def test_a_limit_names_its_key(tmp_path, form, key, limit):
    with pytest.raises(DataError, match=f"data.{key}"):
        prepare(saved(tmp_path, TWINS[form]), options=ReadOptions(**{key: limit}))


@given(
    rows=st.lists(
        st.tuples(st.integers(-(10**7), 10**7), st.sampled_from(["a, b", "x;y", 'q"r', "é", "two\nlines", ""])),
        min_size=12,
        max_size=30,
        unique_by=lambda row: row[0],
    ),
    dialect=st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("|", "."), (",", ",")]),
    encoding=st.sampled_from(["utf-8", "utf-16", "cp1252"]),
    end=st.sampled_from(["\n", "\r\n"]),
    title=st.sampled_from(["", "Export, May\n\n"]),
)
def test_random_tables_in_random_dialects_read_back_equal(tmp_path, rows, dialect, encoding, end, title):
    frame = pd.DataFrame({"pay": [pay / 100 for pay, _ in rows], "team": [team for _, team in rows]})
    text = title + frame.to_csv(index=False, sep=dialect[0], decimal=dialect[1], lineterminator=end)
    assert prepare(saved(tmp_path, text, encoding=encoding)).dataset.data_id == prepare(frame).dataset.data_id


@given(words=st.lists(st.text("aé£✓ãÃ’€$ +~{\x1b男я", min_size=1, max_size=6), min_size=1, max_size=4))
def test_valid_utf8_is_always_utf8(tmp_path, words):
    cells = [f"x{word}x" for word in words] * 12
    table = read_table(saved(tmp_path, "BMI,word\n" + "".join(f"21,{cell}\n" for cell in cells)), ReadOptions())
    assert table.columns["word"].array.to_pylist() == cells


@pytest.mark.parametrize(
    ("encoding", "heading", "towns"),
    [
        ("cp1251", "город", "Казань Самара"),
        ("cp1255", "עיר", "ירושלים חיפה"),
        ("cp1256", "المدينة", "القاهرة الرياض"),
        ("cp874", "จังหวัด", "กรุงเทพ เชียงใหม่"),
        ("gb18030", "城市", "北京 上海"),
        ("cp932", "都道府県", "東京都 北海道"),
        ("cp1250", "miejscowość", "Łódź Kraków"),
        ("cp1252", "Geburtsort", "Köln München"),
        ("cp1252", "Größe", "small large"),
        ("cp1252", "band", "£low £high"),
        ("cp1252", "band", "£20k–£30k £30k–£40k"),
    ],
)
def test_a_code_page_is_read_and_named_with_its_flag(tmp_path, encoding, heading, towns):
    frame = P[["share"]].assign(**{heading: np.resize(towns.split(), 80)})
    read = prepare(path := saved(tmp_path, frame, encoding=encoding))
    assert read.dataset.data_id == prepare(frame).dataset.data_id
    for notes in (read.notes, next(read_chunks(path, ReadOptions(), read.dataset.encoder)).notes):
        assert any(encoding in note and "--encoding" in note for note in notes)


def test_plain_ascii_is_no_guess(tmp_path):
    assert "Read as UTF-8 text." in prepare(saved(tmp_path, P[["sex", "share"]])).notes


def test_a_model_reads_new_files_in_the_code_page_of_its_own(tmp_path):
    frame = pd.DataFrame({"age": np.arange(40) % 17, "spend": [f"£{row * 7.31:.2f}" for row in range(40)]})
    path = saved(tmp_path, frame, encoding="cp1252")
    fitted = prepare(path, options=ReadOptions(encoding="windows-1252")).dataset
    assert prepare(path, encoder=fitted.encoder).dataset.data_id == fitted.data_id == prepare(frame).dataset.data_id
