"""Points of the search space, and how Optuna sees them."""

import itertools
import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from rai_tracker.algorithms.algorithm import Dimension
from rai_tracker.algorithms.space import SearchSpace

ALGORITHM = "algorithm"


class Point(NamedTuple):
    algorithm: str
    values: dict[str, Any]
    """In the space's own units, where a radius is still a quantile."""


class OptunaSpace:
    """Parameters are prefixed by their algorithm, since Optuna allows one range per name."""

    def __init__(self, spaces: Mapping[str, SearchSpace]) -> None:
        self.spaces = spaces
        self.algorithms = CategoricalDistribution(list(spaces))

    def distributions(self, algorithm: str) -> dict[str, BaseDistribution]:
        dimensions = self.spaces[algorithm].dimensions
        return {ALGORITHM: self.algorithms} | {f"{algorithm}.{p}": _distribution(d) for p, d in dimensions.items()}

    def params(self, point: Point) -> dict[str, Any]:
        return {ALGORITHM: point.algorithm} | {f"{point.algorithm}.{p}": _scalar(v) for p, v in point.values.items()}

    def suggested(self, trial: Any) -> Point:
        algorithm = trial.suggest_categorical(ALGORITHM, self.algorithms.choices)
        dimensions = self.spaces[algorithm].dimensions
        return Point(algorithm, {p: _suggested(trial, f"{algorithm}.{p}", d) for p, d in dimensions.items()})

    def holds(self, point: Point) -> bool:
        dimensions = self.spaces[point.algorithm].dimensions
        return all(_holds(dimensions[param], value) for param, value in point.values.items())

    def grid(self, per_range: int | None) -> Iterator[Point]:
        """Every combination, the algorithms taking turns. With None, whole-numbered ranges are tried in full."""
        turns = itertools.zip_longest(*(self._grid_of(name, per_range) for name in self.spaces))
        return (point for turn in turns for point in turn if point is not None)

    def _grid_of(self, algorithm: str, per_range: int | None) -> Iterator[Point]:
        space = self.spaces[algorithm]
        axes = {p: _steps(d, None if p == space.algorithm.count else per_range) for p, d in space.dimensions.items()}
        for values in itertools.product(*axes.values()):
            yield Point(algorithm, dict(zip(axes, values, strict=True)))


def _scalar(value: Any) -> Any:
    # Optuna stores only scalars as choices.
    return json.dumps(value) if isinstance(value, list | tuple | dict) else value


def _distribution(dimension: Dimension) -> Any:
    low, high, step = dimension.low, dimension.high, dimension.step
    if dimension.choices is not None:
        return CategoricalDistribution([_scalar(choice) for choice in dimension.choices])
    assert low is not None and high is not None
    if isinstance(low, int) and isinstance(high, int) and not isinstance(step, float) and dimension.unit is None:
        return IntDistribution(low, high, log=dimension.log, step=step or 1)
    return FloatDistribution(low, high, log=dimension.log, step=step)


def _suggested(trial: Any, name: str, dimension: Dimension) -> Any:
    range_ = _distribution(dimension)
    if dimension.choices is not None:
        return dimension.choices[range_.choices.index(trial.suggest_categorical(name, range_.choices))]
    if isinstance(range_, IntDistribution):
        return trial.suggest_int(name, range_.low, range_.high, log=range_.log, step=range_.step)
    return _rounded(trial.suggest_float(name, range_.low, range_.high, log=range_.log, step=range_.step), range_)


def _rounded(value: float, range_: Any) -> float:
    """People read and retype these, so keep few digits: 0.57, not 0.5700000000000001."""
    return min(max(float(f"{value:.{12 if range_.step else 4}g}"), range_.low), range_.high)


def _holds(dimension: Dimension, value: Any) -> bool:
    if dimension.choices is not None:
        return value in dimension.choices
    range_ = _distribution(dimension)
    return range_.low <= value <= range_.high and (range_.step is None or value in _steps(dimension, None))


def _steps(dimension: Dimension, most: int | None) -> list[Any]:
    if dimension.choices is not None:
        return list(dimension.choices)
    range_ = _distribution(dimension)
    count = round((range_.high - range_.low) / range_.step) + 1 if range_.step else None
    if count is not None and (most is None or count <= most):
        values = range_.low + range_.step * np.arange(count)
    else:
        values = (np.geomspace if range_.log else np.linspace)(range_.low, range_.high, most or 5)
        if range_.step:
            values = range_.low + range_.step * np.round((values - range_.low) / range_.step)
    return sorted({int(v) if isinstance(range_, IntDistribution) else _rounded(v, range_) for v in values})
