import pytest

import rai_tracker
from rai_tracker.store.store import Store


def test_git_ignores_a_store_unless_its_folder_holds_other_files(tmp_path):
    (tmp_path / "empty").mkdir()
    for folder in (tmp_path / "new", tmp_path / "empty", tmp_path):
        Store(folder).create()
    assert {file.parent.name for file in tmp_path.rglob(".gitignore")} == {"new", "empty"}


def test_saved_labels_cannot_replace_the_records(tmp_path):
    Store(tmp_path).create()
    with pytest.raises(rai_tracker.RaiTrackerError, match="would overwrite"):
        rai_tracker.evaluate(model="kmeans", store=tmp_path, save_labels=tmp_path / "records.db")
    assert Store(tmp_path).exists()
