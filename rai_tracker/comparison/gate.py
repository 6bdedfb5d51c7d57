"""The checks by which CI stops a change that made a clustering worse."""

from collections.abc import Callable, Mapping, Sequence

from pydantic import field_serializer

from rai_tracker.comparison.against import from_records
from rai_tracker.comparison.references import scored
from rai_tracker.comparison.side_by_side import incomparability
from rai_tracker.errors import RunError, suggestion
from rai_tracker.evaluation.limits import floor_figure
from rai_tracker.evaluation.record import Evaluation, Record
from rai_tracker.store.progress import Against
from rai_tracker.store.runs import Run
from rai_tracker.wording import listed

_ROUNDING = 1e-12


class Check(Record):
    name: str
    value: float | None
    bound: float | None
    passed: bool
    message: str


class GateResult(Record):
    passed: bool
    checks: list[Check]
    against: Against | None = None
    """The baseline, on the run's table and scoring."""

    def __bool__(self) -> bool:
        """Or `assert gate(...)` could never fail."""
        return self.passed


class PolicedGateResult(GateResult):
    """Its checks end with those of the policy."""

    policy: GateResult

    @field_serializer("policy")
    def _as_elsewhere(self, policy: GateResult) -> dict[str, object]:
        return policy.model_dump(include={"passed", "checks"})


def gate(
    run: Run,
    floors: Mapping[str, float],
    baseline: Run | None,
    tolerance: float,
    watch: Sequence[str],
    remeasure: Callable[[Run, Run], Against] | None = None,
) -> GateResult:
    """`remeasure` scores a baseline of other data or scoring on the run's. Without it, such a one is refused."""
    if run.evaluation is None and run.state == "finished":
        check = Check(name="limits", value=None, bound=0, passed=False, message="no trial met the limits")
        return GateResult(passed=False, checks=[check])
    evaluation = scored(run)
    faults = [violation.message for violation in evaluation.violations] or (
        [evaluation.error] if evaluation.error else []
    )
    checks = [
        Check(
            name="limits",
            value=len(faults),
            bound=0,
            passed=not faults,
            message="; ".join(faults) or "within the limits",
        )
    ]
    checks += [_at_least(run, evaluation, key, floor) for key, floor in floors.items()]
    against = None
    if baseline is not None:
        before = scored(baseline)
        if (reason := incomparability(before, evaluation)) and remeasure is None:
            raise RunError(
                f"The baseline {baseline.name} has {reason}, so its scores say nothing about {run.name}. "
                f"To score its model on the table and scoring of {run.name}, add --remeasure."
            )
        if before.status != "ok":
            raise RunError(f"The baseline {baseline.name} is {before.status}, so its scores are no standard to meet.")
        if reason and remeasure and evaluation.status != "failed":
            against = remeasure(run, baseline)
            standards = {key: _remeasured_score(against, key) for key in watch}
        else:
            against = from_records(run, baseline).against
            standards = {key: _score(baseline, before, key) or 0.0 for key in watch}
        for key, standard in standards.items():
            source = f"{baseline.name}'s {standard:.3f}{' on this table' * bool(reason)} less {tolerance:g}"
            check = _floor(f"{key} against baseline", _score(run, evaluation, key), standard - tolerance, source)
            if not check.passed and against and against.verdict == "trade":
                check.message += f"; a trade for {listed(against.traded_for)}, which a larger --tolerance accepts"
            checks.append(check)
    return GateResult(passed=all(check.passed for check in checks), checks=checks, against=against)


def _at_least(run: Run, evaluation: Evaluation, key: str, floor: float) -> Check:
    name = key.removeprefix("score/").removeprefix("aspect/")
    if isinstance(figure := floor_figure(evaluation, name), str):
        _score(run, evaluation, key)  # A score that the run lacks is an error, and no mere failure.
        return Check(name=key, value=None, bound=floor, passed=False, message=f"it cannot be checked, as {figure}")
    check = _floor(key, figure.value, floor, "the floor")
    if figure.subject != f"{name} is":
        check.message = f"{figure.subject} {check.message}"
    return check


def _remeasured_score(against: Against, key: str) -> float:
    name = key.removeprefix("score/").removeprefix("aspect/")
    if (score := against.score_of(name)) is None:
        known = ["rai", "min_aspect", *against.aspects, *against.scores]
        raise RunError(
            f"gate.watch names {key!r}, which was not measured again on {against.name}. {suggestion(name, known)}"
        )
    return score


def _score(run: Run, evaluation: Evaluation, key: str) -> float | None:
    name = key.removeprefix("score/").removeprefix("aspect/")
    score = evaluation.score_of(name)
    if score is None and evaluation.status == "ok":
        known = ["rai", "min_aspect", *evaluation.aspects, *evaluation.scores]
        reason = evaluation.not_applicable.get(name)
        raise RunError(f"{run.name} has no score {key!r}{f': {reason}.' if reason else f'. {suggestion(name, known)}'}")
    return score


def _floor(name: str, value: float | None, bound: float, source: str) -> Check:
    passed = value is not None and value >= bound - _ROUNDING
    found, decimals = "undefined", 3
    if value is not None:
        while not passed and decimals < 12 and round(value, decimals) == round(bound, decimals):
            decimals += 1
        found = f"{value:.{decimals}f}"
    message = f"{found}, {'at or above' if passed else 'under'} {bound:.{decimals}f} ({source})"
    return Check(name=name, value=value, bound=bound, passed=passed, message=message)
