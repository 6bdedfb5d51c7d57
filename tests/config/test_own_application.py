"""The manual's Hydra application, run as it is written, in a process that has used nothing before."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.cluster import KMeans

import rai_tracker
from tests.end_to_end.test_docs import blocks
from tests.running import logged_runs, mlflow_client

WATCHED = """
import logging, os, random, runpy, warnings
import mlflow, numpy, rai_tracker
from hydra.core.config_store import ConfigStore
from hydra.core.singleton import Singleton
from omegaconf import OmegaConf
from omegaconf.basecontainer import BaseContainer

def state():
    loggers = [logging.root, *map(logging.getLogger, ("mlflow", "hydra", "alembic", "sqlalchemy", "__main__"))]
    return {
        "hydra": (dict(Singleton._instances), ConfigStore.instance().list(""), dict(BaseContainer._resolvers)),
        "loggers": [(one.level, one.disabled, one.propagate, list(one.handlers)) for one in loggers],
        "log files": [handler.stream for handler in logging.root.handlers],
        "random": (random.getstate(), repr(numpy.random.get_state()[1:])),
        "mlflow": (mlflow.get_tracking_uri(), mlflow.active_run().info.run_id),
        "folder": os.getcwd(),
    }

def watched(function):
    def call(*arguments, **options):
        OmegaConf.register_new_resolver("now", lambda _: "theirs", replace=True)
        before = state()
        result = function(*arguments, **options)
        changed = {part: (before[part], now) for part, now in state().items() if now != before[part]}
        assert not changed, changed
        return result
    return call

rai_tracker.sweep, rai_tracker.evaluate = watched(rai_tracker.sweep), watched(rai_tracker.evaluate)
runpy.run_path("app.py", run_name="__main__")
"""


@pytest.mark.slow
def test_it_gets_the_scores_of_pandas_and_keeps_its_run_logs_and_resolvers(project, empty_mlflow_db):
    for name, language in {"app.yaml": "yaml", "app.py": "python"}.items():
        Path(name).write_text(blocks("docs/configuration.md", language)[-1][1])
    Path("watched.py").write_text(WATCHED)
    Path("mlflow.db").write_bytes(empty_mlflow_db.read_bytes())  # MLflow's own default, which is slow to create.
    command = [sys.executable, "watched.py", "budget=2", "hydra.run.dir=out"]
    ran = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"HYDRA_FULL_ERROR": "1"})
    assert ran.returncode == 0, ran.stderr

    [own] = logged_runs(mlflow_client("."))
    assert (own.info.status, own.data.params, set(own.data.metrics)) == ("FINISHED", {}, {"best", "usual"})
    [log] = Path("out").glob("*.log")
    [line] = log.read_text().splitlines()
    assert "Winner: <Result kmeans" in line

    frame = pd.read_csv("people.csv")
    assert own.data.metrics["usual"] == rai_tracker.evaluate(frame, KMeans(5), sensitive=["sex"]).rai
    trials = logged_runs(mlflow_client(), "tags.`rai.trial` != ''")
    assert len(trials) == 2
    [winner] = [trial for trial in trials if trial.data.metrics["rai"] == own.data.metrics["best"]]
    params = {"n_clusters": int(winner.data.params["n_clusters"])}
    assert own.data.metrics["best"] == rai_tracker.evaluate(frame, "kmeans", params=params, sensitive=["sex"]).rai
