"""The parameters of our estimators: fields of a dataclass, whose types say how each is checked."""

import math
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Annotated, Any, Literal, get_args, get_origin

from sklearn.base import BaseEstimator, ClusterMixin

from rai_tracker.errors import ConfigError


def check_count(name: str, value: Any, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ConfigError(f"{name}={value!r} cannot be used. Give a whole number of at least {least}.")


def check_amount(name: str, value: Any, least: float = 0) -> None:
    if not isinstance(value, Real) or not least <= float(value) < math.inf:
        raise ConfigError(f"{name}={value!r} cannot be used. Give a number of at least {least}.")


def check_share(name: str, value: Any) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ConfigError(f"{name}={value!r} is impossible. Give a number from 0 to 1, the highest possible.")


def check_rows(clusters: int, rows: int) -> None:
    if clusters > rows:
        raise ConfigError(f"n_clusters={clusters} is more than n_samples={rows}. Ask for fewer.")


Count = Annotated[int, check_count]
CountOrNone = Annotated[int | None, lambda name, value: value is None or check_count(name, value)]
Amount = Annotated[float, check_amount]
Share = Annotated[float, check_share]


@dataclass(eq=False, repr=False)
class Clusterer(ClusterMixin, BaseEstimator):
    def check_params(self) -> None:
        for field in fields(self):
            for check in getattr(field.type, "__metadata__", ()):
                check(field.name, getattr(self, field.name))
            if get_origin(field.type) is Literal and (value := getattr(self, field.name)) not in get_args(field.type):
                raise ConfigError(f"{field.name}={value!r} is none of {', '.join(get_args(field.type))}.")
