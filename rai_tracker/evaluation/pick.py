"""Who may win: the score stays the objective, but not at the price of a natural segment or of reading the group."""

from collections.abc import Sequence
from dataclasses import dataclass

from rai_tracker.evaluation.objective import Objective
from rai_tracker.evaluation.record import Evaluation

KEPT, WHOLE = "segments_kept", "segments_whole"
LEAST_KEPT = 0.95
_LIFTED_LAST_FIRST = ("uses_sensitive", "merges_segments", "splits_segments")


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
        merges, splits = (max(0.0, self.least_kept - trial.scores.get(key, 1.0)) for key in (KEPT, WHOLE))
        return {"splits_segments": splits, "uses_sensitive": float(reads), "merges_segments": merges}

    def marked(self, trials: Sequence[Evaluation], *, lifting: bool = True) -> list[Evaluation]:
        """The trials with `passed_over`. Where none could win, rules are lifted: on splits, merges, and the group."""
        broken = [[rule for rule, far in self.shortfalls(trial).items() if far] for trial in trials]
        within = [rules for rules, trial in zip(broken, trials, strict=True) if lifting and trial.status == "ok"]
        least = min(within, key=lambda rules: [rule in rules for rule in _LIFTED_LAST_FIRST], default=[])
        lifted = [*least, "splits_segments"] if least else []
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
