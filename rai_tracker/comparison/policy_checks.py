"""A run against each line of a policy, from its record alone. A line that cannot be checked fails."""

from collections.abc import Iterator

from rai_tracker.comparison.gate import Check, GateResult
from rai_tracker.comparison.references import features_of
from rai_tracker.evaluation.limits import Figure, breaks, closest, floor_figure, is_among, size_figures
from rai_tracker.evaluation.policy import Policy
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.store.runs import Run, Setup, Sweep
from rai_tracker.wording import beside

_BARE_LABELS = "the labels were made elsewhere"


def policy_verdict(policy: Policy, run: Run) -> GateResult:
    """A sweep without a winner fails, with the checks of the trial that came nearest."""
    evaluation, checks = run.evaluation, []
    if evaluation is None:
        evaluation = closest(run.outcome.trials) if isinstance(run, Sweep) else None
        nearest = f"; the nearest is {evaluation.title} (trial {evaluation.number})" if evaluation else ""
        checks.append(Check(name="winner", passed=False, message=f"no trial met the limits{nearest}"))
    elif evaluation.status == "failed":
        checks.append(_unchecked("model", f"{evaluation.algorithm} failed"))
    if evaluation is not None and evaluation.status != "failed":
        checks += _of_lines(policy, evaluation, run.setup)
    return GateResult(checks=checks)


def own_verdict(run: Run) -> GateResult | None:
    """Of a sweep or an evaluation, against the policy that it was made under."""
    return policy_verdict(run.setup.policy, run) if run.setup.policy else None


def _of_lines(policy: Policy, evaluation: Evaluation, setup: Setup) -> Iterator[Check]:
    for key, line in policy.lines.items():
        if key == "at_least":
            yield from (_bounded(f"{key}.{name}", floor_figure(evaluation, name), line[name]) for name in line)
        elif key == "forbidden_columns":
            yield from (_column(evaluation, setup, column) for column in line)
        elif key == "forbidden_findings":
            yield from (_finding(evaluation, code) for code in line)
        elif key == "blind":
            yield from [_blind(evaluation, setup)] * line
        else:
            yield _bounded(key, size_figures(evaluation).get(key, "there is no cluster"), line)


def _bounded(name: str, figure: Figure | str, bound: float) -> Check:
    if isinstance(figure, str):
        return _unchecked(name, figure, bound)
    key, value = name.removeprefix("at_least."), figure.value
    subject = figure.subject.replace(key, key.replace("_", " "))
    shown = value if isinstance(value, int) else beside(value, bound, decimals=3)
    wanted = "allows at most" if name.startswith("max_") else "asks for at least"
    message = f"{subject} {shown}, and the policy {wanted} {bound:g}"
    return Check(name=name, value=value, bound=bound, passed=not breaks(name, value, bound), message=message)


def _blind(evaluation: Evaluation, setup: Setup) -> Check:
    if evaluation.is_bare_labels or not (setup.sensitive or evaluation.uses_sensitive):
        return _unchecked("blind", _BARE_LABELS if evaluation.is_bare_labels else "no column is marked as sensitive")
    reads = "a sensitive column to place people, which the policy forbids" if evaluation.uses_sensitive else ""
    return Check(name="blind", passed=not reads, message=f"it reads {reads or 'no sensitive column to place people'}")


def _column(evaluation: Evaluation, setup: Setup, column: str) -> Check:
    name = f"forbidden_columns.{column}"
    if evaluation.is_bare_labels:
        return _unchecked(name, _BARE_LABELS)
    if is_among(column, features_of(evaluation, setup), setup.sources):
        return Check(name=name, passed=False, message=f"it clusters on {column}, which the policy forbids")
    return Check(name=name, passed=True, message=f"it does not cluster on {column}")


def _finding(evaluation: Evaluation, code: str) -> Check:
    name, result = f"forbidden_findings.{code}", evaluation.checks.get(code)
    if result is None or result.status == "not_tested":
        return _unchecked(name, str(result.reason) if result else "the release that made this run did not look for it")
    if result.status == "found":
        found = " ".join(finding.message for finding in evaluation.findings if finding.code == code)
        return Check(name=name, passed=False, message=f"the policy forbids this finding: {found}")
    message = f"it cannot occur, as {result.reason}" if result.reason else "looked for, and not found"
    return Check(name=name, passed=True, message=message)


def _unchecked(name: str, reason: str, bound: float | None = None) -> Check:
    message = f"{name.split('.', 1)[-1]} cannot be checked, as {reason}"
    return Check(name=name, bound=bound, passed=False, message=message)
