"""`mlflow models serve` on loopback, for the length of a test."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

START_SECONDS = 180
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextmanager
def served(model_uri, env=None):
    """The server's URL. `env` adds to this process's environment, for instance MLFLOW_TRACKING_URI."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "mlflow", "models", "serve", "--model-uri", str(model_uri)]
    command += ["--env-manager", "local", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    environment = {**os.environ, **(env or {})}
    # MLflow starts uvicorn by name.
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), environment.get("PATH", "")])
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        server = psutil.Popen(command, env=environment, cwd=folder, stdout=log, stderr=subprocess.STDOUT)
        try:
            deadline = time.monotonic() + START_SECONDS
            while not _answers(url):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"The model server did not start:\n{Path(log.name).read_text()}")
                time.sleep(0.25)
            yield url
        finally:
            for process in [*server.children(recursive=True), server] if server.poll() is None else []:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            server.wait()


def predictions(url, body):
    """The clusters for a request such as `{"dataframe_records": [...]}`. A refusal raises HTTPError."""
    request = urllib.request.Request(
        f"{url}/invocations", json.dumps(body, allow_nan=False).encode(), {"Content-Type": "application/json"}
    )
    with _DIRECT.open(request, timeout=60) as response:
        return json.load(response)["predictions"]


def _answers(url):
    try:
        with _DIRECT.open(f"{url}/ping", timeout=5):
            return True
    except OSError:
        return False
