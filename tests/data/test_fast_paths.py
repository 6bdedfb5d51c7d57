"""Each shortcut in reading against the plain way."""

import re
import threading
from collections import Counter
from contextlib import closing
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from rai_tracker.data.columns.values import Reading, count_missing, is_missing
from rai_tracker.data.encoding import fitting
from rai_tracker.data.files import body, numerals, separators
from rai_tracker.data.files import cells as cells_module
from rai_tracker.data.files.cells import Cells, holds_character
from rai_tracker.data.files.parsing import Parser
from rai_tracker.data.files.table import Batch
from rai_tracker.data.prepare import prepare
from rai_tracker.data.threads import ahead, behind, in_threads
from rai_tracker.errors import DataError
from tests.data.people import people, saved

SIGNS = '$ € £ US$ R$ USD EUR GBP CHF JPY CAD AUD INR SEK NOK DKK PLN kr kr. zł Kč % − – - + ( ) \' =" " 1 20 . , e V'


@given(cells=st.lists(st.text("ab=＝－é\n", max_size=3), min_size=1), signs=st.text("a=＝＋é\n", max_size=3))
def test_characters_are_found_as_in_text(cells, signs):
    assert holds_character(pa.array(cells), signs) == any(sign in "".join(cells) for sign in signs)


@given(words=st.lists(st.sampled_from("abcdefghijkl"), max_size=40))
def test_cells_are_counted_as_a_counter_does(words):
    cells = Cells("", pa.array(words, pa.string())).scanned()
    assert dict(zip(cells.texts.to_pylist(), cells.counts, strict=True)) == Counter(words)


@pytest.mark.parametrize("kinds", [0, 1, 126, 127, 128, 300])
def test_a_column_of_mostly_one_text_is_coded_as_any_other(kinds):
    words = np.full(20_000, "No", object)
    words[np.random.default_rng(0).permutation(20_000)[: 3 * kinds]] = [str(kind or "") for kind in range(kinds)] * 3
    array = pa.array(["left out", *words])[1:]
    assert cells_module._is_mostly_its_first(array)
    cells, (codes, texts) = Cells("", array), pd.factorize(words)
    assert cells.texts.to_pylist() == texts.tolist()
    assert_array_equal(cells.codes, codes)
    assert_array_equal(cells.counts, np.bincount(codes))


@pytest.mark.parametrize(("size", "most"), [(1, 0), (5, 4), (127, 100), (128, 100), (5, 125), (5, 126), (300, 299)])
def test_codes_are_translated_as_an_index_does(size, most):
    random = np.random.default_rng(size)
    lookup, codes = [most, *random.integers(-1, most + 1, size - 1).tolist()], random.integers(-1, size, 20_000)
    assert_array_equal(cells_module.recoded(lookup, codes), np.array(lookup)[codes])


@pytest.mark.parametrize("first", ["", None, "+1", "-.5", ".5", "NaN", "-nan(ind)", "Infinity", "No", " 1", "e5", "١"])
def test_no_column_of_plain_numbers_is_turned_away_by_its_first_cell(monkeypatch, first):
    quick = cells_module.plain_numbers(pa.array([first, "2"]))
    monkeypatch.setattr(cells_module, "_MAY_BE_PLAIN", re.compile(""))
    assert_array_equal(quick, cells_module.plain_numbers(pa.array([first, "2"])))


@given(
    cells=st.lists(st.sampled_from(["7", "a7", "id", " id", "", "-", " ", "é", None])), name=st.sampled_from(["id", ""])
)
def test_the_look_at_bare_ids_misses_no_empty_row_or_header(cells, name):
    batch = Batch(names=[name], arrays=[pa.array(cells, pa.string())], rows=np.arange(len(cells)))
    assert body._may_hold_other_rows(batch) == any(
        cell.strip() in ("", "-", name) for cell in cells if cell is not None
    )


ODD_LINES = ["", "1", "1,2,3", '"a\n,b",c', '5" tall,x', "\ufeffa,b", ",", "a,b\rc,d"]


def parsed(batches_of):
    aside = {}
    batches = list(batches_of(lambda row, text: aside.setdefault(row, text) is not None))
    return [row for batch in batches for row in batch.to_pylist()], aside


@given(
    odd=st.dictionaries(st.integers(3, 79), st.sampled_from(ODD_LINES), max_size=3),
    skip=st.integers(0, 3),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    is_ended=st.booleans(),
    block=st.integers(100, 900),
)
def test_lines_parsed_on_two_cores_are_those_parsed_in_order(tmp_path_factory, odd, skip, newline, is_ended, block):
    path = tmp_path_factory.mktemp("lines") / "table.csv"
    lines = [odd.get(row, f"{row},é{row % 7}") for row in range(80)]
    path.write_bytes((newline.join(lines) + newline * is_ended).encode())
    plain = parsed(partial(Parser(separator=",", width=2, block=2**20)._in_order, path, 0, skip))
    assert parsed(partial(Parser(separator=",", width=2, block=block).batches, path, skip)) == plain


def test_only_the_lines_from_the_first_quote_on_wait_for_each_other(tmp_path, monkeypatch):
    starts, in_order = [], Parser._in_order
    monkeypatch.setattr(Parser, "_in_order", lambda *given: starts.append(given[2]) or in_order(*given))
    for ending in ("", '"a",b\n'):
        (path := tmp_path / "table.csv").write_text("1,2\n" * 1000 + ending)
        rows, _ = parsed(partial(Parser(separator=",", width=2, block=100).batches, path, 0))
        assert len(rows) == 1000 + bool(ending)
    assert len(starts) == 1
    assert 3800 < starts[0] < 4000


@pytest.mark.parametrize(
    ("numbers", "kind"),
    [
        ([0, 1] * 1500, "category"),
        ([0, 1] * 1500 + [2], "number"),
        ([None] * 2000 + [0, 1] * 10, "category"),
        (list(range(3000)), "id"),
        ([*range(3000), 7], "number"),
        (list(range(-1, 3000)), "number"),
        ([row + 0.5 for row in range(3000)], "number"),
    ],
)
def test_a_columns_kind_rests_on_all_of_its_rows(numbers, kind):
    frame = pd.DataFrame({"amount": numbers, "other": np.arange(len(numbers)) % 7})
    assert prepare(frame).columns[0].kind == kind


@given(cells=st.lists(st.sampled_from(["", "?", " ", "1", "1.0", "2"]), min_size=1))
def test_missing_values_are_counted_as_row_by_row(cells):
    for reading in (Reading(kind="number"), Reading(kind="category"), Reading(kind="category", numeric=True)):
        values = reading.read(Cells("answer", pa.array(cells)))
        assert count_missing(values) == is_missing(values).sum() == sum(not cell[:1].isdigit() for cell in cells)


@given(numbers=st.lists(st.floats(-1e150, 1e150) | st.sampled_from([0.0, -0.0, 1.0]), min_size=1))
def test_the_median_is_numpys_to_the_bit(numbers):
    assert fitting._median(np.array(numbers)).hex() == float(np.median(numbers)).hex()


@given(text=st.text('",;\t|\na ', max_size=20))
def test_only_a_quote_at_the_start_of_a_cell_opens_it(text):
    assert separators._QUOTED.sub("x", text) == re.sub(r'(?<![^,;\t|\n])"(?:[^"]|"")*"', "x", text)


@pytest.mark.parametrize("form", ["{}12", "12{}", "{} 12", "{}12)", '{}12"'])
def test_no_rewrite_that_applies_is_skipped(monkeypatch, form):
    def read():
        return [numerals.parse_numbers(pa.array([form.format(sign)]), ".") for sign in SIGNS.split()]

    quick = read()
    monkeypatch.setattr(numerals, "_MAY_BE_REWRITTEN", "")
    assert_array_equal(quick, read())


@pytest.mark.parametrize("threads", [1, 5])
def test_the_number_of_threads_changes_nothing(tmp_path, monkeypatch, threads):
    path = saved(tmp_path, pd.concat([people()] * 20))
    monkeypatch.setattr("rai_tracker.data.encoding.blocks._BLOCK_BYTES", 1)
    usual = prepare(path)
    for module in ("threads", "encoding.encoder"):
        monkeypatch.setattr(f"rai_tracker.data.{module}.THREADS", threads)
    other = prepare(path)
    assert (other.notes, other.columns, other.dataset.data_id) == (usual.notes, usual.columns, usual.dataset.data_id)
    assert_array_equal(other.dataset.points, usual.dataset.points)


def test_the_first_fault_is_named_though_the_parser_is_further(tmp_path):
    lines = ["pay,team", *(f"{row},{'a' * 150}" for row in range(30_000))]
    lines[15_000], lines[29_000] = "1,2,3", "4"
    before = set(threading.enumerate())
    with pytest.raises(DataError, match="row 15001 has 3 cells"):
        prepare(saved(tmp_path, "\n".join(lines)))
    assert set(threading.enumerate()) <= before


def test_results_and_errors_come_in_their_order():
    texts = ["1", "2", "x", "y"]
    with ahead(map(int, texts), 3) as fetched:
        for results in (in_threads(int, texts), fetched):
            assert [next(results), next(results)] == [1, 2]
            with pytest.raises(ValueError, match="'x'"):
                next(results)


def test_no_more_is_fetched_than_was_allowed():
    numbers = iter(range(10))
    with ahead(numbers, 2) as fetched:
        assert next(fetched) == 0
    assert next(numbers) == 3


def test_no_more_tasks_are_taken_than_was_allowed():
    numbers = iter(range(10))
    with closing(in_threads(str, numbers, most_ahead=2)) as results:
        assert next(results) == "0"
    assert next(numbers) == 3


@pytest.mark.parametrize("texts", ["12x", "12x4"])
def test_work_behind_keeps_its_order_and_stops_at_an_error(texts):
    done = []
    with pytest.raises(ValueError, match="'x'"), behind(lambda text: done.append(int(text))) as start:
        list(map(start, texts))
    assert done == [1, 2]
