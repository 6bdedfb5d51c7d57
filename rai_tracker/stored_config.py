"""The one place where a config that an earlier release wrote becomes today's."""

from collections.abc import Mapping
from typing import Any

MOVED_TARGETS = {
    "rai_tracker.metrics.dunn.Dunn": "rai_tracker.metrics.pairs.Dunn",
    "rai_tracker.algorithms.estimators.mixture.FastGaussianMixture": "sklearn.mixture.GaussianMixture",
}
"""The `_target_` paths that a release wrote, and where each class is now."""

GONE_KEYS: tuple[str, ...] = ("data.legacy_reading", "search.coverage_every")
"""Settings that no longer exist. `*` stands for any name, as in `algorithm.*.rule`."""

OLD_MEANINGS: dict[str, Any] = {"search.pick": "score", "search.reference": False, "data.as_is": True}
"""What a run did whose logged config lacks the key, where today's default would do otherwise."""


def upgraded(config: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of a logged config, or of a part of a user's folder. Today's own config comes back unchanged."""
    today: dict[str, Any] = _with_moved_targets(config)
    for key in GONE_KEYS:
        for section in _sections(today, key):
            section.pop(key.rpartition(".")[2], None)
    for key, meaning in OLD_MEANINGS.items() if "format" in config else ():
        for section in _sections(today, key):
            section.setdefault(key.rpartition(".")[2], meaning)
    return today


def _with_moved_targets(node: Any) -> Any:
    if isinstance(node, list):
        return [_with_moved_targets(item) for item in node]
    if not isinstance(node, Mapping):
        return node
    moved = {"_target_": MOVED_TARGETS[target]} if (target := str(node.get("_target_"))) in MOVED_TARGETS else {}
    return {key: _with_moved_targets(value) for key, value in node.items()} | moved


def _sections(config: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """The mappings that hold this key, or would."""
    sections = [config]
    for part in key.split(".")[:-1]:
        sections = [
            inner for outer in sections for name, inner in outer.items() if part in (name, "*") and type(inner) is dict
        ]
    return sections
