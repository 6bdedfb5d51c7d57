"""What is too costly to ask of every trial: once of the table, and once of each model that is chosen."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.description.describe import describe
from rai_tracker.description.records import Description
from rai_tracker.description.segments import segments
from rai_tracker.evaluation.checks.contract import Stage, TableCase, run_checks
from rai_tracker.evaluation.checks.structure import structure
from rai_tracker.evaluation.record import Checked, Evaluation, Imitation, Scores
from rai_tracker.metrics.contract import Need
from rai_tracker.metrics.stability import ClusterStability
from rai_tracker.pipeline.job import Job
from rai_tracker.prediction.model import Model

Fields = dict[str, Any]
"""Of the evaluation."""


def examine_table(job: Job) -> Checked:
    case = TableCase(dataset=job.dataset.by_person, settings=job.scorer.finding_settings, seed=job.seed)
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
    clustering = job.clustering(evaluation.algorithm, evaluation.params, labels)
    algorithm = job.algorithms.get(evaluation.algorithm)
    return job.scorer.check(Stage.CHOSEN, clustering, evaluation, description, algorithm=algorithm)


def with_imitation(job: Job, evaluation: Evaluation, labels: np.ndarray | None, model: Model) -> Evaluation:
    """Scores what a model that only imitates the labels gives for the same rows. The verdict is the worse of the two.

    That of labels made elsewhere stays their own, as they are what was asked about.
    """
    stored, scorer = Clustering(dataset=job.dataset, labels=model.place(job.dataset), seed=job.seed), job.scorer
    moved = None if labels is None else float(np.mean(stored.labels != labels))
    noise, *sizes = np.bincount(stored.labels + 1, minlength=len(evaluation.cluster_sizes) + 1).tolist()
    figures, stored = Scores.of(evaluation), stored.by_person
    if moved != 0:
        figures = scorer.scores(stored, saw_groups=evaluation.saw_these_groups, of_refits=evaluation.scores)
    imitation = Imitation(**dict(figures), cluster_sizes=sizes, noise_rows=noise, moved_share=moved)
    result = evaluation.model_copy(update={"imitation": imitation})
    if moved == 0 or evaluation.is_bare_labels:
        return result
    result.verdict = evaluation.verdict.with_worse_of(imitation.fairness)
    known = {name for name, column in evaluation.verdict.columns.items() if column.answer == "no"}
    findings = [
        finding.model_copy(update={"message": f"In the stored model, {finding.message}"})
        for finding in scorer.check(Stage.TRIAL, stored, evaluation, describe(stored, None)).findings
        if finding.code == "group_disparity" and finding.details["column"] not in known
    ]
    return result.with_checks(Checked(findings=findings))
