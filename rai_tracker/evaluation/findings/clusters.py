"""Findings about one partition. They are cheap, so every trial gets them."""

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.description.tallies import column_values, cross_counts, shown_clusters
from rai_tracker.evaluation.findings.disparity import disparity_findings
from rai_tracker.evaluation.findings.settings import DEFAULTS, FindingSettings
from rai_tracker.evaluation.record import Finding
from rai_tracker.wording import listed, percent


def cluster_findings(clustering: Clustering, settings: FindingSettings = DEFAULTS) -> list[Finding]:
    return [*disparity_findings(clustering, settings), *_restated_columns(clustering, settings)]


def _restated_columns(clustering: Clustering, settings: FindingSettings) -> list[Finding]:
    dataset, clusters = clustering.dataset, clustering.derive(shown_clusters)
    blind_errors = len(dataset) - clusters.sizes.max()
    if not blind_errors:
        return []
    removed = {}
    for column in dataset.table.columns.difference(dataset.outcomes, sort=False):
        values = dataset.derive(column_values, column, settings.restating_values)
        if values is not None and len(values.labels) <= settings.restating_values:
            errors = len(dataset) - cross_counts(clusters, values).max(axis=0).sum()
            removed[column] = (blind_errors - errors) / blind_errors
    columns = sorted((c for c in removed if removed[c] >= settings.restating_share), key=lambda c: -removed[c])
    if not columns:
        return []
    # An exact share would tell how few people are the exceptions.
    best = removed[columns[0]]
    amount = "all" if best == 1 else f"at least {percent(settings.restating_share)}"
    others = f" The same holds for {listed(columns[1:])}." if columns[1:] else ""
    message = (
        f"The clusters restate the column {columns[0]}: knowing it removes {amount} of the errors of guessing the "
        f"largest cluster.{others} Leave it out with --drop to see what else sets the rows apart."
    )
    return [Finding(code="restates_column", message=message, details={"columns": columns})]
