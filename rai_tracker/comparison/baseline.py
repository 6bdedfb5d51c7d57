"""The run that a gate holds another one to. It is never that run itself."""

import shlex
from collections.abc import Iterator

from rai_tracker.comparison.catalog import Catalog
from rai_tracker.comparison.gate import Check
from rai_tracker.comparison.references import best_first, experiment_runs, resolve, scored
from rai_tracker.errors import RunError
from rai_tracker.store.ledger import OWN, Destination, known_destinations
from rai_tracker.store.runs import Head, Run


def find_baseline(catalog: Catalog, run: Run, reference: str, experiment: str | None, searched: str) -> Run | None:
    """`best` and `previous` are seen from the run and within its experiment. None: it is known to have neither.

    `searched` is the destination that the catalog reads.
    """
    experiment = experiment or run.experiment
    if reference not in ("best", "previous"):
        baseline = resolve(catalog, reference, experiment)
        if _is_same_model(baseline, run):
            raise RunError(
                f"The baseline {reference!r} is {run.name} itself, so the check could not fail. "
                "Name another run, or give --baseline previous or --baseline best."
            )
        return baseline
    runs = experiment_runs(catalog, experiment)
    for head in _best(runs, run) if reference == "best" else _earlier(runs, run):
        if not _is_same_model(baseline := catalog.load(head), run):
            return baseline
    _check_none_elsewhere(catalog, run, searched)
    return None


def no_baseline(catalog: Catalog, reference: str) -> Check:
    lacking = "earlier scored run" if reference == "previous" else "other run within the limits"
    message = f"there was no baseline, as the experiment has no {lacking} in {catalog.place}"
    return Check(name="baseline", value=None, bound=None, passed=True, message=message)


def _check_none_elsewhere(catalog: Catalog, run: Run, searched: str) -> None:
    """A run is not the first merely because the gate was not told of the MLflow that the run went to."""
    known = [str(place) for place, _ in known_destinations(catalog.store, run.family)] if catalog.store else []
    if searched not in known and (shared := [place for place in known if place != OWN]):
        address, workspace = Destination.parse(shared[0])
        raise RunError(
            f"There is no baseline in {catalog.place}, but {run.name} was logged to another MLflow or workspace, which "
            f"may have one. Run this with --tracking-uri {shlex.quote(address)}"
            + (f" and MLFLOW_WORKSPACE={workspace}" if workspace else "")
        )


def _earlier(runs: list[Head], run: Run) -> list[Head]:
    """Newest first."""
    time = next((head.time for head in runs if head.key == run.family), run.time)
    return [head for head in reversed(runs) if head.evaluation and head.time <= time and head.key != run.family]


def _best(runs: list[Head], run: Run) -> Iterator[Head]:
    """Failing the run's own data and scoring, the latest other: a change of those must not switch the gate off."""
    for like in (run, *reversed(runs)):
        if like.evaluation is not None:
            yield from (head for head in best_first(runs, like.evaluation) if head.key != run.key)


def _is_same_model(one: Run, other: Run) -> bool:
    """A sweep stands for its winner."""
    if one.family != other.family or None in (one.evaluation, other.evaluation):
        return False
    return scored(one).number == scored(other).number
