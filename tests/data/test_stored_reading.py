"""The choices made in reading a table, from the flags to the stored and the logged model."""

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest

from rai_tracker.api.models import load_model
from rai_tracker.api.request import Request
from rai_tracker.tracking.pyfunc import save_pyfunc
from tests.running import rai


@pytest.mark.slow
def test_a_sweeps_reading_holds_for_predict_the_logged_model_and_continuing(project):
    rng = np.random.default_rng(0)
    age, size = rng.integers(18, 80, 90), rng.choice(["low", "mid", "high"], 90)
    frame = pd.DataFrame({"age": np.where(age % 9, age, 999), "size": size})
    frame.to_csv("survey.csv", index=False)
    sweep = ["sweep", "survey.csv", "--name", "s", "--missing", "999", "--ordered", "*=low,mid,high", "--clusters", 3]
    sweep += ["--algorithm", "kmeans", "--trials", 1, "--finalists", 0, "--workers", 1]
    rai(*sweep, "--save-labels", "labels.csv")
    labels = list(pd.read_csv("labels.csv").cluster)

    rai("predict", "s", "survey.csv", "--output", "placed.csv")
    assert pd.read_csv("placed.csv").equals(frame.assign(cluster=labels))

    request = Request()
    save_pyfunc(load_model(request, request.run("s")).to_files(), project / "logged")
    logged = mlflow.pyfunc.load_model(str(project / "logged"))
    assert list(logged.predict(frame)) == labels
    assert len(logged.predict(logged.input_example)) == 1

    rai(*sweep, "--trials", 2)
