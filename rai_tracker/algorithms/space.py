"""Which parameters of an algorithm are searched, which are pinned, and what they mean on this data."""

from dataclasses import dataclass, replace
from typing import Any

from rai_tracker.algorithms.algorithm import Algorithm, Dimension
from rai_tracker.algorithms.units import in_data_units
from rai_tracker.data.dataset import Dataset
from rai_tracker.errors import ConfigError


@dataclass(frozen=True, kw_only=True, eq=False)
class SearchSpace:
    algorithm: Algorithm
    dimensions: dict[str, Dimension]
    pinned: dict[str, Any]

    @property
    def counts(self) -> list[int]:
        """The cluster counts that the search may ask for; empty if it cannot choose one."""
        dimension = self.dimensions.get(self.algorithm.count or "")
        if dimension is None:
            return []
        if dimension.choices is not None:
            return list(dimension.choices)
        return list(range(int(dimension.low or 0), int(dimension.high or 0) + 1, int(dimension.step or 1)))

    def params(self, point: dict[str, Any], dataset: Dataset) -> dict[str, Any]:
        """The estimator's parameters at a point of the space, with quantiles turned into distances."""
        params = {**point, **self.pinned}
        known = {**self.algorithm.estimator.get_params(), **params}
        for name, value in point.items():
            if (dimension := self.dimensions[name]).unit is not None:
                params[name] = in_data_units(dimension, value, known, dataset, self.algorithm.max_rows)
        return params


def search_space(algorithm: Algorithm, pinned: dict[str, Any], fewest: int, most: int) -> SearchSpace:
    """The algorithm's space less what is pinned, its count running from `fewest` to `most` clusters."""
    dimensions = dict(algorithm.space)
    if algorithm.count is not None and algorithm.count not in pinned:
        own = dimensions.pop(algorithm.count, None)
        dimensions = {algorithm.count: _count_dimension(algorithm, own, fewest, most), **dimensions}
    open_dimensions = {name: dimension for name, dimension in dimensions.items() if name not in pinned}
    return SearchSpace(algorithm=algorithm, dimensions=open_dimensions, pinned=pinned)


def default_params(algorithm: Algorithm, dataset: Dataset, pinned: dict[str, Any]) -> dict[str, Any]:
    """The parameters of a single evaluation: what is pinned, and the defaults of whatever a sweep would search."""
    own = algorithm.estimator.get_params()
    dimensions = {name: dimension for name, dimension in algorithm.space.items() if name not in pinned}
    point = {name: dimension.default for name, dimension in dimensions.items() if dimension.default is not None}
    # Birch's count may be another estimator, which no record can hold.
    searched = [name for name in (algorithm.count, *algorithm.space) if name and not hasattr(own[name], "fit")]
    space = SearchSpace(algorithm=algorithm, dimensions=dimensions, pinned=pinned)
    return {name: own[name] for name in searched} | space.params(point, dataset)


def _count_dimension(algorithm: Algorithm, own: Dimension | None, fewest: int, most: int) -> Dimension:
    if own is None:
        # Logarithmic, since the step from 3 to 4 clusters matters more than that from 18 to 19.
        return Dimension(low=fewest, high=most, log=True)
    if own.choices is not None:
        if allowed := tuple(count for count in own.choices if fewest <= count <= most):
            return replace(own, choices=allowed)
    elif (low := max(own.low or fewest, fewest)) <= (high := min(own.high or most, most)):
        return replace(own, low=low, high=high)
    raise ConfigError(
        f"algorithm.{algorithm.name}.space.{algorithm.count} has no count within the limits of {fewest} to {most} "
        "clusters. Widen that range, or --clusters."
    )
