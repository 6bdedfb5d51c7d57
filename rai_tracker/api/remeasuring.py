"""What a finished run's record cannot tell, measured on its table. Slow imports wait, as most records do tell."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from rai_tracker.api.request import Request
from rai_tracker.comparison.references import model_run, scored
from rai_tracker.errors import RunError
from rai_tracker.evaluation.policy import Policy
from rai_tracker.store.progress import Measured
from rai_tracker.store.runs import Run

if TYPE_CHECKING:
    from rai_tracker.api.table import OpenTable

_SECTIONS = ("format", "seed", "data", "limits", "findings", "scoring", "metric", "evaluate")


def remeasured(request: Request, run: Run, other: Run) -> Measured:
    """Both models on the later one's table, so that the order in which they are named changes nothing."""
    from rai_tracker.api.against import Placed, measured_alike
    from rai_tracker.config.build import importable

    if (origin := scored(other).origin) and origin.run_id in {run.run_id, scored(run).run_id} - {None}:
        raise RunError(f"It is the same model on other rows, so name {other.name} last.")
    if run.time < other.time:
        return remeasured(request, other, run).swapped()
    with importable(request.config_dir):
        original, table = _reopened(request, run)
        try:
            pair = [Placed.on(request, one, table, may_refit=True) for one in (run, other)]
            return measured_alike(original, table, *pair)
        except RunError as error:
            raise RunError(f"{other.name} cannot be measured on {table.name}. {error}") from None


def with_stored_model_judged(request: Request, run: Run, policy: Policy | None, floors: Iterable[str] = ()) -> Run:
    """A floor, or a policy's limit on sizes, must hold for the stored model too.

    One that imitates its fit may not have been scored yet, or not by a costly metric.
    """
    evaluation, named = run.evaluation, [*floors, *run.setup.config["limits"]["at_least"]]
    named += policy.floors if policy else []
    limits_sizes = policy is not None and any(key.startswith(("min_", "max_")) for key in policy.lines)
    if evaluation is None or not (named or limits_sizes) or evaluation.is_stored_model_scored(named):
        return run
    from rai_tracker.api.job import make_job
    from rai_tracker.api.models import load_model
    from rai_tracker.config.build import importable
    from rai_tracker.pipeline.examinations import with_imitation

    with importable(request.config_dir):
        original, table = _reopened(request, run)
        job = make_job(original.settings, table, [], dict.fromkeys(named, "A floor"), optional=named)
        labels, model = request.catalog.labels(model_run(request.catalog, run)), load_model(request, run)
        return run.model_copy(
            update={"evaluation": job.scorer.limits.judged(with_imitation(job, evaluation, labels, model))}
        )


def _reopened(request: Request, run: Run) -> tuple[Request, OpenTable]:
    from rai_tracker.api.models import load_model, reopened

    encoder = load_model(request, run).scoring_encoder if scored(run).origin else None
    return reopened(request, model_run(request.catalog, run), _SECTIONS, encoder)
