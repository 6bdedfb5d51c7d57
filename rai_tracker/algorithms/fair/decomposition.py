"""Ways to cut two groups of rows into fairlets. Each gives every row's fairlet, numbered from 0."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from math import ceil

import numpy as np
from scipy.optimize import linear_sum_assignment

EXACT_ROWS = 1000
BLOCK_ROWS = 400
"""Matching takes cubic time, so a table of over `EXACT_ROWS` is matched in blocks of this many near rows."""
SPARE_PARTNERS = 8
"""How many partners beyond its even share a row may take. It keeps the matching small under a very loose ratio."""

PairCosts = Callable[[np.ndarray, np.ndarray], np.ndarray]


def shapes(few: int, many: int, ratio: Fraction) -> np.ndarray:
    """Fairlets by (minority rows, majority rows): p with q while the surplus lasts, one in between, then pairs."""
    p, q = ratio.as_integer_ratio()
    full, surplus = divmod(many - few, q - p) if q > p else (0, 0)
    between = min(p, few - full * p) if surplus else 0
    kinds = [(p, q), (between, between + surplus), (1, 1)]
    return np.repeat(kinds, [full, surplus > 0, few - full * p - between], axis=0)


def plain(group: np.ndarray, ratio: Fraction) -> np.ndarray:
    """Cuts rows in the order given, ignoring where they lie. `group` is a mask of either group."""
    minority = group if 2 * group.sum() <= len(group) else ~group
    sizes = shapes(int(minority.sum()), int((~minority).sum()), ratio)
    fairlets = np.empty(len(group), dtype=np.int64)
    fairlets[minority], fairlets[~minority] = (np.repeat(np.arange(len(sizes)), side) for side in sizes.T)
    return fairlets


def matched(points: np.ndarray, minority: np.ndarray, ratio: Fraction, pair_costs: PairCosts) -> np.ndarray:
    """Minimum-cost matching of majority rows to minority rows, or under p:q to bundles of p near minority rows."""
    p, q = ratio.as_integer_ratio()
    fairlets, count = np.empty(len(points), dtype=np.int64), 0
    few, many = np.flatnonzero(minority), np.flatnonzero(~minority)
    for hosts, guests in _blocks(points, few, many, shapes(len(few), len(many), ratio)):
        bundles = np.arange(len(hosts)) // p
        sizes = np.bincount(bundles)
        if p > 1:
            bundles = _seated(pair_costs(hosts, hosts[::p]), sizes, sizes)
        costs = pair_costs(guests, hosts) @ (np.eye(len(sizes))[bundles] / sizes)
        most = np.minimum(sizes * q // p, sizes * (ceil(len(guests) / len(hosts)) + SPARE_PARTNERS))
        fairlets[hosts], fairlets[guests] = count + bundles, count + _seated(costs, sizes, most)
        count += len(sizes)
    return fairlets


def _seated(costs: np.ndarray, least: np.ndarray, most: np.ndarray) -> np.ndarray:
    """Each row's column at least total cost, each column taking from `least` to `most` rows."""
    if len(least) == 1:
        return np.zeros(len(costs), dtype=np.int64)
    columns = np.arange(len(least))
    seats = np.concatenate([np.repeat(columns, least), np.repeat(columns, most - least)])
    priced = costs[:, seats]
    priced[:, least.sum() :] += 2 * costs.max() or 1
    return seats[linear_sum_assignment(priced)[1]]


def _blocks(
    points: np.ndarray, few: np.ndarray, many: np.ndarray, sizes: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Halves each group along the widest axis. Dealing out the fairlets' `sizes` lets both halves meet the ratio."""
    if len(points) <= EXACT_ROWS or len(few) + len(many) <= BLOCK_ROWS or len(sizes) == 1:
        yield np.sort(few), np.sort(many)
        return
    axis = points[:, (points[few].var(axis=0) + points[many].var(axis=0)).argmax()]
    few, many = few[np.argsort(axis[few], kind="stable")], many[np.argsort(axis[many], kind="stable")]
    low_few, low_many = sizes[::2].sum(axis=0)
    yield from _blocks(points, few[:low_few], many[:low_many], sizes[::2])
    yield from _blocks(points, few[low_few:], many[low_many:], sizes[1::2])
