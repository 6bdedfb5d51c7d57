"""A user's script, with an MLflow, autologging, a run and an active model of its own."""

import os
import sys

import mlflow
import pandas as pd
from sklearn.cluster import KMeans

import rai_tracker


def state():
    variables = {name: value for name, value in os.environ.items() if "MLFLOW" in name}
    run_id = mlflow.active_run().info.run_id
    return variables, run_id, mlflow.get_tracking_uri(), mlflow.get_registry_uri(), mlflow.get_active_model_id()


mlflow.set_tracking_uri(sys.argv[1])
mlflow.set_experiment("theirs")
mlflow.sklearn.autolog(log_models=False, log_datasets=False)
table = pd.read_csv("people.csv")
rai_tracker.evaluate(table, KMeans(3), sensitive="sex")
with mlflow.start_run(run_name="own"), mlflow.set_active_model(name="their model"):
    before = state()
    rai_tracker.evaluate(table, KMeans(3), sensitive="sex", track=True, overrides=["evaluate.repeats=0"])
    rai_tracker.evaluate(table, KMeans(4), track=True, tracking_uri="sqlite:///rai-runs/mlflow.db")
    assert state() == before
KMeans(7).fit(table[["age", "income"]])
