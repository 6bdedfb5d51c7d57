"""The model that a report is about, with the records around it."""

from dataclasses import dataclass
from functools import cached_property

from rai_tracker.comparison.gate import GateResult
from rai_tracker.comparison.policy_checks import features_of, policy_verdict
from rai_tracker.comparison.references import scored
from rai_tracker.evaluation.pick import KEPT
from rai_tracker.evaluation.policy import Policy
from rai_tracker.evaluation.record import Evaluation, Finding
from rai_tracker.reporting import verdict
from rai_tracker.reporting.figures import score_of
from rai_tracker.store.runs import Outcome, Run, Setup, Sweep, outcome_of


@dataclass(frozen=True)
class Subject:
    run: Run
    sweep: Sweep | None = None
    """The one that a trial belongs to."""
    given_policy: Policy | None = None

    @property
    def evaluation(self) -> Evaluation:
        return scored(self.run)

    @property
    def has_model(self) -> bool:
        return self.run.evaluation is not None and self.run.evaluation.status != "failed"

    @property
    def setup(self) -> Setup:
        return self.run.setup

    @property
    def outcome(self) -> Outcome | None:
        return outcome_of(self.sweep or self.run)

    @property
    def policy(self) -> Policy | None:
        return self.given_policy or self.setup.policy

    @cached_property
    def checks(self) -> GateResult | None:
        return policy_verdict(self.policy, self.run) if self.policy else None

    @property
    def features(self) -> list[str]:
        """Those that most set the segments apart come first."""
        profiles = self.run.description.profiles if self.run.description else []
        separation = {profile.column: profile.separation or 0 for profile in profiles}
        names = features_of(self.evaluation, self.setup)
        return sorted(names, key=lambda name: -separation.get(name, 0))

    @property
    def is_winner(self) -> bool:
        return self.outcome is not None and self._is(self.outcome.best)

    @property
    def is_fair_alternative(self) -> bool:
        return self.outcome is not None and self._is(self.outcome.fair_alternative)

    @property
    def merges_segments(self) -> bool:
        """Also of a winner, which is not passed over where no trial keeps them."""
        kept = self.evaluation.scores.get(KEPT, 1)
        return self.evaluation.passed_over == "merges_segments" or kept < verdict.least_kept(self.setup)

    def findings(self, code: str) -> list[Finding]:
        return [finding for finding in verdict.all_findings(self.run) if finding.code == code]

    def figure(self, key: str, value: float | None) -> str:
        limits = self.setup.config.get("limits", {})
        return score_of(key, value, limits.get("at_least", {}) | (self.policy.floors if self.policy else {}))

    def _is(self, other: Evaluation | None) -> bool:
        return other is not None and self.has_model and other.number == self.evaluation.number
