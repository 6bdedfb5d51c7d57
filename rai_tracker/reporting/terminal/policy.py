"""How a run stands against a policy."""

from rai_tracker.comparison.gate import GateResult
from rai_tracker.errors import counted


def policy_lines(verdict: GateResult | None) -> list[str]:
    if verdict is None:
        return []
    if verdict.passed:
        return [f"It meets the policy ({counted(len(verdict.checks), 'check')})."]
    broken = [f"FAIL  {check.name}: {check.message}" for check in verdict.checks if not check.passed]
    return ["It does not meet the policy:", *broken]
