"""A baseline of other data or scoring, measured on a finished run's table and ruler."""

import shlex

from rai_tracker.api.against import rival_on
from rai_tracker.api.job import make_job
from rai_tracker.api.models import as_it_ran, load_model
from rai_tracker.api.request import Request
from rai_tracker.api.table import open_table
from rai_tracker.comparison.references import model_run, scored
from rai_tracker.config.build import importable
from rai_tracker.errors import RunError
from rai_tracker.evaluation.identity import digest
from rai_tracker.pipeline.finishing import in_this_process
from rai_tracker.store.progress import Against
from rai_tracker.store.runs import Run

_RULER = ("format", "seed", "data", "limits", "findings", "scoring", "metric", "evaluate")


def remeasured(request: Request, run: Run, baseline: Run) -> Against:
    """The run's table is read again, with the run's own config."""
    holder = model_run(request.catalog, run)
    again = f"Give it as --training-file, or run it again with --against {shlex.quote(baseline.name)}."
    try:
        original = as_it_ran(request, holder, _RULER)
    except RunError:
        raise RunError(f"--remeasure needs the table of {run.name}, which is not where it was. {again}") from None
    settings = original.settings
    with importable(request.config_dir):
        encoder = None if settings.evaluate.model is None else load_model(request, holder).scoring_encoder
        table = open_table(original, labels=settings.evaluate.labels, encoder=encoder)
        if table.prepared.dataset.data_id != scored(run).data_id:
            raise RunError(f"{table.name} is no longer the table that {run.name} was scored on. {again}")
        job = make_job(settings, table, [], {}, test_for_gaps=False)
        recorded = holder.setup.scoring["metrics"]
        if revised := [
            n for n, now in job.scorer.plan.scoring["metrics"].items() if digest(now) != digest(recorded.get(n))
        ]:
            raise RunError(f"{revised[0]} has been revised since {run.name} was scored. Run it again.")
        rival = rival_on(request, baseline, table, may_refit=True)
        try:
            return rival.against(run, request.catalog.labels(holder), in_this_process(job))
        except RunError as error:
            raise RunError(f"The baseline {baseline.name} cannot be measured on {table.name}. {error}") from None
