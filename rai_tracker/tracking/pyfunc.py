"""A stored model as an MLflow pyfunc folder that loads where rai_tracker is not installed.

The folder is put together here because `mlflow.pyfunc.save_model` prints, and copies in the user's own lock files.
"""

import hashlib
import json
import platform
import re
from dataclasses import replace
from functools import cache
from importlib import resources
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from mlflow.models import Model as MlflowModel
from mlflow.models import ModelSignature
from mlflow.pyfunc import add_to_model
from mlflow.types.schema import AnyType, ColSpec, ParamSchema, ParamSpec, Schema

from rai_tracker.data.columns.dates import day_text
from rai_tracker.errors import RunError
from rai_tracker.prediction.formats import FILE_NAMES
from rai_tracker.prediction.model import Model
from rai_tracker.prediction.screening import screened_model
from rai_tracker.rules.rule import rule_kinds

REQUIREMENTS = ("mlflow", "numpy", "pandas", "pyarrow")
LOADER = "tracking.serving"
# An indented import serves rai-tracker alone, as for SQL or for types, so its module is left behind.
_OWN_IMPORT = re.compile(r"^(from )rai_tracker\.([\w.]+)(?= import )", re.MULTILINE)


def save_pyfunc(
    files: dict[str, bytes], directory: Path, *, from_file: bool = True, may_be_registered: bool = False
) -> None:
    """Writes the folder for the files that `Model.to_files` gave. `from_file`: the run's table was a file.

    Release 1.0 registered a run's own folder. Names would change what such a version answers, so it gets none.
    """
    stored = Model.from_files(files)
    model = screened_model(stored)
    if not stored.screened:
        model = replace(model, names={}) if may_be_registered else model
        files = model.to_files()
    package, code = _bundled_code()
    example = _example(model)
    table = {"columns": list(example), "data": [list(example.values())]}
    requirements = [f"{name}=={version(name)}" for name in REQUIREMENTS]
    python = platform.python_version()
    texts = {
        **code,
        "input_example.json": json.dumps(table),
        "serving_input_example.json": json.dumps({"dataframe_split": table}),
        "requirements.txt": "\n".join(requirements) + "\n",
        "python_env.yaml": yaml.safe_dump(
            {"python": python, "build_dependencies": ["pip"], "dependencies": ["-r requirements.txt"]}
        ),
        "conda.yaml": yaml.safe_dump(
            {"channels": ["conda-forge"], "dependencies": [f"python={python}", "pip", {"pip": requirements}]}
        ),
    }
    contents = {f"data/{name}": files[name] for name in FILE_NAMES} | {name: t.encode() for name, t in texts.items()}
    for name, content in contents.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)

    description = MlflowModel(
        signature=_signature(model, from_file),
        saved_input_example_info={
            "artifact_path": "input_example.json",
            "serving_input_path": "serving_input_example.json",
            "type": "dataframe",
            "pandas_orient": "split",
        },
        metadata={
            "algorithm": model.algorithm,
            "agreement": model.agreement,
            "learned_rule": model.learned,
            "needs_sensitive": list(model.needs_sensitive),
        },
    )
    add_to_model(
        description,
        loader_module=f"{package}.{LOADER}",
        data="data",
        code="code",
        conda_env="conda.yaml",
        python_env="python_env.yaml",
    )
    description.save(directory / "MLmodel")


def read_model_files(directory: Path) -> dict[str, bytes]:
    """What `save_pyfunc` was given. None of the folder's code is run."""
    if absent := [name for name in FILE_NAMES if not (directory / "data" / name).is_file()]:
        raise RunError(f"This MLflow model has no data/{absent[0]}. Choose a run whose model rai-tracker logged.")
    return {name: (directory / "data" / name).read_bytes() for name in FILE_NAMES}


def _signature(model: Model, from_file: bool) -> ModelSignature:
    """Columns are untyped, as MLflow's `double` refuses whole numbers and its `long` refuses gaps.

    The encoder checks the values instead. Sensitive columns are optional for the sake of `ignore_groups`.
    """
    features = model.encoder.inputs(model.encoder.required)
    named = [ColSpec("integer", "cluster"), ColSpec("string", "segment", required=False)]
    columns = [ColSpec(AnyType(), name, required=name in features) for name in _input_columns(model)]
    # MLflow would look for these names, which we gave to an array's columns or made of numbers, and not find them.
    is_unnamed = not from_file and (
        all(re.fullmatch(r"x\d+", name) for name in features)
        or any(re.fullmatch(r"-?\d+", column.name) for column in columns)
    )
    return ModelSignature(
        inputs=None if is_unnamed else Schema(columns),
        outputs=Schema(named if model.names else [ColSpec("integer")]),
        params=ParamSchema([ParamSpec("ignore_groups", "boolean", default=False)]),
    )


def _input_columns(model: Model) -> list[str]:
    return model.encoder.inputs(model.encoder.required + model.needs_sensitive)


def _example(model: Model) -> dict[str, Any]:
    """A made-up row: round figures near the middle of each number, and common categories."""
    row: dict[str, Any] = dict.fromkeys(model.encoder.required + model.needs_sensitive)
    for rule in model.encoder.rules:
        for part, column in enumerate(rule.columns):
            if column in row and rule.name in model.audited and model.encoder.readings[column].kind == "category":
                row[column] = rule.keys[model.audited[rule.name][0]][part] or None
    for column, baseline in model.baselines.items():
        if "categories" in baseline:
            row[column] = next(iter(baseline["categories"]), None)
        elif order := model.encoder.readings[column].order:
            row[column] = order[len(order) // 2]
        else:
            middle = baseline["edges"][len(baseline["edges"]) // 2] if baseline["edges"] else 0.0
            is_date = model.encoder.readings[column].kind == "date"
            row[column] = day_text(float(round(middle, -2))) if is_date else float(f"{middle:.2g}")
    if summary := model.encoder.summary:
        row = {part.source: row.get(part.name) for part in summary.parts} | {summary.key: "anyone"}
        row |= {name: reading.order[0] for name, reading in summary.readings.items() if reading.order}
        row |= {summary.date: day_text(summary.last_day)} if summary.date else {}
    return {name: row.get(name) for name in _input_columns(model)}  # A question with options may stay unanswered.


@cache
def _bundled_code() -> tuple[str, dict[str, str]]:
    """The loader, the rules and what they import, as a package named after their text so that it shadows no other."""
    sources, waiting = {}, [LOADER, *(kind.__module__.partition(".")[2] for kind in rule_kinds().values())]
    while waiting:
        path = waiting.pop().replace(".", "/") + ".py"
        if path not in sources:
            sources[path] = resources.files("rai_tracker").joinpath(path).read_text(encoding="utf-8")
            waiting += [module for _, module in _OWN_IMPORT.findall(sources[path])]
    package = "rai_model_" + hashlib.sha256(json.dumps(sources, sort_keys=True).encode()).hexdigest()[:12]
    sources |= {(folder / "__init__.py").as_posix(): "" for path in sources for folder in Path(path).parents}
    return package, {
        f"code/{package}/{path}": _OWN_IMPORT.sub(rf"\1{package}.\2", source) for path, source in sources.items()
    }
