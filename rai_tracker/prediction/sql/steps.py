"""Working columns, each computed once per row, and the query that keeps them out of its result."""

import re

from sqlglot import exp

from rai_tracker.prediction.sql.dialects import Dialect

_ROW = "rai_row"


class Steps:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.read: dict[str, None] = {}
        """The table's columns that the query needs, in order."""
        self._steps: list[list[exp.Expr]] = []
        self._step_of: dict[str, int] = {}

    def source(self, column: str) -> exp.Expr:
        """One of the table's own columns."""
        self.read[column] = None
        return exp.column(exp.to_identifier(column, quoted=True), _ROW)

    def named(self, about: str, value: exp.Expr) -> exp.Expr:
        """A working column, in the first step after those that it reads."""
        name = f"rai_{len(self._step_of)}_{re.sub('[^a-z0-9]+', '_', about.lower())[:30]}".rstrip("_")
        read = (self._step_of[column.name] for column in value.find_all(exp.Column) if not column.table)
        step = self._step_of[name] = 1 + max(read, default=-1)
        if step == len(self._steps):
            self._steps.append([])
        self._steps[step].append(exp.alias_(value, name, copy=False))
        return exp.column(name)

    def query(self, table: exp.Table, results: dict[str, exp.Expr]) -> exp.Select:
        """The table's columns, and then these."""
        table.set("alias", exp.TableAlias(this=exp.to_identifier(_ROW)))
        if self.dialect.has_except:
            own = exp.Star(except_=[exp.column(name) for name in self._step_of])
            return self._chain(table, [own, *(exp.alias_(value, name, quoted=True) for name, value in results.items())])
        added = (
            self._chain(None, [value]).subquery(exp.to_identifier(name, quoted=True), copy=False)
            for name, value in results.items()
        )
        return exp.select(exp.Column(this=exp.Star(), table=exp.to_identifier(_ROW)), *added, copy=False).from_(table)

    def _chain(self, table: exp.Table | None, results: list[exp.Expr]) -> exp.Select:
        """Without a table, the steps hold only the row of an outer query."""
        query, before = exp.select(*results), table
        for count, columns in enumerate(self._steps, 1):
            step = exp.Select(expressions=[*[exp.Star()] * bool(before), *(column.copy() for column in columns)])
            if before:
                step.from_(before, copy=False)
            if table is None:
                step.limit(1, copy=False)  # Or the planner computes a column again wherever it is read.
            query.with_(f"rai_step_{count}", step, copy=False)
            before = exp.table_(f"rai_step_{count}", alias=_ROW if table else None)
        return query.from_(before, copy=False) if before else query
