"""Describing an estimator that was passed in Python as the config would, so that its run can be reproduced."""

import inspect
from dataclasses import replace
from typing import Any

import numpy as np
from hydra.utils import get_class

from rai_tracker.algorithms.algorithm import AlgorithmSpec
from rai_tracker.config.logged import is_loggable, placeholder
from rai_tracker.config.schema import Settings


def spec_of(estimator: Any, settings: Settings) -> tuple[str, AlgorithmSpec]:
    """A class that the config knows keeps its name, family and rule. It is fitted as given, on all rows."""
    described = _described(estimator)
    for name, spec in settings.algorithm.items():
        if _is_named_by(estimator, str(spec.estimator.get("_target_"))):
            return name, replace(spec, estimator=described, space={}, max_rows=None)
    takes_groups = "sensitive_features" in inspect.signature(estimator.fit).parameters
    return type(estimator).__name__, AlgorithmSpec(
        estimator=described,
        groups="any" if takes_groups else "none",
        input="table" if _selects_by_name(estimator) else "points",
    )


def _is_named_by(estimator: Any, target: str) -> bool:
    """Whether the target is the estimator's class, or our faster subclass of it."""
    kind = type(estimator)
    if not target.startswith(("rai_tracker.", "sklearn.")):
        return target == f"{kind.__module__}.{kind.__qualname__}"
    return kind in (found := get_class(target), found.__base__)


def changed_params(estimator: Any) -> dict[str, Any]:
    """Those that differ from their defaults and can be logged, also of a pipeline's steps. The others stay in it."""
    parts = {f"{name}__": part for name, part in estimator.get_params().items() if _is_estimator(part)}
    changed = {
        prefix + name: value.item() if isinstance(value, np.generic) else value
        for prefix, part in ({"": estimator} | parts).items()
        for name, value in _changed(part).items()
    }
    return {n: v for n, v in changed.items() if isinstance(v, str | int | float | None) and is_loggable(n, v)}


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def _changed(estimator: Any) -> dict[str, Any]:
    defaults = {name: parameter.default for name, parameter in inspect.signature(type(estimator)).parameters.items()}
    return {name: v for name, v in estimator.get_params(deep=False).items() if repr(v) != repr(defaults.get(name))}


def _selects_by_name(estimator: Any) -> bool:
    """Whether a pipeline begins by picking columns by name or kind, which the encoded table no longer has."""
    while steps := [step for _, step in getattr(estimator, "steps", ()) if step not in (None, "passthrough")]:
        estimator = steps[0]
    selectors = [columns for _, _, columns in getattr(estimator, "transformers", ())]
    return any(callable(columns) or any(isinstance(c, str) for c in np.ravel(columns)) for columns in selectors)


def _described(value: Any) -> Any:
    if _is_estimator(value):
        kind = type(value)
        changed = {name: _described(v) for name, v in _changed(value).items()}
        return {"_target_": f"{kind.__module__}.{kind.__qualname__}", **changed}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list | tuple) and not any(isinstance(item, list | np.ndarray) for item in value):
        return [_described(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _described(item) for key, item in value.items()}
    return value if isinstance(value, str | int | float | None) else placeholder(value)
