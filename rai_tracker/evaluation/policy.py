"""A team's rules: the `limits` keys of one file, which flags can tighten but never loosen."""

from collections.abc import Collection
from typing import Any

from rai_tracker.errors import ConfigError
from rai_tracker.evaluation.limits import Limits
from rai_tracker.evaluation.record import Record


class Policy(Record):
    name: str
    """The file's name, without its folder."""
    text: str
    lines: dict[str, Any]
    about: dict[str, str] = {}
    """Free text for the report, such as the purpose and the owner."""

    @property
    def floors(self) -> dict[str, float]:
        return dict(self.lines.get("at_least", {}))

    def imposed_on(self, limits: Limits, given: Collection[str]) -> dict[str, Any]:
        """Each line, or the user's own limit where that is stricter. `given` are those set even if to their default."""
        imposed = {}
        for key, line in self.lines.items():
            own = getattr(limits, key)
            imposed[key] = _stricter(key, line, own) if key in given or own != getattr(Limits(), key) else line
        fewest, most = (imposed.get(key, getattr(limits, key)) for key in ("min_clusters", "max_clusters"))
        if fewest > most:
            allowed = " and ".join(f"{key}: {line}" for key, line in self.lines.items() if key.endswith("_clusters"))
            raise ConfigError(
                f"The policy {self.name} has {allowed}, which rules out {limits.min_clusters} to {limits.max_clusters} "
                "clusters. Choose --clusters within it."
            )
        return imposed


def _stricter(key: str, line: Any, own: Any) -> Any:
    if isinstance(line, dict):
        return own | {score: max(floor, own.get(score, 0)) for score, floor in line.items()}
    if isinstance(line, list):
        return list(dict.fromkeys([*line, *own]))
    return min(line, own) if key.startswith("max_") else max(line, own)
