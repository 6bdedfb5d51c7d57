"""A read-only install, a busy machine, and libraries that move their private parts."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rai_tracker
from rai_tracker.forks import ONE_THREAD

PACKAGE = Path(rai_tracker.__file__).parent
KERNEL_CALL = """
import numpy as np
from rai_tracker.kernels.pairwise import _squared_gap
print(int(_squared_gap(np.ones((1, 1)), 0, np.zeros((1, 1)), 0)), sum(_squared_gap.stats.cache_hits.values()))
"""
THREADS_AFTER_A_COMMAND = """
import contextlib, sys
from rai_tracker.cli.main import run
sys.argv[1:] = ["--version"]
with contextlib.suppress(SystemExit):
    run()
import sklearn.cluster, threadpoolctl
print({library["num_threads"] for library in threadpoolctl.threadpool_info()})
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_without_a_place_of_their_own_the_kernels_are_kept_in_a_private_temporary_folder(tmp_path):
    shutil.copytree(PACKAGE / "kernels", tmp_path / "rai_tracker/kernels", ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("rai_tracker/__init__.py", "rai_tracker/kernels/__pycache__", "home"):
        (tmp_path / file).touch()  # Not even root can make a folder where a file is.
    variables = {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}

    def place_and_cache_hits():
        return subprocess.check_output([sys.executable, "-c", KERNEL_CALL], cwd=tmp_path, env=variables, text=True)

    assert [place_and_cache_hits() for _ in range(2)] == ["1 0\n", "1 1\n"]
    [folder] = tmp_path.glob("rai-tracker-kernels-*")
    folder.chmod(0o777)
    assert place_and_cache_hits() == "1 0\n"


@pytest.mark.quick
def test_the_command_keeps_blas_and_openmp_on_one_thread():
    variables = {name: value for name, value in os.environ.items() if name not in ONE_THREAD}
    printed = subprocess.check_output([sys.executable, "-c", THREADS_AFTER_A_COMMAND], env=variables, text=True)
    assert printed.splitlines()[-1] == "{1}"


@pytest.mark.quick
def test_no_module_that_fits_need_begins_by_importing_something_private():
    private = [
        f"{file.name}: {node.module}.{name.name}"
        for part in ("algorithms", "kernels", "metrics", "rules")
        for file in (PACKAGE / part).rglob("*.py")
        for node in ast.parse(file.read_text("utf-8")).body
        if isinstance(node, ast.ImportFrom)
        for name in node.names
        if "._" in f"{node.module}.{name.name}"
    ]
    assert private == []
