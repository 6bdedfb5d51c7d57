"""Hydra and OmegaConf as people write them."""

import time

import hydra
import numpy as np
import pytest
from hydra.core.config_store import ConfigStore
from hydra.core.singleton import Singleton
from hypothesis import given
from hypothesis import strategies as st
from omegaconf import OmegaConf
from omegaconf.basecontainer import BaseContainer

from rai_tracker.api.keywords import request_of
from rai_tracker.config.compose import compose
from rai_tracker.config.logged import logged_config
from rai_tracker.errors import ConfigError
from tests.running import rai, refused


@pytest.fixture
def written(tmp_path):
    def write(text, name="mine.yaml"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def settings_of(**options):
    return request_of(None, (), options).settings


def test_a_flag_reaches_an_interpolation(written):
    preset = written("params: {random_state: '${seed}'}")
    assert rai("config", "--preset", preset, "--seed", 7, "--json").json["params"] == {"random_state": 7}


@pytest.mark.slow
@given(st.lists(st.sampled_from(["${", "seed", "}", "\\", "$", "'", " ", "oc.env:HOME"]), min_size=1).map("".join))
def test_a_flags_text_stays_literal_also_where_it_is_referred_to(text):
    settings = compose(flags={"name": text, "params": {"a": [text]}}, preset={"gate": {"baseline": "${name}"}})
    assert (settings.name, settings.params, settings.gate.baseline) == (text, {"a": [text]}, text)


def test_every_section_is_resolved(written, monkeypatch):
    for name, value in {"RUNS": "/runs", "N": "3", "GOAL": "privacy", "RULER": "thesis"}.items():
        monkeypatch.setenv(name, value)
    text = """
        name: run-${now:%Y}-${seed}
        scoring: ${oc.env:RULER}
        data: {file: '${oc.env:RUNS}/people.csv', drop: ['${oc.env:GOAL}', '\\${a_column}']}
        tracking: {store: '${oc.env:RUNS}'}
        execution: {workers: '${oc.env:N}'}
        gate: {baseline: '${name}', tolerance: '${oc.env:UNSET,0.5}'}
        evaluate: {repeats: '${execution.workers}'}
        objective: {name: '${oc.env:GOAL}'}
        output: {labels: '${tracking.store}/\\${kept}.csv'}
    """
    settings = compose(preset=written(text))
    assert settings.name == settings.gate.baseline == f"run-{time.strftime('%Y')}-0"
    assert (settings.data.file, settings.data.drop) == ("/runs/people.csv", ("privacy", "${a_column}"))
    assert (settings.tracking.store, settings.output.labels) == ("/runs", "/runs/${kept}.csv")
    assert (settings.execution.workers, settings.evaluate.repeats, settings.gate.tolerance) == (3, 3, 0.5)
    assert (settings.objective.name, settings.scoring.name) == ("privacy", "thesis")


def test_an_override_resolves_except_in_a_column_name():
    shown = rai("config", "name=run-${seed}", "data.drop=${seed}", "--seed", 4, "--json").json
    assert (shown["name"], shown["data"]["drop"]) == ("run-4", ["${seed}"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tracking: {store: '${oc.env:UNSET}'}", "tracking.store cannot .*'UNSET' not found"),
        ("name: ${sed}", "name cannot .*'sed' not found"),
        ("name: ${name}", "name cannot be resolved"),
        ("tracking: {store: '${hydra:runtime.cwd}'}", "oc.env:PWD"),
        ("name: run-${oc.env:TEAM_TOKEN}", r"holds the secret \$TEAM_TOKEN"),
        ("tracking:\n  experiment: ???", "Give tracking.experiment=VALUE"),
        ("defaults:\n  - limits: ???", "There is no limits"),
        ("defaults: [quik]", "Did you mean 'quick'"),
        ("defaults: [mine]", "no other file or preset"),
        ("defaults: [{experiment: [a]}]", "no other file or preset"),
        ("format: 1\nalgorithm: 3\nsearch: 3", "search is 3"),
        ("tracking: {store: ''}", "tracking.store is ''"),
        ("defaults: quick", "must be a list"),
        ("defaults: [{scoring: 3}]", "There is no scoring 3"),
        ("defaults: [{scoring@other: thesis}]", "There is no scoring@other"),
        ("defaults: [{db: mysql}]", "db/mysql.yaml in your --config-dir"),
    ],
)
def test_what_a_file_cannot_have_is_named(written, monkeypatch, text, message):
    monkeypatch.setenv("TEAM_TOKEN", "hunter22")
    with pytest.raises(ConfigError, match=message):
        compose(preset=written(text))


def test_a_secret_from_the_environment_is_used_but_not_shown(written, monkeypatch):
    for name, value in {"ACME": "k-81Xq", "DB_PASSWORD": "opensesame", "LINK": "average"}.items():
        monkeypatch.setenv(name, value)
    preset = written(
        "params: {licence: '${oc.env:ACME}', header: 'Bearer ${oc.env:DB_PASSWORD}', linkage: '${oc.env:LINK}'}"
    )
    settings = compose(preset=preset)
    assert settings.params["licence"] == "k-81Xq"
    shown = {"licence": "***", "header": "Bearer ***", "linkage": "average"}
    assert logged_config(settings, [])["params"] == rai("config", "--preset", preset, "--json").json["params"] == shown


def test_config_objects_and_arrays_are_arguments(monkeypatch):
    monkeypatch.setenv("ACME_2", "k-92Yr")
    own = OmegaConf.create(
        {
            "budget": 9,
            "audit": ["sex", "region"],
            "counts": [3, 5],
            "pinned": {"n_init": "${budget}", "licence": "${oc.env:ACME_2}"},
            "rai": {"scoring": "thesis", "search": {"trials": "${budget}", "finalists": "${seed}"}},
        }
    )
    before = OmegaConf.to_container(own)
    settings = settings_of(preset=own.rai, sensitive=own.audit, clusters=own.counts, params=own.pinned, seed=2)
    assert (settings.search.trials, settings.search.finalists, settings.scoring.name) == (9, 2, "thesis")
    assert settings.data.sensitive == ("sex", "region")
    assert (settings.limits.min_clusters, settings.limits.max_clusters) == (3, 5)
    assert logged_config(settings, [])["params"] == {"n_init": 9, "licence": "***"}
    assert OmegaConf.to_container(own) == before
    assert settings_of(clusters=np.array([3, 5])).limits == settings.limits
    assert settings_of(sensitive=np.array(["sex", "region"])).data.sensitive == ("sex", "region")


def test_a_list_of_counts_with_gaps_is_not_taken_for_a_range():
    assert settings_of(clusters=range(3, 7)).limits == settings_of(clusters="3-6").limits
    with pytest.raises(ConfigError, match="a range such as 3-8"):
        settings_of(clusters=[2, 4, 8])


def test_a_config_object_that_stands_alone_is_resolved_last():
    preset = OmegaConf.create({"seed": 1, "params": {"random_state": "${seed}"}})
    assert settings_of(preset=preset, seed=7).params == {"random_state": 7}


def test_the_callers_resolvers_and_stored_configs_stay_theirs(written, monkeypatch):
    monkeypatch.setattr(BaseContainer, "_resolvers", dict(BaseContainer._resolvers))
    monkeypatch.setattr(ConfigStore.instance(), "repo", dict(ConfigStore.instance().repo))
    OmegaConf.register_new_resolver("now", lambda _: "theirs", replace=True)
    ConfigStore.instance().store(group="sampler", name="tpe", node={"theirs": 1})
    before = dict(BaseContainer._resolvers), dict(Singleton._instances)
    folder = written("name: ${now:%Y}", "conf/config.yaml").parent  # A new folder, so Hydra really composes.
    settings = compose(["seed=1"], config_dir=folder)
    assert (settings.name, settings.sampler) == ("theirs", compose().sampler)
    assert (BaseContainer._resolvers, Singleton._instances) == before


@pytest.mark.parametrize(
    "overrides",
    [
        ["search.algorithms.0=birch"],
        ["search.algorithms.1='grid'"],
        ["algorithm.birch.space.branching_factor.choices.2=7"],
        ["++search.trials=int(7.9)", "seed= 3"],
        ["search={trials:9,finalists:1}"],
        ["+params.a=[1,{b:'x,y'}]", "params.a.1.b=1e-3"],
    ],
    ids=" ".join,
)
def test_overrides_do_what_they_do_in_hydra(overrides, written):
    base = compose().model_dump(mode="json", include={"search", "seed", "algorithm", "params"})
    folder = written(OmegaConf.to_yaml(base), "app/app.yaml").parent
    with hydra.initialize_config_dir(str(folder), version_base="1.3"):
        expected = OmegaConf.to_container(hydra.compose("app", overrides))
    assert compose(overrides).model_dump(mode="json", include=set(base)) == expected != base


def test_a_choice_may_be_quoted_and_an_item_set_on_the_command_line():
    shown = rai("config", 'scoring="thesis"', "search.algorithms.0=birch", "--json").json
    assert (shown["scoring"]["name"], shown["search"]["algorithms"][:2]) == (
        "thesis",
        ["birch", compose().search.algorithms[1]],
    )


@pytest.mark.parametrize(
    ("text", "trials", "scoring"),
    [
        ("defaults: [quick, _self_]\nsearch: {trials: 4}", 4, "robust"),
        ("defaults: [_self_, quick]\nsearch: {trials: 4}", 15, "robust"),
        ("defaults: [/sweeps/quick, {override /scoring: thesis}]", 15, "thesis"),
        ("defaults: [thesis, {scoring: extended}]", 60, "extended"),
        ("defaults: [{optional scoring: thesis}]", 60, "thesis"),
        ("defaults: [{optional scoring: absent}, {optional local: default}]", 60, "robust"),
        ("defaults:\n  - optional scoring:\n  - sampler: null", 60, "robust"),
        ("defaults: [beside]", 8, "robust"),
    ],
)
def test_defaults_lists(written, text, trials, scoring):
    written("search: {trials: 8}", "beside.yaml")
    settings = compose(preset=written(text))
    assert (settings.search.trials, settings.scoring.name) == (trials, scoring)


def test_experiments_and_other_groups_of_ones_own(written):
    assert compose(["+experiment=quick"]) == compose(preset="quick")
    written(
        "# @package _global_\ndefaults: [{override /scoring: thesis}, quick]\nseed: 5", "conf/experiment/quick.yaml"
    )
    folder = written("max_clusters: 3", "conf/limits/strict.yaml").parent.parent
    settings = compose(["seed=6", "+experiment=quick", "limits=strict"], config_dir=folder)
    assert (settings.scoring.name, settings.search.trials) == ("thesis", 15)
    assert (settings.limits.max_clusters, settings.seed) == (3, 6)


@pytest.mark.parametrize(
    ("first", "overrides"),
    [
        ("strict", []),
        ("strict", ["limits=loose"]),
        ("strict", ["~limits"]),
        ("strict", ["+experiment=wide"]),
        ("strict", ["+experiment=wide", "limits=strict"]),
        ("???", ["limits=loose"]),
    ],
)
def test_a_choice_from_ones_own_group_replaces_the_earlier_one_as_in_hydra(written, first, overrides):
    folder = written(f"defaults:\n  - limits: {first}", "conf/config.yaml").parent
    written("max_clusters: 3", "conf/limits/strict.yaml")
    written("min_clusters: 4", "conf/limits/loose.yaml")
    written("# @package _global_\ndefaults: [{override /limits: loose}]", "conf/experiment/wide.yaml")
    with hydra.initialize_config_dir(str(folder), version_base="1.3"):
        theirs = OmegaConf.to_container(hydra.compose("config", overrides))
    assert compose(overrides, config_dir=folder).limits == compose(preset=theirs).limits


def test_a_mandatory_value_may_come_from_any_other_layer(written):
    preset = written("name: ???\ndata:\n  sensitive: ???\nparams:\n  n_init: ???")
    folder = written("name: earlier", "conf/config.yaml").parent
    settings = compose(["params.n_init=2"], {"data.sensitive": ["???"]}, preset=preset, config_dir=folder)
    assert (settings.name, settings.data.sensitive, settings.params) == ("earlier", ("???",), {"n_init": 2})


def test_an_override_within_an_interpolation_does_not_drop_the_rest_of_it(written):
    with pytest.raises(ConfigError, match="Set the key that this refers to"):
        compose(["params.b.x=2"], preset=written("params: {a: {x: 1, y: 1}, b: '${params.a}'}"))


def test_an_estimator_takes_a_text_with_commas_in_quotes():
    assert compose(["params.sizes='1,2'"]).params == {"sizes": "1,2"}
    assert "quote a text" in refused("config", "params.sizes=1,2")


def test_a_hydra_block_is_left_aside_with_a_word(written):
    preset = written("defaults: [{override hydra/job_logging: none}]\nhydra: {run: {dir: out}}\nseed: 3")
    ran = rai("config", "--preset", preset, "--json")
    assert ran.json["seed"] == 3
    assert ran.err.count("--store says where runs go") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["seed=1,2"], "use `sweep -m`"),
        (["scoring=standard,thesis"], "use `sweep -m`"),
        (["search.trials=range(1,3)"], "use `sweep -m`"),
        (["scoring=null"], "There is no scoring None"),
        (["search.algorithms.30=birch"], "names no item"),
        (["~seed=4"], "seed is 0"),
        (["+experiment=quik"], "Did you mean 'quick'?"),
        (["experiment=spring"], "tracking.experiment"),
        (["hydra.run.dir=out"], "--store"),
        (["hydra/launcher=joblib"], "--workers"),
        (["scoring@other=thesis"], "no setting 'scoring@other'"),
        (["--config-name", "quick"], "--config-dir"),
    ],
)
def test_what_a_command_line_cannot_have_names_what_to_use(arguments, message):
    assert message in refused("config", *arguments)
