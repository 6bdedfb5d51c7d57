"""SQL expressions as text, the working columns that compute each once per row, and the query that hides those."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from rai_tracker.data.sql.dialects import Dialect
from rai_tracker.errors import RunError

ROW = "rai_row"
_WORKING_COLUMN = re.compile(r"\brai_\d+\w*")
_MOST_TERMS = 50
"""In one chain or call, as databases limit the depth of an expression and the arguments of a function."""


class Steps:
    """Whatever comes from a user's table enters an expression through `text` or `number` alone."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self._names: dict[str, str] = {}
        self._step_of: dict[str, int] = {}
        self._last_read: dict[str, int] = {}

    def text(self, value: str) -> str:
        return self.dialect.literal(value)

    @staticmethod
    def number(value: float) -> str:
        """With an exponent, or it would be read as an integer or as a decimal of limited precision."""
        written = repr(float(value)).removesuffix(".0")
        written += "" if "e" in written else "e0"
        return f"({written})" if written.startswith("-") else written  # Two minus signs would begin a comment.

    @staticmethod
    def case(cases: Iterable[tuple[str, str]], otherwise: str = "NULL", *, of: str = "") -> str:
        """The result of the first condition that holds; with `of`, of the first value that it equals."""
        whens = " ".join(f"WHEN {condition} THEN {result}" for condition, result in cases)
        return " ".join(filter(None, ["CASE", of, whens, f"ELSE {otherwise} END"])) if whens else otherwise

    def pick(self, code: str, numbers: np.ndarray) -> str:
        """`numbers[code]` for a category, whose last two numbers are for the codes -2 and -1."""
        items = list(map(self.number, np.roll(numbers, 2)))
        if self.dialect.element:
            return self.dialect.element.format(items=", ".join(items), place=f"{code} + 3")
        usual = max(items, key=items.count)
        return self.case([(str(at), item) for at, item in enumerate(items, -2) if item != usual], usual, of=code)

    def total(self, terms: Sequence[str]) -> str:
        return _nested(terms or ["0"], lambda part: "(" + "\n      + ".join(part) + ")")

    def greatest(self, terms: Sequence[str]) -> str:
        return _nested(terms, lambda part: f"{self.dialect.greatest}({', '.join(part)})")

    def let(self, about: str, value: str) -> str:
        """The name of a working column that holds `value`, in the first step after those that it reads."""
        if value not in self._names:
            name = f"rai_{len(self._names)}_{re.sub('[^a-z0-9]+', '_', about.lower())[:20]}".rstrip("_")
            read = [column for column in _WORKING_COLUMN.findall(value) if column in self._step_of]
            step = 1 + max((self._step_of[column] for column in read), default=0)
            self._last_read |= {column: max(step, self._last_read[column]) for column in read}
            self._names[value], self._step_of[name], self._last_read[name] = name, step, step
        return self._names[value]

    def _made_in(self, step: int) -> list[str]:
        return [f"{value} AS {name}" for value, name in self._names.items() if self._step_of[name] == step]

    def chain(self, table: str, name: str) -> tuple[str, str]:
        """The entries of a WITH that add every working column to the table's own, and the name of the last."""
        entries = []
        for step in range(1, max(self._step_of.values()) + 1):
            columns = ",\n    ".join(["*", *self._made_in(step)])
            entries.append(f"{name}_{step} AS (\n  SELECT\n    {columns}\n  FROM {table} AS {ROW}\n)")
            table = f"{name}_{step}"
        return ", ".join(entries), table

    def _of_one_row(self, result: str) -> str:
        """A subquery that computes this working column. Each step keeps only what later ones read."""
        entries, last = [], self._step_of[result]
        for step in range(1, last + 1):
            kept = [name for name, made_in in self._step_of.items() if made_in < step < self._last_read[name]]
            self._check(len(columns := kept + self._made_in(step)), self.dialect.most_columns, "working columns")
            listed, source = ",\n    ".join(columns), f"\n  FROM rai_step_{step - 1}" * (step > 1)
            # Without the limit, a planner would compute a column again wherever it is read.
            entries.append(f"rai_step_{step} AS (\n  SELECT\n    {listed}{source}\n  LIMIT 1\n)")
        return f"\nWITH {', '.join(entries)}\nSELECT {result} FROM rai_step_{last}"

    def select(self, table: str, placed: str, results: Callable[[str], dict[str, str]]) -> str:
        """The table's own columns, and then the `results`, by name, of the one expression `placed`."""
        dialect, placed = self.dialect, self.let("cluster", placed)
        result = "rai_placed.value" if dialect.lateral else placed
        added = "".join(f",\n  {value} AS {dialect.reference(name)}" for name, value in results(result).items())
        if dialect.lateral:
            joined = dialect.lateral.format(query=self._of_one_row(placed))
            return f"SELECT\n  {ROW}.*{added}\nFROM {table} AS {ROW}\n{joined}"
        steps, last = self.chain(table, "rai_step")
        query = f"WITH {steps}\nSELECT\n  * {dialect.without} ({', '.join(self._step_of)}){added}\nFROM {last}"
        self._check(len(self._step_of), dialect.most_columns, "working columns")
        self._check(len(query), dialect.most_characters, "characters")
        return query

    def _check(self, size: int, limit: int | None, what: str) -> None:
        if limit is not None and size > limit:
            raise RunError(
                f"This model's query needs {size:,} {what}, but {self.dialect.name} takes {limit:,}. "
                "Fit a model on fewer columns, or place the rows with `predict`."
            )


def _nested(terms: Sequence[str], joined: Callable[[Sequence[str]], str]) -> str:
    while len(terms) > 1:
        parts = [terms[start : start + _MOST_TERMS] for start in range(0, len(terms), _MOST_TERMS)]
        terms = [joined(part) if len(part) > 1 else part[0] for part in parts]
    return terms[0]
