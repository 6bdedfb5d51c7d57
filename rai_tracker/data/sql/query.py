"""Reading columns in SQL. Every text that can matter is put to the real reader, and its answer written down."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping

import numpy as np
import pyarrow as pa

from rai_tracker.data.columns.dates import LAST_SERIAL, SERIAL_1970, as_numbers, parse_dates
from rai_tracker.data.columns.values import NO_ANSWER, NO_NUMBER, PANDAS_MISSING, Levels, Reading
from rai_tracker.data.files.cells import Cells, cell_text
from rai_tracker.data.files.numerals import parse_numbers
from rai_tracker.data.files.options import ONE_SEPARATOR, Option, option_list
from rai_tracker.data.files.text import find_name, fold
from rai_tracker.data.sql.dialects import find_dialect
from rai_tracker.data.sql.spelling import folded, stripped
from rai_tracker.data.sql.steps import ROW, Steps
from rai_tracker.errors import ConfigError

_LARGEST = 1e150
_UNSEEN = "\0"
"""The key of no category."""


class Query(Steps):
    """Each reader gives the name of a working column. A row with a cell that cannot be read gets no cluster."""

    def __init__(self, dialect: str, readings: Mapping[str, Reading], options: Iterable[Option] = ()) -> None:
        super().__init__(find_dialect(dialect))
        self.readings = readings
        self._options = {option.column: option for option in options}
        self._read: dict[str, None] = {}
        self.unreadable: dict[str, str] = {}

    def values(self, column: str) -> str:
        """A number, a date's days since 1970, or a scale's step from 1."""
        if (reading := self.readings[column]).order:
            return self._steps(column, reading)
        if reading.kind == "date":
            return self._days(column, reading)
        value, self.unreadable[column] = self._number(column)
        return value

    def _days(self, column: str, reading: Reading) -> str:
        if reading.serial:
            serial = self._number(column)[0]
            is_day = f"{serial} > 0 AND {serial} <= {LAST_SERIAL}"
            value = self.let(column, self.case([(is_day, f"{serial} - {SERIAL_1970}")]))
        else:
            value = self.let(column, self._cell(column, self.dialect.days))
        self.unreadable[column] = self._is_stray(column, value)
        codes = as_numbers(parse_dates(pa.array(reading.missing, pa.string()), reading.date_order))
        return self._without(column, value, codes)

    def _steps(self, column: str, reading: Reading) -> str:
        gaps = [*NO_NUMBER, *with_decimals(map(fold, reading.missing))]
        words = list(dict.fromkeys([*with_decimals(map(fold, reading.order)), *gaps]))
        spelled = self.let(column, folded(self, column, self._text(column), words, reading.order))
        steps = np.nan_to_num(np.asarray(reading.read(Cells(column, pa.array(words)))))
        cases = zip(map(self.text, words), map(self.number, steps), strict=True)
        value = self.let(column, self.case(cases, of=spelled))
        self.unreadable[column] = f"{value} IS NULL"
        return self.let(column, f"NULLIF({value}, 0)")

    def codes(
        self, column: str, keys: Iterable[str], labels: Iterable[str], code: Callable[[Levels], np.ndarray]
    ) -> str:
        """What `code` gives each row of a category. `keys` are the values that it may tell apart."""
        if column in self._options:
            return self._tick(self._options[column], code)
        reading, keys = self.readings[column], [key for key in keys if key]
        other = int(code(Levels(np.zeros(1, int), (_UNSEEN,), (_UNSEEN,), np.ones(1, int)))[0])
        spellings = [
            *keys,
            *dict(reading.synonyms),
            *(f"{word}." for word in (*keys, *dict(reading.synonyms)) if reading.periods),
            *(reading.missing if reading.literal else map(fold, reading.missing)),
        ]
        parsed = parse_numbers(pa.array(spellings, pa.string()), ".")

        def coded(texts: list[str]) -> dict[str, int]:
            levels = reading.read(Cells(column, pa.array(texts)))
            assert isinstance(levels, Levels)
            return dict(zip(texts, code(levels).tolist(), strict=True))

        def telling(texts: list[str]) -> dict[str, int]:
            return {text: found for text, found in coded(texts).items() if found != other}

        if reading.numeric and (np.abs(parsed[: len(keys)]) < 2**53).all():
            (value, is_word), found = self._number(column), telling(["", *keys])
            gap = str(found.pop("", other))
            known = self.case([(self.number(float(key)), str(own)) for key, own in found.items()], str(other), of=value)
            return self.let(column, self.case([(is_word, str(other)), (f"{value} IS NULL", gap)], known))
        decimals = (written(float(number)) for number in parsed[np.isfinite(parsed)] for written in (cell_text, str))
        markers = PANDAS_MISSING if reading.literal else NO_NUMBER if reading.numeric else NO_ANSWER
        found = telling(list(dict.fromkeys([*markers, *spellings, *decimals])))
        is_flag = bool(keys) and {key.lower() for key in keys} <= {"true", "false"}
        # How a database writes a boolean, and a day that it keeps as a timestamp.
        aliases = {key.lower(): key for key in keys if is_flag} | {
            f"{key} 00:00:00": key for key in keys if len(key) == 10 and key[4::3] == "--"
        }
        found = {alias: found[key] for alias, key in aliases.items() if key in found} | found
        value = self._text(column, self.dialect.flag if is_flag else None)
        if reading.literal:
            return self.let(column, self._looked_up(stripped(self, value), found, str(other)))
        # Folding takes fifty times as long as a look-up, so only a text that is not spelled as at the fit is folded.
        usual = self.let(column, self._looked_up(value, coded(["", *(labels := list(labels))])))
        unusual = folded(self, column, self.case([(f"{usual} IS NULL", value)]), found, labels)
        return self.let(column, f"COALESCE({usual}, {self._looked_up(self.let(column, unusual), found, str(other))})")

    def _looked_up(self, text: str, codes: Mapping[str, int], otherwise: str = "NULL") -> str:
        return self.case([(self.text(key), str(code)) for key, code in codes.items()], otherwise, of=text)

    def _cell(self, column: str, template: str = "@") -> str:
        self._read[column] = None
        return template.replace("@", self.dialect.reference(ROW, column))

    def _text(self, column: str, template: str | None = None) -> str:
        return f"COALESCE({self._cell(column, template or self.dialect.text)}, '')"

    def _number(self, column: str) -> tuple[str, str]:
        """The value, and the condition that the cell holds something else than a number or a gap."""
        cast = self.let(column, self._seconds(column) or self._cell(column, self.dialect.number))
        # No two databases test for NaN alike, but in none of them does it lie between two numbers.
        value = self.let(column, self.case([(f"ABS({cast}) <= {self.number(_LARGEST)}", cast)]))
        codes = parse_numbers(pa.array(self.readings[column].missing, pa.string()), ".")
        return self._without(column, value, codes), self._is_stray(column, value)

    def _seconds(self, column: str) -> str | None:
        """From a time, an interval or text, all of which a database writes as 02:43:20, or from a number of seconds."""
        if not (clock := self.readings[column].clock):
            return None
        text = self.let(column, f"TRIM({self._text(column)})")

        def number(value: str) -> str:
            return self.let(column, self.dialect.number.replace("@", self.let(column, value)))

        def leading(shape: str) -> str:
            part = f"SUBSTR({text}, 1, LENGTH({text}) - {len(shape)})"
            return number(self.case([(f"{text} LIKE '%_{shape}'", part)]))

        def sixtieths(shape: str) -> str:
            part = f"SUBSTR({text}, LENGTH({text}) - {len(shape) - 2}, 2)"
            value = number(self.case([(f"{text} LIKE '%_{shape}'", part)]))
            return self.case([(f"{value} < 60", value)])

        short = f"(60 * {leading(':__')} + {sixtieths(':__')}) * {60 if clock == 'h:mm' else 1}"
        forms = [
            (f"{text} LIKE '-%'", "NULL"),
            (f"{text} LIKE '%:%:%'", f"3600 * {leading(':__:__')} + 60 * {sixtieths(':__:__')} + {sixtieths(':__')}"),
            (f"{text} LIKE '%:%'", "NULL" if clock == "h:mm:ss" else short),
        ]
        return self.case(forms, number(self.case([(f"{text} NOT LIKE '%:%'", text)])))

    def _tick(self, option: Option, code: Callable[[Levels], np.ndarray]) -> str:
        question = option.question
        texts = [other.text for other in self._options.values() if other.question == question]
        answer = folded(self, question, self._text(question), [*map(fold, texts), *option.gaps, "; , |"], texts)
        for old, new in ONE_SEPARATOR:
            answer = f"REPLACE({self.let(question, answer)}, {self.text(old)}, {self.text(new)})"
        answer = self.let(question, f"';' || {answer} || ';'")
        no, yes, gap = map(str, code(Levels(np.array([0, 1, -1]), ("no", "yes"), ("no", "yes"), np.ones(2, int))))
        is_gap = f"{answer} IN ({', '.join(self.text(option_list(word)) for word in option.gaps)})"
        is_ticked = f"REPLACE({answer}, {self.text(option_list(option.text))}, '') <> {answer}"
        return self.let(option.column, self.case([(is_gap, gap), (is_ticked, yes)], no))

    def _is_stray(self, column: str, value: str) -> str:
        gaps = ", ".join(map(self.text, dict.fromkeys([*NO_NUMBER, *map(fold, self.readings[column].missing)])))
        return f"{value} IS NULL AND LOWER(TRIM({self._text(column)})) NOT IN ({gaps})"

    def _without(self, column: str, value: str, codes: np.ndarray) -> str:
        if not (listed := ", ".join(map(self.number, codes[np.isfinite(codes)]))):
            return value
        return self.let(column, self.case([(f"{value} NOT IN ({listed})", value)]))

    def is_missing(self, column: str) -> str:
        reading = self.readings[column]
        if reading.kind != "category":
            return f"{self.values(column)} IS NULL"
        if column in self._options or reading.missing or reading.numeric:
            return f"{self.codes(column, (), (), lambda levels: levels.codes)} < 0"
        # Only fixed markers can be gaps here, which spares folding a column that the rule may not read.
        return f"LOWER({stripped(self, self._text(column))}) IN ({', '.join(map(self.text, NO_ANSWER))})"

    def placing(self, table: str, cluster: str, names: Mapping[int, str], *, about: str, taken: Collection[str]) -> str:
        """The whole query, under a comment that says what it expects. `taken` are columns that the table has."""
        placed = self.case([(is_stray, "NULL") for is_stray in self.unreadable.values()], cluster)
        query = self.select(self._table(table), placed, lambda value: self._results(value, names, taken))
        return f"{self.header([about], self._results(placed, names, taken))}{query}\n"

    def _table(self, name: str) -> str:
        if not all(parts := str(name).split(".")) or len(parts) > 3:
            raise ConfigError(
                f"--table cannot be {name!r}. Give TABLE, SCHEMA.TABLE or CATALOG.SCHEMA.TABLE, without quotes."
            )
        return self.dialect.reference(*parts)

    def _results(self, placed: str, names: Mapping[int, str], taken: Collection[str]) -> dict[str, str]:
        segment = self.case([(str(number), self.text(name)) for number, name in names.items()], of=placed)
        results = {"cluster": placed, "segment": segment} if names else {"cluster": placed}
        return {f"rai_{name}" if find_name(name, taken) else name: value for name, value in results.items()}

    def header(self, about: Iterable[str], added: Iterable[str]) -> str:
        lines = [
            *about,
            f"It adds {' and '.join(map(commented, added))}: rename any such column of the table's own first.",
            "A row with a cell that cannot be read gets NULL. It expects these columns, with NULL for a gap:",
            *(f"  {commented(column)}: {_expected(self.readings.get(column))}" for column in self._read),
        ]
        return "".join(f"-- {line}\n" for line in lines)


def commented(name: str) -> str:
    """For a comment, which a line break would end, and in which Spark would still substitute."""
    return json.dumps(name, ensure_ascii=not name.isprintable()).replace("${", "\\u0024{")


def _expected(reading: Reading | None) -> str:
    if reading is None:
        return "the ticked options, with ; or , between them"
    if reading.clock:
        return f"a time as {reading.clock}, or a number of seconds"
    if reading.serial:
        return "a spreadsheet's number of a day, such as 45292"
    if reading.order:
        return f"one of {', '.join(map(commented, reading.order))}"
    if reading.kind == "date":
        return "a date or a timestamp, or text such as 2024-12-31; in UTC unless it has a zone"
    return "a number" if reading.kind == "number" or reading.numeric else "text"


def with_decimals(words: Iterable[str]) -> list[str]:
    """A database writes the 2 of a float column as 2.0."""
    return [form for word in words for form in (word, f"{word}.0")[: 1 + word.removeprefix("-").isdigit()]]
