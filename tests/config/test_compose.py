import hydra
import pytest
import yaml
from hydra.core.global_hydra import GlobalHydra
from sklearn.base import BaseEstimator

from rai_tracker.config.build import build_algorithm, build_metrics, sampler_factory
from rai_tracker.config.compose import compose
from rai_tracker.config.folders import PACKAGED_CONF, PACKAGED_PRESETS, options_of
from rai_tracker.config.logged import logged_config, shown_config
from rai_tracker.config.options import KEYS
from rai_tracker.config.values import dotted_keys
from rai_tracker.errors import ConfigError
from rai_tracker.reporting.documents import yaml_text
from tests.running import rai, refused

AWKWARD = ["65+", "<=50K", "âge, en années", "उम्र", "${x}", "${", "???", "no", "010", "1e3", "a=b", "~/x", "null"]


@pytest.mark.slow
def test_every_packaged_choice_builds():
    settings = compose()
    built = [build_algorithm(name, spec).name for name, spec in settings.algorithm.items()]
    assert sorted(built) == options_of("algorithm", [PACKAGED_CONF])
    for scoring in options_of("scoring", [PACKAGED_CONF]):
        assert sorted(build_metrics(compose([f"scoring={scoring}"]))) == options_of("metric", [PACKAGED_CONF])
    samplers = {name: sampler_factory(compose([f"sampler={name}"])) for name in options_of("sampler", [PACKAGED_CONF])}
    assert {name: make and type(make(seed=0)).__name__ for name, make in samplers.items()} == {
        "grid": None,
        "nsga2": "NSGAIISampler",
        "random": "RandomSampler",
        "tpe": "TPESampler",
    }


@pytest.mark.parametrize("file", sorted(PACKAGED_PRESETS.glob("*.yaml")), ids=lambda file: file.stem)
def test_each_preset_changes_something_and_is_headed_by_its_command(file):
    assert compose(preset=file.stem) != compose()
    assert file.read_text().splitlines()[0].endswith(f"--preset {file.stem}")


def test_every_flag_is_short_for_a_config_key():
    assert set(KEYS.values()) <= set(dotted_keys(shown_config(compose())))


def test_later_layers_win(tmp_path):
    (tmp_path / "config.yaml").write_text("seed: 1\nsearch: {trials: 7, finalists: 9, opening_trials: 1}\n")
    settings = compose(["seed=2", "search.finalists=4"], {"seed": 3}, preset="quick", config_dir=tmp_path)
    search = settings.search
    assert (search.opening_trials, search.trials, search.finalists, settings.seed) == (1, 15, 4, 3)


def test_open_mappings_take_new_keys():
    settings = compose(["limits.at_least.balance=0.8", "scoring.weights.privacy.k_anonymity=2", "params.n_init=1"])
    assert settings.limits.at_least == {"balance": 0.8}
    assert settings.scoring.weights["privacy"]["k_anonymity"] == 2
    assert settings.params == {"n_init": 1}


def test_choices_replace_a_range():
    dimension = compose(["algorithm.dbscan.space.eps={choices:[1.5,2]}"]).algorithm["dbscan"].space["eps"]
    assert (dimension.choices, dimension.low, dimension.unit) == ((1.5, 2), None, None)


def test_interpolations_resolve():
    assert compose(["search.trials=${limits.max_clusters}"]).search.trials == 20


def test_any_column_name_survives_flags_and_the_logged_config(tmp_path):
    settings = compose(flags={"data.sensitive": AWKWARD, "data.bands": {name: [1] for name in AWKWARD}})
    (tmp_path / "config.yaml").write_text(yaml_text(logged_config(settings, ["kmeans"])), encoding="utf-8")
    again = compose(preset=tmp_path / "config.yaml")
    assert list(again.data.sensitive) == list(again.data.bands) == AWKWARD


@pytest.mark.parametrize("name", ["âge, en années", "<=50K", "${x}", "010", "age (y)"])
def test_a_column_name_in_an_override_is_taken_as_typed(name):
    assert compose([f"data.sensitive={name}"]).data.sensitive == (name,)


def test_a_logged_config_keeps_a_removed_weight_removed():
    settings = compose(["~scoring.weights.privacy.sensitivity_analysis"])
    again = compose(preset=logged_config(settings, ["kmeans"]))
    assert again.scoring.weights["privacy"] == {"differential_privacy_loss": 2}


def test_a_group_chosen_on_the_command_line_beats_a_logged_one():
    assert (
        compose(["scoring=thesis"], preset=logged_config(compose(), ["kmeans"])).metric
        == compose(["scoring=thesis"]).metric
    )


def test_the_callers_hydra_is_left_alone(tmp_path):
    (tmp_path / "app.yaml").write_text("answer: 42\n")
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        compose()
        assert hydra.compose("app").answer == 42
    compose()
    assert not GlobalHydra.instance().is_initialized()


def test_an_editable_copy_changes_nothing_until_it_is_edited(tmp_path):
    rai("config", "--init", tmp_path / "mine")
    assert rai("config", "--config-dir", tmp_path / "mine").out == rai("config").out
    file = tmp_path / "mine/scoring/standard.yaml"
    file.write_text(file.read_text().replace("max_categories: 30", "max_categories: 12"))
    assert yaml.safe_load(rai("config", "--config-dir", tmp_path / "mine").out)["scoring"]["max_categories"] == 12
    assert "overwrites nothing" in refused("config", "--init", tmp_path / "mine")
    assert "max_categories: 12" in file.read_text()


def test_config_shows_no_password():
    out = rai("config", "tracking.uri=http://ann:hunter22@127.0.0.1:9", "params.api_token=hunter22").out
    assert "hunter22" not in out
    assert "127.0.0.1:9" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["limits.min_cluster_shar=0.1"], "Did you mean 'limits.min_cluster_share'?"),
        (["trials=5"], "Did you mean 'search.trials'?"),
        (["+limits.nonsense=1"], "no setting 'limits.nonsense'"),
        (["limits.min_cluster_share=5"], "5% is 0.05"),
        (["limits.at_least.balanse=0.8"], "Did you mean 'balance'?"),
        (["search.trials=many"], "search.trials is 'many'"),
        (["scoring=thesys"], "Did you mean 'thesis'?"),
        (["objective=fairnes"], "Did you mean 'fairness'?"),
        (["algorithm=kmean"], "Did you mean 'kmeans'?"),
        (["scoring.distance=hamming"], "'gower'"),
        (["scoring.weights.privacy.siluette=1"], "Did you mean 'silhouette'?"),
        (["scoring.weights.privcy.silhouette=1"], "Did you mean 'privacy'?"),
        (["scoring.weights.privacy.silhouette=-1"], "cannot be negative"),
        (["scoring.weights.performance.fairness=1"], "part of itself"),
        (["--preset", "quik"], "Did you mean 'quick'?"),
        (["--config-dir", "no-such-folder"], "not a folder"),
    ],
)
def test_bad_config_names_the_cause(arguments, message):
    assert message in refused("config", *arguments)


def test_a_broken_yaml_names_its_file(tmp_path):
    (tmp_path / "mine.yaml").write_text("limits: [unclosed\n")
    assert "mine.yaml" in refused("config", "--preset", tmp_path / "mine.yaml")


def test_the_objective_flag_beats_a_presets_section(tmp_path):
    (tmp_path / "mine.yaml").write_text("defaults:\nlimits:\nobjective: {name: pareto, aspects: [privacy, security]}\n")
    assert compose(preset=tmp_path / "mine.yaml").objective.name == "pareto"
    assert compose(flags={"objective": "rai"}, preset=tmp_path / "mine.yaml").objective.name == "rai"


@pytest.mark.parametrize("name", ["config.yml", "scoring/standard.yml", "sweeps/quick.yml"])
def test_a_file_that_hydra_would_ignore_is_refused(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("seed: 1\n")
    assert f"{name} would be ignored" in refused("config", "--config-dir", tmp_path)


@pytest.mark.parametrize("name", ["conf", "my conf [v2], ${x} 5%"])
def test_a_config_folder_is_read_whatever_its_name_and_hidden_files(tmp_path, name):
    group = tmp_path / name / "algorithm"
    group.mkdir(parents=True)
    (group / "mine.yaml").write_text("mine: {estimator: {_target_: sklearn.cluster.KMeans}}\n")
    (group / "._mine.yaml").write_bytes(b"\x00\x05\x16\x07Mac OS X\xff")
    (group / ".#mine.yaml").symlink_to("an editor's lock")
    assert set(compose(config_dir=group.parent).algorithm) == {"mine", *compose().algorithm}


class CopiesItsArgument(BaseEstimator):
    def __init__(self, sizes=(3,)):
        self.sizes = list(sizes)

    def fit(self, X): ...


class RenamesItsArgument(CopiesItsArgument):
    def __init__(self, count=3):
        self._count = count


@pytest.mark.parametrize("kind", [CopiesItsArgument, RenamesItsArgument])
def test_an_estimator_that_cannot_be_cloned_is_refused(kind):
    with pytest.raises(ConfigError, match="must store every argument"):
        build_algorithm("mine", compose().algorithm["kmeans"], kind())


@pytest.mark.parametrize(
    ("setting", "message"), [("n_init=???", "Missing mandatory value: n_init"), ("_recursive_=3", "must be a bool")]
)
def test_what_hydra_raises_unwrapped_names_its_key(setting, message):
    with pytest.raises(ConfigError, match=f"algorithm.kmeans.estimator.*{message}"):
        build_algorithm("kmeans", compose([f"algorithm.kmeans.estimator.{setting}"]).algorithm["kmeans"])


def test_a_secret_that_begins_with_another_is_starred_out_whole(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", "hunter22")
    monkeypatch.setenv("PGPASSWORD", "hunter22-and-more")
    assert shown_config(compose(["params.login=hunter22-and-more"]))["params"] == {"login": "***"}
