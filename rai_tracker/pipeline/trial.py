"""Fitting and measuring one clustering."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from rai_tracker.description.rarity import RAISED, without_rare_values
from rai_tracker.description.records import Description
from rai_tracker.errors import without_secrets
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.evaluation.repeats import fresh_seeds
from rai_tracker.pipeline.finishing import with_model
from rai_tracker.pipeline.job import Job
from rai_tracker.pipeline.numbering import renumbered
from rai_tracker.prediction.build import build_model


@dataclass(frozen=True, kw_only=True, eq=False)
class Scored:
    evaluation: Evaluation
    description: Description | None = None
    labels: np.ndarray | None = None
    seconds: dict[str, float] | None = None
    model: dict[str, bytes] | None = None
    """The files of the model that gives `labels`, where the fit has an exact rule."""


def run_trial(job: Job, name: str, params: dict[str, Any], labels: np.ndarray | None = None, **known: Any) -> Scored:
    """Given `labels`, nothing is fitted, and `known` are fields of the evaluation that the job cannot tell."""
    start, fitted_rows, fit, model = time.process_time(), len(job.dataset), None, None
    if candidate := job.candidate(name, params):
        fit = candidate.fit(job.dataset)
        labels, fitted_rows = fit.labels, fit.fitted_rows
    assert labels is not None
    carried = job.like.carried_to(labels) if job.like else None
    labels = renumbered(labels, carried)
    if fit and fit.rule:
        model = build_model(job.dataset, labels, job.algorithms[name], fit)
    fields = {"uses_sensitive": job.uses_sensitive(name), "fitted_with_sensitive": job.fitted_with_sensitive(name)}
    fields |= {"exact_rule": model is not None} | known | (job.like.fields(carried) if job.like and carried else {})
    evaluation, description = job.scorer.score(
        job.clustering(name, params, labels), algorithm=name, params=params, fitted_rows=fitted_rows, **fields
    )
    if job.dataset.people is not None:
        noise, *sizes = np.bincount(labels + 1).tolist()
        people = [*evaluation.cluster_sizes, *[0] * len(sizes)][: len(sizes)]
        counts = {"cluster_sizes": sizes, "noise_rows": noise, "cluster_people": people}
        evaluation = job.scorer.limits.judged(evaluation.model_copy(update=counts))
    evaluation, files = (with_model(evaluation, model), model.to_files()) if model else (evaluation, None)
    seconds = {"trial": round(time.process_time() - start, 4)}
    return Scored(evaluation=evaluation, description=description, labels=labels, seconds=seconds, model=files)


def failed_trial(job: Job, name: str, params: dict[str, Any], error: str) -> Scored:
    error = RAISED.sub(lambda raised: without_rare_values(raised[0], job.dataset.by_person, params.values()), error)
    ids = {"data_id": job.dataset.data_id, "scoring_id": job.scorer.plan.scoring_id}
    return Scored(
        evaluation=Evaluation.model_validate(
            {"algorithm": name, "params": params, "status": "failed", "error": without_secrets(error), **ids}
        )
    )


def measure_again(job: Job, evaluation: Evaluation, labels: np.ndarray, seeds: int) -> Evaluation:
    """With the metrics that trials skip, and the decisive ones under that many fresh seeds."""
    clustering = job.clustering(evaluation.algorithm, evaluation.params, labels)
    completed = job.scorer.completed(evaluation, clustering)
    return job.scorer.repeated(completed, clustering, fresh_seeds(job.seed, seeds)) if seeds else completed
