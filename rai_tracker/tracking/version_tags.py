"""The tags of a registered version: what one is chosen by. Its run has every other figure, under the same names."""

from collections.abc import Collection

from rai_tracker.comparison.gate import Verdict
from rai_tracker.evaluation.policy import Policy
from rai_tracker.evaluation.record import ASPECTS, Evaluation
from rai_tracker.tracking import names

_FIGURES = (
    "rai", "min_aspect", *(f"aspect/{name}" for name in ASPECTS), "score/disparate_impact", "score/cluster_stability",
    "clusters/count",
)  # fmt: skip
_LONGEST_VALUE = 5_000


def model_tags(evaluation: Evaluation, in_use: Collection[str]) -> dict[str, str]:
    """`in_use` are the tags of the model's earlier versions, which programs may read, so they go on being written."""
    figures = names.evaluation_metrics(evaluation)
    findings = "\n".join(f"{finding.code}: {finding.message}" for finding in evaluation.findings)
    return {key: f"{value:.6g}" for key, value in figures.items() if key in _FIGURES or key in in_use} | {
        "algorithm": evaluation.algorithm,
        names.DATA_ID: evaluation.data_id,
        names.SCORING_ID: evaluation.scoring_id,
        "rai.uses_sensitive": str(evaluation.uses_sensitive).lower(),
        "rai.findings": findings[:_LONGEST_VALUE],
        **names.tested(evaluation),
    }


def policy_tags(policy: Policy, verdict: Verdict) -> dict[str, str]:
    """A text too long for one tag goes on in `NAME.2`, and so on."""
    checks = "\n".join(
        f"{'pass' if check.passed else 'FAIL'} {check.name}: {check.message}" for check in verdict.checks
    )
    return {
        key + f".{part + 1}" * bool(part): text[start : start + _LONGEST_VALUE]
        for key, text in (("rai.policy", policy.text), ("rai.policy_checks", checks))
        for part, start in enumerate(range(0, len(text), _LONGEST_VALUE))
    }
