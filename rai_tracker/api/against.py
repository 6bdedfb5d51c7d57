"""The model to beat: finding it, placing this table's rows with it, and measuring it again."""

import logging
from dataclasses import dataclass, field, replace

import numpy as np

from rai_tracker.api.models import load_earlier_model
from rai_tracker.api.request import Request
from rai_tracker.api.table import OpenTable
from rai_tracker.comparison.against import against, kept_share, same_ruler, was_repeated
from rai_tracker.comparison.changes import changes
from rai_tracker.comparison.references import model_run, resolve, scored
from rai_tracker.data.chunks import read_chunks
from rai_tracker.data.files.cells import find_name
from rai_tracker.errors import DataError, RaiTrackerError, RunError, cause_of
from rai_tracker.pipeline.earlier import measure_earlier, unchanged_columns
from rai_tracker.pipeline.finishing import Start
from rai_tracker.prediction.model import Model
from rai_tracker.store.progress import Against, Progress
from rai_tracker.store.runs import Run
from rai_tracker.wording import listed

NONE = "none"
_SEEDS = 5
logger = logging.getLogger(__name__)


class NoComparison(RunError):
    """Its message is fit to be stored."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Rival:
    """An earlier run, with its clusters for this table's rows or the reason why there are none."""

    asked: str | None = None
    run: Run | None = None
    labels: np.ndarray | None = None
    basis: str = "labels"
    unchanged: dict[str, bool] = field(default_factory=dict)
    reason: str | None = None

    def progress(self, run: Run, labels: np.ndarray | None, start: Start) -> Progress:
        """For a run that has just ended with these labels. Nothing about the earlier one may fail it."""
        if self.run is None:
            return Progress(asked=self.asked, reason=self.reason)
        progress = Progress(asked=self.asked, since=self.run.name)
        try:
            progress.changes = changes(self.run, run, self.unchanged)
            progress.against = self.against(run, labels, start)
        except Exception as error:
            progress.reason = _reason(error)
        return progress

    def against(self, run: Run, labels: np.ndarray | None, start: Start) -> Against:
        if self.run is None:
            raise NoComparison(self.reason)
        if run.evaluation is None:
            raise NoComparison("This sweep has no winner.")
        kept = None if self.labels is None or labels is None else kept_share(self.labels, labels)
        if same_ruler(run.evaluation, scored(self.run)):
            return against(run, self.run, scored(self.run), "record", kept)
        if self.labels is None:
            raise NoComparison(self.reason)
        # One model's fresh seeds tell the noise of both.
        seeds = 0 if was_repeated(run) else _SEEDS
        if (measured := start(f"Measuring {self.run.name} again", measure_earlier, self.labels, seeds)()) is None:
            raise NoComparison("Its clusters could not be scored on this table.")
        return against(run, self.run, measured, self.basis, kept)


def find_rival(request: Request, table: OpenTable, experiment: str, own_key: str | None, *, ask_remote: bool) -> Rival:
    """Before the work, so that a wrong --against costs nothing. Without `ask_remote`, the default is the store's."""
    asked = request.settings.against
    if asked == NONE:
        return Rival(asked=asked, reason="Not asked for.")
    if asked is not None:
        earlier = _named(request, asked, experiment, own_key)
        return replace(rival_on(request, earlier, table, may_refit=True), asked=asked)
    try:
        previous = request.catalog.newest_within_limits(experiment, own_key, ask_remote=ask_remote)
    except Exception as error:
        return Rival(reason=_reason(error))
    if previous is None:
        return Rival(reason="The experiment has no earlier model.")
    return rival_on(request, previous, table, may_refit=False)


def rival_on(request: Request, earlier: Run, table: OpenTable, *, may_refit: bool) -> Rival:
    rival = Rival(run=earlier)
    try:
        holder, dataset = model_run(request.catalog, earlier), table.prepared.dataset
        stored = request.catalog.labels(holder)
        if stored is not None and scored(earlier).data_id == dataset.data_id:
            return replace(rival, labels=stored)
        if stored is not None and len(stored) == len(dataset) and earlier.description is not None:
            rival = replace(rival, unchanged=unchanged_columns(dataset, stored, earlier.description))
        same = list(rival.unchanged.values())
        if same and all(same):
            return replace(rival, labels=stored)
        try:
            return replace(rival, labels=_placed(request, holder, table, may_refit), basis="model")
        except RaiTrackerError:
            if 2 * sum(same) <= len(same):
                raise
            return replace(rival, labels=stored)
    except Exception as error:
        return replace(rival, reason=_reason(error))


def _named(request: Request, reference: str, experiment: str, own_key: str | None) -> Run:
    """This run is not the experiment's latest yet, so `previous` is the same as `latest`."""
    if reference in ("latest", "previous"):
        if (earlier := request.catalog.newest_within_limits(experiment, own_key, ask_remote=True)) is None:
            raise RunError(f"--against {reference}: the experiment {experiment!r} has no earlier model. Leave it out.")
        return earlier
    earlier = resolve(request.catalog, reference, experiment)
    if own_key is not None and own_key in (earlier.key, earlier.sweep_key):
        raise RunError(f"--against {reference} is this sweep itself. Name another run, or give --against none.")
    if scored(earlier).status == "failed":
        raise RunError(f"--against {reference} failed, so it has no clusters. Name another run.")
    return earlier


def _placed(request: Request, holder: Run, table: OpenTable, may_refit: bool) -> np.ndarray:
    if not (files := request.catalog.model(holder)) and not may_refit:
        raise NoComparison("It has no stored model.")
    model = Model.from_files(files) if files else load_earlier_model(request, holder)
    present = [column.name for column in table.prepared.columns]
    if absent := [c for c in (*model.encoder.features, *model.needs_sensitive) if find_name(c, present) is None]:
        raise NoComparison(
            f"Its model needs {listed(absent, 4)}, which this table lacks, and its rows were other ones."
        )
    chunks = read_chunks(table.source, table.reading, model.encoder)
    try:
        labels = np.concatenate([model.predict_values(chunk.values, ignore_groups=False) for chunk in chunks])
    except DataError:  # Its message may quote a cell.
        raise NoComparison("Its model cannot read this table; `predict` with it says why.") from None
    if len(labels) != len(table.prepared.ids):
        raise NoComparison("The table changed while it was being read.")
    return table.prepared.clustered(labels)


def _reason(error: Exception) -> str:
    """It is published, and other messages may hold a local path or a cell."""
    if isinstance(error, NoComparison):
        return str(error)
    logger.warning("The earlier model could not be measured again: %s", cause_of(error))
    return f"It could not be measured again ({type(error).__name__})."
