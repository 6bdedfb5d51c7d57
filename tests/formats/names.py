"""Every name that a user's script or dashboard can hold."""

import inspect
from pathlib import Path

import rai_tracker
import rai_tracker.algorithms
from rai_tracker.cli.main import cli
from rai_tracker.config.folders import PACKAGED_CONF, PACKAGED_PRESETS
from rai_tracker.config.values import dotted_keys
from tests.running import logged_runs, mlflow_client, rai

USERS_OWN_KEYS = ("params", "best_by_clusters", "groups", "importances", "config_differences", "by_column", "repeats")
EVALUATION_PARTS = ("best", "finalists", "fair_alternative", "trials")
BY_METRIC = ("scores", "values", "differences", "not_applicable")


def fields(document, path):
    if isinstance(document, list):
        return {name for item in document for name in fields(item, path)}
    if not isinstance(document, dict) or path.rpartition(".")[2] in (*USERS_OWN_KEYS, *BY_METRIC, "details"):
        return set()
    inner = {key: "evaluation" if key in EVALUATION_PARTS else f"{path}.{key}" for key in document}
    return {f"{path}.{key}" for key in document} | {n for key in document for n in fields(document[key], inner[key])}


def python_names():
    names = set()
    for module in (rai_tracker, rai_tracker.algorithms):
        for name in module.__all__:
            names.add(f"{module.__name__}.{name}")
            if name not in ("Need", "RaiTrackerError", "Undefined", "Result", "Search"):
                member = getattr(module, name)
                arguments = [
                    *inspect.signature(member).parameters,
                    *inspect.signature(inspect.unwrap(member)).parameters,
                ]
                names |= {f"{name}({argument})" for argument in arguments}
    return names | {
        f"{c.__name__}.{m}" for c in (rai_tracker.Result, rai_tracker.Search) for m in dir(c) if m[0] != "_"
    }


def current_names(finished_sweep):
    """Run in a folder with the frozen store. Its runs are published anew, so the MLflow names are today's."""
    commands = {
        "sweep": finished_sweep,
        "evaluation": ["evaluate", "people.csv", "--model", "finished"],
        "inspect": ["inspect", "people.csv", "--sensitive", "sex"],
        "history": ["history"],
        "compare": ["compare", "finished", "ward"],
        "leaderboard": ["compare", "finished"],
        "gate": ["gate", "finished"],
        "report": ["report", "finished"],
        "predict": ["predict", "finished", "people.csv", "--output", "placed.csv"],
        "register": ["register", "finished", "segments"],
        "sync": ["sync", "--tracking-uri", f"sqlite:///{Path('anew.db').resolve()}"],
    }
    json_fields = {name for key, command in commands.items() for name in fields(rai(*command, "--json").json, key)}
    client = mlflow_client(uri=commands["sync"][-1])
    logged = set()
    for run in logged_runs(client, "tags.`rai.name` != 'unfinished'"):
        kind = run.data.tags["rai.kind"]
        logged |= {f"metric {name}" for name in run.data.metrics} | {f"tag {name}" for name in run.data.tags}
        logged |= {f"{kind} artifact {entry.path}" for entry in client.list_artifacts(run.info.run_id)}
    names = {
        "flags": {
            f"{name} {flag}" for name, c in cli.commands.items() for p in c.params for flag in p.opts if flag[0] == "-"
        },
        "config": set(dotted_keys(rai("config", "--json").json)),
        "choices": {
            f"{f.parent.name}/{f.stem}" for f in (*PACKAGED_CONF.glob("*/*.yaml"), *PACKAGED_PRESETS.glob("*.yaml"))
        },
        "python": python_names(),
        "json": json_fields,
        "mlflow": logged,
    }
    return {part: sorted(found) for part, found in names.items()}
