"""Each shortcut in reading against the plain way."""

import re
import threading
from collections import Counter
from contextlib import closing

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from rai_tracker.data.encoding import fitting
from rai_tracker.data.files import numerals, separators
from rai_tracker.data.files.cells import Cells, holds_character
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
    lines[9_000], lines[25_000] = "1,2,3", "4"
    before = set(threading.enumerate())
    with pytest.raises(DataError, match="row 9001 has 3 cells"):
        prepare(saved(tmp_path, "\n".join(lines)))
    assert set(threading.enumerate()) <= before


def test_results_and_errors_come_in_their_order():
    texts = ["1", "2", "x", "y"]
    for results in (in_threads(int, texts), ahead(map(int, texts), 3)):
        assert [next(results), next(results)] == [1, 2]
        with pytest.raises(ValueError, match="'x'"):
            next(results)


def test_no_more_is_fetched_than_was_allowed():
    numbers = iter(range(10))
    with closing(ahead(numbers, 2)) as fetched:
        assert next(fetched) == 0
    assert next(numbers) == 3


@pytest.mark.parametrize("texts", ["12x", "12x4"])
def test_work_behind_keeps_its_order_and_stops_at_an_error(texts):
    done = []
    with pytest.raises(ValueError, match="'x'"), behind(lambda text: done.append(int(text))) as start:
        list(map(start, texts))
    assert done == [1, 2]
