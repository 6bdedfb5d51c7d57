import zipfile

import openpyxl
import pandas as pd
import pytest
import xlwt
from openpyxl.chart import BarChart

from rai_tracker.data.chunks import read_chunks
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError
from tests.data.people import ROLES, people, saved

P = people().assign(member=lambda frame: frame.index % 3 == 0)
P["seen"] = (P.joined + pd.to_timedelta(P.index * 1_037, "s")).mask(P.index == 7)
P["share"] = P.share.mask(P.index == 5)


def rows_of(frame):
    return [list(frame.columns), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]


def workbook(path, **sheets):
    """Typed cells, from B3 on."""
    if path.suffix == ".xls":
        book, dated = xlwt.Workbook(), xlwt.easyxf(num_format_str="DD/MM/YYYY hh:mm")
        for name, rows in sheets.items():
            sheet = book.add_sheet(name)
            for row, cells in enumerate(rows, 2):
                for column, cell in enumerate(cells, 1):
                    sheet.write(row, column, cell, dated if isinstance(cell, pd.Timestamp) else xlwt.XFStyle())
    else:
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
            for cells in [[], [], *rows]:
                sheet.append([None, *cells])
    book.save(path)
    return path


@pytest.fixture(params=["xlsx", "xls"])
def path(request, tmp_path):
    return tmp_path / f"staff.{request.param}"


def test_typed_cells_equal_their_csv_twins(path):
    read = prepare(workbook(path, Cover=[["About this export"]], Staff=rows_of(P)), ROLES)
    twin = prepare(saved(path.parent, P), ROLES).dataset
    assert read.dataset.data_id == twin.data_id
    pd.testing.assert_frame_equal(read.dataset.table, twin.table)
    assert read.dataset.table.seen[1] == P.seen[1]
    assert "Read the sheet 'Staff', one of 2; --sheet chooses another." in read.notes


def test_sheet_chooses_another(path):
    workbook(path, Staff=rows_of(P), Leavers=rows_of(P[:30]))
    assert prepare(path, options=ReadOptions(sheet="leavers")).dataset.data_id == prepare(P[:30]).dataset.data_id
    with pytest.raises(DataError, match="Did you mean 'Staff'"):
        prepare(path, options=ReadOptions(sheet="Staf"))


def test_a_fault_is_named_by_the_row_that_the_sheet_shows(path):
    rows = rows_of(P)
    rows[5][3] = "lots"
    with pytest.raises(DataError, match="row 8, the column 'income' holds 'lots'"):
        prepare(workbook(path, Staff=rows))


def test_a_true_fraction_beside_a_typed_comma_is_never_read_as_thousands(path):
    rows = [["dose", "age"], *([1.125 + row, 20 + row % 7] for row in range(20)), ["2,5", 30]]
    with pytest.raises(DataError, match="'dose' holds '2,5'"):
        prepare(workbook(path, Doses=rows))


def test_a_truncated_workbook_is_refused(path):
    path.write_bytes(workbook(path, Staff=rows_of(P)).read_bytes()[:3000])
    with pytest.raises(DataError, match=r"staff.xls.*truncated"):
        prepare(path)


@pytest.mark.parametrize(("key", "limit"), [("max_rows", 50), ("max_columns", 5), ("max_unpacked_mb", 0)])
def test_limits_hold_for_workbooks(path, key, limit):
    with pytest.raises(DataError, match=f"data.{key}"):
        prepare(workbook(path, Staff=rows_of(P)), options=ReadOptions(**{key: limit}))


def test_a_hidden_sheet_is_not_read_unasked(tmp_path):
    with pytest.raises(DataError, match="only 5 rows"):
        prepare(workbook(tmp_path / "p.xlsx", Hidden=rows_of(P), Staff=rows_of(P[:5])))


def test_one_far_cell_is_refused_before_the_grid_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["Z20000"] = "age", 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(DataError, match="more than 5 MB when unpacked"):
        prepare(tmp_path / "far.xlsx", options=ReadOptions(max_unpacked_mb=5))


@pytest.mark.parametrize(
    "first",
    [
        {"Start": [[f"Step {step}: open the next sheet"] for step in range(25)]},
        {"Variables": [[f"field {place}", f"What field {place} means", "text"] for place in range(25)]},
        {"Data dictionary": [[f"field {place}", place, "integer"] for place in range(25)]},
    ],
)
def test_a_cover_sheet_or_a_codebook_is_passed_over(path, first):
    dataset = prepare(workbook(path, **first, Staff=rows_of(P))).dataset
    assert dataset.data_id == prepare(P).dataset.data_id
    few = workbook(path, **first, Staff=rows_of(P[:3]))
    assert len(next(read_chunks(few, ReadOptions(), dataset.encoder)).original) == 3


def test_a_first_sheet_of_worded_answers_is_no_cover(path):
    answers = P[["sex", "city"]][:30]
    read = prepare(workbook(path, Answers=rows_of(answers), Orders=rows_of(P)))
    assert read.dataset.data_id == prepare(answers).dataset.data_id


def merged(path, rows, *ranges):
    book = openpyxl.load_workbook(workbook(path, Staff=rows))
    for cells in ranges:
        book.active.merge_cells(cells)
    book.save(path)
    return path


def test_a_cell_merged_down_holds_for_its_rows_and_an_empty_one_stays_empty(tmp_path):
    table = P[["income", "city", "sex"]].assign(city=["Bath"] * 30 + [None] * 10 + ["York"] * 40)
    read = prepare(merged(tmp_path / "p.xlsx", rows_of(table), "C4:C33", "C44:C83"))
    assert read.dataset.data_id == prepare(table).dataset.data_id
    assert "Filled 68 cells with the value that is merged over them." in read.notes


def test_a_heading_merged_across_the_table_is_nobody(tmp_path):
    rows = rows_of(table := P[["city", "income", "sex"]])
    rows.insert(41, ["Part-timers"])
    assert prepare(merged(tmp_path / "p.xlsx", rows, "B44:D44")).dataset.data_id == prepare(table).dataset.data_id


@pytest.mark.parametrize("top", [0, 4, 60])
@pytest.mark.parametrize("is_left", [False, True])
def test_a_side_table_is_left_out(path, top, is_left):
    side = dict(enumerate([["Figure", "Value"], ["People", 80], ["Mean pay", 41.5]], top))
    beside = [side.get(place, [None, None]) for place in range(81)]
    pairs = zip(beside, rows_of(P), strict=True) if is_left else zip(rows_of(P), beside, strict=True)
    read = prepare(workbook(path, Staff=[[*left, None, *right] for left, right in pairs]))
    assert read.dataset.data_id == prepare(P).dataset.data_id
    assert any("side table in 2 columns" in note for note in read.notes)


def test_a_sparse_column_after_an_empty_one_is_no_side_table(path):
    table = P.assign(claim=P.share.where(P.index % 9 == 0))
    rows = [[*row[:-1], None, row[-1]] for row in rows_of(table)]
    assert prepare(workbook(path, Staff=rows)).dataset.data_id == prepare(table).dataset.data_id


def test_merged_cells_of_an_old_workbook_are_filled(tmp_path):
    sheet = (book := xlwt.Workbook()).add_sheet("Staff")
    for row, cell in enumerate(["share", *P.income]):
        sheet.write(row, 0, cell)
    for first, last, cell in ((0, 0, "city"), (1, 30, "Bath"), (31, 80, "York")):
        sheet.write_merge(first, last, 1, 1, cell)
    book.save(tmp_path / "p.xls")
    assert list(prepare(tmp_path / "p.xls").dataset.table.city) == ["Bath"] * 30 + ["York"] * 50


def test_a_sheet_that_is_empty_or_a_chart_is_passed_over(tmp_path):
    book = openpyxl.load_workbook(path := workbook(tmp_path / "p.xlsx", Blank=[], Staff=rows_of(P), After=[]))
    book.create_chartsheet("Chart").add_chart(BarChart())
    book.save(path)
    assert prepare(path).dataset.data_id == prepare(P).dataset.data_id


def test_an_opendocument_sheet_is_read(tmp_path):
    cell = '<table:table-cell office:value-type="string" office:string-value="{}"/>'.format
    rows = "".join(
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows_of(P[["sex", "income"]])
    )
    with zipfile.ZipFile(tmp_path / "p.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Staff">{rows}</table:table>')
    assert prepare(tmp_path / "p.ods").dataset.data_id == prepare(P[["sex", "income"]]).dataset.data_id
