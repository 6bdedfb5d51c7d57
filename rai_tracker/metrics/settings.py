"""Checks of a metric's settings, with errors that name the config key."""

import math
import re
from numbers import Integral, Real

from rai_tracker.errors import ConfigError
from rai_tracker.metrics.contract import Metric


def check_choice(metric: Metric, setting: str, *choices: str) -> None:
    _check(metric, setting, getattr(metric, setting) in choices, " or ".join(choices))


def check_flag(metric: Metric, setting: str) -> None:
    _check(metric, setting, isinstance(getattr(metric, setting), bool), "true or false")


def check_positive(metric: Metric, setting: str, below: float = math.inf) -> None:
    value = getattr(metric, setting)
    valid = isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) < below
    _check(metric, setting, valid, "a number above 0" + (f" and below {below:g}" if below < math.inf else ""))


def check_whole(metric: Metric, setting: str, least: int = 1, nullable: bool = False) -> None:
    value = getattr(metric, setting)
    valid = isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least
    allowed = f"a whole number of at least {least}" + (", or null" if nullable else "")
    _check(metric, setting, valid or (nullable and value is None), allowed)


def _check(metric: Metric, setting: str, valid: bool, allowed: str) -> None:
    if not valid:
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", type(metric).__name__).lower()
        raise ConfigError(f"metric.{name}.{setting} is {getattr(metric, setting)!r}. Set it to {allowed}.")
