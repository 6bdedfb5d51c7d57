"""The checks of the segments themselves: whether they are natural, say anything new, come back, and are the same."""

from collections.abc import Iterator
from itertools import combinations
from math import prod

from rai_tracker.data.dataset import Dataset
from rai_tracker.data.own_columns import gap_columns
from rai_tracker.description.tallies import Coded, coded, column_values, cross_counts, is_categorical, shown_clusters
from rai_tracker.evaluation.checks.contract import Found, ModelCase, NotTested, Stage, TableCase, check
from rai_tracker.evaluation.verdict import ROUNDING
from rai_tracker.wording import listed, percent, rounded_down

_MOST_PAIRED = 5
"""Only the columns that tell most by themselves are tried in pairs."""


@check("No gap was found between segments", Stage.TABLE)
def no_gaps(case: TableCase) -> Iterator[Found]:
    """No gap in the data separates one segment from another.

    This is usual. Check the segments' stability, and choose a number of clusters that suits your purpose.
    """
    if case.dataset.natural is None:
        raise NotTested("this table was not tested for gaps")
    if not case.dataset.natural.any():
        yield Found(
            "No gap was found in the number columns. That is usual, and segments can be useful all the same.",
            {"columns": gap_columns(case.dataset)},
        )


@check("The clusters repeat a column or two", Stage.TRIAL)
def restates_column(case: ModelCase) -> Iterator[Found]:
    """The clusters nearly equal one column of up to 10 values, or two columns with up to 10 combinations.

    Leave those columns out with `--drop`.
    """
    dataset, settings, clusters = case.dataset, case.settings, case.clustering.derive(shown_clusters)
    if not (blind_errors := len(dataset) - clusters.sizes.max()):
        return

    def errors_removed(values: Coded) -> float:
        return float(1 - (len(dataset) - cross_counts(clusters, values).max(axis=0).sum()) / blind_errors)

    most, least = settings.restating_values, settings.restating_share - ROUNDING
    names = dataset.table.columns.difference(dataset.outcomes, sort=False)
    few = {name: values for name in names if (values := dataset.derive(_few_values, name, most))}
    removed = {name: errors_removed(values) for name, values in few.items()}
    ranked = sorted(removed, key=lambda name: -removed[name])
    if columns := [name for name in ranked if removed[name] >= least]:
        share, subject = removed[columns[0]], f"the column {columns[0]}: knowing it"
        advice = f"The same holds for {listed(columns[1:])}. " * bool(columns[1:]) + "Leave it out"
    else:
        pairs = [
            pair for pair in combinations(ranked[:_MOST_PAIRED], 2) if prod(len(few[n].labels) for n in pair) <= most
        ]
        shares = {pair: errors_removed(_combined(few[pair[0]], few[pair[1]])) for pair in pairs}
        if (share := max(shares.values(), default=0)) < least:
            return
        columns = sorted(max(shares, key=shares.__getitem__))
        subject, advice = f"the columns {listed(columns)}: knowing both", "Leave them out"
    # An exact share would tell how few people are the exceptions.
    amount = "all" if share == 1 else f"at least {percent(settings.restating_share)}"
    yield Found(
        f"The clusters restate {subject} removes {amount} of the errors of guessing the largest cluster. "
        f"{advice} with --drop to see what else sets the rows apart.",
        {"columns": columns},
    )


def _few_values(dataset: Dataset, column: str, most: int) -> Coded | None:
    values = column_values(dataset, column) if is_categorical(dataset, column, most) else None
    return values if values and len(values.labels) <= most else None


def _combined(first: Coded, second: Coded) -> Coded:
    labels = tuple(f"{one}*{other}" for one in first.labels for other in second.labels)
    return coded(labels, first.codes.astype(int) * len(second.labels) + second.codes)


@check("Some segments do not come back", Stage.CHOSEN)
def unstable_cluster(case: ModelCase) -> Iterator[Found]:
    """A cluster's stability is under 0.6.

    Ask for fewer clusters.
    """
    least = case.settings.min_stability
    if not (overlaps := {s.cluster: s.stability for s in case.evaluation.segments if s.stability is not None}):
        raise NotTested("this model was not fitted again to resampled rows")
    if unstable := [cluster for cluster, overlap in overlaps.items() if overlap < least]:
        named = listed([f"{cluster} ({rounded_down(overlaps[cluster])})" for cluster in unstable])
        subject = f"Cluster {named} does" if len(unstable) == 1 else f"Clusters {named} do"
        yield Found(f"{subject} not come back in resampled rows (stability under {least:g}).", {"clusters": unstable})


@check("Segments have come or gone", Stage.TRIAL)
def segments_changed(case: ModelCase) -> Iterator[Found]:
    """A refit with `--like` has lost a segment, or gained one.

    Give any new segment a name with `name`.
    """
    if (like := case.evaluation.like) is None:
        raise NotTested("no earlier run was named with --like")
    gone = [f"{n} ({like.gone_names[n]})" if n in like.gone_names else str(n) for n in like.gone]
    changes = [
        f"segment {listed(which)} is {what}" if len(which) == 1 else f"segments {listed(which)} are {what}"
        for which, what in ((gone, "gone"), (list(map(str, like.new)), "new"))
        if which
    ]
    if changes:
        yield Found(f"Since {like.run}, {', and '.join(changes)}.", {"gone": like.gone, "new": like.new})
