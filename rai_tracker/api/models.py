"""A run's model: as it was stored, or refitted from its record."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rai_tracker.api.request import Request
from rai_tracker.comparison.references import model_run, scored
from rai_tracker.config.build import check_targets
from rai_tracker.errors import RunError
from rai_tracker.prediction.model import Model
from rai_tracker.store.runs import Run

logger = logging.getLogger(__name__)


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


def as_it_ran(request: Request, run: Run, sections: Iterable[str]) -> Request:
    """A request for the run's own table, with these sections of its config."""
    config = trusted_config(request, run, sections)
    file = _training_file(request, run)
    return Request(
        preset=config,
        flags={"data.file": file and str(file)},
        config_dir=request.config_dir,
        data=request.data,
        added_columns=request.added_columns,
    )


def _refitted(request: Request, run: Run) -> Model:
    from rai_tracker.algorithms.clustering import numbered_by_size
    from rai_tracker.algorithms.fit import Candidate
    from rai_tracker.api.table import open_table
    from rai_tracker.config.build import build_algorithm, importable
    from rai_tracker.pipeline.numbering import renumbered
    from rai_tracker.pipeline.reference import with_natural_segments
    from rai_tracker.prediction.build import build_model

    evaluation = scored(run)
    if evaluation.status == "failed":
        raise RunError(f"{run.name} failed ({evaluation.error}), so it has no model.")
    original = as_it_ran(request, run, ("format", "seed", "data", "params", "limits", "scoring", "algorithm"))
    logger.info("%s has no stored model, so it is being fitted again.", run.name)
    dataset, settings = open_table(original).prepared.dataset, original.settings
    if dataset.data_id != evaluation.data_id:
        raise RunError(
            f"{settings.data.file or 'This table'} is not the data that {run.name} was fitted on. "
            "Give that as --training-file."
        )
    with importable(request.config_dir):
        algorithm = build_algorithm(evaluation.algorithm, settings.algorithm[evaluation.algorithm])
        if algorithm.is_natural:
            dataset, [algorithm] = with_natural_segments(
                dataset, [algorithm], settings.limits, settings.seed, shared_gaps=settings.search.reference
            )
        fit = Candidate(algorithm, evaluation.params, settings.seed).fit(dataset)
        # Releases 1 and 2 scored the estimator's labels, and not those of the stored rule.
        labels = numbered_by_size(fit.raw_labels) if evaluation.exact_rule is None else fit.labels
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
    raise RunError(
        f"{run.name} has no stored model, and fitting it again needs its table ({run.setup.source}), "
        "which is not where it was. Give it as --training-file."
    )
