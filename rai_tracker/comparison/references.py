"""What a RUN on the command line refers to."""

import re
import shlex
from collections.abc import Iterator, Sequence
from datetime import datetime

from rai_tracker.comparison.catalog import Catalog
from rai_tracker.errors import RunError, suggestion
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.store.runs import Head, ModelRun, Run, Setup, Sweep, Trial
from rai_tracker.wording import listed

RELATIVE = ("latest", "previous", "best")
WITH_SELECTOR = re.compile(r"(.+):(\d+|k=\d+|fair|top)", re.DOTALL)
_LISTED = 10


def check_name(name: str) -> None:
    if name in RELATIVE or WITH_SELECTOR.fullmatch(name):
        raise RunError(f"--name {name!r} would be read as a reference to another run. Choose another name.")


def resolve(catalog: Catalog, reference: str, experiment: str | None, *, kind: str | None = None) -> Run:
    """The whole record: of a sweep, a trial or an evaluation."""
    if reference in RELATIVE:
        return _relative(catalog, reference, experiment)
    if parts := WITH_SELECTOR.fullmatch(reference):
        return selected(catalog, resolve(catalog, parts[1], experiment, kind="sweep"), parts[2])
    found = catalog.matching(reference, lambda run: kind in (None, run.kind) and experiment in (None, run.experiment))
    found = [run for run in found if run.kind == kind] or found
    found = [run for run in found if run.experiment == experiment] or found
    if len(found) == 1:
        return catalog.load(found[0])
    if found:
        raise RunError(f"{reference!r} could mean {len(found)} runs. Name one by its id:\n{_listing(found)}")
    runs = catalog.top_level(None)
    if not runs:
        raise no_runs(catalog)
    close = suggestion(reference, [*RELATIVE, *(run.name for run in runs)])
    raise RunError(
        f"No run in {catalog.place} has the name or id {reference!r}. {close if close.startswith('Did') else ''}\n"
        f"The most recent are:\n{_listing(runs)}"
    )


def scored(run: Head) -> Evaluation:
    """The run's evaluation, which for a sweep is its winner's."""
    if run.evaluation is None:
        why = "no trial met the limits" if run.state == "finished" else "it has not finished; run its command again"
        trial = shlex.quote(f"{run.name}:NUMBER")
        raise RunError(f"The sweep {run.name} has no winner: {why}. Name one of its trials as {trial}.")
    return run.evaluation


def features_of(evaluation: Evaluation, setup: Setup) -> list[str]:
    """The columns that form the clusters. A sensitive column has a reason only if it is among them."""
    frozen = set(evaluation.frozen_features)
    return [
        c.name for c in setup.columns if c.role == "feature" or c.name in frozen or (c.role == "sensitive" and c.reason)
    ]


def restated_columns(evaluation: Evaluation) -> list[str]:
    """Those that its clusters only restate. Clusters that are shown to have structure do more, whatever names them."""
    structure = evaluation.checks.get("no_structure")
    restating = [finding for finding in evaluation.findings if finding.code == "restates_column"]
    return restating[0].details["columns"] if restating and not (structure and structure.status == "absent") else []


def emptiness(evaluation: Evaluation) -> str | None:
    """Why a high score of this model would say nothing in its favour."""
    if columns := restated_columns(evaluation):
        return f"only restates {listed(columns, 3)}"
    is_arbitrary = any(finding.code == "no_structure" for finding in evaluation.findings)
    return "is no tighter than in shuffled columns" if is_arbitrary else None


def model_run(catalog: Catalog, run: Run) -> ModelRun:
    """The trial or evaluation that holds the run's labels and model."""
    return selected(catalog, run, str(scored(run).number)) if isinstance(run, Sweep) else run


def experiment_runs(catalog: Catalog, experiment: str | None) -> list[Head]:
    """The sweeps and evaluations of an experiment, by default the one written last; oldest first."""
    name = experiment or catalog.last_experiment()
    if name is None:
        raise no_runs(catalog)
    if not (runs := catalog.top_level(name)):
        known = dict.fromkeys(run.experiment for run in catalog.top_level(None))
        raise RunError(f"There are no runs of the experiment {name!r} in {catalog.place}. {suggestion(name, known)}")
    return runs


def no_runs(catalog: Catalog) -> RunError:
    return RunError(f"There are no runs in {catalog.place}. Run a sweep first, or give --store or --tracking-uri.")


def _relative(catalog: Catalog, reference: str, experiment: str | None) -> Run:
    runs = experiment_runs(catalog, experiment)
    if reference == "latest":  # Even one without a winner, or a gate would pass on an older run's scores.
        return catalog.load(runs[-1])
    if reference == "previous":
        found = previous(catalog, runs, runs[-1].key, runs[-1].time)
        lack = f"The experiment {runs[0].experiment!r} has no scored run before its latest"
    else:
        evaluated = [run.evaluation for run in runs if run.evaluation is not None]
        found = next(_best_first(catalog, runs, evaluated[-1]), None) if evaluated else None
        lack = "No run with the latest one's data and scoring is within the limits"
    if found is None:
        raise RunError(f"{lack}:\n{_listing(runs)}")
    return found


def find_baseline(catalog: Catalog, run: Run, reference: str, experiment: str) -> Run | None:
    """The run that a gate holds this one to. `best` and `previous` are seen from it, and it may have neither."""
    if reference not in ("best", "previous"):
        if _is_same_model(baseline := resolve(catalog, reference, experiment), run):
            raise RunError(
                f"The baseline {reference!r} is {run.name} itself, so the check could not fail. "
                "Name another run, or give --baseline previous or --baseline best."
            )
        return baseline
    runs = experiment_runs(catalog, experiment)
    if reference == "previous":
        return previous(catalog, runs, run.family, next((r.time for r in runs if r.key == run.family), run.time))
    # Failing the run's own data and scoring, the latest other: a change of those must not switch the gate off.
    likes = [like.evaluation for like in (run, *reversed(runs)) if like.evaluation is not None]
    ranked = (best for like in likes for best in _best_first(catalog, runs, like))
    return next((best for best in ranked if not _is_same_model(best, run)), None)


def previous(catalog: Catalog, runs: Sequence[Head], key: str | None, time: datetime) -> Run | None:
    """The last scored run before the one with this key and time."""
    earlier = [run for run in runs if run.evaluation and run.time <= time and run.key != key]
    return catalog.load(earlier[-1]) if earlier else None


def _best_first(catalog: Catalog, runs: Sequence[Head], like: Evaluation) -> Iterator[Run]:
    """Those within the limits that have its data and scoring. A high score of an empty model says nothing."""
    wanted, empty = ("ok", like.data_id, like.scoring_id), []
    alike = [run for run in runs if (e := run.evaluation) and (e.status, e.data_id, e.scoring_id) == wanted]
    for head in sorted(alike, key=lambda run: -(scored(run).rai or 0)):
        # A shared MLflow's listing has no findings, so only the whole record clears a run.
        if emptiness(scored(head)) or emptiness(scored(run := catalog.load(head))):
            empty.append(head)
        else:
            yield run
    yield from map(catalog.load, empty)


def _is_same_model(one: Run, other: Run) -> bool:
    """A sweep stands for its winner."""
    are_scored = None not in (one.evaluation, other.evaluation)
    return are_scored and one.family == other.family and scored(one).number == scored(other).number


def selected(catalog: Catalog, sweep: Run, selector: str) -> Trial:
    if not isinstance(sweep, Sweep):
        raise RunError(f"{sweep.name} is not a sweep, so it has no ':{selector}'.")
    if not WITH_SELECTOR.fullmatch(f"{sweep.name}:{selector}"):
        raise RunError(f"{selector!r} names no model of a sweep. Give a trial's number, 'k=4', 'fair' or 'top'.")
    number = int(selector) if selector.isdigit() else _chosen_number(sweep, selector)
    if (trial := catalog.trial(sweep, number)) is None:
        known = f" Its trials are 0 to {sweep.outcome.trials[-1].number}." if sweep.outcome.trials else ""
        raise RunError(f"The sweep {sweep.name} has no trial {number}.{known}")
    return trial


def _chosen_number(sweep: Sweep, selector: str) -> int:
    outcome, answer = sweep.outcome, scored(sweep).verdict.answer
    if selector == "top":
        chosen = outcome.highest_score
        lack = "no trial within the limits"
    elif selector == "fair":
        chosen = outcome.fair_alternative
        why = "no trial was fair enough" if answer == "no" else "its winner is not shown to be unfair"
        lack = f"no fair alternative, as {why}"
    else:
        chosen = outcome.best_by_clusters.get(str(int(selector.removeprefix("k="))))
        lack = f"no model with {selector} within the limits. It has k={', k='.join(outcome.best_by_clusters)}"
    if chosen is None or chosen.number is None:
        raise RunError(f"The sweep {sweep.name} has {lack}.")
    return chosen.number


def _listing(runs: Sequence[Head]) -> str:
    recent = sorted(runs, key=lambda run: run.time)[-_LISTED:]
    return "\n".join(
        f"  {run.run_id or '(not published)':32}  {run.name}  ({run.kind}, {run.time.astimezone():%Y-%m-%d %H:%M})"
        for run in recent
    )
