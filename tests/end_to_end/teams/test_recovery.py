import contextlib
import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from rai_tracker.store.store import Store
from tests.running import (
    PLUGIN,
    assert_stores_agree,
    finished,
    logged_runs,
    mlflow_client,
    rai,
    recorded_trials,
    refused,
    started,
    until,
    without_ids,
)

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
BASE = ["sweep", "people.csv", "--sensitive", "sex", "--id", "person", "--workers", 1, "--trials", 26]
SLOW = ["sweep", "people.csv", "--config-dir", PLUGIN, "--algorithm", "slices", "--param", "pause=0.02", "--workers", 1]


def test_kills_at_every_stage_end_in_the_unbroken_sweep(project, swept_project):
    shutil.rmtree("rai-runs")
    moments = [
        lambda: Path("rai-runs/records.db").exists(),
        lambda: Path("rai-runs/optuna.draft").exists() or Path("rai-runs/optuna.db").exists(),
        lambda: Path("rai-runs/mlflow.draft").exists() or Path("rai-runs/mlflow.db").exists(),
        lambda: recorded_trials() >= 12 and any(Path("rai-runs").glob("artifacts/*/*")),
        lambda: recorded_trials() == 26,
    ]
    for moment in moments:
        with started(*BASE, "--name", "base") as process:
            until(moment)
            process.kill()
    rai("sync")
    assert not logged_runs(mlflow_client(), "attributes.status = 'RUNNING'")
    sweep = rai(*BASE, "--name", "base", "--json").json
    assert without_ids(sweep) == without_ids(swept_project[1])
    assert_stores_agree(sweep)


def test_more_trials_extend_a_sweep_to_the_same_result(project, swept_project):
    first = rai(*BASE[:-1], 1, "--name", "base", "--json").json
    sweep = rai(*BASE, "--name", "base", "--json").json
    assert without_ids(sweep) == without_ids(swept_project[1])
    assert_stores_agree(sweep)
    logged = mlflow_client().get_run(sweep["run_id"]).data
    assert logged.metrics["rai"] == sweep["best"]["rai"]
    assert first["fair_alternative"] is None and "Fair alternative: " in logged.tags["mlflow.note.content"]


def test_ctrl_c_prints_the_best_so_far_and_the_command_to_continue(project):
    with started(*SLOW, "--trials", 10, "--finalists", 0, start_new_session=True) as process:
        until(lambda: recorded_trials() >= 3)
        os.killpg(process.pid, signal.SIGINT)
        ran = finished(process, 130)
    assert "Best so far: slices" in ran.out
    assert [run.info.status for run in logged_runs(mlflow_client(), "tags.`rai.kind` = 'sweep'")] == ["KILLED"]
    assert "has not finished" in refused("gate", "latest")
    sweep = rai(*shlex.split(ran.err.splitlines()[-1])[1:], "--json").json
    assert len(sweep["trials"]) == 10
    assert_stores_agree(sweep)


def test_a_time_limit_ends_with_a_confirmed_winner(project):
    sweep = rai(*SLOW, "--time-limit", 1, "--finalists", 1, "--json").json
    assert sweep["stopped"] == "time_limit" and sweep["best"]["confirmed"] is not None
    assert_stores_agree(sweep)


def test_two_sweeps_share_a_new_store_but_not_a_name(project):
    shutil.rmtree("rai-runs")
    command = [*SLOW, "--trials", 8, "--finalists", 2, "--param", "gate=go", "--json", "--name"]
    with started(*command, "one") as one, started(*command, "two") as two:
        until(lambda: recorded_trials() >= 2 and len(Store(Path("rai-runs")).top_level()) == 2)
        assert "already running" in refused(*command, "one")
        rai("sync")  # A third publisher, which must double nothing either.
        Path("go").touch()
        for process in (one, two):
            assert_stores_agree(finished(process).json)


@contextlib.contextmanager
def small_disk(folder):
    folder.mkdir()
    mount = shutil.which("mount") and subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", folder], capture_output=True
    )
    if not mount or mount.returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_loses_nothing(project, swept_project):
    command = [*BASE, "--name", "base", "--store", "disk/store", "--json"]
    with small_disk(project / "disk"):
        with started(*command) as process:
            until(lambda: recorded_trials("disk/store") >= 3)
            with open("disk/filler", "wb", buffering=0) as filler:  # noqa: PTH123
                while process.poll() is None:
                    with contextlib.suppress(OSError):
                        filler.write(bytes(2**20))
            assert "disk is full" in finished(process, 2).err
        Path("disk/filler").unlink()
        sweep = rai(*command).json
        assert without_ids(sweep) == without_ids(swept_project[1])
        assert_stores_agree(sweep, "disk/store")
