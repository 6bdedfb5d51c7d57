"""The work that workers do: pure functions from a job and a few arguments to a result."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.algorithms.fit import Candidate
from rai_tracker.data.dataset import Dataset
from rai_tracker.evaluation.description import Description
from rai_tracker.evaluation.findings.proxy import proxy_findings
from rai_tracker.evaluation.findings.structure import structure
from rai_tracker.evaluation.record import Evaluation, Finding
from rai_tracker.evaluation.repeats import fresh_seeds
from rai_tracker.evaluation.scorer import Scorer, Stopwatch
from rai_tracker.prediction.build import build_model
from rai_tracker.prediction.model import Model


@dataclass(frozen=True, kw_only=True, eq=False)
class Job:
    dataset: Dataset
    scorer: Scorer
    algorithms: dict[str, Algorithm]
    seed: int

    def candidate(self, name: str, params: dict[str, Any]) -> Candidate:
        return Candidate(self.algorithms[name], params, self.seed)

    def clustering(self, evaluation: Evaluation, labels: np.ndarray) -> Clustering:
        if evaluation.algorithm not in self.algorithms:
            return Clustering(dataset=self.dataset, labels=labels, seed=self.seed)
        return self.candidate(evaluation.algorithm, evaluation.params).clustering(self.dataset, labels)

    def uses_sensitive(self, name: str) -> bool:
        clustered_on = any(set(grouping.columns) & set(self.dataset.features) for grouping in self.dataset.groupings)
        return clustered_on or (name in self.algorithms and self.algorithms[name].groups != "none")


@dataclass(frozen=True, kw_only=True, eq=False)
class Scored:
    evaluation: Evaluation
    description: Description | None = None
    labels: np.ndarray | None = None
    seconds: dict[str, float] | None = None


def run_trial(job: Job, name: str, params: dict[str, Any]) -> Scored:
    watch, candidate = Stopwatch(), job.candidate(name, params)
    with watch.timing("fit"):
        fit = candidate.fit(job.dataset)
    clustering = candidate.clustering(job.dataset, fit.labels)
    evaluation, description = job.scorer.score(
        clustering, watch, algorithm=name, params=params, uses_sensitive=job.uses_sensitive(name)
    )
    if fit.fitted_rows < len(job.dataset):
        message = (
            f"{name} was fitted on a sample of {fit.fitted_rows:,} of the {len(job.dataset):,} rows, and the others "
            f"were assigned afterwards (algorithm.{name}.max_rows)."
        )
        evaluation.findings.append(Finding(code="sampled", message=message, details={"fitted_rows": fit.fitted_rows}))
    return Scored(evaluation=evaluation, description=description, labels=fit.labels, seconds=watch.seconds)


def failed_trial(job: Job, name: str, params: dict[str, Any], error: str) -> Scored:
    ids = {"data_id": job.dataset.data_id, "scoring_id": job.scorer.plan.scoring_id}
    return Scored(
        evaluation=Evaluation.model_validate(
            {"algorithm": name, "params": params, "status": "failed", "error": error, **ids}
        )
    )


def measure_again(job: Job, evaluation: Evaluation, labels: np.ndarray, seeds: int) -> Evaluation:
    """With the metrics that trials skip, and the decisive ones under that many fresh seeds."""
    clustering = job.clustering(evaluation, labels)
    completed = job.scorer.completed(evaluation, clustering)
    return job.scorer.repeated(completed, clustering, fresh_seeds(job.seed, seeds)) if seeds else completed


def find_proxies(job: Job) -> list[Finding]:
    return proxy_findings(job.dataset, job.seed, job.scorer.finding_settings)


def measure_structure(job: Job, evaluation: Evaluation, labels: np.ndarray) -> float | None:
    return structure(job.clustering(evaluation, labels), job.scorer.finding_settings)


def make_model(job: Job, evaluation: Evaluation, labels: np.ndarray) -> Model:
    if evaluation.algorithm not in job.algorithms:
        return build_model(job.dataset, labels, seed=job.seed)
    candidate = job.candidate(evaluation.algorithm, evaluation.params)
    fit = None if candidate.algorithm.rule == "learned" else candidate.fit(job.dataset)
    return build_model(job.dataset, labels, candidate=candidate, fit=fit, seed=job.seed)
