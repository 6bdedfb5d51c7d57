"""Figures and lists as findings and reports write them."""

import math
from collections.abc import Sequence


def listed(names: Sequence[str], most: int = 8) -> str:
    """`a, b and c`, or `a, b and 5 more`."""
    parts = [*names[:most], f"{len(names) - most} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def percent(share: float) -> str:
    """Never 0% for someone, nor 100% for not quite everyone."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.095 or 0.99 < share < 1 else f"{share:.0%}"


def rounded_down(number: float) -> str:
    """Two decimals for a figure that is said to be under a limit, and must not round up to it."""
    return f"{math.floor(number * 100 + 1e-9) / 100:.2f}"


def beside(number: float, *bounds: float, decimals: int = 2) -> str:
    """With as many more decimals as keep the figure on its own side of each bound."""
    while decimals < 9 and any((round(number, decimals) < b) != (number < b - 1e-9) for b in bounds):
        decimals += 1
    return f"{number:.{decimals}f}"


def shortened(name: str, most: int = 40) -> str:
    """A column's name within a sentence. Long ones often differ only at their end."""
    return name if len(name) <= most else f"{name[: most - 15]}...{name[-12:]}"
