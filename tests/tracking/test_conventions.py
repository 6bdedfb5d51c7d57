import time
from types import SimpleNamespace

import optuna
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

import rai_tracker
from rai_tracker.errors import ConfigError
from rai_tracker.tracking.calls import Guarded
from rai_tracker.tracking.connection import Connection
from rai_tracker.tracking.experiments import check_experiment_name
from rai_tracker.tracking.registry import check_registration
from tests.people import people
from tests.running import rai


def test_a_transfer_timeout_of_minus_one_is_no_limit(monkeypatch):
    monkeypatch.setenv("MLFLOW_ARTIFACT_UPLOAD_DOWNLOAD_TIMEOUT", "-1")
    slow = SimpleNamespace(log_artifact=lambda: time.sleep(0.05) or "done")
    assert Guarded(slow, has_deadline=True).log_artifact() == "done"


@pytest.mark.parametrize("uri", ["databricks", "databricks://profile", "databricks-uc"])
def test_what_databricks_would_not_take_is_refused_before_any_call(tmp_path, uri):
    """Neither check opens a client, so nothing is contacted."""
    connection = Connection(tmp_path, uri)
    with pytest.raises(ConfigError, match="--experiment /Shared/people"):
        check_experiment_name(connection, "people")
    check_experiment_name(connection, "/Shared/people")
    with pytest.raises(ConfigError, match="MLFLOW_REGISTRY_URI"):
        check_registration(connection, "segments", None)
    assert "client" not in vars(connection)


def test_a_pipeline_has_its_steps_parameters():
    pipeline = make_pipeline(PCA(n_components=2), KMeans(n_clusters=3, random_state=0))
    assert rai_tracker.evaluate(people(90), pipeline, id="person").params == {
        "pca__n_components": 2,
        "kmeans__n_clusters": 3,
        "kmeans__random_state": 0,
    }


@pytest.mark.slow
def test_optunas_dashboard_can_tell_a_rejected_trial(project):
    flags = ["--algorithm", "kmeans", "--clusters", "2-5", "--finalists", 0, "--workers", 1, "--pick", "score"]
    rai("sweep", "people.csv", *flags, "limits.min_cluster_rows=60", "--name", "mixed")
    trials = optuna.load_study(study_name="mixed", storage="sqlite:///rai-runs/optuna.db").trials
    feasible = {(trial.user_attrs["rai.status"], max(trial.system_attrs["constraints"]) <= 0) for trial in trials}
    assert feasible == {("ok", True), ("rejected", False)}
