"""Durations, dates, ticks, orders and spellings: read as their clean twins, or left alone."""

import json
from datetime import time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.chunks import read_chunks
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.prepare import prepare
from rai_tracker.data.settings import ReadOptions, Roles
from rai_tracker.description.describe import describe
from rai_tracker.description.sentences import sentences
from rai_tracker.errors import DataError
from tests.data.people import saved

ROWS = 120
RNG = np.random.default_rng(5)
BASE = pd.DataFrame({"age": RNG.integers(18, 80, ROWS)})
MINUTES = RNG.integers(6 * 60, 23 * 60, ROWS) * 60
RACES = RNG.integers(40 * 60, 80 * 60, ROWS)
DAYS = pd.Series(pd.Timestamp("2015-01-01") + pd.to_timedelta(RNG.integers(0, 3000, ROWS), "D"))
MONTHS, QUARTERS = (DAYS.dt.to_period(unit).dt.start_time for unit in "MQ")
MOMENTS = DAYS + pd.to_timedelta(MINUTES, "s")
OPTIONS = ["Bus", "Car (own, shared)", "Cycling", "On foot", "Train"]
TICKS = RNG.random((ROWS, len(OPTIONS))) < 0.4
TICKS[~TICKS.any(axis=1), 2] = True
IS_YES = RNG.random(ROWS) < 0.5


def clock(seconds, form):
    return (pd.Timestamp("2000-01-01") + pd.to_timedelta(pd.Series(seconds), "s")).dt.strftime(form)


def ticked(separator, options=OPTIONS):
    return [separator.join(np.array(options)[row]) for row in TICKS]


def either(yes, no):
    return np.where(IS_YES, np.resize(yes, ROWS), np.resize(no, ROWS))


def stored(dataset):
    return Encoder.from_dict(json.loads(json.dumps(dataset.encoder.to_dict())))


def points(encoder, frame):
    return encoder.encode(encoder.read(frame, encoder.features)).points


def new_points(source, encoder):
    return np.vstack([encoder.encode(chunk.values).points for chunk in read_chunks(source, ReadOptions(), encoder, 7)])


# Each is a heading, the cells as people write them, and their clean twin.
TWINS = {
    "hours": ("finish", clock(MINUTES + 7, "%H:%M:%S"), MINUTES + 7),
    "long_hours": (
        "worked",
        [f"{s // 900}:{s % 60:02}:00" for s in RACES * 9],
        RACES * 9 // 900 * 3600 + RACES * 9 % 60 * 60,
    ),
    "time_of_day": ("bed", clock(MINUTES, "%H:%M"), MINUTES),
    "am_pm": ("bed", clock(MINUTES, "%I:%M %p"), MINUTES),
    "minutes": ("lap", [f"{s // 60}:{s % 60:02}" for s in RACES], RACES),
    "tenths": ("lap", [f"{s // 600}:{s % 60:02}.5" for s in RACES], RACES // 600 * 60 + RACES % 60 + 0.5),
    "minutes_beside_hours": ("race", clock(RACES, "%H:%M:%S").str.removeprefix("00:"), RACES),
    "pandas": ("stay", pd.to_timedelta(MINUTES * 3, "s").astype(str), MINUTES * 3),
    "words": ("stay", [f"{s // 3600}h {s % 3600 // 60}m" for s in MINUTES], MINUTES),
    "sas": ("day", DAYS.dt.strftime("%d%b%Y").str.upper(), DAYS),
    "sas_moment": ("day", MOMENTS.dt.strftime("%d%b%y:%H:%M:%S"), MOMENTS),
    "form": ("day", (MOMENTS + timedelta(hours=2)).dt.strftime("%Y/%m/%d %I:%M:%S %p GMT+2"), MOMENTS),
    **{form: ("since", MONTHS.dt.strftime(form), MONTHS) for form in ("%b-%Y", "%B %Y", "%b-%y", "%Y-%m", "%m/%Y")},
    "quarters": ("since", DAYS.dt.to_period("Q").astype(str), QUARTERS),
    "serial": ("Start date", (DAYS - pd.Timestamp("1899-12-30")).dt.days, DAYS),
    "serial_moment": ("created_at", (MOMENTS - pd.Timestamp("1899-12-30")) / timedelta(days=1), MOMENTS),
    "yes_no": ("opt_in", either(["y", "YES", "1"], ["N", "false"]), either("Yes", "No")),
    "mostly_digits": ("opt_in", either(["1"] * 30 + ["yes"], ["0"]), either("Yes", "No")),
    "sexes": ("partner", either(["F", "female"], ["Male", "M", "other"]), either("Female", ["Male", "Male", "other"])),
    "period": ("income", either([">50K", ">50K."], "low"), either(">50K", "low")),
    "bare_na": ("plan", either(["basic", "NA"], "plus"), either(["basic", ""], "plus")),
}


@pytest.mark.parametrize("form", TWINS)
def test_a_column_is_read_as_its_clean_twin_and_so_are_new_rows(tmp_path, form):
    heading, cells, clean = TWINS[form]
    table, twin = BASE.assign(**{heading: cells}), prepare(BASE.assign(**{heading: clean})).dataset
    read = prepare(path := saved(tmp_path, table))
    assert read.dataset.data_id == twin.data_id
    encoder = stored(read.dataset)
    assert_array_equal(new_points(path, encoder), twin.points)
    assert_array_equal(points(encoder, table[3:4]), twin.points[3:4])
    assert_array_equal(points(encoder, BASE.assign(**{heading: clean})), twin.points)


@pytest.mark.parametrize("form", ["hours", "%b-%Y", "serial", "yes_no", "period", "bare_na"])
def test_as_is_guesses_nothing(form):
    heading, cells, _ = TWINS[form]
    read = prepare(BASE.assign(**{heading: cells}), Roles(as_is=True, features=("age", heading)))
    assert list(read.dataset.table[heading]) == list(cells)
    assert not read.preparation


@pytest.mark.parametrize("form", ["hours", "serial", "yes_no", "period", "bare_na"])
def test_a_guess_is_listed_with_the_flag_that_undoes_it(form):
    heading, cells, _ = TWINS[form]
    [choice] = prepare(BASE.assign(**{heading: cells})).preparation
    assert (choice.column, choice.undo) == (heading, f"--categorical {heading}" if form != "serial" else "--as-is")


def test_a_workbooks_times_and_durations_are_seconds(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["bed", "stay"])
    for seconds in MINUTES.tolist():
        book.active.append([time(seconds // 3600, seconds // 60 % 60), timedelta(seconds=3 * seconds)])
    book.save(tmp_path / "times.xlsx")
    assert_array_equal(prepare(tmp_path / "times.xlsx").dataset.table, np.c_[MINUTES, 3 * MINUTES])


def test_a_time_that_cannot_be_read_is_named():
    table = BASE.assign(finish=TWINS["hours"][1])
    with pytest.raises(DataError, match=r"row 5.*'DNF'.*--missing finish=DNF"):
        prepare(table.assign(finish=table.finish.mask(table.index == 4, "DNF")))
    with pytest.raises(DataError, match="'59:30', where a time as h:mm:ss is expected"):
        points(stored(prepare(table).dataset), table.assign(finish="59:30"))


COMMENTS = [f"{mood}, but {fault} on day {day}" for day in range(30) for mood in ("Good", "Fine") for fault in "ab"]
SILENT = {
    "ratio": [f"{high}:1" for high in range(2, 14)],
    "Staff ratio": [f"1:{low}" for low in range(10, 40)],
    "share": [f"{part}:{100 - part}" for part in range(5, 100, 5)],
    "slot": ["09:00", "12:30", "18:00"],
    "decade": ["20s", "30s", "40s", "50s"],
    "season": [f"{year}-{(year + 1) % 100:02}" for year in range(2003, 2011)],
    "start_salary": np.arange(30_000, 54_000, 200),
    "spend_to_date": np.arange(30_000, 54_000, 200),
    "joined": np.arange(1990, 2020),
    "comment": COMMENTS,
    "town": ["Paris, TX", "Austin, TX", "Albany, NY", "New York, NY", "Washington", "Seattle, Washington", "Troy, NY"],
    "smokes": ["Yes, daily", "Yes, at times", "No, never", "No, not now", "No"],
    "size": ["S", "M", "L", "F"],
    "children": ["No", "0", "1", "1", "2+"],
    "country": ["NA", "ZA", "BW"],
    "home": ["NA", "ZA", "BW", "ZW"],
    "sales_region": ["NA", "EMEA", "LATAM"],
    "element": ["Na", "Ka", "Mg"],
    "job": ["admin.", "clerk", "St. John"],
    "hour": ["07", "08", "17"],
}


@pytest.mark.parametrize("heading", SILENT)
def test_a_guess_stays_silent_where_it_should(heading):
    table = BASE.assign(**{heading: np.resize(SILENT[heading], ROWS)})
    assert prepare(table).dataset.data_id == prepare(table, Roles(as_is=True)).dataset.data_id


@pytest.mark.parametrize(
    ("heading", "codes"),
    [
        ("Stock code", [*map(str, range(21_000, 21_040)), "85123A", "POST"]),
        ("article", [*map(str, range(21_000, 21_040)), "85123A", "85123B", "84406G"]),
        ("branch_code", ["007", "012", "120", "450"]),
    ],
)
def test_codes_that_look_like_numbers_are_categories(heading, codes):
    assert set(prepare(BASE.assign(**{heading: np.resize(codes, ROWS)})).dataset.table[heading]) == set(codes)


def test_an_amount_with_a_letter_is_no_code():
    with pytest.raises(DataError, match=r"'1200K'.*no number"):
        prepare(BASE.assign(pay=np.resize([*map(str, range(21_000, 21_040)), "1200K"], ROWS)))


SPLIT = BASE.assign(
    **{f"Travel: {name}": np.where(own, "yes", "no") for name, own in zip(OPTIONS, TICKS.T, strict=True)}
)


@pytest.mark.parametrize("separator", [";", ", ", ",", " | "])
def test_each_option_is_a_column_whatever_parts_them_next_month(tmp_path, separator):
    read, twin = prepare(saved(tmp_path, BASE.assign(Travel=ticked(separator)))), prepare(SPLIT).dataset
    assert read.dataset.data_id == twin.data_id
    assert [(choice.column, choice.undo) for choice in read.preparation] == [("Travel", "--categorical Travel")]
    encoder, later = stored(read.dataset), BASE.assign(travel=[f"Tram; {cell.upper()}" for cell in ticked("; ")])
    assert_array_equal(new_points(saved(tmp_path, later), encoder), twin.points)
    assert_array_equal(points(encoder, later[:1]), twin.points[:1])
    assert prepare(later, encoder=encoder).dataset.data_id == twin.data_id


def test_what_few_wrote_under_other_is_no_option_and_is_not_stored():
    cells = [f"{cell};My aunt drives me" if row < 4 else cell for row, cell in enumerate(ticked(";"))]
    dataset = prepare(BASE.assign(Travel=cells)).dataset
    assert dataset.data_id == prepare(SPLIT).dataset.data_id
    assert "aunt" not in json.dumps(dataset.encoder.to_dict())


@pytest.mark.parametrize(
    "options", [["1", "2", "3", "4", "12"], ["Bus", "Car, as driver", "Cycling", "Ferry", "Train"]]
)
def test_options_may_be_numbers_or_hold_the_separator(options):
    table = prepare(BASE.assign(Travel=ticked(",", options))).dataset.table.drop(columns="age")
    assert sorted((table == "yes").to_numpy().T.tolist()) == sorted(TICKS.T.tolist())


@pytest.mark.parametrize(
    ("roles", "features"),
    [
        (Roles(features=("Travel",)), list(SPLIT)[1:]),
        (Roles(drop=("Travel: Bus",)), ["age", *list(SPLIT)[2:]]),
        (Roles(drop=("Travel",)), ["age"]),
        (Roles(sensitive=("Travel",)), ["age"]),
        (Roles(categorical=("Travel",)), ["age", "Travel"]),
    ],
)
def test_a_flag_names_the_question_or_an_option(roles, features):
    assert list(prepare(BASE.assign(Travel=ticked(";")), roles).dataset.features) == features


@pytest.mark.parametrize("form", ["frame", "parquet", "polars"])
def test_an_ordered_category_is_read_as_ordered_reads_it(tmp_path, form):
    levels = ["seed", "sprout", "bush", "tree"]
    words = BASE.assign(stage=np.resize(["tree", "seed", "bush"], ROWS))
    source = table = words.astype({"stage": pd.CategoricalDtype(levels, ordered=True)})
    if form == "parquet":
        table.to_parquet(source := tmp_path / "stages.parquet", row_group_size=50)
    elif form == "polars":
        polars = pytest.importorskip("polars")
        source = polars.from_pandas(words).cast({"stage": polars.Enum(levels)})
    dataset, twin = prepare(source).dataset, prepare(words, options=ReadOptions(ordered={"stage": levels})).dataset
    assert dataset.data_id == twin.data_id
    assert_allclose(new_points(saved(tmp_path, words), stored(dataset)), twin.points)
    assert prepare(table.astype({"stage": pd.CategoricalDtype(levels, ordered=False)})).dataset.data_id != twin.data_id


def test_the_bands_of_pandas_cut_keep_their_order():
    table = BASE.assign(band=pd.cut(MINUTES // 3600, [0, 8, 12, 24]))
    dataset = prepare(table).dataset
    assert_array_equal(dataset.table.band, table.band.cat.codes + 1)


def test_a_sentence_names_a_question_once_for_its_options():
    group = np.arange(ROWS) % 2
    ticks = np.where(group[:, None] == [0, 0, 0, 1, 1], RNG.random(TICKS.shape) < 0.8, RNG.random(TICKS.shape) < 0.1)
    dataset = prepare(BASE.assign(Travel=[";".join(np.array(OPTIONS)[row]) for row in ticks])).dataset
    clustering = Clustering(dataset=dataset, labels=group)
    for text in sentences(clustering, describe(clustering, None)).values():
        assert text.count("Travel: ") == 1 < sum(option in text for option in OPTIONS)


def test_a_model_of_an_earlier_release_makes_none_of_the_guesses(tmp_path):
    table = BASE.assign(finish=np.resize(TWINS["hours"][1][:12], ROWS), opt_in=TWINS["yes_no"][1], Travel=ticked(";"))
    text = table.assign(plan=TWINS["bare_na"][1]).to_csv(index=False, quoting=2).replace('"NA"', "NA")
    dataset = prepare(path := saved(tmp_path, text), Roles(as_is=True)).dataset
    held = dataset.encoder.to_dict()
    held["layout"] = {key: held["layout"][key] for key in ("header_rows", "separator", "repeated")}
    for reading in held["readings"].values():
        for key in ("clock", "serial", "synonyms", "periods"):
            del reading[key]
    assert "NA" in set(dataset.table.plan)
    assert_array_equal(new_points(path, Encoder.from_dict(held)), dataset.points)


@pytest.mark.parametrize("skipped", ["", None, "Not asked", "NA"])
def test_a_skipped_question_is_missing_in_each_option(skipped):
    table = BASE.assign(Travel=[skipped] * 30 + ticked(";")[30:])
    twin = SPLIT.assign(**{name: SPLIT[name].mask(SPLIT.index < 30) for name in SPLIT.columns[1:]})
    dataset = prepare(table).dataset
    assert dataset.data_id == prepare(twin).dataset.data_id
    assert_array_equal(points(stored(dataset), table[:3]), dataset.points[:3])
    assert prepare(table.assign(age=table.age.mask(table.index < 10))).unanswered_rows == 10


@pytest.mark.parametrize("per", ["person", "row"])
def test_one_persons_many_rows_make_no_option(per):
    cells = [f"{cell};Dialysis" if row < 8 else cell for row, cell in enumerate(ticked(";"))]
    read = prepare(BASE.assign(patient_id=100 + np.arange(ROWS) // 8, Travel=cells), Roles(per=per))
    assert "Travel: Bus" in str(read.columns)
    assert "dialysis" not in str([read.dataset.encoder.to_dict(), read.columns, read.notes, read.preparation]).lower()


def test_a_model_holds_no_option_that_it_does_not_read():
    encoder = prepare(BASE.assign(Travel=ticked(";")), Roles(features=("age", "Travel: Bus"))).dataset.encoder
    assert [option.text for option in encoder.layout.options] == ["Bus"]
