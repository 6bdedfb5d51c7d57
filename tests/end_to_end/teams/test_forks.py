"""The command forks its workers and its publisher. A call from Python does without, and is the reference."""

import os
import pickle
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from operator import attrgetter
from types import SimpleNamespace

import numpy as np
import optuna
import psutil
import pytest

from rai_tracker.search.pool import LocalPool, packed
from rai_tracker.search.process import Allowance
from rai_tracker.search.shared_arrays import SharedArrays, shared
from rai_tracker.search.study import open_storage
from rai_tracker.store.databases import sqlite_url
from rai_tracker.tracking import database
from rai_tracker.tracking.connection import Connection
from tests.running import assert_stores_agree, finished, rai, recorded_trials, started, until, without_ids

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks and shares memory")
SWEEP = ["sweep", "people.csv", "--sensitive", "sex", "--id", "person", "--trials", 12, "--finalists", 2, "--json"]


def has_open(process, name):
    return any(file.path.endswith(name) for file in process.open_files())


@linux_only
def test_forked_workers_give_the_result_of_fresh_ones(project):
    with started(*SWEEP, "--workers", 2, "--store", "forked") as process:
        until(lambda: recorded_trials("forked"))
        command = psutil.Process(process.pid)
        assert [child.cmdline() for child in command.children()].count(command.cmdline()) >= 2
        forked = finished(process).json
    assert without_ids(forked) == without_ids(rai(*SWEEP, "--workers", 2).json)
    assert_stores_agree(forked, "forked")


@linux_only
def test_the_command_publishes_by_itself_if_its_fork_dies(project):
    with started(*SWEEP, "--workers", 1) as process:
        until(lambda: recorded_trials() > 2)
        command = psutil.Process(process.pid)
        [fork] = until(lambda: [child for child in command.children() if has_open(child, "mlflow.db")])
        assert not has_open(command, "mlflow.db")
        fork.kill()
        assert_stores_agree(finished(process).json)


LATE_SECRET = """
import os, pathlib
from rai_tracker.errors import SECRET_VARIABLES, TrackingError
from rai_tracker.store.store import Store
from rai_tracker.tracking.connection import Connection
from rai_tracker.tracking.publisher import Publisher, publishing_fork

with publishing_fork():
    os.environ["ACME"] = "k-81Xq"
    SECRET_VARIABLES.add("ACME")
    try:
        Publisher(Store(pathlib.Path.cwd()), Connection(pathlib.Path.cwd(), None))._run("k-81Xq")
    except TrackingError as error:
        print(error)
"""


@linux_only
def test_the_fork_stars_out_a_secret_that_was_named_after_the_fork(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", LATE_SECRET], cwd=tmp_path, text=True)
    assert printed.strip().endswith("has no attribute '***'")


def test_without_files_in_memory_each_worker_gets_a_copy(monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    with closing(LocalPool(packed(SimpleNamespace(dataset=np.arange(5)), None), 2, Allowance())) as pool:
        futures = [pool.submit(attrgetter("dataset")) for _ in range(2)]
        assert [future.result().tolist() for future in futures] == [[0, 1, 2, 3, 4]] * 2
        assert pool.dataset is None


@pytest.mark.skipif(not hasattr(os, "memfd_create"), reason="this Python has no files in memory")
def test_the_pool_gives_the_table_that_its_workers_share_also_after_it_is_closed():
    own = np.arange(5.0)
    with closing(LocalPool(packed(SimpleNamespace(dataset=own), None), 2, Allowance())) as pool:
        assert pool.submit(attrgetter("dataset")).result().tolist() == own.tolist()
    assert pool.dataset.tolist() == own.tolist() and not np.shares_memory(pool.dataset, own)


@pytest.mark.skipif(not hasattr(os, "memfd_create"), reason="this Python has no files in memory")
def test_shared_arrays_equal_copies_and_a_write_stays_with_its_worker():
    arrays = [np.arange(7, dtype=np.int8), np.empty(0), np.asfortranarray(np.random.default_rng(0).normal(size=(9, 3)))]
    buffers = []
    pickled = pickle.dumps(arrays, 5, buffer_callback=buffers.append)
    with ExitStack() as cleanup:
        held = shared(buffers, cleanup)
        assert isinstance(held, SharedArrays)
        one, other = (pickle.loads(pickled, buffers=held.opened()) for _ in range(2))
    one[2][:] = 0
    for array, seen in zip(arrays, other, strict=True):
        np.testing.assert_array_equal(seen, array, strict=True)


def test_a_copy_of_the_blank_mlflow_database_equals_a_migrated_one(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "pycache_prefix", str(tmp_path / "compiled"))
    database._migrate(sqlite_url(tmp_path / "migrated.db"))
    monkeypatch.delattr(database, "_run_migrations")
    database._migrate(sqlite_url(tmp_path / "copied.db"))
    with (
        closing(sqlite3.connect(tmp_path / "migrated.db")) as one,
        closing(sqlite3.connect(tmp_path / "copied.db")) as other,
    ):
        assert list(one.iterdump()) == list(other.iterdump())
        assert other.execute("SELECT count(*) FROM runs").fetchone() == (0,)


def test_a_mirrored_trial_reads_back_as_optuna_would_store_it(tmp_path):
    attributes = {"user_attrs": {"text": "é'", "nested": {"a": [1, None]}}, "system_attrs": {"constraints": [0.5]}}
    stored = []
    for storage in (open_storage(tmp_path, None), optuna.storages.RDBStorage(sqlite_url(tmp_path / "plain.db"))):
        study = optuna.create_study(storage=storage)
        study.add_trial(optuna.trial.create_trial(value=0.5, **attributes))
        stored.append({name: getattr(study.trials[0], name) for name in attributes})
    assert stored == [attributes, attributes]


def test_half_a_draft_is_not_taken_for_a_database(tmp_path, empty_mlflow_db):
    (tmp_path / "mlflow.draft").write_bytes(empty_mlflow_db.read_bytes()[:5_000])
    assert [found.name for found in Connection(tmp_path, None).client.search_experiments()] == ["Default"]
