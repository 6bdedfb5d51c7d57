"""What was written against release 1.0 runs unchanged, with the same figures."""

import json
import shutil

import pytest

from tests.formats import released_script
from tests.formats.freeze import HERE


def flattened(figures):
    return [part for figure in figures for part in (figure if isinstance(figure, list) else [figure])]


def test_every_flag_and_keyword(tmp_path, monkeypatch, empty_mlflow_db):
    monkeypatch.chdir(tmp_path)
    shutil.copy(empty_mlflow_db, "shared.db")
    figures = released_script.run()
    assert flattened(figures) == pytest.approx(flattened(json.loads((HERE / "released_figures.json").read_text())))
