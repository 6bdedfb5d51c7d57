"""An earlier model's partition, scored on a later job's table and ruler."""

from dataclasses import replace

import numpy as np

from rai_tracker.algorithms.clustering import Clustering, numbered_by_size
from rai_tracker.data.dataset import Dataset
from rai_tracker.description.describe import describe
from rai_tracker.description.records import CountTable, Description, Profile
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.evaluation.repeats import fresh_seeds
from rai_tracker.metrics.contract import Need
from rai_tracker.pipeline.job import Job
from rai_tracker.pipeline.trial import run_trial


def measure_earlier(job: Job, labels: np.ndarray, seeds: int) -> Evaluation:
    """By the metrics that need no refit, and the decisive ones under that many fresh seeds."""
    plan, labels = job.scorer.plan, numbered_by_size(labels)
    metrics = {name: metric for name, metric in plan.metrics.items() if Need.REFITS not in metric.needs}
    frozen = replace(job, algorithms={}, like=None, scorer=replace(job.scorer, plan=replace(plan, metrics=metrics)))
    evaluation = run_trial(frozen, "earlier", {}, labels).evaluation
    if not seeds:
        return evaluation
    return frozen.scorer.repeated(evaluation, frozen.clustering("earlier", {}, labels), fresh_seeds(job.seed, seeds))


def unchanged_columns(dataset: Dataset, labels: np.ndarray, described: Description) -> dict[str, bool]:
    """For each column that both tables have: whether, by the earlier labels, it has the earlier run's profile.

    Other rows, or the same ones in another order, would give other profiles.
    """
    now = describe(Clustering(dataset=dataset, labels=labels), None)
    profiles = {(profile.column, profile.statistic): profile for profile in described.profiles}
    groups = {(table.column, *table.labels): table for table in described.groups}
    telling = [profile for profile in now.profiles if len({*profile.values}) > 1 or len({*profile.shares}) > 1]
    pairs: list[tuple[Profile | CountTable, Profile | CountTable | None]] = [
        *((profile, profiles.get((profile.column, profile.statistic))) for profile in telling),
        *((table, groups.get((table.column, *table.labels))) for table in now.groups),
    ]
    return {ours.column: _figures(ours) == _figures(theirs) for ours, theirs in pairs if theirs is not None}


def _figures(table: Profile | CountTable) -> dict[str, object]:
    return table.model_dump(exclude={"separation"})  # Records of release 1.0 lack it.
