"""Before any trial: the segments that the data supports, which settle the winner's count."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from sklearn.metrics import roc_auc_score

from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.algorithms.classes.choosing import COMES_BACK, ClassSearch, Option
from rai_tracker.algorithms.classes.columns import SPIKE_SHARE, ClassTable, has_spike
from rai_tracker.algorithms.classes.estimator import LatentClasses
from rai_tracker.algorithms.classes.information import banded_columns, entropy, gain
from rai_tracker.algorithms.clustering import Clustering, numbered_by_size
from rai_tracker.algorithms.natural.estimator import NaturalSegments
from rai_tracker.algorithms.natural.gaps import FEWEST_ROWS, TESTED_ROWS
from rai_tracker.algorithms.publishing import commonest
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.own_columns import encoded_as, gap_columns, measured_columns, prepared_features
from rai_tracker.evaluation.limits import Limits
from rai_tracker.evaluation.ranking import LEAST_KEPT
from rai_tracker.evaluation.record import Natural, Reference, ReferenceKind
from rai_tracker.kernels.threads import serial_libraries
from rai_tracker.metrics.information import Information
from rai_tracker.metrics.natural import SegmentsKept, SegmentsWhole

_FEW_COLUMNS = 3
_SPIKE_HEIGHT = 3
_LEAST_ECHO = 0.25
"""What all columns but the most telling one must tell of a gap, as a share of what there is to tell."""
_PARTING_AUC = 0.999
"""A column that orders two segments worse than this has no gap between them by itself."""
_COUNTS_TRIED = 9
_MEANINGLESS_STABILITY = 0.5


@serial_libraries()  # A sweep that continues on another machine must find the same segments.
def with_natural_segments(
    dataset: Dataset, algorithms: Sequence[Algorithm], limits: Limits, seed: int, *, shared_gaps: bool = True
) -> tuple[Dataset, list[Algorithm]]:
    """The dataset with each row's natural segment, and the algorithms with `natural` starting from those.

    With `shared_gaps`, a column's own spike or lumps part no segments.
    """
    if dataset.people is not None:  # One person's many rows would lie apart from all others.
        judged, started = with_natural_segments(dataset.by_person, algorithms, limits, seed, shared_gaps=shared_gaps)
        natural = None if judged.natural is None else np.zeros(len(dataset), judged.natural.dtype)
        if natural is not None:
            natural[dataset.person_rows] = judged.natural  # No other row's is ever read.
        return replace(dataset, natural=natural, spiked=judged.spiked), started
    if shared_gaps:
        dataset = replace(dataset, spiked=tuple(n for n in dataset.derive(measured_columns) if _is_spiked(dataset, n)))
    if len(dataset) < 2 * FEWEST_ROWS or not gap_columns(dataset):
        return dataset, list(algorithms)
    search = NaturalSegments(min_share=limits.min_cluster_share, min_rows=limits.min_cluster_rows, random_state=seed)
    labels = search.fit_predict(encoded_as(dataset, dataset.derive(prepared_features, "gaps")).points)
    numbers = np.arange(search.start_[1].max() + 1)
    if shared_gaps and labels.any():
        numbers = _joined_unless_echoed(Clustering(dataset=dataset, labels=labels).sample, len(numbers))
    started = [
        replace(a, estimator=search.restarted(numbers), columns="gaps") if a.is_natural else a for a in algorithms
    ]
    return replace(dataset, natural=numbered_by_size(numbers[labels])), started


def _is_spiked(dataset: Dataset, column: str) -> bool:
    """Missing cells are filled with one value, so many of them are a spike too."""
    numbers = dataset.sample.numbers(column)
    counts = np.unique(numbers, return_counts=True)[1]
    beside = np.pad(counts, 1)[[counts.argmax(), counts.argmax() + 2]].min()
    # The commonest of some whole numbers is only their peak, unless it stands far above one side.
    return np.isnan(numbers).mean() >= SPIKE_SHARE or (has_spike(counts) and counts.max() >= _SPIKE_HEIGHT * beside)


def _joined_unless_echoed(found: Clustering, count: int) -> np.ndarray:
    """Each segment's new number. A gap in one column that no other echoes is a fact about that column."""
    segments, columns = DisjointSet(range(count)), found.dataset.derive(banded_columns)
    for pair in combinations(range(count), 2) if len(columns) > _FEW_COLUMNS else ():
        labels = np.select([found.labels == segment for segment in pair], [0, 1], -1)
        told = sorted(g.gained - g.by_chance for g in (gain(column, labels) for column in columns))
        is_echoed = sum(told[:-1]) >= _LEAST_ECHO * entropy(np.bincount(labels[labels >= 0])) / len(labels)
        if not is_echoed and any(_parts(found.dataset.numbers(name), labels) for name in gap_columns(found.dataset)):
            segments.merge(*pair)
    return np.unique([segments[segment] for segment in range(count)], return_inverse=True)[1]


def _parts(numbers: np.ndarray, labels: np.ndarray) -> bool:
    """Whether this column alone tells labels 0 and 1 apart, as it also does if one of them left it empty."""
    known = (labels >= 0) & ~np.isnan(numbers)
    if len(np.unique(labels[known])) < 2:
        return True
    auc = roc_auc_score(labels[known], numbers[known])
    return bool(max(auc, 1 - auc) >= _PARTING_AUC)


def natural_of(dataset: Dataset) -> Natural | None:
    if dataset.natural is None:
        return None
    sizes = np.bincount(dataset.natural[dataset.person_rows]).tolist()
    return Natural(clusters=len(sizes), sizes=sizes, columns=gap_columns(dataset))


@serial_libraries()
def find_reference(dataset: Dataset, limits: Limits, seed: int) -> Reference | None:
    """Within the limits on sizes. None where the table has too few rows, or no column that varies."""
    fewest, most = max(2, limits.min_clusters), limits.most_clusters(len(dataset))
    drawn = dataset.drawn_rows(TESTED_ROWS)
    table = ClassTable.of(dataset.typed if drawn is None else dataset.typed.take(drawn))
    search = ClassSearch(table, range(fewest, min(most + 1, fewest + _COUNTS_TRIED)), seed)
    if len(dataset) < 2 * FEWEST_ROWS or not search.counts or not search.options:
        return None
    allowed = [option for option in search.options if _has_allowed_sizes(option, limits)]

    def placed(option: Option) -> Clustering:
        model = LatentClasses(option.clusters, covariance=option.covariance, random_state=seed).fit(table)
        return Clustering(dataset=dataset, labels=numbered_by_size(model.predict(dataset.typed)))

    natural = dataset.natural
    best = next((o for o in allowed if search.is_shared(o) and search.stability(o) >= COMES_BACK), None)
    classes = best and placed(best)
    if natural is not None and fewest <= (count := int(natural.max()) + 1) <= most:
        if best and classes and best.clusters >= count and _refines(classes, natural):
            return _reference("natural" if best.clusters == count else "reproducible", classes, best)
        same_count = next((option for option in search.options if option.clusters == count), None)
        return _reference("natural", Clustering(dataset=dataset, labels=natural), same_count)
    if best and classes:
        return _reference("reproducible", classes, best)
    stability = {id(option): search.stability(option) for option in allowed}
    best = max(
        search.options,
        key=lambda o: (np.clip(stability.get(id(o), 0), _MEANINGLESS_STABILITY, COMES_BACK), -o.clusters),
    )
    return _reference("neither", placed(best), best).model_copy(update={"clusters": best.clusters})


def _has_allowed_sizes(option: Option, limits: Limits) -> bool:
    sizes, rows = np.bincount(option.labels, minlength=option.clusters), len(option.labels)
    return bool(sizes.min() >= limits.smallest_cluster(rows) and sizes.max() <= limits.max_cluster_share * rows)


def _refines(classes: Clustering, natural: np.ndarray) -> bool:
    """Whether they keep the natural segments apart, and split them only where the rows thin out.

    The test for gaps is cautious, and sees no category. But with very few columns it sees all that there is.
    """
    if len(classes.dataset.features) <= _FEW_COLUMNS or SegmentsKept().measure(classes).score < COMES_BACK:
        return False
    # With the natural borders moved to those of the classes, as the few rows between the two are no split.
    joined = replace(classes.dataset, natural=commonest(natural, classes.labels)[classes.labels])
    return SegmentsWhole().measure(Clustering(dataset=joined, labels=classes.labels)).score >= LEAST_KEPT


def _reference(kind: ReferenceKind, segments: Clustering, option: Option | None) -> Reference:
    natural = segments.dataset.natural
    return Reference(
        kind=kind,
        clusters=segments.k,
        sizes=segments.sizes.tolist(),
        params={"covariance": option.covariance} if option else {},
        information=Information().measure(segments).value,
        kept=SegmentsKept().measure(segments).score if natural is not None and natural.any() else 1.0,
    )
