"""The types of our metrics' settings, checked with errors that name the config key."""

import re
from dataclasses import dataclass
from typing import Annotated, get_type_hints

from pydantic import Field, TypeAdapter, ValidationError

from rai_tracker.errors import ConfigError
from rai_tracker.metrics.contract import Metric

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Several = Annotated[int, Field(ge=2)]


@dataclass(frozen=True, kw_only=True)
class CheckedMetric(Metric):
    def __post_init__(self) -> None:
        hints = get_type_hints(type(self), include_extras=True)
        for setting, value in vars(self).items():
            try:
                TypeAdapter(hints[setting]).validate_python(value, strict=True)
            except ValidationError as error:
                name = re.sub(r"(?<!^)(?=[A-Z])", "_", type(self).__name__).lower()
                allowed = error.errors()[0]["msg"].removeprefix("Input should be ")
                raise ConfigError(f"metric.{name}.{setting} is {value!r}. Set it to {allowed}.") from None
