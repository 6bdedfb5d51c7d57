"""Refusing a --transform or a --weight that cannot apply."""

import math
from collections.abc import Sequence

from rai_tracker.data.columns.choosing import Column
from rai_tracker.data.columns.roles import NamedColumns
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.settings import Space
from rai_tracker.errors import ConfigError


def check_treatment(named: NamedColumns, columns: Sequence[Column], space: Space, frozen: Encoder | None) -> None:
    if frozen is not None:
        if (named.transforms or frozen.transforms, named.weights or frozen.weights) != (
            frozen.transforms,
            frozen.weights,
        ):
            raise ConfigError("A frozen model keeps its own --transform and --weight. To change them, fit a new one.")
        return
    by_name = {column.name: column for column in columns}
    for flag, name in [*(("--transform", n) for n in named.transforms), *(("--weight", n) for n in named.weights)]:
        if not (column := by_name[name]).clustered:
            raise ConfigError(
                f"{flag} names {name!r}, which is not clustered on ({column.reason or column.role}). "
                "Remove the flag, or make the column a feature."
            )
    for name, kind in named.transforms.items():
        if (found := by_name[name].kind) != "number" and kind != "none" and (found != "date" or kind == "log"):
            advice = "Use rank or clip." if found == "date" else "If its values have an order, give it with --ordered."
            raise ConfigError(f"--transform {name}={kind} needs numbers, but {name!r} is read as a {found}. {advice}")
    for name, weight in named.weights.items():
        if not 0 < weight < math.inf:
            raise ConfigError(f"--weight {name}={weight:g} must be above 0. To leave a column out, use --drop.")
    if named.weights and space.distance == "gower":
        raise ConfigError(
            "--weight cannot apply under scoring.distance=gower, which gives every column the same range."
        )
