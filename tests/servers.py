"""Real servers on loopback."""

import contextlib
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from http.client import HTTPConnection
from pathlib import Path

import psutil

from tests.running import free_port, need, until


@contextlib.contextmanager
def process_group(command, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([str(part) for part in command], start_new_session=True, **quiet | options)
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def is_healthy(port):
    with contextlib.closing(HTTPConnection("127.0.0.1", port, timeout=2)) as http, contextlib.suppress(OSError):
        http.request("GET", "/health")
        return http.getresponse().status == 200


@contextlib.contextmanager
def mlflow_server(folder, port=None, *flags, python=sys.executable):
    """With served artifacts, as a team runs it."""
    port = port or free_port()
    command = [python, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", port, "--workers", 1]
    command += ["--backend-store-uri", f"sqlite:///{folder}/mlflow.db", "--artifacts-destination", folder / "served"]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    environment["PATH"] = f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}"  # MLflow 2 looks for gunicorn there.
    with process_group([*command, *flags], cwd=folder, env=environment) as server:
        until(lambda: is_healthy(port) or server.poll() is not None)
        assert server.poll() is None
        yield f"http://127.0.0.1:{port}"


@contextlib.contextmanager
def postgresql(password):
    need(importlib.util.find_spec("psycopg"), "psycopg")
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    programs = Path(need(initdb, "PostgreSQL")).resolve().parent
    user = {"user": "postgres"} if os.geteuid() == 0 else {}  # It refuses to run as root.
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, "postgres")
        create = [programs / "initdb", "-D", "data", "-U", "rai", "--pwfile=password", "-A", "scram-sha-256", "-N"]
        subprocess.run(create, cwd=folder, check=True, capture_output=True, **user)
        address = ["-h", "127.0.0.1", "-p", str(port)]
        with process_group(
            [programs / "postgres", "-D", "data", "-F", "-k", folder, *address], cwd=folder, **user
        ) as server:
            until(lambda: subprocess.run([programs / "pg_isready", "-q", *address]).returncode == 0)
            yield f"postgresql://rai:{password}@127.0.0.1:{port}/postgres"
            server.send_signal(signal.SIGINT)
            server.wait(30)


@contextlib.contextmanager
def dask_cluster(workers):
    """Gives the scheduler's address and the workers' processes."""
    port = free_port()
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with contextlib.ExitStack() as stack:
        stack.enter_context(process_group([*dask, "scheduler", "--port", port, *local]))
        worker = [*dask, "worker", address, "--nthreads", 1, "--no-nanny", "--memory-limit", "4GB", *local]
        processes = [stack.enter_context(process_group(worker)) for _ in range(workers)]
        from distributed import Client

        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=120)
        yield address, processes
