"""Who may win: the data settles the count and how much a model must describe, and the objective chooses."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rai_tracker.evaluation.objective import Objective
from rai_tracker.evaluation.record import Evaluation, Reason, Reference

KEPT, WHOLE, INFORMATION, STABILITY = "segments_kept", "segments_whole", "information", "cluster_stability"
LEAST_KEPT, LEAST_INFORMATION = 0.95, 0.95
NEAR_COUNTS = 2
"""Counts this near to the winner's get one good trial each, for a user who wants fewer or more segments."""
MOST_UNSTABLE = 5
"""Where this many leaders are unstable and none is stable, the table is at fault, and no more are tested."""


class Condition(NamedTuple):
    one: str
    """What a trial that fails it does."""
    many: str
    slack: float = math.inf
    """Where no trial meets it, how much further from it than the nearest trial a winner may be."""


CONDITIONS: dict[Reason, Condition] = {  # The later ones are lifted first.
    "uses_sensitive": Condition("reads a sensitive column", "read the group"),
    "merges_segments": Condition("merges natural segments", "merge segments"),
    "splits_segments": Condition("cuts through a natural segment", "split segments"),
    "other_count": Condition("has another count than the data supports", "have another count", slack=0),
    "no_exact_rule": Condition("has no exact rule", "have no exact rule"),
    "unstable": Condition("has an unstable cluster", "are unstable"),
    "describes_less": Condition("describes less of the table", "describe less", slack=1 - LEAST_INFORMATION),
    "fitted_with_sensitive": Condition("was fitted with a sensitive column without need", "use the group without need"),
}


class Standings(NamedTuple):
    trials: list[Evaluation]
    """All of them with `passed_over`, in the order of `in_order`."""
    lifted: list[Reason]
    """The conditions that no trial could meet."""
    front: list[int]
    """For `pareto`, the numbers of those that could win and that no other such trial beats."""

    @property
    def within_limits(self) -> list[Evaluation]:
        return [trial for trial in self.trials if trial.status == "ok"]

    @property
    def winner(self) -> Evaluation | None:
        return next(iter(self.within_limits), None)


@dataclass(frozen=True, kw_only=True)
class Ranking:
    objective: Objective
    by_score: bool = False
    """Every trial within the limits may win."""
    reference: Reference | None = None
    """Without one, only the conditions on natural segments and on reading the group apply."""
    asked_for: Collection[str] = ()
    """Algorithms that may read the group, and do without an exact rule."""
    least_kept: float = LEAST_KEPT
    least_information: float = LEAST_INFORMATION
    least_stability: float = 0.6

    def shortfalls(self, trial: Evaluation, most_information: float | None = None) -> dict[Reason, float]:
        """How far it is from each condition, 0 being within. Information is by default set against the reference's."""
        if self.by_score:
            return {}
        reference, is_free = self.reference, trial.algorithm in self.asked_for
        # A reference that parts the rows more finely, or into fewer clusters, may not keep the natural segments itself.
        merges = self.least_kept * (reference.kept if reference else 1) - trial.scores.get(KEPT, 1)
        may_split = merges > 0 or (reference is not None and reference.kind != "natural")
        far: dict[Reason, float] = {
            "uses_sensitive": trial.uses_sensitive and not is_free,
            "merges_segments": merges,
            "splits_segments": 0 if may_split else self.least_kept - trial.scores.get(WHOLE, 1),
        }
        if reference is not None:
            most = reference.information if most_information is None else most_information
            far |= {
                "other_count": abs(len(trial.sizes) - reference.clusters) / reference.clusters,
                "no_exact_rule": not trial.exact_rule and not is_free,
                "describes_less": self.least_information - self._information(trial) / most if most > 0 else 0,
                "unstable": self.least_stability - trial.scores.get(STABILITY, 1),
            }
        return {reason: max(0.0, float(shortfall)) for reason, shortfall in far.items()}

    def first_reason(self, trial: Evaluation) -> Reason | None:
        """As far as can be told before the other trials are in."""
        failed = (reason for reason, shortfall in self.shortfalls(trial).items() if shortfall)
        return next(failed, None) if trial.status == "ok" else None

    def standings(self, trials: Sequence[Evaluation]) -> Standings:
        """Each condition in turn passes over the trials that fail it, unless that would leave none."""
        left = [trial for trial in trials if trial.status == "ok"]
        reasons: dict[int | None, Reason] = {}
        lifted: list[Reason] = []
        shortfalls = {trial.number: self.shortfalls(trial) for trial in left}
        for reason, condition in CONDITIONS.items():
            if reason == "no_exact_rule":  # A trial without one still sets the bar. An unstable one shows nothing.
                steady = [trial for trial in left if trial.scores.get(STABILITY, 1) >= self.least_stability] or left
                most = {len(t.sizes): self._information(t) for t in sorted(steady, key=self._information)}
                shortfalls = {t.number: self.shortfalls(t, most.get(len(t.sizes))) for t in left}
            far = {t.number: shortfalls[t.number].get(reason, 0) for t in left}
            nearest = min(far.values(), default=0)
            if is_lifted := nearest > 0 or (reason == "unstable" and _none_is_stable(left, far)):
                lifted.append(reason)
            allowed = nearest + condition.slack if is_lifted else 0
            reasons |= {number: reason for number, shortfall in far.items() if shortfall > allowed}
            left = [trial for trial in left if trial.number not in reasons]
        plain = [trial for trial in left if not self._uses_groups(trial)]
        leader = self._ordered(plain, {}, plain).winner if self.reference and not self.by_score else None
        # Where a plain model is not shown to be unfair, a fair one's lead is noise, and it carries a legal risk.
        if leader is not None and leader.verdict.answer != "no":
            reasons |= {trial.number: "fitted_with_sensitive" for trial in left if self._uses_groups(trial)}
            left = plain
        return self._ordered(trials, reasons, left)._replace(lifted=lifted)

    def _uses_groups(self, trial: Evaluation) -> bool:
        return trial.fitted_with_sensitive and trial.algorithm not in self.asked_for

    def _ordered(
        self, trials: Sequence[Evaluation], reasons: Mapping[int | None, Reason], left: Sequence[Evaluation]
    ) -> Standings:
        marked = [_marked(trial, reasons.get(trial.number)) for trial in trials]
        front = [trial.number for trial in self.objective.front(left) if trial.number is not None]
        values = {trial.number: self.objective.value(trial) for trial in trials}
        return Standings(in_order(marked, values, front), [], front)

    def best_by_clusters(self, standings: Standings) -> dict[str, Evaluation]:
        """For each count, the trial that would win if the data supported that count."""
        counts = sorted({len(trial.sizes) for trial in standings.within_limits})
        return {
            str(count): self._best([trial for trial in standings.within_limits if len(trial.sizes) == count])
            for count in counts
        }

    def fair_alternative(self, standings: Standings, least_impact: float | None) -> Evaluation | None:
        """Beside a winner that is not expected to be fair, the trial that would win among the fair ones."""
        if (winner := standings.winner) is None or not winner.verdict.columns or winner.verdict.reaches():
            return None
        fair = [
            trial for trial in standings.within_limits if trial is not winner and trial.verdict.reaches(least_impact)
        ]
        return self._best(fair) if fair else None

    def _information(self, trial: Evaluation) -> float:
        """Without gaps, one question is no segment. In a table that has none, it would describe as much as any."""
        kind = self.reference and self.reference.kind
        reads_one = trial.stored is not None and len(trial.stored.columns) == 1
        restates = any(finding.code == "restates_column" for finding in trial.findings)
        is_one_question = (reads_one and kind != "natural") or (restates and kind == "neither")
        return 0.0 if is_one_question else trial.values.get(INFORMATION, 0.0)

    def _best(self, trials: list[Evaluation]) -> Evaluation:
        """As it is marked among all trials."""
        number = self.standings(trials).trials[0].number
        return next(trial for trial in trials if trial.number == number)


def near_counts(by_count: Mapping[str, Evaluation], winner: Evaluation) -> list[Evaluation]:
    return [trial for trial in by_count.values() if abs(len(trial.sizes) - len(winner.sizes)) <= NEAR_COUNTS]


def in_order(
    trials: Sequence[Evaluation], values: Mapping[int | None, float | None], front: Collection[int]
) -> list[Evaluation]:
    """Marked trials: those that could win, those passed over, the rejected and the failed, each by the objective.

    Finalists come first, by their means over fresh seeds, except on a Pareto front. A tie goes to `rai`, then to not
    reading a sensitive column.
    """

    def place(trial: Evaluation) -> tuple[float, ...]:
        mean = None if front or trial.confirmed is None else round(trial.confirmed.mean, 12)
        standing = ("ok", "rejected", "failed").index(trial.status), trial.passed_over is not None
        by_score = -(mean or -1), -(values[trial.number] or 0), -(trial.rai or 0)
        return *standing, trial.number not in front, *by_score, trial.uses_sensitive, trial.number or 0

    return sorted(trials, key=place)


def _none_is_stable(trials: Sequence[Evaluation], far: Mapping[int | None, float]) -> bool:
    tested = [far[trial.number] for trial in trials if STABILITY in trial.scores]
    return len(tested) >= MOST_UNSTABLE and all(tested)


def _marked(trial: Evaluation, reason: Reason | None) -> Evaluation:
    return trial if trial.passed_over == reason else trial.model_copy(update={"passed_over": reason})
