"""`columns/summary.py` in SQL: the log is grouped, its people are placed, and each row gets its person's cluster."""

from collections.abc import Callable, Collection, Iterable, Mapping

import numpy as np

from rai_tracker.data.columns.summary import ROUNDING, Part, Summary
from rai_tracker.data.columns.values import NO_NUMBER, Levels, Reading
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.data.files.options import Option
from rai_tracker.data.sql.query import Query, commented, with_decimals
from rai_tracker.data.sql.spelling import stripped
from rai_tracker.data.sql.steps import ROW

_EVERYONE = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"


class PeopleQuery(Query):
    """Its rows are people. The readers give a part of the summary, which `_log` makes of the log's rows."""

    def __init__(
        self, dialect: str, readings: Mapping[str, Reading], options: Iterable[Option], summary: Summary
    ) -> None:
        super().__init__(dialect, readings)
        self._summary, self._log = summary, Query(dialect, summary.readings, options)
        self._parts = {part.name: part for part in summary.parts}
        self._aggregates: dict[str, str] = {}
        cell = self.dialect.text.replace("@", self.dialect.reference(ROW, summary.key))
        self._key = stripped(self, f"COALESCE({cell}, '')", inline=True)
        self._person = self._log.let("person", self._key)

    def values(self, column: str) -> str:
        return self._grouped(column, self._aggregate(self._parts[column]))

    def codes(
        self, column: str, keys: Iterable[str], labels: Iterable[str], code: Callable[[Levels], np.ndarray]
    ) -> str:
        part, best = self._parts[column], self.values(column)
        size, places = self.number(len(part.keys)), np.arange(len(part.keys))
        *known, gap = code(Levels(np.append(places, -1), part.keys, part.labels, np.ones_like(places))).tolist()
        place = f"{size} * FLOOR(({best} + {size} - 1) / {size}) - {best}"
        return self.let(column, self.case(zip(map(str, places), map(str, known), strict=True), str(gap), of=place))

    def is_missing(self, column: str) -> str:
        return f"{self.values(column)} IS NULL"

    def _grouped(self, about: str, aggregate: str) -> str:
        return self.let(about, f"{ROW}.{self._aggregates.setdefault(aggregate, f'rai_part_{len(self._aggregates)}')}")

    def _aggregate(self, part: Part) -> str:
        """Of a category, the highest of rows × values − code, from which `codes` takes the code again."""
        log, number = self._log, self.number
        if part.how == "count":
            return "COUNT(*)"
        if part.keys:
            code = log.codes(part.source, part.keys[:-1], part.labels, part.codes)
            if part.how == "commonest":
                rows = log.let(part.source, f"COUNT(*) OVER (PARTITION BY {self._person}, {code})")
                return f"MAX(CASE WHEN {code} >= 0 THEN {rows} * {len(part.keys)} - {code} END)"
            value = self.case([("0", "1e0"), ("1", "0e0")], of=code)
        elif log.readings[part.source].kind == "date":
            value = f"FLOOR({log.values(part.source)})"
        else:
            value = log.values(part.source)
        if part.how == "mean":
            unit = number(10.0**part.decimals)
            return f"FLOOR(AVG({value}) * {unit} + {number(ROUNDING)}) / {unit}"
        if part.how == "since":
            fitted = number(self._summary.last_day)
            last = f"COALESCE(MAX({value}), {fitted})"
            fifth = f"NTH_VALUE({last}, {FEWEST_ROWS}) OVER (ORDER BY {last} DESC {_EVERYONE})"
            return f"{self.greatest([fitted, f'COALESCE({fifth}, {fitted})', last])} - MAX({value})"
        return f"MAX({value}) - MIN({value})" if part.how == "span" else f"MAX({value})"

    def placing(self, table: str, cluster: str, names: Mapping[int, str], *, about: str, taken: Collection[str]) -> str:
        log, source = self._log, self._table(table)
        if strays := [(stray, "1") for stray in log.unreadable.values()]:
            has_stray = self._grouped("stray", f"MAX({self.case(strays, '0')})")
            cluster = self.case([(f"{has_stray} = 1", "NULL")], cluster)
        steps, rows = log.chain(source, "rai_log")
        gaps = ", ".join(map(self.text, [*NO_NUMBER, *with_decimals(self._summary.nobody)]))
        parts = "".join(f",\n    {aggregate} AS {name}" for aggregate, name in self._aggregates.items())
        placed = self.select("rai_people", cluster, lambda value: {"rai_placed_in": value})
        own = self.case([("rai_own.rai_person IS NULL", "-1")], f"rai_own.{self.dialect.reference('rai_placed_in')}")
        results = self._results(own, names, taken)
        added = "".join(f",\n  {value} AS {self.dialect.reference(name)}" for name, value in results.items())
        notes = [about, f"It takes all rows of one {commented(self._summary.key)} together; a row without one gets -1."]
        return (
            f"{log.header(notes + [self._summary.counted_from] * self._summary.counts_days, results)}"
            f"WITH {steps}, rai_people AS (\n  SELECT\n    {self._person} AS rai_person{parts}\n"
            f"  FROM {rows} AS {ROW}\n  WHERE LOWER({self._person}) NOT IN ({gaps})\n  GROUP BY {self._person}\n)\n"
            f"SELECT\n  {ROW}.*{added}\nFROM {source} AS {ROW}\n"
            f"LEFT JOIN (\n{placed}\n) AS rai_own ON rai_own.rai_person = {self._key}\n"
        )
