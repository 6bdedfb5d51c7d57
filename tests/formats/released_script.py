"""A user's script for release 1.0, with each of its flags and keywords, after the upgrade step: --as-is."""

import contextlib
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd

import rai_tracker
from rai_tracker.cli.main import main

READING = {"encoding": "utf-8", "separator": ",", "decimal": ".", "date_order": "dmy"}
ROLES = {"sensitive": "age", "id": "person", "outcome": "left", "drop": "note", "categorical": "plan"}
ROLES |= {"feature": "income,hours,plan"}
PLACE = {"store": "runs", "experiment": "old", "tracking_uri": "sqlite:///shared.db", "config_dir": "mine"}
FITTING = {"algorithm": "kmeans", "seed": 3, "preset": "quick", "save_labels": "labels.csv"}
SEARCH = {"trials": 2, "finalists": 1, "objective": "min_aspect", "workers": 1, "time_limit": 600, "trial_timeout": 600}
SEARCH |= {"clusters": "2-3", "storage": "sqlite:///study.db"}


def write_tables():
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=200)
    columns = {"income": rng.normal(10 * kind).round(2), "hours": rng.normal(8 * (kind == 1)).round(2)}
    columns |= {
        "age": rng.integers(20, 70, 200),
        "plan": rng.integers(3, size=200),
        "left": rng.choice(["y", "n"], 200),
    }
    table = pd.DataFrame(columns).assign(person=[f"P{row}" for row in range(200)], note=kind)
    table.to_csv("t.csv", index=False)
    table.to_excel("t.xlsx", sheet_name="staff", index=False)


def run():
    """The figures that no later release may move."""
    figures = []

    def command(name, /, *arguments, **options):
        options |= {"as_is": True} if name in ("sweep", "evaluate", "inspect") else {}
        flags = [f"--{key.replace('_', '-')}" + f"={value}" * (value is not True) for key, value in options.items()]
        with contextlib.redirect_stdout(io.StringIO()) as out:
            assert main([name, *arguments, *flags, "--json"]) == 0, name
        return json.loads(out.getvalue())

    write_tables()
    command("config", init="mine")
    command("config", config_dir="mine", preset="quick", seed=3)
    table, by_flag = READING | ROLES | {"bands": "age=45"}, FITTING | PLACE | {"param": "n_init=2"}
    figures.append(command("inspect", "t.csv", **table, config_dir="mine", preset="quick", seed=3)["data_id"])
    figures.append(command("inspect", "t.xlsx", sheet="staff")["data_id"])
    trials = command("sweep", "t.csv", **table, **by_flag, **SEARCH, name="s")["trials"]
    figures += sorted(trial["rai"] for trial in trials)  # No release promises the order of its trials.
    command("sweep", "t.xlsx", **ROLES, bands="age=45", **by_flag, **SEARCH, name="s", sheet="staff")
    figures.append(command("evaluate", "t.csv", **table, **by_flag, clusters=3, name="e")["rai"])
    figures.append(command("evaluate", "t.xlsx", sheet="staff", labels="note")["rai"])
    figures.append(command("evaluate", "t.csv", model="s:k=2", training_file="t.csv", **PLACE)["cluster_sizes"])
    command("compare", "s", objective="privacy", rows=5, **PLACE)
    command("history", output="history.svg", rows=5, **PLACE)
    figures.append(command("gate", "e", at_least="rai=0.1", baseline="s", tolerance=0.5, **PLACE)["passed"])
    command("report", "s", output="report.html", **PLACE)
    placing = {"output": "placed.csv", "ignore_groups": True, "training_file": "t.csv"}
    figures.append(command("predict", "s:k=2", "t.csv", **READING, **placing, **PLACE)["cluster_sizes"])
    command("predict", "s", "t.xlsx", sheet="staff", **placing, **PLACE)
    command("register", "s:k=2", "segments", alias="champion", training_file="t.csv", **PLACE)
    command("sync", **PLACE)
    assert all(Path(name).stat().st_size for name in ("labels.csv", "history.svg", "report.html", "placed.csv"))

    keywords = READING | {key: value.split(",") for key, value in ROLES.items()} | FITTING | PLACE
    keywords |= {
        "as_is": True,
        "bands": {"age": [45]},
        "params": {"n_init": 2},
        "overrides": ["limits.min_cluster_rows=6"],
    }
    del keywords["algorithm"]
    search = rai_tracker.sweep("t.csv", **keywords, **SEARCH, algorithms=["kmeans"], name="p")
    result = rai_tracker.evaluate("t.csv", "kmeans", **keywords, clusters=3, track=True, name="q")
    frozen = rai_tracker.evaluate("t.xlsx", run="p:k=2", sheet="staff", training_file="t.csv", **PLACE)
    figures += [sorted(search.to_frame()["rai"]), result.rai, frozen.cluster_sizes]
    figures.append(rai_tracker.evaluate("t.csv", labels="note", as_is=True).rai)
    figures.append(search.predict("t.csv", model="k=2", ignore_groups=True, **READING)[:20].tolist())
    figures.append(rai_tracker.compare(search, objective="rai", overrides=[], **PLACE)["rai"].tolist())
    return figures
