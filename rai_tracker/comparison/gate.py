"""The checks by which CI stops a change that made a clustering worse."""

from collections.abc import Iterator, Mapping, Sequence

from pydantic import computed_field

from rai_tracker.comparison.against import Measure, compared, incomparability
from rai_tracker.comparison.references import scored
from rai_tracker.errors import RunError, suggestion
from rai_tracker.evaluation.limits import breaks, floor_figure
from rai_tracker.evaluation.record import Evaluation, Record
from rai_tracker.evaluation.verdict import Verdict
from rai_tracker.store.progress import Against
from rai_tracker.store.runs import Run
from rai_tracker.wording import beside, listed, rounded_down


class Check(Record):
    name: str
    value: float | None = None
    bound: float | None = None
    passed: bool
    message: str


class Checks(Record):
    checks: list[Check]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def __bool__(self) -> bool:
        """Or `assert gate(...)` could never fail."""
        return self.passed


class GateResult(Checks):
    against: Against | None = None
    """How the run stands against the baseline."""
    policy: Checks | None = None
    """A gate's checks end with these."""


def gate(
    run: Run,
    floors: Mapping[str, float],
    baseline: Run | None,
    tolerance: float,
    watch: Sequence[str],
    measure: Measure | None = None,
) -> GateResult:
    """`measure` scores the run and a baseline of other data or scoring alike. Without it, such a one is refused."""
    if run.evaluation is None and run.state == "finished":
        return GateResult(checks=[Check(name="limits", bound=0, passed=False, message="no trial met the limits")])
    evaluation = scored(run)
    faults = [evaluation.error] if evaluation.error else [violation.message for violation in evaluation.violations]
    message = "; ".join(faults) or "within the limits"
    checks = [Check(name="limits", value=len(faults), bound=0, passed=not faults, message=message)]
    checks += [_at_least(run, evaluation, key, floor) for key, floor in floors.items()]
    against = None
    if baseline is not None:
        before = scored(baseline)
        if (reason := incomparability(before, evaluation)) and measure is None:
            raise RunError(
                f"The baseline {baseline.name} has {reason}, so its scores say nothing about {run.name}. "
                "To score both models alike, add --remeasure."
            )
        if before.status != "ok":
            raise RunError(f"The baseline {baseline.name} is {before.status}, so its scores are no standard to meet.")
        if evaluation.status != "failed":
            against = compared(run, baseline, measure)
            checks += [_watched(against, key, tolerance) for key in watch]
            checks += _beyond_tolerance(against, before.verdict)
    return GateResult(checks=checks, against=against)


def _at_least(run: Run, evaluation: Evaluation, key: str, floor: float) -> Check:
    name = key.removeprefix("score/").removeprefix("aspect/")
    if isinstance(figure := floor_figure(evaluation, name), str):
        if evaluation.status == "ok" and evaluation.score_of(name) is None:
            known = ["rai", "min_aspect", *evaluation.aspects, *evaluation.scores]
            reason = evaluation.not_applicable.get(name)
            advice = f": {reason}." if reason else f". {suggestion(name, known)}"
            raise RunError(f"{run.name} has no score {key!r}{advice}")
        return Check(name=key, bound=floor, passed=False, message=f"it cannot be checked, as {figure}")
    check = _floor(key, figure.value, floor, "the floor")
    if figure.subject != f"{name} is":
        check.message = f"{figure.subject} {check.message}"
    return check


def _watched(against: Against, key: str, tolerance: float) -> Check:
    name = key.removeprefix("score/").removeprefix("aspect/")
    if (standard := against.score_of(name)) is None:
        known = ["rai", "min_aspect", *against.aspects, *against.scores]
        raise RunError(f"gate.watch names {key!r}, which was not measured on {against.name}. {suggestion(name, known)}")
    where = {"record": "", "fit": " at its fit"}.get(against.basis, " on the columns that either uses")
    # Other rows move a frozen model's score by chance.
    allowed = max(tolerance, round(against.noise or 0, 3)) if against.basis == "fit" else tolerance
    source = f"{against.name}'s {standard:.3f}{where} less {allowed:g}"
    check = _floor(f"{key} against baseline", against.own.score_of(name), standard - allowed, source)
    if not check.passed and against.their_restates:
        check.passed = True
        check.message += f"; no standard, as {against.name} only restates {listed(against.their_restates, 3)}"
    if not check.passed and against.traded_for:
        check.message += f"; a trade for {listed(against.traded_for)}, which a larger --tolerance accepts"
    return check


def _beyond_tolerance(against: Against, at_its_run: Verdict) -> Iterator[Check]:
    """The losses that no tolerance accepts."""
    now, then = against.own.fairness, against.fairness
    for name in against.lost_rule:
        ours, theirs = now.columns[name], then.columns[name]
        lost = "a small group is skewed" if ours.skewed_small_groups else f"expect {rounded_down(ours.expected)}"
        message = f"{lost}, where {against.name} met the rule of {now.bar:g} with {rounded_down(theirs.expected)}"
        yield Check(
            name=f"four-fifths rule by {name}", value=ours.expected, bound=now.bar, passed=False, message=message
        )
    for name, column in at_its_run.columns.items():
        if column.reaches(at_its_run.bar) and not (name in now.columns and now.columns[name].new_people):
            message = f"{against.name} met it, and it cannot be checked, as this run has no such groups to compare"
            yield Check(name=f"four-fifths rule by {name}", bound=now.bar, passed=False, message=message)
    if against.restates:
        message = f"its clusters only restate {listed(against.restates, 3)}, which those of {against.name} do not"
        yield Check(name="substance", passed=False, message=message)
    if against.falls:
        yield Check(name="against its fit", passed=False, message=listed(against.falls))


def _floor(name: str, value: float | None, bound: float, source: str) -> Check:
    passed = value is not None and not breaks("at_least", value, bound)
    found = "undefined" if value is None else beside(value, bound, decimals=3)
    message = f"{found}, {'at or above' if passed else 'under'} {beside(bound, value or 0, decimals=3)} ({source})"
    return Check(name=name, value=value, bound=bound, passed=passed, message=message)
