"""From settings and a table to the job that scores its clusterings."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from inspect import cleandoc

from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.algorithms.checks import missing_groups
from rai_tracker.api.table import OpenTable
from rai_tracker.config.build import build_algorithm, build_metrics
from rai_tracker.config.logged import logged_config, masked
from rai_tracker.config.schema import Settings
from rai_tracker.data.columns.choosing import ColumnReport
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.prepare import Prepared
from rai_tracker.data.settings import with_choices
from rai_tracker.description.small_cells import published
from rai_tracker.errors import ConfigError
from rai_tracker.evaluation.checks.contract import Stage, run_checks
from rai_tracker.evaluation.plan import plan
from rai_tracker.evaluation.policy import Policy
from rai_tracker.evaluation.scorer import Scorer
from rai_tracker.metrics.contract import Situation
from rai_tracker.pipeline.job import Job
from rai_tracker.pipeline.reference import with_natural_segments
from rai_tracker.store.provenance import versions
from rai_tracker.store.runs import ColumnSummary, Setup


def usable_algorithms(settings: Settings, prepared: Prepared) -> tuple[list[Algorithm], list[str]]:
    """With notes on those skipped. One that was asked for by name is never skipped, but refused."""
    dataset = prepared.dataset
    for name, told in prepared.group_proxies.items() if settings.limits.blind else ():
        raise ConfigError(
            f"--blind forbids reading {told!r}, which the feature {name!r} tells. Leave that feature out."
        )
    if settings.limits.blind and (read := [n for n in dataset.encoder.sensitive_columns if n in dataset.features]):
        raise ConfigError(
            f"--blind forbids reading {read[0]!r} to place people, but it is clustered on. "
            "Remove it from --feature, and use a scoring whose cluster_on_sensitive is false."
        )
    usable, skipped = [], defaultdict[str, list[str]](list)
    for name in dict.fromkeys(settings.algorithms or settings.search.algorithms):
        algorithm = build_algorithm(name, settings.algorithm[name])
        if algorithm.is_natural and settings.ranking().by_score and not settings.algorithms:
            continue
        if settings.limits.blind and algorithm.places_with_groups:
            if settings.algorithms:
                raise ConfigError(f"{name} reads a sensitive column to place people, which --blind forbids.")
        elif (obstacle := missing_groups(algorithm, dataset)) is None:
            usable.append(algorithm)
        elif settings.algorithms:
            raise ConfigError(f"{obstacle}.")
        else:
            skipped[obstacle.removeprefix(f"{name} needs ")].append(name)
    notes = [f"Skipped: {', '.join(names)} need{'s' * (len(names) == 1)} {need}." for need, names in skipped.items()]
    if not usable:
        raise ConfigError(f"No algorithm in search.algorithms can run on this table. {' '.join(notes)}")
    return usable, notes


def make_job(
    settings: Settings,
    table: OpenTable,
    algorithms: Sequence[Algorithm],
    named: Mapping[str, str],
    optional: Collection[str] = (),
) -> Job:
    dataset, algorithms = with_natural_segments(
        table.prepared.dataset, algorithms, settings.limits, settings.seed, shared_gaps=settings.search.reference
    )
    families = frozenset(settings.scoring.families or [algorithm.family for algorithm in algorithms])
    can_refit = bool(algorithms) and not any(algorithm.is_tied_to(len(dataset)) for algorithm in algorithms)
    situation = Situation(dataset=dataset.by_person, families=families, can_refit=can_refit)
    scorer = Scorer(
        plan=plan(build_metrics(settings), settings.scoring.weights, situation, named, optional),
        limits=settings.limits,
        finding_settings=settings.findings,
        table_checks=run_checks(table.case(settings, dataset), Stage.TABLE),
    )
    return Job(
        dataset=dataset,
        scorer=scorer,
        algorithms={a.name: a for a in algorithms},
        seed=settings.seed,
        has_group_proxy=bool(table.prepared.group_proxies) and (settings.limits.blind or not settings.data.as_is),
    )


def make_setup(
    verb: str, settings: Settings, table: OpenTable, job: Job, policy: Policy | None, notes: Sequence[str] = ()
) -> Setup:
    """Its config spells out the automatic choices, and its command reproduces the run from that."""
    settings = settings.model_copy(update={"data": with_choices(settings.data, table.prepared.preparation)})
    file = [] if table.is_demo else [table.name if table.file else "FILE"]
    return Setup(
        source=table.name,
        rows=len(job.dataset),
        people=len(job.dataset.by_person),
        unanswered_rows=table.prepared.unanswered_rows,
        preparation=list(table.prepared.preparation),
        columns=[_summary(column) for column in table.prepared.columns],
        sensitive=[grouping.name for grouping in job.dataset.groupings],
        notes=[*table.prepared.notes, *notes],
        data_id=job.dataset.data_id,
        scoring_id=job.scorer.plan.scoring_id,
        scoring=masked(job.scorer.plan.scoring),
        config=logged_config(settings, job.algorithms, job.like.run if job.like else None),
        command=shlex.join(["rai-tracker", verb, *file, "--preset", "config.yaml"]),
        policy=policy,
        versions=versions(),
        sources=_sources(job.dataset.encoder),
        own_metrics={
            name: cleandoc(metric.__doc__)
            for name, metric in job.scorer.plan.metrics.items()
            # A dataclass without a docstring gets its signature as one.
            if metric.__doc__
            and not metric.__module__.startswith("rai_tracker.")
            and not metric.__doc__.startswith(f"{type(metric).__name__}(")
        },
    )


def _sources(encoder: Encoder) -> dict[str, str]:
    questions = encoder.layout.questions
    parts = [part for part in (encoder.summary.parts if encoder.summary else ()) if part.how != "count"]
    return questions | {part.name: questions.get(part.source, part.source) for part in parts}


def _summary(column: ColumnReport) -> ColumnSummary:
    missing = published(column.missing, 0 < column.missing < FEWEST_ROWS)
    return ColumnSummary(name=column.name, kind=column.kind, role=column.role, missing=missing, reason=column.reason)
