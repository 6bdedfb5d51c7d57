"""What a frozen model's evaluation keeps of the run that fitted it."""

from rai_tracker.comparison.references import scored
from rai_tracker.config.build import build_metrics
from rai_tracker.config.schema import Settings
from rai_tracker.evaluation.aspects import aggregate, weighted_metrics
from rai_tracker.evaluation.record import Origin
from rai_tracker.metrics.contract import Need
from rai_tracker.pipeline.job import Job
from rai_tracker.store.runs import Run


def origin_of(run: Run, settings: Settings, job: Job) -> Origin:
    """`job` scores the new data."""
    evaluation, setup, plan = scored(run), run.setup, job.scorer.plan
    if evaluation.origin is not None:  # A frozen model's evaluation holds the same model.
        same_ruler = evaluation.scoring_id == plan.scoring_id
        return evaluation.origin.model_copy(update={} if same_ruler else {"rai": None})
    counting = weighted_metrics(plan.weights) & set(plan.metrics)
    then, now = setup.scoring, plan.scoring
    # How many rows were sampled depends on the table, and is no change of ruler.
    alike = then["space"] | {"sample_rows": None} == now["space"] | {"sample_rows": None} and all(
        key in evaluation.scores and setup.config["metric"].get(key) == settings.metric[key] for key in counting
    )
    refitting = [key for key, metric in build_metrics(settings).items() if Need.REFITS in metric.needs]
    return Origin(
        name=run.name,
        run_id=run.run_id,
        time=run.time,
        source=setup.source,
        rows=setup.rows,
        columns=[column.name for column in setup.columns],
        data_id=setup.data_id,
        rai=aggregate({key: evaluation.scores[key] for key in counting}, plan.weights).rai if alike else None,
        disparate_impact=evaluation.scores.get("disparate_impact"),
        of_refits={key: evaluation.scores[key] for key in refitting if key in evaluation.scores},
    )
