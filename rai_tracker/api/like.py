"""`--like RUN`: placing this table's rows with the earlier model, before any other work."""

from rai_tracker.api.models import load_earlier_model
from rai_tracker.api.request import Request
from rai_tracker.api.table import open_table
from rai_tracker.comparison.references import RELATIVE, model_run, scored
from rai_tracker.errors import DataError
from rai_tracker.pipeline.numbering import EarlierSegments, first_free_number


def earlier_segments(request: Request) -> EarlierSegments | None:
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
    codes = {g.name: g.codes for g in dataset.groupings} if set(model.needs_sensitive) <= set(dataset.table) else None
    # By a reference that means the same model tomorrow.
    has_own_name = run.kind == "trial" or (
        run.name != evaluation.title and len(request.catalog.matching(run.name)) == 1
    )
    return EarlierSegments(
        run=run.name if has_own_name else run.run_id or reference,
        labels=model.place(dataset.points, codes),
        numbers=list(evaluation.sizes),
        first_free=first_free_number(evaluation),
        names=model.names,
    )


def _as_first_resolved(request: Request, reference: str) -> str:
    """For a sweep that is being continued, `latest` has since become the sweep itself."""
    sweep = request.store.sweep_named(request.settings.name) if reference in RELATIVE else None
    return (sweep and sweep.setup.config.get("like")) or reference
