"""Which metrics count on this data. Settled before any fit, so that no hyperparameter can change it."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from rai_tracker.errors import ConfigError
from rai_tracker.evaluation.aspects import Weights, aggregate, weighted_metrics
from rai_tracker.evaluation.identity import digest
from rai_tracker.metrics.contract import Metric, Need, Situation

_COSTLY = {Need.OWN_PASS, Need.EXAMINATION}


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    metrics: dict[str, Metric]
    """All that apply."""
    decisive: frozenset[str]
    """Those that a weight, a limit or the objective names."""
    not_applicable: dict[str, str]
    weights: Weights
    scoring: dict[str, Any]
    """Everything that decides the scores."""

    @property
    def scoring_id(self) -> str:
        return digest(self.scoring)

    @property
    def per_trial(self) -> list[str]:
        return [name for name, m in self.metrics.items() if name in self.decisive or not m.needs & _COSTLY]


def plan(
    metrics: Mapping[str, Metric],
    weights: Weights,
    situation: Situation,
    named: Mapping[str, str],
    optional: Collection[str] = (),
) -> Plan:
    """`named` gives the scores that limits and the objective read, each with the setting that names it.

    One that does not apply is refused, unless it is `optional`.
    """
    obstacles = {name: reason for name, metric in metrics.items() if (reason := metric.obstacle(situation))}
    applying = {name: metric for name, metric in metrics.items() if name not in obstacles}
    totals = aggregate(dict.fromkeys(applying, 1.0), weights)
    if totals.rai is None:
        raise ConfigError("None of the metrics in scoring.weights applies here, so there is nothing to score.")
    for key, setting in named.items():
        if key not in {"rai", "min_aspect", *applying, *totals.aspects, *optional}:
            reason = obstacles.get(key) or "; ".join({obstacles[part]: 0 for part in weights[key] if part in obstacles})
            raise ConfigError(f"{setting} names {key}, which does not apply here: {reason or 'it has no weights'}.")
    counting = weighted_metrics(weights) & set(applying)
    sample = situation.dataset.sample_rows
    scoring = {
        "space": asdict(situation.dataset.space) | {"sample_rows": None if sample is None else len(sample)},
        "metrics": {name: asdict(applying[name]) | {"revision": applying[name].revision} for name in sorted(counting)},
        "weights": {
            aspect: {p: w for p, w in parts.items() if w > 0 and (p in counting or p in totals.aspects)}
            for aspect, parts in weights.items()
            if aspect == "rai" or aspect in totals.aspects
        },
    }
    encoder = situation.dataset.encoder
    if encoder.transforms or encoder.weights:  # Absent otherwise, so that a run without them keeps its id.
        scoring["columns"] = {"transform": encoder.transforms, "weight": encoder.weights}
    decisive = frozenset(counting | (set(named) & set(applying)))
    return Plan(metrics=applying, decisive=decisive, not_applicable=obstacles, weights=weights, scoring=scoring)
