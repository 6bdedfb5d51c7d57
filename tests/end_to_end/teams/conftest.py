import shutil

import pytest
import requests

from tests.proxy import Proxy
from tests.servers import mlflow_server


@pytest.fixture(scope="session")
def server(tmp_path_factory, empty_mlflow_db):
    """A real MLflow with workspaces, behind a proxy that can fail."""
    shutil.copy(empty_mlflow_db, folder := tmp_path_factory.mktemp("server"))
    with mlflow_server(folder, None, "--enable-workspaces") as uri:
        for name in ("team-a", "team-b", "colleagues"):
            requests.post(f"{uri}/api/3.0/mlflow/workspaces", json={"name": name}).raise_for_status()
        proxy = Proxy(uri)
        yield proxy
        proxy.stop()
