"""One sweep's trials, ranked again under other weights, limits or another objective. Nothing is refitted."""

from collections.abc import Sequence

from rai_tracker.errors import ConfigError
from rai_tracker.evaluation.aspects import Weights, weighted_metrics
from rai_tracker.evaluation.identity import digest
from rai_tracker.evaluation.limits import Limits
from rai_tracker.evaluation.objective import Objective
from rai_tracker.evaluation.ranking import Ranking
from rai_tracker.evaluation.record import Evaluation, Record
from rai_tracker.store.runs import Head, Setup, Sweep


class Leaderboard(Record):
    sweep: str
    objective: str
    runs: list[Head]
    """The trials within the limits, best first."""
    values: list[float | None]
    """The objective of each."""
    left_out: int
    """Rejected and failed trials."""


def objective_of(setup: Setup) -> Objective:
    logged = setup.config["objective"]
    return Objective(**logged | {"aspects": tuple(logged["aspects"])})


def leaderboard(
    sweep: Sweep, trials: Sequence[Evaluation], ranking: Ranking, weights: Weights, limits: Limits
) -> Leaderboard:
    config, objective = sweep.setup.config, ranking.objective
    reweighted = weights != config["scoring"]["weights"]
    measured = [trial for trial in trials if trial.status != "failed"]
    if reweighted:
        scoring_id = digest([sweep.setup.scoring_id, weights])
        measured = [trial.totalled(weights).model_copy(update={"scoring_id": scoring_id}) for trial in measured]
    newly_weighted = weighted_metrics(weights) - weighted_metrics(config["scoring"]["weights"])
    for trial in (trial for trial in measured if trial.status == "ok"):
        for key in (*newly_weighted - set(trial.not_applicable), *objective.keys, *limits.at_least):
            if trial.score_of(key) is None:
                reason = trial.not_applicable.get(key, "it is measured only for finalists unless a sweep names it")
                raise ConfigError(f"The trials of {sweep.name} have no {key} to rank by: {reason}.")
    if (
        reweighted
        or objective != objective_of(sweep.setup)
        or ranking.by_score != (config["search"]["pick"] == "score")
    ):
        measured = [trial.model_copy(update={"confirmed": None, "tied_with_best": None}) for trial in measured]
    ranked = ranking.standings([limits.judged(trial) for trial in measured]).within_limits
    shared = sweep.model_dump(include={"key", "experiment", "time", "git_commit", "git_dirty"})
    return Leaderboard(
        sweep=sweep.name,
        objective=objective.name,
        runs=[
            Head(**shared, kind="trial", run_id=t.run_id, name=f"{sweep.name}:{t.number}", evaluation=t) for t in ranked
        ],
        values=[objective.value(trial) for trial in ranked],
        left_out=len(trials) - len(ranked),
    )
