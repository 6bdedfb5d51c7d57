"""The model that a report is about, with the records around it."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from rai_tracker.comparison.gate import GateResult
from rai_tracker.comparison.policy_checks import policy_verdict
from rai_tracker.comparison.references import scored
from rai_tracker.description.records import Description, cluster_title
from rai_tracker.errors import counted
from rai_tracker.evaluation.policy import Policy
from rai_tracker.evaluation.record import Evaluation, Finding
from rai_tracker.reporting import verdict
from rai_tracker.reporting.figures import score_text
from rai_tracker.store.runs import Outcome, Run, Setup, Sweep, outcome_of

_CLUSTER_PHRASE = re.compile(r"\b([Cc])luster ([0-9]+)\b(?: \(([^()]*)\))?")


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
    def description(self) -> Description:
        return self.run.description or Description()

    @property
    def all_findings(self) -> list[Finding]:
        return verdict.all_findings(self.run)

    @property
    def segment_names(self) -> dict[int, str]:
        return self.run.evaluation.segment_names if self.run.evaluation else {}

    @property
    def users_names(self) -> list[str]:
        """The texts of theirs that may stand inside a sentence."""
        described = self.description
        tables = (*described.groups, *described.outcome_counts)
        values = [*(table.labels for table in tables), *(picture.labels for picture in described.distributions)]
        columns = [column.name for column in self.setup.columns]
        return [self.setup.source, *self.segment_names.values(), *columns, *chain.from_iterable(values)]

    def counted(self, size: int) -> str:
        """Where a log was summarised, what is clustered is not the table's rows."""
        return f"{size:,} people" if self.setup.people == self.setup.rows and size != 1 else counted(size, "row")

    def short_title(self, cluster: int | str) -> str:
        name = self.segment_names.get(int(cluster)) if str(cluster).isdigit() else None
        return name or self.title(cluster)

    def title(self, cluster: int | str) -> str:
        if not str(cluster).isdigit():
            return cluster_title(cluster)
        return ": ".join(filter(None, [f"Segment {cluster}", self.segment_names.get(int(cluster))]))

    def worded(self, text: str) -> str:
        """With each `cluster 2` in the reader's words: `segment 2`, or the name that it has by now."""

        def phrase(match: re.Match[str]) -> str:
            initial, number, remarks = match.groups("")
            name = self.segment_names.get(int(number))
            rest = remarks.removeprefix(name or "").removeprefix("; ")
            title = f"“{name}”" if name else f"{'Segment' if initial == 'C' else 'segment'} {number}"
            return f"{title} ({rest})" if rest else title

        return _CLUSTER_PHRASE.sub(phrase, text)

    @property
    def is_winner(self) -> bool:
        return self.outcome is not None and self._is(self.outcome.best)

    @property
    def is_fair_alternative(self) -> bool:
        return self.outcome is not None and self._is(self.outcome.fair_alternative)

    @property
    def merges_segments(self) -> bool:
        """Also of a winner, which is not passed over where no trial keeps them."""
        lifted = self.outcome.lifted if self.outcome and self.is_winner else []
        return "merges_segments" in (*lifted, self.evaluation.passed_over)

    @property
    def only_cuts(self) -> bool:
        reference = (self.sweep or self.run).reference
        return reference is not None and reference.kind == "neither"

    def findings(self, code: str) -> list[Finding]:
        return [finding for finding in self.all_findings if finding.code == code]

    def figure(self, key: str, value: float | None) -> str:
        limits = self.setup.config.get("limits", {})
        return score_text(key, value, limits.get("at_least", {}) | (self.policy.floors if self.policy else {}))

    def _is(self, other: Evaluation | None) -> bool:
        return other is not None and self.has_model and other.number == self.evaluation.number
