"""--policy: fitting within it, and checking a recorded run against it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rai_tracker.api.request import Request
from rai_tracker.config.policy_file import read_policy
from rai_tracker.errors import ConfigError, suggestion
from rai_tracker.evaluation.checks.contract import all_checks
from rai_tracker.evaluation.limits import is_among
from rai_tracker.evaluation.policy import Policy
from rai_tracker.store.runs import Run

if TYPE_CHECKING:  # It loads scikit-learn, and `gate` does without.
    from rai_tracker.pipeline.job import Job


def within_policy(request: Request) -> Request:
    """The request with the policy's lines among its limits."""
    _check_names("The config", {"forbidden_findings": request.settings.limits.forbidden_findings})
    if request.settings.policy is None:
        return request
    policy = read_policy(request.settings.policy)
    _check_names(f"The policy {policy.name}", policy.lines, request.settings.scores)
    given = [key for key in policy.lines if request.sets(f"limits.{key}")]
    limits = {f"limits.{key}": line for key, line in policy.imposed_on(request.settings.limits, given).items()}
    return replace(request, flags={**request.flags, **limits}, policy=policy)


def refuse_hopeless(request: Request, job: "Job") -> None:
    """Before a search is paid for: what the table alone breaks, or gives no means to check."""
    limits, policy = request.settings.limits, request.policy
    where = f"The policy {policy.name} has " if policy else "The config has limits."
    checked = job.scorer.table_checks
    for finding in checked.findings:
        if finding.code in limits.forbidden_findings:
            raise ConfigError(
                f"{where}forbidden_findings: {finding.code}, and no model of this table meets that. {finding.message}"
            )
    lacking = [grouping.name for grouping in job.dataset.groupings if not grouping.applies]
    if lacking and limits.at_least.get("disparate_impact"):
        raise ConfigError(
            f"The floor on disparate_impact cannot be checked, as {lacking[0]} has no two groups of "
            f"{job.dataset.space.min_group_rows} rows. Merge its groups, or leave it out of --sensitive."
        )
    if policy is None:
        return
    for code in policy.lines.get("forbidden_findings", ()):
        if code in checked.checks and (result := checked.checks[code]).status == "not_tested":
            raise ConfigError(f"{where}forbidden_findings: {code}, which cannot be checked, as {result.reason}.")
    if policy.lines.get("blind") and not job.dataset.groupings:
        raise ConfigError(f"{where}blind: true, which cannot be checked without a --sensitive column.")


def policy_for(request: Request, run: Run) -> Policy | None:
    """The one that was asked for, or else the one that the run was made under."""
    setup = run.setup
    if request.settings.policy is None:
        return setup.policy
    policy = read_policy(request.settings.policy)
    scores = [*request.settings.scores, *setup.config["scoring"]["weights"], *setup.config["metric"]]
    _check_names(f"The policy {policy.name}", policy.lines, scores)
    origin = run.evaluation and run.evaluation.origin
    columns = dict.fromkeys([*(column.name for column in setup.columns), *(origin.columns if origin else ())])
    for column in policy.lines.get("forbidden_columns", ()):
        if not is_among(column, list(columns), setup.sources):
            raise ConfigError(
                f"The policy {policy.name} forbids the column {column!r}, but {setup.source} has no such column.\n"
                f"{suggestion(column, columns)}"
            )
    return policy


def _check_names(owner: str, lines: Mapping[str, Any], scores: Collection[str] = ()) -> None:
    """A misspelt one would forbid nothing."""
    for key, kind, known in (("at_least", "score or aspect", scores), ("forbidden_findings", "finding", all_checks())):
        for name in lines.get(key, ()):
            if name not in known:
                advice = suggestion(name, dict.fromkeys(known), 40)
                raise ConfigError(f"{owner} has {name!r} under {key}, which is no {kind}. {advice}")
