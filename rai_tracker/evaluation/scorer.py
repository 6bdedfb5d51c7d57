"""Measuring one clustering and writing up the result."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rai_tracker.algorithms.clustering import NOISE, Clustering
from rai_tracker.description.describe import describe
from rai_tracker.description.rarity import without_rare_values
from rai_tracker.description.records import Description
from rai_tracker.evaluation.aspects import aggregate
from rai_tracker.evaluation.checks.contract import ModelCase, Stage, not_run, run_checks
from rai_tracker.evaluation.checks.settings import FindingSettings
from rai_tracker.evaluation.fairness import decide
from rai_tracker.evaluation.limits import Limits
from rai_tracker.evaluation.plan import Plan
from rai_tracker.evaluation.record import UNDEFINED, Checked, ColumnResult, Evaluation, Scores, Violation
from rai_tracker.metrics.contract import Measurement, Need, Undefined


@dataclass(frozen=True, kw_only=True, eq=False)
class Scorer:
    plan: Plan
    limits: Limits
    finding_settings: FindingSettings
    table_checks: Checked = field(default_factory=Checked)

    def score(self, clustering: Clustering, **model: Any) -> tuple[Evaluation, Description]:
        """`model` gives the fields that name the model."""
        measured, undefined = self._measure(clustering, self.plan.per_trial)
        description = describe(clustering, next((m.tree for m in measured.values() if m.tree is not None), None))
        labels = clustering.labels
        evaluation = Evaluation(
            **model,
            status="ok",
            not_applicable=self.plan.not_applicable,
            cluster_sizes=np.bincount(labels[labels != NOISE]).tolist(),
            noise_rows=int(np.sum(labels == NOISE)),
            violations=[
                Violation(limit=UNDEFINED, reason="undefined score", message=f"{name} is undefined: {reason}")
                for name, reason in undefined.items()
                if name in self.plan.decisive
            ],
            data_id=clustering.dataset.data_id,
            scoring_id=self.plan.scoring_id,
            partition_id=clustering.partition_id,
        )
        evaluation = _with_measurements(evaluation, measured, undefined).totalled(self.plan.weights)
        evaluation.verdict = decide(clustering, self.finding_settings, saw_groups=evaluation.saw_these_groups)
        later = not_run("only a winner, a fair alternative and an evaluation get it", Stage.SLOW_TABLE, Stage.CHOSEN)
        checked = self.check(Stage.TRIAL, clustering, evaluation, description)
        return self.limits.judged(evaluation.with_checks(later, checked, self.table_checks)), description

    def check(
        self, stage: Stage, clustering: Clustering, evaluation: Evaluation, description: Description, **more: Any
    ) -> Checked:
        case = ModelCase(
            dataset=clustering.dataset,
            settings=self.finding_settings,
            seed=clustering.seed,
            clustering=clustering,
            evaluation=evaluation,
            description=description,
            **more,
        )
        return run_checks(case, stage)

    def scores(self, clustering: Clustering, *, saw_groups: bool, of_refits: Mapping[str, float] = {}) -> Scores:
        """The figures alone. Nothing is refitted, so the metrics that need that keep any scores in `of_refits`."""
        measurable = [name for name, metric in self.plan.metrics.items() if Need.REFITS not in metric.needs]
        measured, undefined = self._measure(clustering, [name for name in self.plan.per_trial if name in measurable])
        scores = {name: score for name, score in of_refits.items() if name not in measurable}
        scores |= {name: result.score for name, result in measured.items()}
        return Scores(
            **aggregate(dict.fromkeys(undefined, 0.0) | scores, self.plan.weights)._asdict(),
            scores=scores,
            values={name: result.value for name, result in measured.items()},
            fairness=decide(clustering, self.finding_settings, saw_groups=saw_groups),
        )

    def completed(self, evaluation: Evaluation, clustering: Clustering, need: Need = Need.OWN_PASS) -> Evaluation:
        """The evaluation with the metrics that trials skip because of this need."""
        known = evaluation.scores | evaluation.not_applicable
        skipped = [name for name, metric in self.plan.metrics.items() if need in metric.needs and name not in known]
        return _with_measurements(evaluation, *self._measure(clustering, skipped))

    def repeated(self, evaluation: Evaluation, clustering: Clustering, seeds: Sequence[int]) -> Evaluation:
        """The evaluation with its decisive scores under other metric seeds, where they differ."""
        names = [name for name in self.plan.per_trial if name in self.plan.decisive and name in evaluation.scores]
        rounds = [self._measure(clustering.reseeded(seed), names)[0] for seed in seeds]
        repeats = {name: [r[name].score if name in r else 0.0 for r in rounds] for name in names}
        varying = {name: scores for name, scores in repeats.items() if set(scores) != {evaluation.scores[name]}}
        return evaluation.model_copy(update={"repeats": varying})

    def _measure(self, clustering: Clustering, names: Iterable[str]) -> tuple[dict[str, Measurement], dict[str, str]]:
        measured, undefined = {}, {}
        for name in names:
            try:
                measured[name] = self._measurement(name, clustering)
            except Undefined as reason:
                is_ours = type(self.plan.metrics[name]).__module__.startswith("rai_tracker.")
                undefined[name] = str(reason) if is_ours else without_rare_values(str(reason), clustering.dataset)
        return measured, undefined

    def _measurement(self, name: str, clustering: Clustering) -> Measurement:
        metric = self.plan.metrics[name]
        if Need.REFITS in metric.needs:
            result = metric.measure(clustering)
        else:
            # Many parameter sets give the very same partition, and only refits can tell those apart.
            key = (name, clustering.partition_id, clustering.seed)
            result = clustering.dataset.cache.get(key, lambda: metric.measure(clustering))
        if not math.isfinite(result.value) or math.isnan(result.score):
            raise Undefined("its value is not a finite number")
        if not 0 <= result.score <= 1:
            raise ValueError(f"the metric {name} gave the score {result.score}, but scores lie between 0 and 1")
        return result


def _with_measurements(
    evaluation: Evaluation, measured: dict[str, Measurement], undefined: dict[str, str]
) -> Evaluation:
    by_column = {
        name: {column: ColumnResult(value=part.value, score=part.score) for column, part in result.by_column.items()}
        for name, result in measured.items()
        if result.by_column
    }
    return evaluation.model_copy(
        update={
            "scores": evaluation.scores | {name: float(result.score) for name, result in measured.items()},
            "values": evaluation.values | {name: float(result.value) for name, result in measured.items()},
            "by_column": evaluation.by_column | by_column,
            "not_applicable": evaluation.not_applicable
            | {name: f"{UNDEFINED}: {why}" for name, why in undefined.items()},
        }
    )
