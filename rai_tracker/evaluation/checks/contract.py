"""What a check is given, what it declares, and how its result is recorded."""

import inspect
import pkgutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.dataset import Dataset
from rai_tracker.description.records import Description
from rai_tracker.evaluation import checks
from rai_tracker.evaluation.checks.settings import FindingSettings
from rai_tracker.evaluation.record import Checked, CheckResult, Evaluation, Finding


class Stage(Enum):
    TABLE = auto()
    """Once, before any fit, and in `inspect`. It gets a `TableCase`."""
    SLOW_TABLE = auto()
    """The same, but in a worker beside the first trials."""
    TRIAL = auto()
    """For every model, so it must be cheap. It gets a `ModelCase`."""
    CHOSEN = auto()
    """For a winner, a fair alternative and an evaluation, once their segments are described. It gets a `ModelCase`."""
    INSPECT = auto()
    """In `inspect` alone. It gets a `TableCase`."""


@dataclass(frozen=True, kw_only=True, eq=False)
class TableCase:
    dataset: Dataset
    settings: FindingSettings = field(default_factory=FindingSettings)
    seed: int = 0
    looks_sensitive: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelCase(TableCase):
    clustering: Clustering
    evaluation: Evaluation
    description: Description
    algorithm: Algorithm | None = None
    """At `Stage.CHOSEN`, unless the model is frozen or only its labels were given."""


class Found(NamedTuple):
    message: str
    details: dict[str, Any] = {}


class NotApplicable(Exception):
    """What the check looks for cannot occur here. A policy that forbids it passes."""


class NotTested(Exception):
    """It may occur, but there is no way to tell. A policy that forbids it fails."""


@dataclass(frozen=True, kw_only=True)
class Check:
    code: str
    title: str
    meaning: str
    advice: str
    stages: tuple[Stage, ...]
    search: Callable[[Any], Iterable[Found]]


_DECLARED: dict[str, Check] = {}


def check(title: str, *stages: Stage) -> Callable[[Callable[[Any], Iterable[Found]]], Check]:
    """Declares a check. The function's name is the finding's code, and it yields what it finds.

    Its docstring says when the finding is raised and, in a second paragraph, what to do about it.
    """

    def declare(search: Callable[[Any], Iterable[Found]]) -> Check:
        meaning, _, advice = (" ".join(part.split()) for part in (inspect.getdoc(search) or "").partition("\n\n"))
        code = search.__name__
        _DECLARED[code] = Check(code=code, title=title, meaning=meaning, advice=advice, stages=stages, search=search)
        return _DECLARED[code]

    return declare


@cache
def all_checks() -> dict[str, Check]:
    for module in pkgutil.iter_modules(checks.__path__, f"{checks.__name__}."):
        import_module(module.name)
    return dict(sorted(_DECLARED.items()))


def run_checks(case: TableCase, *stages: Stage) -> Checked:
    checked = Checked()
    for code, declared in all_checks().items():
        if not set(stages).isdisjoint(declared.stages):
            try:
                found = [Finding(code=code, **one._asdict()) for one in declared.search(case)]
                checked.findings += found
                checked.checks[code] = CheckResult(status="found" if found else "absent")
            except NotApplicable as reason:
                checked.checks[code] = CheckResult(status="not_applicable", reason=str(reason))
            except NotTested as reason:
                checked.checks[code] = CheckResult(status="not_tested", reason=str(reason))
    return checked


def not_run(reason: str, *stages: Stage) -> Checked:
    untested = CheckResult(status="not_tested", reason=reason)
    return Checked(checks={c.code: untested for c in all_checks().values() if not set(stages).isdisjoint(c.stages)})


def failed(what: str, *stages: Stage) -> Checked:
    """A task that crashed or ran out of time. Its silence must not read as the absence of what it looks for."""
    checked = not_run("the search for it failed", *stages)
    doubt = f", so {' and '.join(checked.checks)} cannot be ruled out" * bool(checked.checks)
    checked.findings.append(
        Finding(code="not_tested", message=f"{what} failed{doubt}.", details={"codes": list(checked.checks)})
    )
    return checked
