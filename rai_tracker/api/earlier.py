"""What a new run takes from an earlier model: its segments' numbers (`--like`), or where it was fitted (`--model`)."""

from rai_tracker.api.models import load_earlier_model
from rai_tracker.api.request import Request
from rai_tracker.api.table import OpenTable, open_table
from rai_tracker.comparison.references import RELATIVE, model_run, scored
from rai_tracker.config.build import build_metrics
from rai_tracker.config.schema import Settings
from rai_tracker.data.prepare import by_table_row
from rai_tracker.errors import DataError
from rai_tracker.evaluation.aspects import aggregate, weighted_metrics
from rai_tracker.evaluation.record import Origin, Scores
from rai_tracker.metrics.contract import Need
from rai_tracker.pipeline.job import Job
from rai_tracker.pipeline.numbering import EarlierSegments, first_free_number
from rai_tracker.store.runs import Run


def earlier_segments(request: Request, table: OpenTable) -> EarlierSegments | None:
    if (reference := request.settings.like) is None:
        return None
    run = model_run(request.catalog, request.run(_as_first_resolved(request, reference)))
    model = load_earlier_model(request, run)
    try:
        placed = open_table(request, encoder=model.encoder)
    except DataError as error:
        raise DataError(f"--like {reference} cannot place this table. {error} Or leave out --like.") from None
    dataset, evaluation = placed.prepared.dataset, scored(run)
    # Without its sensitive column, a fair model still tells which segment is which.
    ignore_groups = not set(model.needs_sensitive) <= set(dataset.table)
    # By a reference that means the same model tomorrow.
    has_own_name = run.kind == "trial" or (
        run.name != evaluation.title and len(request.catalog.matching(run.name)) == 1
    )
    return EarlierSegments(
        run=run.name if has_own_name else run.run_id or reference,
        labels=table.prepared.clustered(
            by_table_row(model.place(dataset, ignore_groups=ignore_groups), placed.prepared.positions)
        ),
        numbers=list(evaluation.sizes),
        first_free=first_free_number(evaluation),
        names=model.names,
    )


def _as_first_resolved(request: Request, reference: str) -> str:
    """For a sweep that is being continued, `latest` has since become the sweep itself."""
    sweep = request.store.sweep_named(request.settings.name) if reference in RELATIVE else None
    return (sweep and sweep.setup.config.get("like")) or reference


def origin_of(run: Run, settings: Settings, job: Job) -> Origin:
    """`job` scores the new data."""
    evaluation, setup, plan = scored(run), run.setup, job.scorer.plan
    if evaluation.origin is not None:  # A frozen model's evaluation holds the same model.
        origin = evaluation.origin
        return origin if evaluation.scoring_id == plan.scoring_id else origin.model_copy(update={"rai": None})
    counting = weighted_metrics(plan.weights) & set(plan.metrics)
    then, now = setup.scoring, plan.scoring
    # How many rows were sampled depends on the table, and is no change of scoring.
    alike = then["space"] | {"sample_rows": None} == now["space"] | {"sample_rows": None} and all(
        key in evaluation.scores and setup.config["metric"].get(key) == settings.metric[key] for key in counting
    )
    refitting = [key for key, metric in build_metrics(settings).items() if Need.REFITS in metric.needs]
    fit = Scores.of(evaluation.as_stored())
    totals = aggregate({key: fit.scores[key] for key in counting if key in fit.scores}, plan.weights)
    return Origin(
        name=run.name,
        run_id=run.run_id,
        time=run.time,
        source=setup.source,
        rows=setup.rows,
        columns=[column.name for column in setup.columns],
        sources=setup.sources,
        data_id=setup.data_id,
        rai=totals.rai if alike else None,
        disparate_impact=evaluation.scores.get("disparate_impact"),
        of_refits={key: evaluation.scores[key] for key in refitting if key in evaluation.scores},
        key=run.family,
        number=evaluation.number,
        partition_id=evaluation.partition_id,
        fit=fit.model_copy(update=totals._asdict()),
    )
