"""What a sweep maximises, and how its trials rank by that."""

from collections.abc import Sequence
from dataclasses import dataclass

from rai_tracker.errors import ConfigError
from rai_tracker.evaluation.record import ASPECTS, Evaluation


@dataclass(frozen=True, kw_only=True)
class Objective:
    name: str = "rai"
    """`weakest_weighted`, `pareto`, or the name of any total, aspect or score."""
    aspects: tuple[str, ...] = ASPECTS
    weakest_weight: float = 3.0

    def __post_init__(self) -> None:
        if self.weakest_weight < 1:
            raise ConfigError(f"objective.weakest_weight is {self.weakest_weight}, but must be 1 or more.")
        if self.name in ("pareto", "weakest_weighted") and len(set(self.aspects)) < 2:
            raise ConfigError(f"objective.aspects must name two or more aspects or scores for {self.name}.")

    @property
    def keys(self) -> tuple[str, ...]:
        """The scores that it reads."""
        return self.aspects if self.name in ("pareto", "weakest_weighted") else (self.name,)

    def value(self, evaluation: Evaluation) -> float | None:
        """The one number that ranks trials; on a Pareto front, that is `rai`."""
        if self.name != "weakest_weighted":
            return evaluation.score_of("rai" if self.name == "pareto" else self.name)
        scores = [score for key in self.aspects if (score := evaluation.score_of(key)) is not None]
        extra = self.weakest_weight - 1
        return (sum(scores) + extra * min(scores)) / (len(scores) + extra) if scores else None

    def values(self, evaluation: Evaluation) -> list[float]:
        """What the sampler is told. It learns nothing from NaN, so a missing score is the worst one."""
        if self.name == "pareto":
            return [evaluation.score_of(key) or 0.0 for key in self.aspects]
        return [self.value(evaluation) or 0.0]

    def front(self, trials: Sequence[Evaluation]) -> list[Evaluation]:
        """For `pareto`, the trials within the limits that no other beats in one aspect without losing in another."""
        if self.name != "pareto":
            return []
        front: list[tuple[list[float], Evaluation]] = []
        scored = [(self.values(trial), trial) for trial in trials if trial.status == "ok"]
        for values, trial in sorted(scored, key=lambda pair: pair[0], reverse=True):
            if not any(best != values and all(b >= v for b, v in zip(best, values, strict=True)) for best, _ in front):
                front.append((values, trial))
        return [trial for _, trial in front]
