"""Serving the MLflow UI on loopback."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from http.client import HTTPConnection

import psutil

from rai_tracker.errors import TrackingError, without_secrets
from rai_tracker.tracking.connection import Connection

HOST = "127.0.0.1"
_START_SECONDS = 120
_OF_ANOTHER_SERVER = (
    "MLFLOW_TRACKING_URI",
    "MLFLOW_REGISTRY_STORE_URI",
    "MLFLOW_READ_REPLICA_BACKEND_STORE_URI",
    "MLFLOW_STATIC_PREFIX",
    "MLFLOW_ARTIFACTS_ONLY",
    "MLFLOW_ARTIFACTS_PRESIGNED_ONLY",
    "MLFLOW_TRACE_STORE_URI",
    "MLFLOW_TRACE_ARCHIVAL_CONFIG",
    "MLFLOW_WORKSPACE",  # A server refuses to start with it.
)


def check_port(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise TrackingError(
            f"Port {port} on {HOST} cannot be used ({os.strerror(error.errno or 0).lower()}). "
            f"Stop what is using it, or choose another: --port {port % 65535 + 1}"
        ) from None


@contextlib.contextmanager
def serving(connection: Connection, port: int) -> Iterator[subprocess.Popen[bytes]]:
    """Yields once the server answers, and ends it with all of its children."""
    environment = {name: value for name, value in os.environ.items() if name not in _OF_ANOTHER_SERVER} | {
        "MLFLOW_BACKEND_STORE_URI": connection.uri,  # Not an argument, where any user could read a password.
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"]
    command += ["--default-artifact-root", connection.artifact_root, "--no-serve-artifacts"]
    with tempfile.TemporaryFile() as log:
        server = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        family = [psutil.Process(server.pid)]
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _answers(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    ending = without_secrets(log.read().decode(errors="replace")[-600:])
                    raise TrackingError(f"The MLflow server did not start. Its last words:\n{ending}")
                time.sleep(0.2)
            family += family[0].children(recursive=True)
            yield server
        finally:
            with contextlib.suppress(psutil.Error):
                family += family[0].children(recursive=True)
            for process in family:
                with contextlib.suppress(psutil.Error):
                    process.terminate()
            for process in psutil.wait_procs(family, timeout=5)[1]:
                process.kill()
            server.wait()


def _answers(port: int) -> bool:
    """Asks as a run's page does, before any browser can.

    The first such request makes MLflow define more tables, and any other query at that moment breaks it for good.
    """
    with contextlib.closing(HTTPConnection(HOST, port, timeout=_START_SECONDS)) as http, contextlib.suppress(OSError):
        http.request("POST", "/graphql", '{"query": "{__typename}"}', {"Content-Type": "application/json"})
        return http.getresponse().status == 200
    return False
