"""Release 1.0 recorded some values that few rows hold. They stay in its store, but do not go to MLflow."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic_core import to_json

from rai_tracker.description.rarity import RAISED, rare_group
from rai_tracker.description.records import Description
from rai_tracker.evaluation.limits import UNDEFINED
from rai_tracker.evaluation.record import Evaluation, Finding
from rai_tracker.store.runs import Run

_WITHHELD = "(kept in the local store, as it may quote a row)"
_NAMED_SMALL_GROUPS = re.compile(r".*\(<5 rows\).* under (\d+) rows and so (?:is|are)", re.DOTALL)


def screened(run: Run) -> Run:
    """The run as it may be published. Without the table, a text that cannot be checked is withheld."""
    if run.screened:
        return run
    assert run.setup is not None
    metrics = run.setup.config["metric"]
    users_own = {name for name, spec in metrics.items() if not spec["_target_"].startswith("rai_tracker.")}
    evaluations = filter(None, (run.evaluation, run.unconfirmed, *(run.outcome.evaluations() if run.outcome else ())))
    rewordings = {pair for evaluation in evaluations for pair in _rewordings(evaluation, users_own)}
    rewordings |= {pair for finding in (run.outcome.findings if run.outcome else ()) for pair in _unnamed(finding)}
    # On the whole record, as violations and findings repeat these texts.
    record = run.model_dump_json().encode()
    for telling, safe in sorted(rewordings, key=lambda pair: -len(pair[0])):
        record = record.replace(to_json(telling)[1:-1], to_json(safe)[1:-1])
    run = Run.model_validate_json(record).model_copy(update={"screened": True})
    if run.description is not None:
        _screen_description(run.description)
    return run


def _rewordings(evaluation: Evaluation, users_metrics: set[str]) -> Iterator[tuple[str, str]]:
    if raised := RAISED.search(evaluation.error or ""):
        yield raised[0], f"{raised[1]} {_WITHHELD}"
    for name, reason in evaluation.not_applicable.items():
        if name in users_metrics and reason.startswith(UNDEFINED):
            yield reason, f"{UNDEFINED} {_WITHHELD}"
    for finding in evaluation.findings:
        yield from _unnamed(finding)


def _unnamed(finding: Finding) -> Iterator[tuple[str, str]]:
    if finding.code == "small_groups" and (named := _NAMED_SMALL_GROUPS.match(finding.message)):
        yield named[0], f"In {finding.details['column']}, some groups have under {named[1]} rows and so are"


def _screen_description(description: Description) -> None:
    for table in description.groups:
        pairs = enumerate(zip(table.labels, table.totals, strict=True))
        table.labels = [rare_group(code) if total == "<5" else label for code, (label, total) in pairs]
    for profile in (*description.profiles, *description.outcome_means):
        sizes = [abs(mean) for mean in profile.values if isinstance(mean, float)]
        # Means this far apart may each be one person's amount over the cluster's size.
        if sizes and max(sizes) > 10 * min(sizes):
            profile.values = list(map(_rough, profile.values))


def _rough(mean: Any) -> Any:
    return float(f"{mean:.2g}") if isinstance(mean, float) else mean
