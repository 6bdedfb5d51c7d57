"""The one place where a config that an earlier release wrote becomes today's."""

from collections.abc import Mapping
from typing import Any

RENAMED = {
    ("_target_", "rai_tracker.metrics.dunn.Dunn"): "rai_tracker.metrics.pairs.Dunn",
    ("_target_", "rai_tracker.algorithms.estimators.mixture.FastGaussianMixture"): "sklearn.mixture.GaussianMixture",
    ("columns", "ruler"): "scored",
}
"""Keys with a value that a release wrote, and today's value for each."""

GONE_KEYS = ("data.legacy_reading", "search.coverage_every")

OLD_MEANINGS = {"search.pick": "score", "search.reference": False, "data.as_is": True}
"""What a run did whose logged config lacks the key, where today's default would do otherwise."""


def upgraded(config: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of a logged config, or of one with a user's files in it. Today's own config comes back unchanged."""
    today: dict[str, Any] = _renamed(config)
    for section, key in (dotted.split(".") for dotted in GONE_KEYS):
        if isinstance(today.get(section), dict):
            today[section].pop(key, None)
    for dotted, meaning in OLD_MEANINGS.items():
        section, key = dotted.split(".")
        if "format" in today and isinstance(today.get(section), dict):
            today[section].setdefault(key, meaning)
    return today


def _renamed(node: Any, key: str = "") -> Any:
    if isinstance(node, list):
        return [_renamed(item) for item in node]
    if isinstance(node, Mapping):
        return {name: _renamed(value, name) for name, value in node.items()}
    return RENAMED.get((key, node), node) if isinstance(node, str) else node
