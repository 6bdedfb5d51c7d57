"""Building algorithms, metrics and samplers from their `_target_`s."""

import copy
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from omegaconf.errors import OmegaConfBaseException

from rai_tracker.algorithms.algorithm import Algorithm, AlgorithmSpec, Dimension, rule_names
from rai_tracker.config.logged import PLACEHOLDER, is_loggable
from rai_tracker.config.schema import Settings
from rai_tracker.config.values import leaves
from rai_tracker.errors import ConfigError, cause_of, suggestion
from rai_tracker.metrics.contract import Metric


@contextmanager
def importable(config_dir: str | Path | None) -> Iterator[None]:
    """Let a `_target_` name a module that lies in the user's config folder."""
    added = [] if config_dir is None else [str(Path(config_dir).expanduser().resolve())]
    sys.path += added
    try:
        yield
    finally:
        for folder in added:
            sys.path.remove(folder)


def build_algorithm(name: str, spec: AlgorithmSpec, estimator: Any = None) -> Algorithm:
    key = f"algorithm.{name}"
    estimator = _instance(f"{key}.estimator", spec.estimator) if estimator is None else copy.deepcopy(estimator)
    _check_estimator(f"{key}.estimator", estimator)
    if spec.rule not in (rules := rule_names()):
        raise ConfigError(f"{key}.rule is {spec.rule!r}, which is no kind of rule. {suggestion(spec.rule, rules)}")
    known = estimator.get_params()
    count = spec.count or ("n_clusters" if "n_clusters" in known else None)
    for param in (*spec.space, *([count] if count else [])):
        if param not in known:
            raise ConfigError(f"{key} searches {param!r}, which its estimator lacks. {suggestion(param, known)}")
    for param, dimension in spec.space.items():
        if param != count and (fault := _fault_of(dimension)):
            raise ConfigError(f"{key}.space.{param} {fault}.")
    return Algorithm(**{**vars(spec), "name": name, "estimator": estimator, "count": count})


def _check_estimator(key: str, estimator: Any) -> None:
    from sklearn.base import clone  # Slow to import, and a command that fits nothing does without.

    if not all(hasattr(estimator, method) for method in ("get_params", "set_params", "fit")):
        raise ConfigError(
            f"{key} is a {type(estimator).__name__}, which lacks fit, get_params or set_params. "
            "Derive it from sklearn.base.BaseEstimator."
        )
    try:
        clone(estimator)
    except (AttributeError, RuntimeError, TypeError) as error:
        raise ConfigError(
            f"{key} cannot be copied for each fit: {cause_of(error)}. Its __init__ must store every argument "
            "unchanged, under the argument's name."
        ) from None


def _fault_of(dimension: Dimension) -> str | None:
    if dimension.choices is not None:
        return None if dimension.choices else "has no choices"
    if dimension.low is None or dimension.high is None:
        return "needs `choices`, or both `low` and `high`"
    if dimension.low > dimension.high:
        return f"is an empty range: low ({dimension.low}) is above high ({dimension.high})"
    if dimension.log and (dimension.low <= 0 or dimension.step is not None):
        return "is logarithmic, so it needs a `low` above 0 and no `step`"
    if dimension.step is not None and dimension.step <= 0:
        return "needs a `step` above 0"
    if dimension.unit is not None and not 0 <= dimension.low <= dimension.high <= 1:
        return "is in quantiles, which lie between 0 and 1; set its `unit` to null for a range of plain distances"
    return None


def pinned_params(settings: Settings, algorithms: Sequence[Algorithm]) -> dict[str, dict[str, Any]]:
    """Each algorithm's share of `params`: the plain keys that it has, and whatever stands under its own name."""
    known = {algorithm.name: algorithm.estimator.get_params() for algorithm in algorithms}
    scoped = {key: value for key, value in settings.params.items() if key in known and isinstance(value, dict)}
    plain = {key: value for key, value in settings.params.items() if key not in scoped}
    for owners, params in [(list(known), plain), *(([name], params) for name, params in scoped.items())]:
        options = sorted({param for owner in owners for param in known[owner]})
        for param in params:
            if param not in options:
                raise ConfigError(
                    f"--param names {param!r}, which is no parameter of {' or '.join(owners)}. "
                    f"{suggestion(param, options)}"
                )
    pinned = {name: {k: v for k, v in plain.items() if k in known[name]} | scoped.get(name, {}) for name in known}
    for algorithm in algorithms:
        # Parameters are recorded and published, so a private one goes straight into the estimator instead.
        own = pinned[algorithm.name]
        secret = [param for param, value in own.items() if not is_loggable(param, value)]
        algorithm.estimator.set_params(**{param: own.pop(param) for param in secret})
    return pinned


def build_metrics(settings: Settings) -> dict[str, Metric]:
    """Weighted metrics first, in the order of their aspects."""
    weighted = [part for parts in settings.scoring.weights.values() for part in parts if part in settings.metric]
    metrics = {}
    for name in dict.fromkeys([*weighted, *settings.metric]):
        if not name.isascii() or not name.isidentifier():
            raise ConfigError(f"The metric name {name!r} must be letters, digits and underscores, as MLflow logs it.")
        metrics[name] = _instance(f"metric.{name}", settings.metric[name])
        if not isinstance(metrics[name], Metric):
            raise ConfigError(f"metric.{name} is a {type(metrics[name]).__name__}; derive it from rai_tracker.Metric.")
    return metrics


def check_targets(logged: Any, settings: Settings) -> None:
    """A colleague's config may name only the classes that this user's own config names."""
    own = _targets(settings.model_dump(include={"algorithm", "metric", "sampler"}))
    if foreign := sorted(_targets(logged) - own):
        raise ConfigError(
            f"That run's config names {', '.join(foreign)}, which yours does not, and code named in MLflow is never "
            "run unasked. Give the --config-dir that defines it."
        )


def _targets(config: Any) -> set[str]:
    return {str(value) for place, value in leaves(config) if "_target_" in place}


def sampler_factory(settings: Settings) -> Callable[..., Any] | None:
    """Makes a sampler from a `seed`; None for the grid."""
    spec = {key: value for key, value in settings.sampler.items() if key != "grid_points"}
    if not spec:
        return None
    _check_packages(type(_instance("sampler", spec | {"seed": 0})))
    return _instance("sampler", spec | {"_partial_": True})


def _check_packages(sampler: type) -> None:
    """Optuna imports a sampler's packages only at its first own proposal, when trials have run already."""
    members = (member for kind in sampler.__mro__ for member in vars(sys.modules[kind.__module__]).values())
    for package in {member.__name__.partition(".")[0] for member in members if isinstance(member, ModuleType)}:
        if package not in sys.modules and not find_spec(package):
            raise ConfigError(f"sampler ({sampler.__name__}) needs another package: pip install {package}")


def _instance(key: str, spec: dict[str, Any]) -> Any:
    if "_target_" not in spec:
        raise ConfigError(f"{key} needs a `_target_` that names a class, or is misspelt.")
    for name, value in spec.items():
        if isinstance(value, str) and PLACEHOLDER.fullmatch(value):
            raise ConfigError(
                f"{key}.{name} was a Python object ({value}), which a config cannot hold. "
                "Give the estimator itself to rai_tracker.evaluate."
            )
    try:
        return instantiate(spec, _convert_="all")
    except (InstantiationException, OmegaConfBaseException, TypeError) as error:  # Hydra wraps only the target's own.
        cause = error.__cause__ or error
        reason = str(cause) if isinstance(cause, ConfigError) else cause_of(cause)
        hint = ". Install it, or put your own module in the --config-dir." if isinstance(cause, ImportError) else ""
        raise ConfigError(f"{key} ({spec['_target_']}) cannot be built: {reason}{hint}") from None
