"""The flags that commands share, and turning a command line into a request."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click
from click import option

if TYPE_CHECKING:
    from rai_tracker.api.request import Request

F = TypeVar("F", bound=Callable[..., Any])


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def words(usage: str) -> Callable[[F], F]:
    """A command's positional arguments, among which Hydra overrides may stand anywhere."""
    return click.argument("words", nargs=-1, metavar=f"{usage} [KEY=VALUE]...".strip())


def _columns(flag: str, name: str, text: str) -> Callable[[F], F]:
    return option(flag, name, multiple=True, metavar="COL", help=text)


reading = together(
    option("--encoding", metavar="NAME", help="The file's text encoding."),
    option("--separator", metavar="CHAR", help="The character between columns."),
    option("--decimal", metavar="CHAR", help="The decimal mark: . or ,"),
    option("--date-order", metavar="ORDER", help="How to read 01/02/2024: dmy or mdy."),
    option("--sheet", metavar="NAME", help="The workbook's sheet."),
)
table = together(
    _columns("--sensitive", "sensitive", "Audit this column, or an intersection such as 'sex*race'."),
    _columns("--feature", "features", "Cluster on this column."),
    _columns("--drop", "drop", "Leave this column out."),
    _columns("--categorical", "categorical", "This column's numbers are codes."),
    _columns("--id", "id", "Carry this column into saved labels; never a feature."),
    _columns("--outcome", "outcome", "Report this column by cluster; never a feature."),
    option("--bands", multiple=True, metavar="COL=CUTS", help="Groups of a sensitive number, as in age=30,50,65."),
    reading,
)
config_dir = option("--config-dir", metavar="DIR", help="Your own config, algorithms and metrics.")
configuring = together(
    option("--preset", metavar="NAME_OR_YAML", help="A file of sweeps/, or a run's logged config.yaml."),
    config_dir,
    option("--seed", type=int, help="Seeds the search, the fits and the metrics.  [default: 0]"),
)
modelling = together(
    option("--algorithm", "algorithms", multiple=True, metavar="NAME", help="As kmeans, dbscan or fair_kmeans."),
    option("--param", "params", multiple=True, metavar="KEY=VALUE", help="Pin an estimator parameter."),
    option("--clusters", metavar="N|LOW-HIGH", help="The allowed numbers of clusters.  [default: 2-20]"),
    option("--save-labels", metavar="FILE", help="Write each row's cluster as CSV."),
)
objective = option("--objective", metavar="NAME", help="rai, min_aspect, weakest_weighted, pareto, or any one score.")
tracking = together(
    option("--store", metavar="DIR", help="The local store.  [default: ./rai-runs]"),
    option("--experiment", metavar="NAME", help="[default: the file's stem, or the one written last]"),
    option("--tracking-uri", metavar="URI", help="A shared MLflow.  [default: MLFLOW_TRACKING_URI, or the store's]"),
)
refitting = together(
    option("--training-file", metavar="FILE", help="Where the run's table is now, if its model must be refitted."),
    config_dir,
)
rows = option("--rows", type=int, help="Rows of the printed table; JSON holds all.  [default: 30]")
as_json = option("--json", "as_json", is_flag=True, default=None, help="Print one JSON document.")


def parse(
    words: Sequence[str], options: dict[str, Any], *, fewest: int = 0, most: int | None = 0, file_first: bool = False
) -> tuple[Request, list[str]]:
    """The request, and the positional arguments that are not overrides."""
    from rai_tracker.api.request import Request
    from rai_tracker.config.flags import as_keys, bands, pairs

    overrides = [word for word in words if _is_override(word)]
    arguments = [word for word in words if word not in overrides]
    context = click.get_current_context()
    if len(arguments) < fewest or (most is not None and len(arguments) > most):
        fault = "Too few arguments" if len(arguments) < fewest else f"Unexpected argument {arguments[most or 0]!r}"
        raise click.UsageError(f"{fault}. {context.get_usage()}")
    options = options | {
        "params": pairs("--param", options.get("params", ())),
        "at_least": pairs("--at-least", options.get("at_least", ())),
        "bands": bands(options.get("bands", ())),
        "algorithms": [name.strip() for names in options.get("algorithms", ()) for name in names.split(",")],
        "file": arguments[0] if file_first and arguments else None,
    }
    preset, folder = options.pop("preset", None), options.pop("config_dir", None)
    return Request(overrides=overrides, flags=as_keys(options), preset=preset, config_dir=folder), arguments


def _is_override(word: str) -> bool:
    key = word.lstrip("+~").partition("=")[0]
    looks_so = ("=" in word or word.startswith("~")) and all(
        part.replace("-", "_").isidentifier() for part in key.split(".")
    )
    return looks_so and not os.path.exists(word)  # noqa: PTH110 (Path raises on an override longer than a file name.)
