import importlib.util
import os
import signal
from pathlib import Path

import numpy as np
import psutil
import pytest
from joblib import cpu_count

from rai_tracker.data.prepare import prepare
from rai_tracker.search.process import Allowance
from rai_tracker.search.resources import share_out
from tests.running import (
    PLUGIN,
    assert_stores_agree,
    finished,
    need,
    rai,
    recorded_trials,
    started,
    until,
    without_ids,
)
from tests.servers import dask_cluster, is_gone

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
SLICES = ["sweep", "people.csv", "--config-dir", PLUGIN, "--algorithm", "slices", "--finalists", 0, "--json"]


def moods(*names):
    return [f"algorithm.slices.space.mood.choices=[{','.join(names)}]", "--param", "axis=0", "--clusters", 2]


def errors(sweep):
    return {trial["params"]["mood"]: trial["error"] for trial in sweep["trials"]}


def test_a_bad_trial_fails_alone(project):
    limits = ["--workers", 2, "--trial-timeout", 8, "execution.memory_gb=1.6"]
    sweep = rai(*SLICES, *moods("calm", "raises", "hangs", "crashes", "hoards", "chatty"), *limits).json
    found = errors(sweep)
    assert found["calm"] is None and found["chatty"] is None
    assert found["raises"] == "RuntimeError: not today"
    assert "timed out after 8 s" in found["hangs"]
    assert "crashed" in found["crashes"]
    assert "out of memory" in found["hoards"]
    assert_stores_agree(sweep)


def test_when_every_trial_fails_the_error_is_named(project):
    sweep = rai(*SLICES, *moods("raises"), status=1).json
    assert sweep["best"] is None and "not today" in sweep["findings"][0]["message"]


def test_workers_share_the_cores_and_die_with_the_coordinator(project):
    Path("diary").mkdir()
    with started(*SLICES, "--param", "mood=hangs", "--param", "diary=diary", "--workers", 2) as process:
        until(lambda: [file.read_text() for file in Path("diary").iterdir()] == ["1", "1"])
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert len(children) >= 2
    until(lambda: all(is_gone(child.pid) for child in children), 20)


def test_threads_and_memory_are_shared_out():
    large = prepare(np.random.default_rng(0).normal(size=(10_000, 10))).dataset
    assert share_out(large, [], 1, 8, 60) == (1, Allowance(threads=cpu_count(), memory_bytes=8 * 10**9))
    workers, allowance = share_out(large, [], None, 1_000, 1_000)
    assert (workers, allowance.threads) == (cpu_count(), 1)
    assert share_out(large, [], None, 0.5, 60)[0] == 1


@pytest.fixture
def cluster():
    need(importlib.util.find_spec("distributed"), "Dask")
    with dask_cluster(2) as running:
        yield running


def test_dask_gives_the_local_result_although_a_worker_is_killed(project, cluster):
    address, workers = cluster
    command = [*SLICES, "--sensitive", "sex", "--param", "pause=0.02", "--trials", 16, "--finalists", 2]
    with started(*command, "--scheduler", address) as process:
        until(lambda: recorded_trials() >= 3 and psutil.Process(workers[0].pid).children())
        children = psutil.Process(workers[0].pid).children()
        workers[0].send_signal(signal.SIGKILL)
        sweep = finished(process).json
    assert {trial["status"] for trial in sweep["trials"]} == {"ok"}
    assert_stores_agree(sweep)
    assert without_ids(sweep) == without_ids(rai(*command, "--workers", 2).json)
    until(lambda: all(is_gone(child.pid) for child in children) and not psutil.Process(workers[1].pid).children(), 30)

    timed = rai(*SLICES, *moods("hangs", "calm"), "--scheduler", address, "--trial-timeout", 4).json
    assert errors(timed) == {"hangs": "timed out after 4 s (--trial-timeout)", "calm": None}

    Path("diary").mkdir()
    with started(*SLICES, *moods("hangs"), "--param", f"diary={project}/diary", "--scheduler", address) as process:
        [note] = until(lambda: list(Path("diary").iterdir()))
        process.kill()
    until(lambda: is_gone(int(note.name)), 60)
