"""Makes the model that is stored: around a fit's own rule, or else around one that imitates the labels."""

from dataclasses import replace
from typing import Any

import numpy as np

from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.algorithms.fit import Fit
from rai_tracker.algorithms.publishing import agreement, commonest
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.own_columns import seen_as
from rai_tracker.kernels.threads import serial_libraries
from rai_tracker.prediction.baseline import column_baseline
from rai_tracker.prediction.imitation import imitating_rule
from rai_tracker.prediction.model import Model, Scoring
from rai_tracker.prediction.ranges import usual_sizes


def build_model(
    dataset: Dataset, labels: np.ndarray, algorithm: Algorithm | None = None, fit: Fit | None = None, *, seed: int = 0
) -> Model:
    """`labels` are the dataset's clusters as users see them, which may be numbered otherwise than the `fit`'s."""
    seen = seen_as(dataset, algorithm.columns) if algorithm else dataset
    if fit is not None and fit.rule is not None:
        numbers = commonest(labels, fit.labels.astype(np.intp) + 1)
        rule = replace(fit.rule, clusters=numbers[fit.rule.clusters + 1])
        agreed, blind_rule = agreement(labels, numbers[fit.labels + 1]), None
    else:
        reads_groups = algorithm is not None and algorithm.places_with_groups
        with serial_libraries():  # Or the rule would differ with the number of threads that built it.
            rows = dataset.person_rows
            table = seen.with_groups(seen.published) if reads_groups else seen.published
            rule, agreed = imitating_rule(table.take(rows), labels[rows], seed)
            blind_rule = imitating_rule(seen.published.take(rows), labels[rows], seed)[0] if reads_groups else None
    names, codes = np.unique(labels, return_inverse=True)
    sizes = np.bincount(codes[dataset.person_rows], minlength=len(names))
    baselines = dataset.by_person.derive(_baselines)
    return Model(
        algorithm=algorithm.name if algorithm else "labels",
        encoder=seen.published_encoder,
        scoring=dataset.derive(_scoring, seen is dataset),
        rule=rule,
        blind_rule=blind_rule or (rule.blind() if rule.reads_groups else None),
        learned=fit is None or fit.rule is None,
        agreement=agreed,
        audited=dataset.counted_groups,
        cluster_sizes=dict(zip(names.tolist(), sizes.tolist(), strict=True)),
        baselines={name: baselines[name] for name in seen.features},
    )


def _baselines(dataset: Dataset) -> dict[str, dict[str, Any]]:
    return {name: column_baseline(dataset.table[name]) | usual_sizes(dataset.table[name]) for name in dataset.features}


def _scoring(dataset: Dataset, is_the_models_own: bool) -> Scoring:
    return Scoring(None if is_the_models_own else dataset.published_encoder.to_dict(), dataset.encoder.to_dict())
