"""Naming a run's segments, in its records, its model and MLflow."""

import unicodedata
from collections.abc import Sequence
from contextlib import closing, nullcontext
from dataclasses import replace

from rai_tracker.api.models import load_model
from rai_tracker.api.publishing import destination_of
from rai_tracker.api.request import Request
from rai_tracker.comparison.references import model_run, scored
from rai_tracker.data.files.text import fold
from rai_tracker.errors import ConfigError, RunError
from rai_tracker.store.locks import coordinating, lock
from rai_tracker.store.runs import Run
from rai_tracker.store.store import Store
from rai_tracker.tracking.publisher import Publisher

_LONGEST_NAME = 100


def name_segments(request: Request, reference: str, words: Sequence[str]) -> Run:
    """`words` are clusters and their names in turn. An empty name removes one."""
    store = request.store
    with request.connection.environment():
        run = model_run(request.catalog, request.run(reference))
        if not request.catalog.is_local(run):
            raise RunError(f"{run.name} is not in the store {store.root}. Name it in the --store that it was made in.")
        connection = destination_of(request, run)
        store, sweep = Store(store.root, connection.destination), store.head(run.sweep_key)
        with coordinating(store.root, sweep.name) if sweep else nullcontext(), lock(store.root, "name", run.key):
            names = _merged(store.load(run.key), words)
            files = replace(load_model(request, run), names=names).to_files()
            for key in filter(None, (run.key, run.sweep_key)):
                record = store.load(key)
                holds_model = record.evaluation is not None and record.evaluation.number == run.evaluation.number
                store.save(_named(record, scored(run).number, names), model=files if holds_model else None)
    with connection.environment(), closing(Publisher(store, connection)) as publisher:
        publisher.start(run.family)
    return store.load(run.key)


def _merged(run: Run, words: Sequence[str]) -> dict[int, str]:
    evaluation = scored(run)
    if evaluation.status == "failed":
        raise RunError(f"{run.name} failed, so it has no segments to name.")
    if len(words) % 2:
        raise ConfigError(f"Give each CLUSTER one TEXT, in quotes if it has spaces; {words[-1]!r} is left over.")
    clusters, given = {str(number): number for number in evaluation.sizes}, {}
    for cluster, text in zip(words[::2], words[1::2], strict=True):
        if cluster not in clusters:
            raise ConfigError(
                f"{run.name} has no cluster {cluster!r}. Its clusters are {', '.join(clusters) or 'none'}."
            )
        if clusters[cluster] in given:
            raise ConfigError(f"Cluster {cluster} is given two names. Keep one.")
        name = given[clusters[cluster]] = text.strip()
        if len(name) > _LONGEST_NAME or any(unicodedata.category(sign) in ("Cc", "Cs", "Zl", "Zp") for sign in name):
            raise ConfigError(
                f"Cluster {cluster}'s name {name!r} must be one line of at most {_LONGEST_NAME} characters."
            )
    names = {number: name for number, name in sorted((evaluation.segment_names | given).items()) if name}
    bearers: dict[str, int] = {}
    for number, name in names.items():
        if (other := bearers.setdefault(fold(name), number)) != number:
            raise ConfigError(f"Clusters {other} and {number} would both be named {name!r}. Give each its own name.")
    return names


def _named(run: Run, number: int | None, names: dict[int, str]) -> Run:
    """A sweep's record repeats a trial's evaluation in every role that it has."""
    for copy in run.evaluations():
        if copy.number == number:
            copy.name_segments(names)
    return run
