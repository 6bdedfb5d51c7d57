"""The checks of the segments themselves: whether they are natural, say anything new, come back, and are the same."""

from collections.abc import Iterator

from rai_tracker.data.own_columns import measured_columns
from rai_tracker.description.tallies import column_values, cross_counts, shown_clusters
from rai_tracker.evaluation.checks.contract import Found, ModelCase, NotTested, Stage, TableCase, check
from rai_tracker.wording import listed, percent, rounded_down


@check("No gap was found between segments", Stage.TABLE)
def no_gaps(case: TableCase) -> Iterator[Found]:
    """No natural segments were found.

    Choose the count that suits your purpose.
    """
    if case.dataset.natural is None:
        raise NotTested("this table was not tested for gaps")
    if not case.dataset.natural.any():
        yield Found(
            "No gap found in the number columns, so these segments are cuts through one population. "
            "That is usual and can be useful; their count is your choice.",
            {"columns": case.dataset.derive(measured_columns)},
        )


@check("The clusters repeat one column", Stage.TRIAL)
def restates_column(case: ModelCase) -> Iterator[Found]:
    """One column of at most 10 values all but gives the clusters.

    `--drop` it.
    """
    dataset, settings, clusters = case.dataset, case.settings, case.clustering.derive(shown_clusters)
    if not (blind_errors := len(dataset) - clusters.sizes.max()):
        return
    removed = {}
    for column in dataset.table.columns.difference(dataset.outcomes, sort=False):
        values = dataset.derive(column_values, column, settings.restating_values)
        if values is not None and len(values.labels) <= settings.restating_values:
            errors = len(dataset) - cross_counts(clusters, values).max(axis=0).sum()
            removed[column] = (blind_errors - errors) / blind_errors
    if columns := sorted((c for c in removed if removed[c] >= settings.restating_share), key=lambda c: -removed[c]):
        # An exact share would tell how few people are the exceptions.
        amount = "all" if removed[columns[0]] == 1 else f"at least {percent(settings.restating_share)}"
        others = f" The same holds for {listed(columns[1:])}." if columns[1:] else ""
        yield Found(
            f"The clusters restate the column {columns[0]}: knowing it removes {amount} of the errors of guessing the "
            f"largest cluster.{others} Leave it out with --drop to see what else sets the rows apart.",
            {"columns": columns},
        )


@check("Some segments do not come back", Stage.CHOSEN)
def unstable_cluster(case: ModelCase) -> Iterator[Found]:
    """A cluster's stability is under 0.6.

    Take fewer clusters.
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
    """With `--like`, a segment is gone or new.

    `name` the new one.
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
