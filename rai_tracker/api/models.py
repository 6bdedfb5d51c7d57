"""A run's model: as it was stored, or refitted from its record."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rai_tracker.api.request import Request
from rai_tracker.comparison.references import model_run, scored
from rai_tracker.config.build import check_targets
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.errors import RunError
from rai_tracker.prediction.model import Model
from rai_tracker.store.runs import Run

if TYPE_CHECKING:
    from rai_tracker.api.table import OpenTable

logger = logging.getLogger(__name__)
_GIVE_THE_TABLE = "Put it back, or give it as --training-file to a command that takes that."


def load_model(request: Request, run: Run) -> Model:
    catalog = request.catalog
    run = model_run(catalog, run)
    files = catalog.model(run)
    model = replace(Model.from_files(files) if files else _refitted(request, run), names=scored(run).segment_names)
    if not files and catalog.is_local(run):
        request.store.save(request.store.load(run.key), model=model.to_files())
    return model


def load_earlier_model(request: Request, run: Run) -> Model:
    """For a request with a table of its own, which a refit may use only where the run's cannot be found."""
    try:
        return load_model(replace(request, data=None, added_columns={}), run)
    except RunError:
        if request.settings.predict.training_file is not None or (request.data is None and not request.added_columns):
            raise
    return load_model(request, run)


def trusted_config(request: Request, run: Run, sections: Iterable[str]) -> dict[str, Any]:
    config = {key: run.setup.config[key] for key in sections}
    if not request.catalog.is_local(run):
        check_targets(config, request.settings)
    return config


def reopened(
    request: Request, run: Run, sections: Iterable[str], encoder: Encoder | None = None
) -> tuple[Request, "OpenTable"]:
    """The run's own table, and the request that read it with these sections of the run's config."""
    from rai_tracker.api.table import open_table

    config, file = trusted_config(request, run, sections), _training_file(request, run)
    original = replace(request, preset=config, flags={"data.file": file and str(file)}, overrides=(), policy=None)
    table = open_table(original, labels=original.settings.evaluate.labels, encoder=encoder)
    if table.prepared.dataset.data_id != scored(run).data_id:
        raise RunError(f"{table.name} is not the data that {run.name} was scored on. {_GIVE_THE_TABLE}")
    return original, table


def _refitted(request: Request, run: Run) -> Model:
    from rai_tracker.algorithms.clustering import numbered_by_size
    from rai_tracker.algorithms.fit import Candidate
    from rai_tracker.config.build import build_algorithm, importable
    from rai_tracker.pipeline.numbering import renumbered
    from rai_tracker.pipeline.reference import with_natural_segments
    from rai_tracker.prediction.build import build_model

    evaluation = scored(run)
    if evaluation.status == "failed":
        raise RunError(f"{run.name} failed ({evaluation.error}), so it has no model.")
    original, table = reopened(request, run, ("format", "seed", "data", "params", "limits", "scoring", "algorithm"))
    logger.info("%s has no stored model, so it is being fitted again.", run.name)
    dataset, settings = table.prepared.dataset, original.settings
    with importable(request.config_dir):
        algorithm = build_algorithm(evaluation.algorithm, settings.algorithm[evaluation.algorithm])
        if algorithm.is_natural:
            shared = run.setup.config["search"]["reference"]
            dataset, [algorithm] = with_natural_segments(
                dataset,
                [algorithm],
                settings.limits,
                settings.seed,
                shared_gaps=shared,
            )
        fit = Candidate(algorithm, evaluation.params, settings.seed).fit(dataset)
        # Releases 1 and 2 scored the estimator's labels, and not those of the stored rule.
        labels = numbered_by_size(fit.raw_labels()) if evaluation.exact_rule is None else fit.labels
        sizes = np.bincount(labels[labels >= 0]).tolist()
        if sizes != sorted(evaluation.sizes.values(), reverse=True):
            raise RunError(
                f"Fitting {run.name} again gave clusters of {sizes}, but it logged {evaluation.cluster_sizes}. "
                "Its estimator, a library or the kind of processor has changed since; "
                "`evaluate --preset` its config.yaml for a new run."
            )
        return build_model(dataset, renumbered(labels, evaluation.like), algorithm, fit, seed=settings.seed)


def _training_file(request: Request, run: Run) -> Path | None:
    """None where the table is at hand, or is the demo's."""
    if (given := request.settings.predict.training_file) is not None:
        return Path(given)
    if request.data is not None or (run.setup.source == "diabetes" and run.setup.config["data"]["file"] is None):
        return None
    remembered = request.store.file(run.family) if request.catalog.is_local(run) else None
    for file in (remembered, run.setup.config["data"]["file"]):
        if file is not None and Path(file).exists():
            return Path(file)
    raise RunError(f"That needs the table of {run.name} ({run.setup.source}), which has moved. {_GIVE_THE_TABLE}")
