import numpy as np
import pandas as pd
import pytest

from rai_tracker.data.chunks import read_chunks
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError
from tests.data.people import saved

RNG = np.random.default_rng(2)
RATED = pd.DataFrame(
    {
        "rating": RNG.choice(["Good", "Very poor"], 40),
        "stars": np.resize([2, 3, 4, 3], 40),
        "spend": RNG.uniform(10, 900, 40).round(2),
        "sex": RNG.choice(["F", "M"], 40),
    }
)
CSV = RATED.to_csv(index=False)
PEOPLE = [
    "Average,3,120.5,F",
    "Total,4,77,",
    "Average,3,,",
    "Total,,,",
    "mean,,99999,",
    f"Average,3,{RATED.spend.mean():.2f},F",
    "\nVery good,4,,",
    "\nVery poor,,,",
    "Generated lead,3,,",
    "End of term,2,,",
]
FOOTERS = [
    f"Total,120,{RATED.spend.sum():.2f},",
    f'Total,,"${RATED.spend.sum():,.0f}",',
    f"Average,3.0,{RATED.spend.mean():.1f},",
    f"Sum,120,,\nMean,,{RATED.spend.mean()},",
    "Total:,,5,",
    "Source: payroll,,,",
    "(40 rows),,,",
    "\nFor internal use only,,,",
    "\nFor internal use",
]


@pytest.mark.parametrize(("last", "rows"), [*((last, 41) for last in PEOPLE), *((last, 40) for last in FOOTERS)])
def test_a_last_row_is_skipped_only_if_it_can_be_nobody(tmp_path, last, rows):
    path = saved(tmp_path, f"{CSV}{last}\n")
    assert len(prepare(path).dataset) == rows
    chunks = list(read_chunks(path, ReadOptions(), prepare(RATED).dataset.encoder))
    assert len(chunks[0].original) == rows
    assert any("footnote" in note for note in chunks[0].notes) == (rows == 40)


def test_a_workbook_keeps_a_person_above_its_total(tmp_path):
    people = pd.concat([RATED, pd.DataFrame([{"rating": "Average", "stars": 1, "spend": 5.5}])])
    total = pd.DataFrame([{"rating": "Total", "stars": people.stars.sum(), "spend": people.spend.sum()}])
    pd.concat([people, total]).to_excel(tmp_path / "rated.xlsx", index=False)
    assert prepare(tmp_path / "rated.xlsx").dataset.data_id == prepare(people).dataset.data_id


def test_a_total_is_checked_against_all_of_a_long_file(tmp_path):
    body = RATED.to_csv(index=False, header=False) * 3999
    for label, total, rows in (("Total", 120 * 4000, 160_000), ("Total", 120, 160_001)):
        assert len(prepare(saved(tmp_path, f"{CSV}{body}{label},{total},,\n")).dataset) == rows


def test_a_category_of_the_model_is_a_person_even_where_the_sums_agree(tmp_path):
    encoder = prepare(RATED.assign(rating=np.resize(["Basic", "Total"], 40))).dataset.encoder
    path = saved(tmp_path, "rating,stars,spend,sex\nBasic,1,10,F\nBasic,2,20,M\nTotal,3,30,\n")
    assert len(next(read_chunks(path, ReadOptions(), encoder)).original) == 3


def test_a_row_cut_short_is_refused_rather_than_skipped(tmp_path):
    with pytest.raises(DataError, match="row 43 has 2 cells"):
        prepare(saved(tmp_path, f"{CSV}\nVery good,4\n"))


TEAMS = RATED.assign(rating=np.repeat(["East", "North", "South", "West"], 10)).rename(columns={"rating": "team"})


def with_subtotals(label, frame=TEAMS, figure="sum", above=False):
    parts = []
    for team, rows in frame.groupby("team"):
        line = pd.DataFrame([{"team": label.format(team), "spend": round(rows.spend.agg(figure), 2)}])
        parts += [line, rows] if above else [rows, line]
    return pd.concat([*parts, pd.DataFrame([{"team": "Grand Total", "spend": frame.spend.sum()}])])[frame.columns]


@pytest.mark.parametrize(
    "table",
    [
        *map(with_subtotals, ["{} Total", "Total {}", "Subtotal", "SUB-TOTAL:", "Total", "{} Ergebnis"]),
        with_subtotals("{} Total", figure="mean"),
        with_subtotals("{} Total", above=True),
        with_subtotals("{} total", TEAMS[["spend", "sex", "team", "stars"]]),
    ],
)
@pytest.mark.parametrize("form", [{}, {"sep": ";", "decimal": ","}])
def test_subtotals_are_nobody(tmp_path, table, form):
    read = prepare(path := saved(tmp_path, table.to_csv(index=False, **form)))
    assert read.dataset.data_id == prepare(TEAMS).dataset.data_id
    assert any("subtotals, the first in row" in note for note in read.notes)
    assert len(next(read_chunks(path, ReadOptions(), read.dataset.encoder)).original) == 40


@pytest.mark.parametrize(
    "table",
    [
        TEAMS.assign(team=TEAMS.team.mask(TEAMS.index == 20, "Total")),
        TEAMS.assign(team=TEAMS.team.mask(TEAMS.index == 20, "Total")).drop(columns="sex"),
        TEAMS.assign(team=TEAMS.team.mask(TEAMS.index == 20, "North Total")),
        TEAMS.assign(team=np.resize(["Cover", "Cover", "Cover Total"], 40)).drop(columns="sex"),
        TEAMS.assign(team=np.resize(["Partial", "None", "Partial", "Total", "Partial"], 40)).drop(columns="sex"),
    ],
)
def test_a_customer_or_a_plan_named_total_stays(tmp_path, table):
    assert prepare(saved(tmp_path, table)).dataset.data_id == prepare(table).dataset.data_id
