"""What was written against release 1.0 runs unchanged, with the same figures."""

import json
import shutil

import pytest

from tests.formats import released_script
from tests.formats.freeze import HERE

NEED_A_SERVER = ("ui ", "sweep --scheduler")
"""tests/end_to_end/commands/test_ui.py and tests/end_to_end/teams/test_workers.py use these."""


def flattened(figures):
    return [part for figure in figures for part in (figure if isinstance(figure, list) else [figure])]


def test_every_flag_and_keyword(tmp_path, monkeypatch, empty_mlflow_db):
    monkeypatch.chdir(tmp_path)
    shutil.copy(empty_mlflow_db, "shared.db")
    used, figures = released_script.run()
    released = json.loads((HERE / "names-1.json").read_text())["flags"]
    assert [flag for flag in released if flag not in used and not flag.startswith(NEED_A_SERVER)] == []
    assert flattened(figures) == pytest.approx(flattened(json.loads((HERE / "released_figures.json").read_text())))
