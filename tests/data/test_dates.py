"""Every spelling that parses as a date must also be checked for its order and its century."""

import pandas as pd
import pytest

from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError

EITHER_ORDER = pd.date_range("2024-03-01", periods=12)
ONE_ORDER = pd.date_range("2024-03-07", periods=12)
starts = pytest.mark.parametrize("start", ["", "%a ", "%A, ", "%a\u00a0", "%a  "])
month_first = pytest.mark.parametrize("form", ["%m/%d/%Y", "%m.%d.%Y %H:%M", "%m\u00a0%d\u00a0%Y"])


def prepared(days, form, **options):
    table = pd.DataFrame({"pay": [n**2 + 0.5 for n in range(12)], "joined": [day.strftime(form) for day in days]})
    return prepare(table, options=ReadOptions(**options))


@starts
@month_first
def test_a_proven_order_is_taken(start, form):
    assert list(prepared(ONE_ORDER, start + form).dataset.table["joined"]) == list(ONE_ORDER)


@starts
@month_first
def test_an_open_order_needs_the_flag(start, form):
    with pytest.raises(DataError, match=r"'joined'.*ambiguous.*--date-order"):
        prepared(EITHER_ORDER, start + form)
    assert list(prepared(EITHER_ORDER, start + form, date_order="mdy").dataset.table["joined"]) == list(EITHER_ORDER)


@starts
@pytest.mark.parametrize("form", ["%d/%m/{}", "%d-%b-{}", "%b %d, {}", "%dth %B {}", "%d/%m/{}, %H:%M"])
@pytest.mark.parametrize("year", ["%y", "%Y"])
def test_only_two_digit_years_get_a_note(start, form, year):
    read = prepared(ONE_ORDER, start + form.format(year))
    assert list(read.dataset.table["joined"]) == list(ONE_ORDER)
    assert any("1930 to 2029" in note for note in read.notes) == (year == "%y")
