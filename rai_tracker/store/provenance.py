"""Where a run came from: the user's commit, and the versions in use."""

import platform
import subprocess
import uuid
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

_LIBRARIES = ("rai-tracker", "scikit-learn", "numpy", "pandas", "optuna", "mlflow")


def stamp() -> dict[str, Any]:
    """The fields that every new run starts with."""
    return {"key": uuid.uuid4().hex, "time": datetime.now(UTC), "screened": True}


def git_state() -> dict[str, Any]:
    """The commit of the working directory. Untracked files, such as saved labels, do not make it dirty."""
    try:
        commit, changes = (
            subprocess.run(["git", *arguments], capture_output=True, check=True, timeout=10).stdout
            for arguments in (["rev-parse", "HEAD"], ["--no-optional-locks", "status", "--porcelain", "-uno"])
        )
    except (OSError, subprocess.SubprocessError):
        return {"git_commit": None, "git_dirty": None}
    return {"git_commit": commit.decode().strip(), "git_dirty": bool(changes)}


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}
