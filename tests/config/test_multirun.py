from pathlib import Path

import pytest

import rai_tracker
from rai_tracker.api.keywords import request_of
from rai_tracker.api.multirun import is_multirun, members
from rai_tracker.config.multirun import combinations
from rai_tracker.reporting.terminal.sweep import multirun_lines
from tests.people import people
from tests.running import assert_stores_agree, rai, recorded_trials, refused, started, until

SMALL = ["people.csv", "--algorithm", "kmeans", "--trials", 2, "--finalists", 0, "--workers", 1]


@pytest.mark.slow
def test_four_sweeps_continue_after_a_kill_and_rank_only_within_a_scoring(project):
    command = ["sweep", "-m", "scoring=standard,robust", "seed=1,2", *SMALL]
    with started(*command) as process:
        until(lambda: recorded_trials() >= 3)
        process.kill()
    assert recorded_trials() < 8
    sweeps = rai(*command, "--json").json["sweeps"]
    assert recorded_trials() == 8
    assert [sweep["overrides"] for sweep in sweeps] == [
        {"scoring": scoring, "seed": seed} for scoring in ("standard", "robust") for seed in "12"
    ]
    assert [sweep["name"].split("-", 2)[2] for sweep in sweeps] == [
        f"{scoring}-seed{seed}" for scoring in ("standard", "robust") for seed in "12"
    ]
    assert_stores_agree(sweeps[1])

    options = {"algorithm": "kmeans", "trials": 2, "finalists": 0, "workers": 1, "name": sweeps[0]["name"], "seed": 1}
    options["scoring"] = "standard"
    [search] = rai_tracker.sweep("people.csv", multirun=True, **options)
    assert search.run_id == sweeps[0]["run_id"]

    stored = [(sweep["overrides"], request_of(None, (), {}).run(sweep["name"])) for sweep in sweeps]
    table, note = "\n".join(multirun_lines(stored)).split("\nScores compare only within a block")
    for block, pair in zip(table.partition("\n")[2].split("\n\n"), (sweeps[:2], sweeps[2:]), strict=True):
        ranked = sorted(pair, key=lambda sweep: -sweep["best"]["rai"])
        assert [line.split()[-1] for line in block.splitlines()] == [sweep["name"] for sweep in ranked]
    assert "scoring" in note


@pytest.mark.parametrize(
    ("override", "values"),
    [
        ("seed=range(1,6,2)", ["1", "3", "5"]),
        ("seed=choice(2,1,2)", ["2", "1"]),
        ("algorithm=kmeans,birch", ["kmeans", "birch"]),
        ("search.algorithms=[kmeans,birch],[grid]", ["[kmeans,birch]", "[grid]"]),
        ("data.drop=010,no", ["010", "no"]),
        ("data.drop=âge,<=50K", ["âge", "<=50K"]),
        ("+params.a='x,y',z", ["'x,y'", "z"]),
        ("data.drop='a,b'", ["'a,b'"]),
        ("data.decimal=,", [","]),
    ],
)
def test_hydras_grammar_gives_the_values(override, values):
    key = override.partition("=")[0]
    assert [found.overrides for found in combinations([override])] == [[f"{key}={value}"] for value in values]


def names(*overrides, **options):
    request = request_of("people.csv", overrides, {"algorithms": "kmeans", **options})
    assert is_multirun(request)
    return [member.settings.name for member, _ in members(request)]


@pytest.mark.slow
def test_names_follow_the_data_and_the_settings_but_not_the_budget(project):
    first = names("seed=1,2", multirun=True)
    assert names("seed=1,2", "execution.multirun=true", trials=9) == first
    assert names("seed=1,2", multirun=True, clusters=3) != first
    assert names("seed=1,2", multirun=True, name="may") == ["may-seed1", "may-seed2"]
    assert names("seed=1,2", "name=run${seed}", multirun=True) == ["run1", "run2"]
    assert len(names("seed=1,2", multirun=True, sensitive=people()["sex"].to_numpy())) == 2
    people(seed=1).to_csv("people.csv", index=False)
    assert names("seed=1,2", multirun=True) != first


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["scoring=standard,thesys"], "With scoring=thesys: There is no scoring"),
        (["data.sensitive=sex,gendr"], "With data.sensitive=gendr"),
        (["seed=1,2", "--seed", 3], "are the same sweep"),
        (["seed=1,2", "--save-labels", "out.csv"], "labels-${seed}.csv"),
        (["seed=interval(0,1)"], "range(START,STOP,STEP)"),
        (["seed=range(0,1000000000000)"], "takes 1,000"),
        (["seed=range(2,1)"], "gives no value"),
    ],
)
def test_a_fault_in_any_sweep_is_found_before_the_first_runs(project, arguments, message):
    assert message in refused("sweep", "-m", *SMALL, *arguments)
    assert not Path("rai-runs/records.db").exists()
