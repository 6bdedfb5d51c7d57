"""Small expressions. SQLGlot's own operators copy their operands, which is quadratic in a long sum."""

from collections.abc import Iterable, Sequence
from functools import reduce

from sqlglot import exp

_MOST_TERMS = 50
"""In one chain, as databases limit the depth of an expression."""


def number(value: float) -> exp.Expr:
    """With an exponent unless it is whole, or it would be read as a decimal of limited precision."""
    value = float(value)
    text = str(int(value)) if value.is_integer() and abs(value) < 2**53 else repr(value)
    return exp.Literal(this=f"{text}e0" if "." in text and "e" not in text else text, is_string=False)


def text(value: str) -> exp.Expr:
    return exp.Literal.string(value)


def times(factor: float, value: exp.Expr) -> exp.Expr:
    return exp.Mul(this=number(factor), expression=value.copy())


def total(terms: Sequence[exp.Expr]) -> exp.Expr:
    if len(terms) > _MOST_TERMS:
        parts = (terms[start : start + _MOST_TERMS] for start in range(0, len(terms), _MOST_TERMS))
        return total([exp.Paren(this=total(part)) for part in parts])
    return reduce(lambda left, right: exp.Add(this=left, expression=right), terms) if terms else number(0)


def all_of(conditions: Iterable[exp.Expr]) -> exp.Expr:
    return exp.and_(*conditions, copy=False)


def one_of(value: exp.Expr, options: Iterable[exp.Expr]) -> exp.Expr:
    return exp.In(this=value.copy(), expressions=list(options))


def first_of(cases: Iterable[tuple[exp.Expr, exp.Expr]], otherwise: exp.Expr) -> exp.Expr:
    ifs = [exp.If(this=condition, true=result) for condition, result in cases]
    return exp.Case(ifs=ifs, default=otherwise) if ifs else otherwise
