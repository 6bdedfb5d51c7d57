"""The model to beat: finding it, placing this table's rows with it, and scoring both models alike."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Self

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

from rai_tracker.algorithms.clustering import Clustering, numbered_by_size
from rai_tracker.api.models import load_earlier_model
from rai_tracker.api.request import Request
from rai_tracker.api.table import OpenTable
from rai_tracker.comparison.against import NoComparison, compared
from rai_tracker.comparison.changes import changes, unchanged_columns
from rai_tracker.comparison.noise import rai_noise, sampling_noise
from rai_tracker.comparison.references import features_of, model_run, previous, resolve, scored
from rai_tracker.config.build import build_metrics
from rai_tracker.config.schema import Data, Settings
from rai_tracker.data.chunks import read_chunks
from rai_tracker.data.columns.summary import OWN_COLUMNS
from rai_tracker.data.files.text import find_name, tidy
from rai_tracker.data.prepare import by_table_row, prepare
from rai_tracker.description.describe import describe
from rai_tracker.errors import DataError, RaiTrackerError, RunError, cause_of
from rai_tracker.evaluation.plan import plan
from rai_tracker.evaluation.scorer import Scorer
from rai_tracker.metrics.contract import Situation
from rai_tracker.prediction.model import Model
from rai_tracker.store.progress import Against, Basis, Measured, Progress
from rai_tracker.store.runs import Run
from rai_tracker.wording import listed

NONE = "none"
SAMPLE_ROWS = 2000
"""For the metrics over pairs and the tree. Both models get the same rows, so few suffice."""
logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True, eq=False)
class Placed:
    """A run, with its cluster for each row of a table or the reason why there are none."""

    run: Run
    labels: np.ndarray | None = None
    basis: Basis = "labels"
    unchanged: dict[str, bool] = field(default_factory=dict)
    """For the columns of both tables, where they have as many rows."""
    reason: str | None = None

    @classmethod
    def on(cls, request: Request, run: Run, table: OpenTable, *, may_refit: bool) -> Self:
        """By its stored labels if the rows are the same, or else by its model."""
        placed, prepared = cls(run=run), table.prepared
        try:
            holder = model_run(request.catalog, run)
            if (stored := request.catalog.labels(holder)) is not None:
                if scored(run).data_id == prepared.dataset.data_id:
                    return replace(placed, labels=by_table_row(stored, prepared.positions))
                stored = by_table_row(stored, request.store.positions(run.family))
                if len(stored) == len(prepared.ids) and run.description is not None:
                    laid = Clustering(dataset=prepared.dataset, labels=prepared.clustered(stored)).by_person
                    numbers = prepared.dataset.table.select_dtypes(float)
                    ranges = (numbers.max() - numbers.min()).to_dict()
                    placed = replace(placed, unchanged=unchanged_columns(run.description, describe(laid, None), ranges))
            same = list(placed.unchanged.values())
            if same and all(same):
                return replace(placed, labels=stored)
            try:
                return replace(placed, labels=_predicted(request, holder, table, may_refit), basis="model")
            except RaiTrackerError:
                if 2 * sum(same) <= len(same):
                    raise
                return replace(placed, labels=stored)
        except Exception as error:
            return replace(placed, reason=_reason(error))


@dataclass(frozen=True, kw_only=True, eq=False)
class Baseline:
    """What a run under way is to be set against."""

    request: Request
    table: OpenTable
    earlier: Placed | None = None
    reason: str | None = None

    def progress(self, run: Run, labels: np.ndarray | None) -> Progress:
        """For the run once it has ended with these labels. Nothing about the earlier one may fail it."""
        progress = Progress(asked=self.request.settings.against, reason=self.reason)
        if (earlier := self.earlier) is not None:
            try:
                progress.since, progress.changes = earlier.run.name, changes(earlier.run, run, earlier.unchanged)
                progress.against = self._against(run, labels, earlier)
                progress.since = progress.against.name
            except Exception as error:
                progress.reason = _reason(error)
        return progress

    def _against(self, run: Run, labels: np.ndarray | None, earlier: Placed) -> Against:
        if run.evaluation is None or labels is None:
            raise NoComparison("This sweep has no winner.")
        own = Placed(run=run, labels=by_table_row(labels, self.table.prepared.positions))
        against = compared(run, earlier.run, lambda *_: measured_alike(self.request, self.table, own, earlier))
        if against.basis == "record" and earlier.labels is not None:
            against.kept_share = kept_share(self.table.prepared.clustered(earlier.labels), labels)
        return against


def model_to_beat(
    request: Request,
    table: OpenTable,
    experiment: str,
    own_key: str | None,
    *,
    ask_remote: bool,
    fit: Run | None = None,
) -> Baseline:
    """Before the work, so that a wrong --against costs nothing. Without `ask_remote`, the default is the store's.

    `fit` is the run of a frozen model, which is then the default.
    """
    asked, baseline = request.settings.against, Baseline(request=request, table=table)
    if asked == NONE:
        return replace(baseline, reason="Not asked for.")
    earlier = _named(request, asked, experiment, own_key) if asked else fit
    try:
        earlier = earlier or request.catalog.newest_within_limits(experiment, own_key, ask_remote=ask_remote)
    except Exception as error:
        return replace(baseline, reason=_reason(error))
    if earlier is None:
        return replace(baseline, reason="The experiment has no earlier model.")
    return replace(baseline, earlier=Placed.on(request, earlier, table, may_refit=bool(asked)))


def measured_alike(request: Request, table: OpenTable, own: Placed, other: Placed) -> Measured:
    """Both on every column that either uses, under the default preparation. Nothing in it depends on which is which."""
    runs = [own.run, other.run]
    if own.run.setup.is_by_person != other.run.setup.is_by_person:
        raise NoComparison("One clusters people, and the other their rows.")
    if own.labels is None or other.labels is None:
        raise NoComparison(own.reason or other.reason)
    settings, data = _common_scoring(request, runs), _common_columns(request.settings.data, table, runs)
    space = replace(settings.scoring.space, encoding="robust", cluster_on_sensitive=False, sample_rows=SAMPLE_ROWS)
    try:
        prepared = prepare(table.source, data, space, data, added_columns=request.added_columns)
    except DataError:  # Its message may quote a cell.
        raise NoComparison("The columns that they use cannot be prepared together.") from None
    dataset, situation = prepared.dataset, Situation(dataset=prepared.dataset, families=frozenset(), can_refit=False)
    scorer = Scorer(
        plan=plan(build_metrics(settings), settings.scoring.weights, situation, {}),
        limits=settings.limits,
        finding_settings=request.settings.findings,
    )
    labels = [numbered_by_size(prepared.clustered(by_row)) for by_row in (own.labels, other.labels)]
    ours, theirs = (
        scorer.scores(
            Clustering(dataset=dataset, labels=clusters).by_person,
            saw_groups=scored(side.run).saw_these_groups and side.basis == "labels",
        )
        for side, clusters in zip((own, other), labels, strict=True)
    )
    return Measured(
        **dict(theirs),
        own=ours,
        basis=other.basis,
        noise=max(rai_noise(*runs) or 0, sampling_noise(len(dataset.by_person.sample))),
        kept_share=kept_share(*labels),
        columns=list(dataset.features),
        left_out=sorted({name for run in runs for name in run.setup.scoring["metrics"]} - set(scorer.plan.metrics)),
    )


def kept_share(before: np.ndarray, after: np.ndarray) -> float:
    """The share of rows that stay put, once clusters are matched one to one. Noise counts as a cluster."""
    table = contingency_matrix(before, after)
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / len(before))


def _common_scoring(request: Request, runs: list[Run]) -> Settings:
    """The weights and metrics that both were scored with, or else the default ones."""
    first, second = (
        (config["metric"], config["scoring"] | dict.fromkeys(("name", "encoding", "families", "sample_rows")))
        for config in (run.setup.config for run in runs)
    )
    return request.settings if first == second and request.settings.scoring.encoding != "thesis" else Request().settings


def _common_columns(data: Data, table: OpenTable, runs: list[Run]) -> Data:
    """The others are dropped, and no feature is named, so that the preparation still leaves out one that leaks."""
    present, logged = table.prepared.headings, [run.setup.config["data"] for run in runs]
    sources = runs[0].setup.sources | runs[1].setup.sources

    def here(names: Iterable[str]) -> tuple[str, ...]:
        """The table's own columns that they are, or are made of."""
        return tuple(sorted({found for name in names if (found := find_name(tidy(sources.get(name, name)), present))}))

    def by_column(key: str) -> dict[str, Any]:
        given = [*logged[1].get(key, {}).items(), *logged[0].get(key, {}).items()]
        return {name: tuple(value) for name, value in given if not name.strip("*") or here([name])}

    def in_role(role: str) -> tuple[str, ...]:
        return here(column.name for run in runs for column in run.setup.columns if column.role == role)

    audits = {name for run in runs for name in run.setup.sensitive}
    sensitive = sorted(name for name in audits if here([name]) or all(here([part]) for part in name.split("*")))
    forbidden = here(name for run in runs for name in run.setup.config["limits"].get("forbidden_columns", ()))
    ids = tuple(column.name for column in table.prepared.columns if column.role == "id")
    outcomes = tuple(name for name in in_role("outcome") if name not in (*in_role("sensitive"), *ids))
    features = {name for run in runs for name in features_of(scored(run), run.setup)}
    unused_counts = [name for name in OWN_COLUMNS if name not in features and runs[0].setup.is_by_person]
    used = set(here(features)) - set(forbidden) | {*in_role("sensitive"), *outcomes, *ids}
    # Not a question's options: as a category, it would stay whole.
    codes = [c.name for run in runs for c in run.setup.columns if c.kind == "category" and c.role != "dropped"]
    codes = [name for name in codes if f"{sources.get(name)}: " not in name]
    return replace(
        data,
        as_is=False,
        features=(),
        transform={},
        weight={},
        drop=(*(name for name in present if sources.get(name, name) not in used), *unused_counts),
        sensitive=tuple(sensitive),
        outcome=outcomes,
        id=ids,
        categorical=tuple(name for name in here(codes) if name in used),
        bands=by_column("bands"),
        missing=by_column("missing"),
        ordered=by_column("ordered"),
    )


def _named(request: Request, reference: str, experiment: str, own_key: str | None) -> Run:
    """This run is not the experiment's latest yet, so `previous` is the same as `latest`."""
    if reference not in ("latest", "previous"):
        earlier = resolve(request.catalog, reference, experiment)
    elif found := previous(request.catalog, request.catalog.top_level(experiment), own_key, datetime.now(UTC)):
        earlier = found
    else:
        raise RunError(f"--against {reference}: the experiment {experiment!r} has no earlier model. Leave it out.")
    if own_key is not None and own_key in (earlier.key, earlier.sweep_key):
        raise RunError(f"--against {reference} is this sweep itself. Name another run, or give --against none.")
    if scored(earlier).status == "failed":
        raise RunError(f"--against {reference} failed, so it has no clusters. Name another run.")
    return earlier


def _predicted(request: Request, holder: Run, table: OpenTable, may_refit: bool) -> np.ndarray:
    if not (files := request.catalog.model(holder)) and not may_refit:
        raise NoComparison("It has no stored model.")
    model = Model.from_files(files) if files else load_earlier_model(request, holder)
    needed = model.encoder.inputs((*model.encoder.features, *model.needs_sensitive))
    if absent := [c for c in needed if find_name(c, table.prepared.headings) is None]:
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
    return labels


def _reason(error: Exception) -> str:
    """It is published, and other messages may hold a local path or a cell."""
    if isinstance(error, NoComparison):
        return str(error)
    logger.warning("The earlier model could not be measured again: %s", cause_of(error))
    return f"It could not be measured again ({type(error).__name__})."
