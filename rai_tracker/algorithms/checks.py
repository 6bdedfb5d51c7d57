"""What can be known to fail before any fit."""

from typing import Any

from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.algorithms.fit import Candidate, sensitive_features
from rai_tracker.data.dataset import Dataset
from rai_tracker.errors import ConfigError


def missing_groups(algorithm: Algorithm, dataset: Dataset) -> str | None:
    """Why the algorithm cannot work with this table's sensitive columns, or None if it can."""
    if algorithm.groups == "none":
        return None
    if not dataset.audited:
        return (
            f"{algorithm.name} needs a sensitive column with at least two groups of {dataset.space.min_group_rows} "
            "rows or more; name one with --sensitive"
        )
    groups = {grouping.name: int(grouping.counted.sum()) for grouping in dataset.audited}
    if algorithm.groups == "two" and list(groups.values()) != [2]:
        found = " and ".join(f"{name} has {count} groups" for name, count in groups.items())
        return f"{algorithm.name} needs one sensitive column with two groups, but {found}; fair_kmeans takes any number"
    return None


def check_params(algorithm: Algorithm, params: dict[str, Any], dataset: Dataset) -> None:
    """Refuse parameter values that the estimator would refuse in every fit."""
    count = params.get(algorithm.count or "")
    if isinstance(count, int) and count > len(dataset):
        raise ConfigError(f"{algorithm.count}={count} asks for more clusters than the table's {len(dataset)} rows.")
    estimator = Candidate(algorithm, params).estimator()
    try:
        if hasattr(estimator, "check_params"):
            estimator.check_params()
        elif hasattr(estimator, "_parameter_constraints") and hasattr(estimator, "_validate_params"):
            estimator._validate_params()  # scikit-learn has no public way to check values without fitting.
    except (ValueError, TypeError, ConfigError) as error:
        raise ConfigError(f"{algorithm.name}: {error}") from None
    if algorithm.groups != "none" and hasattr(estimator, "check_groups"):
        estimator.check_groups(sensitive_features(algorithm, dataset))
