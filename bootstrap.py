"""Set rai_tracker up in .venv, the first time, and run it. Needs only Python 3.11 or later.

python3 bootstrap.py sweep           any rai-tracker command
python3 bootstrap.py test            the tests; further arguments go to pytest
python3 bootstrap.py install dev     only install, with these extras
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

PROJECT = Path(__file__).resolve().parent
ENVIRONMENT = PROJECT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: list[str]) -> None:
    """Install whatever is not there yet for this pyproject.toml."""
    version = hashlib.sha256((PROJECT / "pyproject.toml").read_bytes() + bytes(PROJECT)).hexdigest()[:12]
    marks = [ENVIRONMENT / f"installed-{extra}-{version}" for extra in ("core", *extras)]
    if all(mark.exists() for mark in marks):
        return
    print(f"Installing into {ENVIRONMENT}. The first time takes a few minutes.", file=sys.stderr)
    if not any(ENVIRONMENT.glob("installed-*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    target = f".[{','.join(extras)}]" if extras else "."
    if subprocess.call(
        [PYTHON, "-m", "pip", "install", "--quiet", "--editable", target], cwd=PROJECT, stdout=sys.stderr
    ):
        sys.exit("The installation failed; pip says why above.")
    for mark in marks:
        mark.touch()


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (This file is run before any version check of pip's.)
        sys.exit("rai_tracker needs Python 3.11 or later.")
    if arguments[:1] == ["install"]:
        install(arguments[1:])
        return
    if arguments[:1] == ["test"]:
        install(["test"])
        os.chdir(PROJECT)
        command = [
            str(PYTHON),
            "-m",
            "pytest",
            "--numprocesses=auto",
            "--maxprocesses=4",
            "--dist=worksteal",
            *arguments[1:],
        ]
    else:
        install([])
        command = [str(PYTHON), "-m", "rai_tracker", *arguments]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)  # So that Ctrl-C and the exit status are the command's own.


if __name__ == "__main__":
    main(sys.argv[1:])
