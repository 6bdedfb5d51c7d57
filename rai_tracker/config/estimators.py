"""Describing an estimator that was passed in Python as the config would, so that its run can be reproduced."""

import inspect
from typing import Any

import numpy as np
from hydra.utils import get_class

from rai_tracker.config.logged import masked
from rai_tracker.config.schema import AlgorithmSpec, Settings


def spec_of(estimator: Any, settings: Settings) -> tuple[str, AlgorithmSpec]:
    """A class that the config knows keeps its name, family and rule. It is fitted as given, on all rows."""
    described = _described(estimator)
    for name, spec in settings.algorithm.items():
        if _is_named_by(estimator, str(spec.estimator.get("_target_"))):
            return name, spec.model_copy(update={"estimator": described, "space": {}, "max_rows": None})
    takes_groups = "sensitive_features" in inspect.signature(estimator.fit).parameters
    return type(estimator).__name__, AlgorithmSpec(estimator=described, groups="any" if takes_groups else "none")


def _is_named_by(estimator: Any, target: str) -> bool:
    """Whether the target is the estimator's class, or our faster subclass of it."""
    kind = type(estimator)
    if not target.startswith(("rai_tracker.", "sklearn.")):
        return target == f"{kind.__module__}.{kind.__qualname__}"
    return kind in (found := get_class(target), found.__base__)


def changed_params(estimator: Any) -> dict[str, Any]:
    """The parameters that differ from their defaults and can be logged. Arrays are left out: they may be rows."""
    return {
        name: value
        for name, value in _described(estimator).items()
        if name != "_target_" and isinstance(value, str | int | float | None) and masked({name: value})[name] == value
    }


def _described(value: Any) -> Any:
    if hasattr(value, "get_params") and not isinstance(value, type):
        kind = type(value)
        defaults = {name: parameter.default for name, parameter in inspect.signature(kind).parameters.items()}
        params = value.get_params(deep=False)
        changed = {name: _described(v) for name, v in params.items() if repr(v) != repr(defaults.get(name))}
        return {"_target_": f"{kind.__module__}.{kind.__qualname__}", **changed}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list | tuple) and not any(isinstance(item, list | np.ndarray) for item in value):
        return [_described(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _described(item) for key, item in value.items()}
    return value if isinstance(value, str | int | float | None) else f"<{type(value).__name__}>"
