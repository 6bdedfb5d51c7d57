"""One evaluation: of an algorithm, of bare labels, or of an earlier run's model on new data."""

from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.algorithms.checks import check_params, missing_groups
from rai_tracker.algorithms.clustering import NOISE, numbered_by_size
from rai_tracker.algorithms.space import default_params
from rai_tracker.api.against import model_to_beat
from rai_tracker.api.earlier import earlier_segments, origin_of
from rai_tracker.api.job import make_job, make_setup
from rai_tracker.api.models import load_earlier_model, trusted_config
from rai_tracker.api.policies import policy_for, within_policy
from rai_tracker.api.request import Observer, Request
from rai_tracker.api.table import OpenTable, open_table
from rai_tracker.comparison.references import check_name, model_run, scored
from rai_tracker.config.build import build_algorithm, importable, pinned_params
from rai_tracker.config.estimators import changed_params, spec_of
from rai_tracker.config.schema import Settings
from rai_tracker.data.files.writing import refuse_overwrite
from rai_tracker.data.prepare import Prepared, by_table_row
from rai_tracker.errors import ConfigError, RaiTrackerError, cause_of
from rai_tracker.evaluation.policy import Policy
from rai_tracker.pipeline.examinations import examine_table
from rai_tracker.pipeline.finishing import finishing, in_this_process, with_model
from rai_tracker.pipeline.job import Job
from rai_tracker.pipeline.reference import natural_of
from rai_tracker.pipeline.trial import Scored, measure_again, run_trial
from rai_tracker.prediction.drift import drift
from rai_tracker.prediction.model import Model
from rai_tracker.search.resources import share_out
from rai_tracker.store.progress import Progress
from rai_tracker.store.provenance import git_state, stamp
from rai_tracker.store.runs import EvaluationRun, Run

_HIGHEST_KEPT_NUMBER, _LONGEST_NAME = 1000, 100
_KEPT_FOR_NEW_DATA = ("format", "seed", "limits", "findings", "scoring", "metric")


@dataclass(frozen=True, kw_only=True, eq=False)
class _Subject:
    """What is to be scored: `params` for the job's one algorithm, or else `labels`."""

    settings: Settings
    table: OpenTable
    job: Job
    name: str
    params: dict[str, Any]
    labels: np.ndarray | None = None
    policy: Policy | None
    frozen: Model | None = None
    fit: Run | None = None
    """The frozen model's run."""
    known: dict[str, Any] = field(default_factory=dict)
    """Fields of the evaluation that come from a frozen model's fit, or from the given labels."""


def run_evaluation(
    request: Request, observer: Observer, *, estimator: Any = None, labels: Any = None, track: bool = True
) -> tuple[EvaluationRun, np.ndarray]:
    with importable(request.config_dir), request.connection.environment():
        subject = _subject(request, estimator, request.settings.evaluate.labels if labels is None else labels)
        table, job = subject.table, subject.job
        setup = make_setup("evaluate", subject.settings, table, job, subject.policy)
        setup.config["params"] = subject.params if job.algorithms else {}
        name, experiment = request.settings.name, request.settings.tracking.experiment or table.stem
        check_name(name or "")
        if track:
            from rai_tracker.tracking.publisher import Publisher

            experiment = request.experiment_or(table.stem)
            request.store.create()
            publisher = Publisher(request.store, request.connection)
            publisher.check(experiment)
        baseline = None
        if track or request.settings.against is not None or subject.fit is not None:
            ask_remote = track and publisher.is_answered
            baseline = model_to_beat(request, table, experiment, None, ask_remote=ask_remote, fit=subject.fit)
        observer.began(setup)
        observer.progressed("Scoring")
        try:
            result, model = _measured(subject, track)
        except RaiTrackerError:
            raise
        except Exception as error:  # The estimator and the metrics may be the user's own.
            raise ConfigError(f"Scoring {subject.name} {subject.params} failed: {cause_of(error)}") from error
        assert result.labels is not None
        run = EvaluationRun(
            **stamp(),
            **(git_state() if track else {}),
            name=name or result.evaluation.title,
            experiment=experiment,
            seconds=result.seconds or {},
            evaluation=result.evaluation,
            description=result.description,
            setup=setup,
            natural=natural_of(job.dataset),
        )
        run.progress = baseline.progress(run, result.labels) if baseline else Progress()
        if track:
            store = request.store
            store.save(
                run,
                labels=result.labels,
                model=model.to_files() if model else None,
                file=table.file,
                positions=table.prepared.positions,
            )
            observer.progressed("Publishing to MLflow")
            with closing(publisher):
                publisher.start(run.key)
            run.run_id = run.evaluation.run_id = store.load(run.key).run_id
        table.save_labels(result.labels)
    return run, by_table_row(result.labels, table.prepared.positions)


def _subject(request: Request, estimator: Any, labels: Any) -> _Subject:
    settings = request.settings
    given = {"--algorithm": estimator is not None or bool(settings.algorithms), "--labels": labels is not None}
    given["--model"] = settings.evaluate.model is not None
    if sum(given.values()) != 1:
        which = " and ".join(flag for flag, is_given in given.items() if is_given) or "none"
        raise ConfigError(
            f"evaluate needs one of --algorithm NAME, --labels COLUMN_OR_FILE and --model RUN, but got {which}."
        )
    if given["--algorithm"]:
        return _algorithm_subject(within_policy(request), estimator)
    if settings.params:
        raise ConfigError("--param sets a parameter of an --algorithm, and nothing is fitted for --labels or --model.")
    if settings.evaluate.model is not None:
        if settings.like is not None:
            raise ConfigError("A --model keeps its own segment numbers and names. Leave out --like.")
        return _frozen_subject(request, settings.evaluate.model)
    request = within_policy(request)
    table = open_table(request, labels=labels)
    job = _job(request, table, [])
    numbered, known = _as_given(table.prepared, keep_numbers=job.like is None)
    return _Subject(
        settings=request.settings,
        table=table,
        job=job,
        name="labels",
        params={},
        labels=numbered,
        known=known,
        policy=request.policy,
    )


def _as_given(prepared: Prepared, *, keep_numbers: bool) -> tuple[np.ndarray, dict[str, Any]]:
    """Small numbers stay the clusters' numbers. Any other label becomes its segment's name, unless few rows have it."""
    assert prepared.labels is not None
    given, names = prepared.labels, prepared.label_names
    if keep_numbers and all(name == str(label) for label, name in names.items()) and given.max() < _HIGHEST_KEPT_NUMBER:
        return given.astype(np.int32), {"unused_numbers": sorted(set(range(given.max())) - set(np.unique(given)))}
    numbered = numbered_by_size(given)
    numbers, rows = np.unique(numbered, return_index=True)
    named = {
        int(number): " ".join(names[given[row]].split())[:_LONGEST_NAME]
        for number, row in zip(numbers, rows, strict=True)
        if number != NOISE and given[row] in names
    }
    return numbered, {"segment_names": named}


def _algorithm_subject(request: Request, estimator: Any) -> _Subject:
    settings = request.settings
    if estimator is not None:
        name, spec = spec_of(estimator, settings)
        settings = settings.model_copy(update={"algorithm": {name: spec}, "algorithms": (name,)})
    if len(settings.algorithms) > 1:
        raise ConfigError(
            f"evaluate scores one algorithm, but got {', '.join(settings.algorithms)}. Choose one with --algorithm, "
            "or search them all with `sweep`."
        )
    [name] = settings.algorithms
    algorithm = build_algorithm(name, settings.algorithm[name], estimator)
    pinned = pinned_params(settings, [algorithm])[name]
    table = open_table(request)
    dataset = table.prepared.dataset
    if obstacle := missing_groups(algorithm, dataset):
        raise ConfigError(f"{obstacle}.")
    check_params(algorithm, pinned, dataset)
    own = _count_within_limits(algorithm, settings) if estimator is None else changed_params(estimator)
    params = default_params(algorithm, dataset, own | pinned)
    check_params(algorithm, params, dataset)
    share_out(dataset, [algorithm], 1, settings.execution.memory_gb, 1)
    job = _job(request, table, [algorithm])
    return _Subject(settings=settings, table=table, job=job, name=name, params=params, policy=request.policy)


def _job(request: Request, table: OpenTable, algorithms: list[Algorithm], inherited: Collection[str] = ()) -> Job:
    """A floor that the user typed must apply here. One of a policy, or of a model's run, fails where it does not."""
    optional = [*inherited, *(request.policy.floors if request.policy else ())]
    job = make_job(request.settings, table, algorithms, request.settings.named_scores(with_objective=False), optional)
    return replace(job, like=earlier_segments(request, table))


def _count_within_limits(algorithm: Algorithm, settings: Settings) -> dict[str, int]:
    default = algorithm.estimator.get_params().get(algorithm.count)
    if algorithm.count is None or not isinstance(default, int):
        return {}
    return {algorithm.count: min(max(default, settings.limits.min_clusters), settings.limits.max_clusters)}


def _frozen_subject(request: Request, reference: str) -> _Subject:
    named = request.run(reference)
    origin = model_run(request.catalog, named)
    policy, floors = policy_for(request, origin), {}
    if request.settings.output.labels is not None:
        refuse_overwrite(request.settings.output.labels, request.inputs_of(origin))
    model = load_earlier_model(request, origin)
    if request.preset is None:
        config = trusted_config(request, origin, _KEPT_FOR_NEW_DATA)
        request, floors = replace(request, preset=config), config["limits"]["at_least"]
    request = within_policy(request)
    settings = request.settings
    # Logged by its id, as `latest` would mean another run tomorrow.
    evaluate = settings.evaluate.model_copy(update={"model": origin.run_id or reference})
    table = open_table(request, encoder=model.scoring_encoder)
    dataset = table.prepared.dataset
    labels = model.place(dataset)
    job = _job(request, table, [], floors)
    reads_groups = job.uses_sensitive(scored(origin).algorithm) or bool(model.needs_sensitive)
    return _Subject(
        settings=settings.model_copy(update={"evaluate": evaluate}),
        table=table,
        job=job,
        name=scored(origin).algorithm,
        params=scored(origin).params,
        labels=labels,
        policy=policy,
        frozen=model,
        fit=named,
        known={
            "exact_rule": not model.learned,
            "uses_sensitive": reads_groups,
            "fitted_with_sensitive": reads_groups or scored(origin).fitted_with_sensitive,
            "unused_numbers": scored(origin).unused_numbers,
            "segment_names": model.names,
            "stored": scored(origin).stored,
            "origin": origin_of(named, settings, job),
            "drift": drift(model, job.dataset.by_person, labels[job.dataset.person_rows]),
        },
    )


def _measured(subject: _Subject, track: bool) -> tuple[Scored, Model | None]:
    """Fresh seeds and a stored model serve later commands, so an untracked evaluation goes without."""
    job, frozen, repeats = subject.job, subject.frozen, subject.settings.evaluate.repeats
    result = run_trial(job, subject.name, subject.params, subject.labels, **subject.known)
    labels, evaluation = result.labels, result.evaluation.with_checks(examine_table(job))
    assert labels is not None and result.description is not None
    if frozen is not None:
        # A cluster that no new row joined is still one of the model's, and breaks the limits.
        evaluation.cluster_sizes += [0] * (max(frozen.cluster_sizes) + 1 - len(evaluation.cluster_sizes))
    evaluation = measure_again(job, evaluation, labels, repeats if track and repeats > 1 else 0)
    build = (track or bool(job.scorer.limits.at_least)) and not frozen  # A floor judges the stored model too.
    evaluation, model = finishing(
        in_this_process(job), evaluation, labels, result.description, result.model, build=build
    )()
    if frozen is not None:
        evaluation = with_model(evaluation, frozen)
    return replace(result, evaluation=job.scorer.limits.judged(evaluation)), frozen or model
