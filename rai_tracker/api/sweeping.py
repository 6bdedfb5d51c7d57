"""A sweep, from the request to the published result."""

import secrets
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace

import numpy as np

from rai_tracker.algorithms.checks import check_params
from rai_tracker.algorithms.space import SearchSpace, search_space
from rai_tracker.api.against import Baseline, model_to_beat
from rai_tracker.api.earlier import earlier_segments
from rai_tracker.api.job import make_job, make_setup, usable_algorithms
from rai_tracker.api.policies import refuse_hopeless, within_policy
from rai_tracker.api.request import Observer, Request
from rai_tracker.api.table import OpenTable, open_table
from rai_tracker.comparison.references import check_name, model_run
from rai_tracker.config.build import importable, pinned_params, sampler_factory
from rai_tracker.data.dataset import Dataset
from rai_tracker.errors import StoreError
from rai_tracker.pipeline.examinations import examine_table
from rai_tracker.pipeline.job import Job
from rai_tracker.pipeline.reference import find_reference, natural_of
from rai_tracker.search.pool import LocalPool, Pool, packed
from rai_tracker.search.resources import share_out
from rai_tracker.search.resume import check_same_sweep
from rai_tracker.store.locks import coordinating
from rai_tracker.store.provenance import git_state, stamp
from rai_tracker.store.runs import Outcome, Setup, Sweep
from rai_tracker.store.store import Store
from rai_tracker.tracking.publisher import Publisher


class SweepInterrupted(KeyboardInterrupt):
    """Carries the sweep with its best trial so far."""

    def __init__(self, sweep: Sweep) -> None:
        super().__init__(f"To continue, run the same sweep with name={sweep.name!r}.")
        self.sweep = sweep


@dataclass(kw_only=True, eq=False)
class Plan:
    request: Request
    table: OpenTable
    job: Job
    spaces: dict[str, SearchSpace]
    setup: Setup
    deadline: float | None

    def hold_only(self, dataset: Dataset) -> None:
        """Let go of every other copy of the table, as each may be large."""
        self.job = replace(self.job, dataset=dataset)
        self.table = replace(self.table, prepared=replace(self.table.prepared, dataset=dataset))


def run_sweep(request: Request, observer: Observer) -> tuple[Sweep, np.ndarray | None]:
    """The sweep, and the `positions` of the request's table."""
    with importable(request.config_dir), request.connection.environment():
        plan = plan_sweep(request)
        name = request.settings.name or f"{plan.table.stem[:100]}-{secrets.token_hex(3)}"
        check_name(name)
        request.store.create()
        with coordinating(request.store.root, name):
            key = _search(plan, _new_or_stored(plan, name), observer)
        sweep = request.store.load_sweep(key)
        if sweep.evaluation is not None:
            plan.table.save_labels(request.store.labels(model_run(request.catalog, sweep).key))
    return sweep, plan.table.prepared.positions


def plan_sweep(request: Request) -> Plan:
    """Everything that can be refused is refused here, before the store is touched."""
    request, kept = _as_begun(within_policy(request))
    settings = request.settings
    deadline = None if settings.search.time_limit is None else time.monotonic() + settings.search.time_limit
    request.connection.check_uri()
    table = open_table(request)
    dataset = table.prepared.dataset
    algorithms, notes = usable_algorithms(settings, table.prepared)
    pinned = pinned_params(settings, algorithms)
    most = settings.limits.most_clusters(len(dataset.by_person))
    spaces = {a.name: search_space(a, pinned[a.name], settings.limits.min_clusters, most) for a in algorithms}
    for algorithm in algorithms:
        check_params(algorithm, pinned[algorithm.name], dataset)
    sampler_factory(settings)
    job = make_job(settings, table, algorithms, settings.named_scores())
    refuse_hopeless(request, job)
    job = replace(job, like=earlier_segments(request, table))
    setup = make_setup("sweep", settings, table, job, request.policy, kept + notes)
    if job.dataset.natural is None or not job.dataset.natural.any():
        spaces = {name: space for name, space in spaces.items() if not space.algorithm.is_natural} or spaces
    return Plan(request=request, table=table, job=job, spaces=spaces, setup=setup, deadline=deadline)


def _as_begun(request: Request) -> tuple[Request, list[str]]:
    """A sweep that is continued keeps the settings that it had, though a later version has other defaults."""
    settings, notes = request.settings, []
    if sweep := request.store.sweep_named(settings.name):
        begun = sweep.setup.config["search"]
        kept = {
            "data.as_is": settings.data.as_is or sweep.setup.config["data"]["as_is"],
            "search.pick": settings.search.pick or begun["pick"],
            "search.reference": settings.search.reference and begun["reference"],
        }
        if not settings.algorithms and set(begun["algorithms"]) < set(settings.search.algorithms):
            added = ", ".join(name for name in settings.search.algorithms if name not in begun["algorithms"])
            notes = [f"{settings.name!r} was begun without {added}. A sweep under another --name tries them."]
            kept["search.algorithms"] = begun["algorithms"]
        request = request.with_flags(kept)
    ranking = request.settings.ranking()  # The logged config spells out what follows from other settings.
    spelt_out = {"search.pick": "score" if ranking.by_score else "natural", "search.may_read_groups": ranking.asked_for}
    return request.with_flags(spelt_out), notes


def _new_or_stored(plan: Plan, name: str) -> Sweep:
    store, experiment = plan.request.store, plan.request.settings.tracking.experiment
    if stored := store.sweep_named(name):
        check_same_sweep(stored, plan.setup, experiment)
        return stored
    experiment = plan.request.experiment_or(plan.table.stem)
    outcome = Outcome(objective=plan.request.settings.objective.name)
    return Sweep(**stamp(), name=name, experiment=experiment, state="running", setup=plan.setup, outcome=outcome)


def _search(plan: Plan, sweep: Sweep, observer: Observer) -> str:
    request, settings, store = plan.request, plan.request.settings, plan.request.store
    with ExitStack() as cleanup:
        pool = cleanup.enter_context(closing(_open_pool(request, plan.job)))
        plan.hold_only(plan.job.dataset if pool.dataset is None else pool.dataset)
        observer.began(plan.setup)
        is_done, baseline = _is_done(sweep, plan), Baseline(request=request, table=plan.table)
        examining = None if is_done else pool.submit(examine_table)  # While this process finds the reference.
        # Imported only now, so that the workers start while these load.
        from rai_tracker.search.coordinator import Coordinator
        from rai_tracker.search.finish import Finish
        from rai_tracker.search.proposer import Proposer, quiet_optuna
        from rai_tracker.search.schedule import Schedule
        from rai_tracker.search.study import StudyMirror, check_study_name, open_storage

        cleanup.enter_context(quiet_optuna())
        storage = open_storage(store.root, settings.execution.storage)
        cleanup.callback(storage.engine.dispose)
        check_study_name(storage, sweep)
        publisher = cleanup.enter_context(closing(Publisher(store, request.connection)))
        publisher.check(sweep.experiment, sweep.key)
        search = settings.search
        if sweep.reference is None and search.reference and not settings.ranking().by_score:
            sweep.reference = find_reference(plan.job.dataset.by_person, settings.limits, settings.seed)
        ranking = settings.ranking(sweep.reference)
        schedule = Schedule(plan.spaces, ranking, search.opening_trials)
        grid_points = settings.sampler.get("grid_points", 5)
        proposer = Proposer(schedule, plan.job.dataset, settings.seed, sampler_factory(settings), grid_points)
        if not is_done:
            baseline = model_to_beat(request, plan.table, sweep.experiment, sweep.key, ask_remote=publisher.is_answered)
            plan.setup.config["execution"] = {"workers": pool.workers}  # Proposals depend on it.
            sweep = sweep.model_copy(update={"setup": plan.setup, "state": "running", "progress": None, **git_state()})
            sweep.natural = natural_of(plan.job.dataset)
            store.save(sweep, file=plan.table.file, positions=plan.table.prepared.positions)
            cleanup.callback(_mark_if_unfinished, store, sweep.key)
        publisher.start(sweep.key)

        def on_progress(recorded: int) -> None:
            publisher.poke()
            observer.leading(finish.leader())
            observer.progressed("Trials", recorded, max(search.trials, recorded))

        coordinator = Coordinator(
            sweep=sweep,
            job=plan.job,
            store=store,
            pool=pool,
            proposer=proposer,
            mirror=StudyMirror(storage, sweep, proposer),
            trial_timeout=settings.execution.trial_timeout,
            on_progress=on_progress,
            ranking=ranking,
            examining=examining,
        )
        finish = Finish(
            coordinator=coordinator,
            finalists=search.finalists,
            seeds=search.finalist_seeds,
            fair_impact=search.fair_impact,
        )
        coordinator.recover()
        try:
            stopped = coordinator.run(search.trials, plan.deadline)
            if not is_done:
                observer.progressed("Measuring the finalists again")
                finish.conclude(stopped, baseline.progress)
        except KeyboardInterrupt:
            pool.abandon()
            raise SweepInterrupted(sweep.model_copy(update={"outcome": finish.provisional()})) from None
        observer.progressed("Publishing to MLflow")
    return sweep.key


def _is_done(sweep: Sweep, plan: Plan) -> bool:
    """Whether it has finished, and nothing more or other is asked of it."""
    return (
        sweep.state == "finished"
        and sweep.outcome.stopped != "time_limit"
        and sweep.setup.policy == plan.setup.policy
        and plan.request.settings.against in (None, sweep.progress and sweep.progress.asked)
        and sweep.setup.config["search"].items() <= plan.setup.config["search"].items()
    )


def _mark_if_unfinished(store: Store, key: str) -> None:
    with suppress(StoreError):  # On a full disk, `sync` or the next start does it.
        store.mark_interrupted(key)


def _open_pool(request: Request, job: Job) -> Pool:
    execution, search = request.settings.execution, request.settings.search
    if execution.scheduler is not None:
        from rai_tracker.search.cluster import DaskPool

        return DaskPool(packed(job, request.config_dir), execution.scheduler, execution.workers)
    algorithms = job.algorithms.values()
    workers, allowance = share_out(job.dataset, algorithms, execution.workers, execution.memory_gb, search.trials)
    return LocalPool(packed(job, request.config_dir), workers, allowance)
