"""From a scored clustering to an examined one with its stored model."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rai_tracker.description.records import Description
from rai_tracker.description.segments import with_exact_rules
from rai_tracker.evaluation.checks.contract import Stage, failed
from rai_tracker.evaluation.record import Evaluation, StoredSummary
from rai_tracker.pipeline.examinations import OF_A_MODEL, check_chosen, with_imitation
from rai_tracker.pipeline.job import Job
from rai_tracker.prediction.build import build_model
from rai_tracker.prediction.model import Model

Start = Callable[..., Callable[[], Any]]
"""`start(what, task, *arguments)` begins `task(job, *arguments)`, and gives a wait for its result: None if it fails."""
Finished = tuple[Evaluation, Model | None]
_NOISE_OPTIMISM = 9
"""Clusters that are cut from noise tell their own rows apart as well as real ones do with so many times fewer rows."""


def in_this_process(job: Job) -> Start:
    return lambda _what, task, *arguments: lambda: task(job, *arguments)


def finishing(
    start: Start,
    evaluation: Evaluation,
    labels: np.ndarray,
    description: Description,
    files: Mapping[str, bytes] | None,
    *,
    build: bool,
) -> Callable[[], Finished]:
    """Starts every step, so that workers can share them, and gives the wait for the result.

    `files` are those of the model that the fit gave, if any. Without them, `build` asks for one that imitates it.
    """
    what = f"Building the model of {evaluation.title}"
    building = start(what, _model, evaluation, labels) if build and not files else lambda: None
    examining = {what: start(what, task, evaluation, labels, description) for what, task in OF_A_MODEL.items()}

    def finished() -> Finished:
        result, model = evaluation, Model.from_files(files) if files else building()
        for what, wait in examining.items():
            result = result.model_copy(update=fields) if (fields := wait()) else result.with_checks(failed(what))
        if model is not None and not evaluation.exact_rule:
            judged = start(what := f"Scoring the model of {evaluation.title}", with_imitation, result, labels, model)()
            result = judged or result.with_checks(failed(what))
        checked = start(what := f"Checking {evaluation.title}", check_chosen, result, labels, description)()
        result = result.with_checks(checked or failed(what, Stage.CHOSEN))
        result = result.model_copy(update={"agreement": model and model.agreement})
        result = with_model(result, model) if model else result
        result.name_segments(evaluation.segment_names)
        return result, model and replace(model, names=evaluation.segment_names)

    return finished


def with_model(evaluation: Evaluation, model: Model) -> Evaluation:
    """With what only the stored model can tell: its exact rules, what it holds and what it reads."""
    columns = [*model.rule.columns(model.encoder.encodings), *model.needs_sensitive]
    people = sum(model.cluster_sizes.values())
    rows = min(evaluation.fitted_rows or people, people)
    if any(finding.code == "no_structure" for finding in evaluation.findings):
        rows = math.ceil(rows / _NOISE_OPTIMISM)
    stored = StoredSummary(
        holds=model.rule.holds,
        columns=list(dict.fromkeys(columns)),
        is_coarse=model.is_coarse,
        may_remember=model.rule.may_remember(model.encoder.encodings, rows),
    )
    segments = with_exact_rules(evaluation.segments, model.leaf_rules())
    stored = (evaluation.origin and evaluation.stored) or stored  # What a frozen model remembers was set at its fit.
    return evaluation.model_copy(update={"stored": stored, "segments": segments})


def _model(job: Job, evaluation: Evaluation, labels: np.ndarray) -> Model:
    candidate, fit = job.candidate(evaluation.algorithm, evaluation.params), None
    if candidate and candidate.algorithm.own_rule and evaluation.exact_rule is None:  # Earlier releases kept no rule.
        fit = candidate.fit(job.dataset)
    return build_model(job.dataset, labels, candidate.algorithm if candidate else None, fit, seed=job.seed)
