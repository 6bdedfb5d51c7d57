"""What is too costly to ask of every trial: once of the table, and once of each model that is chosen."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.description.records import Description
from rai_tracker.description.segments import segments
from rai_tracker.evaluation.findings.blemishes import shaping_findings
from rai_tracker.evaluation.findings.proxy import proxy_findings
from rai_tracker.evaluation.findings.stability import stability_findings
from rai_tracker.evaluation.findings.structure import structure, structure_findings
from rai_tracker.evaluation.pick import KEPT, LEAST_KEPT
from rai_tracker.evaluation.record import Evaluation, Finding
from rai_tracker.metrics.contract import Need
from rai_tracker.metrics.stability import ClusterStability
from rai_tracker.pipeline.job import Job

Examined = tuple[dict[str, Any], list[Finding]]
"""Fields of the evaluation, and findings to add to it."""


def examine_table(job: Job) -> list[Finding]:
    return proxy_findings(job.dataset, job.seed, job.scorer.finding_settings)


def measure_stability(job: Job, evaluation: Evaluation, labels: np.ndarray) -> Evaluation:
    clustering = job.clustering(evaluation.algorithm, evaluation.params, labels)
    return job.scorer.completed(evaluation, clustering, Need.EXAMINATION)


def _segments(job: Job, clustering: Clustering, evaluation: Evaluation, description: Description) -> Examined:
    evaluation = job.scorer.completed(evaluation, clustering, Need.EXAMINATION)
    stability: dict[int, float] = {}
    for name, metric in job.scorer.plan.metrics.items():
        if isinstance(metric, ClusterStability) and name in evaluation.scores:
            stability = metric.by_cluster(clustering)
    fields = {name: getattr(evaluation, name) for name in ("scores", "values", "not_applicable")}
    fields["segments"] = segments(clustering, description, stability)
    return fields, stability_findings(stability, job.scorer.finding_settings)


def _structure(job: Job, clustering: Clustering, evaluation: Evaluation, _: Description) -> Examined:
    value = structure(clustering, job.scorer.finding_settings)
    # Shuffling keeps each column's own gaps, so it cannot speak against clusters that keep the natural segments.
    is_natural = evaluation.scores.get(KEPT, 0) >= LEAST_KEPT
    return {"structure": value}, [] if is_natural else structure_findings(value, job.scorer.finding_settings)


def _blemishes(job: Job, clustering: Clustering, evaluation: Evaluation, _: Description) -> Examined:
    algorithm = job.algorithms.get(evaluation.algorithm)
    is_on_the_ruler = algorithm is not None and algorithm.columns == "ruler"
    return {}, shaping_findings(job.dataset, clustering) if is_on_the_ruler else []


class Examination(NamedTuple):
    examine: Callable[[Job, Clustering, Evaluation, Description], Examined]
    codes: tuple[str, ...]
    """Of the findings that it may raise."""


OF_A_MODEL = {
    "The search for blemishes": Examination(_blemishes, ("skewed_column", "redundant_columns")),
    "Describing the segments": Examination(_segments, ("unstable_cluster",)),
    "The test for structure": Examination(_structure, ("no_structure",)),
}
