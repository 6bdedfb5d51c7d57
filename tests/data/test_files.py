import gzip

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError
from tests.data.people import ROLES, people, saved

P = people()
CSV = P.to_csv(index=False, lineterminator="\n")
LINES = CSV.splitlines(keepends=True)


def with_cell(column, cell):
    return P.assign(**{column: P[column].astype(str).mask(P.index == 4, cell)})


TWINS = {
    "clean": CSV,
    **{encoding: CSV.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")},
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "gzip": gzip.compress(CSV.encode()),
    "european": P.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "month_names": P.to_csv(index=False, sep="\t", date_format="%b %d, %Y"),
    "signs": P.assign(income=P.income.map("${:,.2f}".format), share=P.share.map("{}%".format)),
    "quoted": P.to_csv(index=False, quoting=1),
    "title_and_footnote": f"Staff, 2024\n\n{CSV}\nSource: payroll\n",
    "total": CSV + "Total,,,99,,,\n",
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
    "repeats 'sex'": CSV.replace("city", "sex"),
    "row 82 repeats the header": CSV + CSV,
    "row 6.*'income'.*infinite": with_cell("income", "inf"),
    "row 6.*'income'.*'lots'": with_cell("income", "lots"),
    "row 2.*--date-order": P.assign(joined="01/02/2024"),
    "row 2.*--decimal": P[["sex"]].assign(pay=[f"1,{n:03}" for n in range(80)]).to_csv(sep=";", index=False),
    "row 2 is not one whole JSON": '{"a": 1}\n{"a"',
}


@pytest.mark.parametrize("form", TWINS)
def test_a_saved_form_equals_its_clean_twin(tmp_path, form):
    assert prepare(saved(tmp_path, TWINS[form]), ROLES).dataset.data_id == prepare(P, ROLES).dataset.data_id


def test_archives_and_a_sheet_that_starts_at_b3(tmp_path):
    P.to_csv(tmp_path / "p.zip", index=False)
    P.to_excel(tmp_path / "p.xlsx", sheet_name="Staff", startrow=2, startcol=1, index=False)
    assert len({prepare(source).dataset.data_id for source in (P, tmp_path / "p.zip", tmp_path / "p.xlsx")}) == 1
    with pytest.raises(DataError, match="Did you mean 'Staff'"):
        prepare(tmp_path / "p.xlsx", options=ReadOptions(sheet="Staf"))
    with pytest.raises(DataError, match="does not exist"):
        prepare(tmp_path / "absent.csv")


@pytest.mark.parametrize("message", REFUSED)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, message):
    with pytest.raises(DataError, match=message):
        prepare(saved(tmp_path, REFUSED[message]))


@pytest.mark.parametrize(("key", "limit"), [("max_rows", 50), ("max_columns", 5), ("max_unpacked_mb", 0)])
def test_a_limit_names_its_key(tmp_path, key, limit):
    with pytest.raises(DataError, match=f"data.{key}"):
        prepare(saved(tmp_path, TWINS["gzip"]), options=ReadOptions(**{key: limit}))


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
