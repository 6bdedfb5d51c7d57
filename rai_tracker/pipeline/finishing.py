"""From a scored clustering to an examined one with its stored model."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from rai_tracker.description.records import Description
from rai_tracker.description.segments import with_exact_rules
from rai_tracker.evaluation.findings.untested import failed_search
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.pipeline.examinations import OF_A_MODEL, Examined
from rai_tracker.pipeline.job import Job
from rai_tracker.prediction.build import build_model
from rai_tracker.prediction.model import Model

Start = Callable[..., Callable[[], Any]]
"""`start(what, task, *arguments)` begins `task(job, *arguments)`, and gives a wait for its result: None if it fails."""
Finished = tuple[Evaluation, Model | None]


def in_this_process(job: Job) -> Start:
    return lambda _what, task, *arguments: lambda: task(job, *arguments)


def finishing(
    start: Start, evaluation: Evaluation, labels: np.ndarray, description: Description, *, build: bool
) -> Callable[[], Finished]:
    """Starts every step, so that workers can share them, and gives the wait for the result."""
    subject = evaluation.algorithm, evaluation.params, labels
    building = start(f"Building the model of {evaluation.title}", _model, *subject) if build else lambda: None
    examining = {what: start(what, _examined, what, evaluation, labels, description) for what in OF_A_MODEL}

    def finished() -> Finished:
        result, model = evaluation, building()
        for what, wait in examining.items():
            fields, findings = wait() or ({}, [failed_search(what, *OF_A_MODEL[what].codes)])
            result = result.model_copy(update=fields | {"findings": [*findings, *result.findings]})
        result = result.model_copy(update={"agreement": model and model.agreement})
        result.segments = with_exact_rules(result.segments, model.leaf_rules() if model else {})
        result.name_segments(evaluation.segment_names)
        return result, model and replace(model, names=evaluation.segment_names)

    return finished


def _examined(job: Job, what: str, evaluation: Evaluation, labels: np.ndarray, description: Description) -> Examined:
    return OF_A_MODEL[what].examine(
        job, job.clustering(evaluation.algorithm, evaluation.params, labels), evaluation, description
    )


def _model(job: Job, name: str, params: dict[str, Any], labels: np.ndarray) -> Model:
    return build_model(job.dataset, labels, candidate=job.candidate(name, params), seed=job.seed)
