"""Who may win: the score stays the objective, but not at the price of a natural segment or of reading the group."""

from collections.abc import Sequence
from dataclasses import dataclass

from rai_tracker.evaluation.objective import Objective
from rai_tracker.evaluation.record import Evaluation

KEPT = "segments_kept"
LEAST_KEPT = 0.95


@dataclass(frozen=True, kw_only=True)
class Pick:
    natural: bool = False
    """Otherwise every trial within the limits may win."""
    least_kept: float = LEAST_KEPT
    may_read_groups: Sequence[str] = ()

    def shortfalls(self, trial: Evaluation) -> dict[str, float]:
        """How far it is from each rule, 0 being within: the slopes that lead a sampler there."""
        if not self.natural:
            return {}
        reads = trial.uses_sensitive and trial.algorithm not in self.may_read_groups
        merges = max(0.0, self.least_kept - trial.scores.get(KEPT, 1.0))
        return {"uses_sensitive": float(reads), "merges_segments": merges}

    def marked(self, trials: Sequence[Evaluation], *, lifting: bool = True) -> list[Evaluation]:
        """The trials with `passed_over`. Where none could win, the rule on segments is lifted first."""
        broken = [[rule for rule, far in self.shortfalls(trial).items() if far] for trial in trials]
        within = [rules for rules, trial in zip(broken, trials, strict=True) if trial.status == "ok"]
        lifted = min(within, key=lambda rules: ("uses_sensitive" in rules, len(rules))) if lifting and within else []
        reasons = [next((rule for rule in reversed(rules) if rule not in lifted), None) for rules in broken]
        return [
            trial.model_copy(update={"passed_over": reason if trial.status == "ok" else None})
            for trial, reason in zip(trials, reasons, strict=True)
        ]

    def ranked(self, trials: Sequence[Evaluation], objective: Objective) -> list[Evaluation]:
        """Those within the limits, marked: the ones that could win, best first, and then those passed over."""
        marked = self.marked(trials)
        return [
            *objective.ranked([trial for trial in marked if trial.passed_over is None]),
            *objective.ranked([trial for trial in marked if trial.passed_over is not None]),
        ]
