"""Each shortcut in reading against the plain way."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from rai_tracker.data.columns.values import Reading, count_missing, is_missing
from rai_tracker.data.files import cells as cells_module
from rai_tracker.data.files import numerals, separators
from rai_tracker.data.files.cells import Cells, holds_character
from rai_tracker.data.prepare import prepare
from rai_tracker.errors import DataError
from tests.data.people import saved

SIGNS = '$ € £ US$ R$ USD EUR GBP CHF JPY CAD AUD INR SEK NOK DKK PLN kr kr. zł Kč % − – - + ( ) \' =" " 1 20 . , e V'


@given(cells=st.lists(st.text("ab=＝－é\n", max_size=3), min_size=1), signs=st.text("a=＝＋é\n", max_size=3))
def test_characters_are_found_as_in_text(cells, signs):
    assert holds_character(pa.array(cells), signs) == any(sign in "".join(cells) for sign in signs)


@given(words=st.lists(st.sampled_from("abcdefghijkl"), max_size=40))
def test_cells_are_counted_as_a_counter_does(words):
    cells = Cells("", pa.array(words, pa.string()))
    assert dict(zip(cells.texts.to_pylist(), cells.counts, strict=True)) == Counter(words)


@pytest.mark.parametrize("kinds", [0, 1, 126, 127, 128, 300])
def test_a_column_of_mostly_one_text_is_coded_as_any_other(kinds):
    words = np.full(20_000, "No", object)
    words[np.random.default_rng(0).permutation(20_000)[: 3 * kinds]] = [str(kind or "") for kind in range(kinds)] * 3
    array = pa.array(["left out", *words])[1:]
    cells, (codes, texts) = Cells("", array), pd.factorize(words)
    assert cells.texts.to_pylist() == texts.tolist()
    assert_array_equal(cells.codes, codes)
    assert_array_equal(cells.counts, np.bincount(codes))


@pytest.mark.parametrize(("size", "most"), [(1, 0), (5, 4), (127, 100), (128, 100), (5, 125), (5, 126), (300, 299)])
def test_codes_are_translated_as_an_index_does(size, most):
    random = np.random.default_rng(size)
    lookup, codes = [most, *random.integers(-1, most + 1, size - 1).tolist()], random.integers(-1, size, 20_000)
    assert_array_equal(cells_module.recoded(lookup, codes), np.array(lookup)[codes])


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


def test_the_first_fault_is_named_though_the_parser_is_further(tmp_path):
    lines = ["pay,team", *(f"{row},{'a' * 150}" for row in range(30_000))]
    lines[15_000], lines[29_000] = "1,2,3", "4"
    with pytest.raises(DataError, match="row 15001 has 3 cells"):
        prepare(saved(tmp_path, "\n".join(lines)))
