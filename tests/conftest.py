import contextlib
import gc
import json
import os
import shutil

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""
os.environ["MLFLOW_DISABLE_AGENT_HINT"] = "1"
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ.pop("COLUMNS", None)  # Or the output is wrapped to the width of whoever runs the tests.
if "PYTEST_XDIST_WORKER" in os.environ:  # The test processes fill the cores already.
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"))

SLOW_FOLDERS = ("tests/end_to_end/", "tests/formats/")
PASSED = "rai_tracker/passed"

gc.set_threshold(100_000)  # As the command does.
pytest.register_assert_rewrite("tests.running")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="Run the slow tests too, as naming a path does.")
    parser.addoption("--skip-passed", action="store_true", help="Leave out the tests that passed in the last run.")


def pytest_collection_modifyitems(config, items):
    passed = set(config.cache.get(PASSED, [])) if config.getoption("--skip-passed") else set()

    runs_slow = config.getoption("--full") or config.args_source == pytest.Config.ArgsSource.ARGS

    def is_wanted(item):
        is_slow = item.get_closest_marker("slow") or item.nodeid.startswith(SLOW_FOLDERS)
        return item.nodeid not in passed and (runs_slow or not is_slow or item.get_closest_marker("quick"))

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


def pytest_terminal_summary(terminalreporter, config):
    if hasattr(config, "cache") and not hasattr(config, "workerinput"):
        config.cache.set(PASSED, [report.nodeid for report in terminalreporter.getreports("passed")])


@pytest.fixture(scope="session")
def empty_mlflow_db(tmp_path_factory):
    """Creating one takes seconds, so most tests start from a copy."""
    from rai_tracker.tracking.connection import Connection

    root = tmp_path_factory.mktemp("empty")
    Connection(root, None).client.search_experiments()
    return root / "mlflow.db"


@pytest.fixture(scope="session")
def new_project(tmp_path_factory, empty_mlflow_db):
    """Makes a user's working directory, with people.csv in it."""
    from tests.people import people

    def make():
        folder = tmp_path_factory.mktemp("project")
        people().to_csv(folder / "people.csv", index=False)
        (folder / "rai-runs").mkdir()
        shutil.copy(empty_mlflow_db, folder / "rai-runs")
        return folder

    return make


@pytest.fixture
def project(new_project):
    with contextlib.chdir(folder := new_project()):
        yield folder


@pytest.fixture(scope="session")
def swept_project(tmp_path_factory, worker_id, new_project):
    """Made by whichever test process needs it first."""
    from tests.running import rai

    base = tmp_path_factory.getbasetemp()
    note = (base if worker_id == "master" else base.parent) / "swept.json"
    with FileLock(f"{note}.lock"):
        if not note.exists():
            with contextlib.chdir(folder := new_project()):
                flags = ["--sensitive", "sex", "--id", "person", "--name", "base", "--save-labels", "labels.csv"]
                sweep = rai("sweep", "people.csv", *flags, "--trials", 26, "--workers", 1, "--json").json
            note.write_text(json.dumps([str(folder), sweep]))
    return json.loads(note.read_text())


@pytest.fixture
def swept(swept_project, tmp_path):
    """The JSON of a finished default sweep named `base`, in a working directory of the test's own."""
    folder, sweep = swept_project
    with contextlib.chdir(shutil.copytree(folder, tmp_path / "project")):
        from tests.running import rai

        rai("sync")
        yield sweep
