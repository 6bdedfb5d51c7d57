"""What is too costly to ask of every trial: once of the table, and once of each model that is chosen."""

from collections.abc import Callable
from typing import Any

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.evaluation.findings.proxy import proxy_findings
from rai_tracker.evaluation.findings.structure import structure, structure_findings
from rai_tracker.evaluation.record import Finding
from rai_tracker.pipeline.job import Job

Examined = tuple[dict[str, Any], list[Finding]]
"""Fields of the evaluation, and findings to add to it."""


def examine_table(job: Job) -> list[Finding]:
    return proxy_findings(job.dataset, job.seed, job.scorer.finding_settings)


def _structure(job: Job, clustering: Clustering) -> Examined:
    value = structure(clustering, job.scorer.finding_settings)
    return {"structure": value}, structure_findings(value, job.scorer.finding_settings)


OF_A_MODEL: dict[str, Callable[[Job, Clustering], Examined]] = {"The test for structure": _structure}
