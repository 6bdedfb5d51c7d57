"""What is too costly to ask of every trial: once of the table, and once of each model that is chosen."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rai_tracker.description.records import Description
from rai_tracker.description.segments import segments
from rai_tracker.evaluation.checks.contract import ModelCase, Stage, TableCase, run_checks
from rai_tracker.evaluation.checks.structure import structure
from rai_tracker.evaluation.record import Checked, Evaluation
from rai_tracker.metrics.contract import Need
from rai_tracker.metrics.stability import ClusterStability
from rai_tracker.pipeline.job import Job

Fields = dict[str, Any]
"""Of the evaluation."""


def examine_table(job: Job) -> Checked:
    case = TableCase(dataset=job.dataset, settings=job.scorer.finding_settings, seed=job.seed)
    return run_checks(case, Stage.SLOW_TABLE)


def measure_stability(job: Job, evaluation: Evaluation, labels: np.ndarray) -> Evaluation:
    clustering = job.clustering(evaluation.algorithm, evaluation.params, labels)
    return job.scorer.completed(evaluation, clustering, Need.EXAMINATION)


def _segments(job: Job, evaluation: Evaluation, labels: np.ndarray, description: Description) -> Fields:
    clustering = job.clustering(evaluation.algorithm, evaluation.params, labels)
    evaluation = job.scorer.completed(evaluation, clustering, Need.EXAMINATION)
    stability: dict[int, float] = {}
    for name, metric in job.scorer.plan.metrics.items():
        if isinstance(metric, ClusterStability) and name in evaluation.scores:
            stability = metric.by_cluster(clustering)
    fields = {name: getattr(evaluation, name) for name in ("scores", "values", "not_applicable")}
    return fields | {"segments": segments(clustering, description, stability)}


def _structure(job: Job, evaluation: Evaluation, labels: np.ndarray, _: Description) -> Fields:
    clustering = job.clustering(evaluation.algorithm, evaluation.params, labels)
    return {"structure": structure(clustering, job.scorer.finding_settings)}


OF_A_MODEL: dict[str, Callable[[Job, Evaluation, np.ndarray, Description], Fields]] = {
    "Describing the segments": _segments,
    "The test for structure": _structure,
}
"""The measurements that need refits. Each is a task, so that workers can share them."""


def check_chosen(job: Job, evaluation: Evaluation, labels: np.ndarray, description: Description) -> Checked:
    """Once those measurements are in the evaluation."""
    case = ModelCase(
        dataset=job.dataset,
        settings=job.scorer.finding_settings,
        seed=job.seed,
        clustering=job.clustering(evaluation.algorithm, evaluation.params, labels),
        evaluation=evaluation,
        description=description,
        algorithm=job.algorithms.get(evaluation.algorithm),
    )
    return run_checks(case, Stage.CHOSEN)
