from rai_tracker import stored_config
from rai_tracker.config.compose import compose
from rai_tracker.config.logged import logged_config
from rai_tracker.stored_config import upgraded


def test_todays_config_is_left_as_it_is():
    settings = compose()
    logged = logged_config(settings, settings.algorithm)
    assert upgraded(logged) == logged


def test_an_absent_key_has_its_old_meaning_only_in_a_logged_config():
    assert compose(preset={"format": 1, "search": {"trials": 9}}).search.pick == "score"
    assert compose(preset={"search": {"trials": 9}}).search.pick is None


def test_a_folder_that_a_release_wrote_still_composes(tmp_path, monkeypatch):
    monkeypatch.setitem(stored_config.RENAMED, ("_target_", "rai_tracker.old.Means"), "sklearn.cluster.KMeans")
    (tmp_path / "algorithm").mkdir()
    (tmp_path / "algorithm/mine.yaml").write_text(
        "mine: {estimator: {_target_: rai_tracker.old.Means}, columns: ruler}"
    )
    (tmp_path / "config.yaml").write_text("data: {legacy_reading: false}")
    mine = compose(config_dir=tmp_path).algorithm["mine"]
    assert (mine.estimator, mine.columns) == ({"_target_": "sklearn.cluster.KMeans"}, "scored")
    assert compose(["algorithm.kmeans.columns=ruler"]) == compose()
