"""The default preparation, from the flags to the logged config, the labels and a continued sweep."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rai_tracker
from rai_tracker.config.compose import compose
from rai_tracker.reporting.documents import yaml_text
from rai_tracker.store.store import Store
from tests.logs import orders
from tests.people import people
from tests.running import rai, refused

SMALL = ["--algorithm", "kmeans", "--finalists", 0, "--workers", 1]
BLANK = np.arange(240) % 20 == 0


@pytest.fixture
def survey(project):
    table = people().assign(survey_weight=np.random.default_rng(0).lognormal(size=240))
    table.loc[1:8, "age"] = 999
    table[["age", "income", "hours", "region"]] = table[["age", "income", "hours", "region"]].mask(
        pd.Series(BLANK), axis=0
    )
    table.to_csv("survey.csv", index=False)
    return table


def test_the_scoring_is_robust_unless_the_table_is_taken_as_it_is():
    def chosen(*overrides, **layers):
        settings = compose(overrides, **layers)
        return settings.scoring.name, settings.data.as_is

    assert chosen() == ("robust", False)
    assert chosen("data.as_is=true") == chosen(flags={"data.as_is": True}) == ("standard", True)
    assert chosen("scoring=robust", preset={"data": {"as_is": True}}) == ("robust", True)
    assert chosen("scoring=standard") == ("standard", False)
    assert chosen("scoring=thesis") == ("thesis", True)
    assert chosen(preset={"format": 1, "data": {}}) == ("standard", True)


def test_one_line_says_what_was_done(survey):
    lines = rai("inspect", "survey.csv").out.splitlines()
    assert lines[0].startswith("survey.csv: 228 people (12 more answered nothing)")
    assert [line for line in lines if line.startswith("Prepared")] == [
        "Prepared: left out survey_weight (a survey weight), so the figures are unweighted; read 999 as no answer in "
        "age; set sex apart to audit. --as-is undoes this."
    ]
    as_is = rai("inspect", "survey.csv", "--as-is", "--json").json
    assert (as_is["preparation"], as_is["people"], as_is["unanswered_rows"]) == ([], 240, 0)


@pytest.mark.slow
def test_the_logged_config_repeats_the_sweep_and_a_flag_overrides_it(survey):
    search = rai_tracker.sweep(
        "survey.csv", algorithm="kmeans", trials=2, finalists=0, workers=1, name="s", save_labels="l.csv"
    )
    assert (search.people, search.unanswered_rows, sum(search.best.cluster_sizes)) == (228, 12, 228)
    np.testing.assert_array_equal(search.labels == -1, BLANK)
    np.testing.assert_array_equal(pd.read_csv("l.csv")["cluster"], search.labels)

    config = Store(search.store, None).sweep_named("s").setup.config
    assert [config["data"][key] for key in ("drop", "sensitive", "missing")] == [
        ["survey_weight"],
        ["sex"],
        {"age": ["999"]},
    ]
    Path("config.yaml").write_text(yaml_text(config))
    assert rai("inspect", "--preset", "config.yaml", "--json").json["data_id"] == search.best.data_id
    undone = rai("inspect", "--preset", "config.yaml", "--feature", "survey_weight", "--drop", "sex", "--json").json
    roles = {column["name"]: column["role"] for column in undone["columns"]}
    assert (roles["survey_weight"], roles["income"], roles["sex"]) == ("feature", "feature", "dropped")

    continued = rai("sweep", "survey.csv", *SMALL, "--trials", 3, "--name", "s", "--json").json
    assert (len(continued["trials"]), continued["preparation"]) == (3, search.to_dict()["preparation"])
    assert "cannot be continued" in refused("sweep", "survey.csv", *SMALL, "--name", "s", "--as-is")


def test_a_kept_copy_of_a_sensitive_column_counts_as_reading_it(project):
    table = people().assign(title=lambda table: table["sex"].map({"F": "Ms", "M": "Mr"}))
    assert not rai_tracker.evaluate(table, "kmeans", sensitive="sex").uses_sensitive
    assert rai_tracker.evaluate(table, "kmeans", sensitive="sex", features="title").uses_sensitive
    table.to_csv("titled.csv", index=False)
    assert "'title' tells" in refused("sweep", "titled.csv", "--sensitive", "sex", "--blind", "--as-is")


@pytest.mark.slow
def test_a_model_of_people_is_compared_with_one_of_people_and_not_with_one_of_rows(project):
    orders()[0].to_csv("log.csv", index=False)
    evaluate = ["evaluate", "log.csv", "--algorithm", "kmeans", "--clusters", 3, "--json"]
    rai(*evaluate, "--name", "first")
    assert rai(*evaluate, "--drop", "channel").json["against"]["kept_share"] > 0.9
    assert "One clusters people" in rai(*evaluate, "--per", "row").json["against_reason"]


def test_where_a_logs_rows_are_clustered_each_count_is_named_for_what_it_counts(project):
    (log := orders()[0]).to_csv("log.csv", index=False)

    def counted(output):
        lines = [line.split() for line in output.splitlines()]
        heading = next(line[0] for line in lines if line[1:2] in (["stability"], ["name"]))
        return heading, sum(int(line[1].replace(",", "")) for line in lines if line[:1] in (["0"], ["1"]))

    evaluated = rai("evaluate", "log.csv", "--algorithm", "kmeans", "--clusters", 2, "--per", "row", "--name", "e")
    assert counted(evaluated.out) == ("people", log["customer_id"].nunique())
    assert counted(rai("name", "e", 0, "many").out) == ("rows", len(log))
