from types import SimpleNamespace

import pytest

from rai_tracker.search import resources

UNLIMITED_V1 = 9223372036854771712
MACHINES = {
    "container": ("0::/", {"memory.max": 2_000, "cpu.max": "150000 100000"}, (2, 2_000)),
    "batch_job": (
        "0::/slurm/job_7/step_0",
        {
            "slurm/job_7/step_0/memory.max": "max",
            "slurm/job_7/step_0/cpu.max": "max 100000",
            "slurm/job_7/memory.max": 3_000,
            "slurm/job_7/cpu.max": "400000 100000",
            "slurm/job_8/memory.max": 1,
        },
        (4, 3_000),
    ),
    "version_1": (
        "4:memory:/slurm/job_7\n2:cpu,cpuacct:/slurm/job_7\n0::/",
        {
            "memory/memory.limit_in_bytes": UNLIMITED_V1,
            "memory/slurm/job_7/memory.limit_in_bytes": 4_000,
            "cpu,cpuacct/cpu.cfs_quota_us": -1,
            "cpu,cpuacct/cpu.cfs_period_us": 100_000,
            "cpu,cpuacct/slurm/cpu.cfs_quota_us": 300_000,
            "cpu,cpuacct/slurm/cpu.cfs_period_us": 100_000,
        },
        (3, 4_000),
    ),
    "version_1_container": ("4:memory:/docker/3f2a", {"memory/memory.limit_in_bytes": 5_000}, (64, 5_000)),
    "no_control_groups": (None, {}, (64, 9_000)),
}


@pytest.mark.parametrize(("memberships", "files", "expected"), MACHINES.values(), ids=MACHINES)
def test_cores_and_memory_stay_within_the_control_groups(memberships, files, expected, tmp_path, monkeypatch):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    if memberships:
        (tmp_path / "own").write_text(f"{memberships}\n")
    monkeypatch.setattr(resources, "_MEMBERSHIPS", tmp_path / "own")
    monkeypatch.setattr(resources, "_CONTROL_GROUPS", tmp_path)
    monkeypatch.setattr(resources, "cpu_count", lambda: 64)
    monkeypatch.setattr(resources.psutil, "virtual_memory", lambda: SimpleNamespace(available=9_000))
    assert (resources.usable_cores(), resources.available_bytes()) == expected
