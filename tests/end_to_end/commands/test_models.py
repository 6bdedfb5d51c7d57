import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.model_server import predictions, served
from tests.people import people
from tests.running import logged_runs, mlflow_client, rai, refused


def predicted(reference, file="people.csv", *flags):
    summary = rai("predict", reference, file, "--output", "placed.csv", *flags, "--json").json
    return pd.read_csv("placed.csv"), summary


def test_the_winner_places_its_own_rows_as_the_sweep_did(swept):
    people()[::-1].iloc[:, ::-1].assign(note="keep me").to_csv("shuffled.csv", index=False)
    placed, _ = predicted("base", "shuffled.csv")
    assert placed["cluster"].tolist() == pd.read_csv("labels.csv")["cluster"].tolist()[::-1]
    assert list(placed.columns) == [*people().columns[::-1], "note", "cluster"]
    assert "agrees with the fit" in rai("predict", "base", "people.csv", "--output", "placed.csv").out


def test_gaps_are_counted_and_a_missing_column_leaves_no_output(swept):
    table = people(seed=1)
    table.assign(age=table["age"].mask(table.index < 3), region=table["region"].mask(table.index < 2, "west")).to_csv(
        "new.csv", index=False
    )
    _, summary = predicted("base:2", "new.csv")  # k-means, which reads the region too.
    assert (summary["rows"], summary["missing"], summary["unseen"]) == (240, {"age": 3}, {"region": 2})
    table.drop(columns="income").to_csv("new.csv", index=False)
    assert "'income'" in refused("predict", "base", "new.csv", "--output", "none.csv")
    assert not list(Path().glob("*none.csv"))
    assert "would overwrite" in refused("predict", "base", "new.csv", "--output", "people.csv")


def test_predict_explains_and_notices_cents(swept):
    placed, summary = predicted("base", "people.csv", "--explain")
    added = [name for name in placed if name not in people() and name != "probability"]
    assert added == ["cluster", "why", "runner_up"] and summary["findings"] == []
    people().assign(income=lambda table: table["income"] * 100).to_csv("cents.csv", index=False)
    assert [finding["code"] for finding in predicted("base", "cents.csv")[1]["findings"]] == ["out_of_range"]
    assert "income is over" in rai("predict", "base", "cents.csv", "--output", "placed.csv").out


def test_an_exported_query_places_rows_as_predict_does(swept):
    assert "'oracel'" in refused("export", "base:0", "--output", "base.sql", "--dialect", "oracel")
    assert "--output" in refused("export", "base:0") and not Path("base.sql").exists()
    rai("export", "base:0", "--output", "base.sql", "--dialect", "sqlite", "--table", "my staff")
    with closing(sqlite3.connect(":memory:")) as database:
        people().to_sql("my staff", database, index=False)
        placed = pd.read_sql(Path("base.sql").read_text(encoding="utf-8"), database)
    assert placed["cluster"].tolist() == predicted("base:0")[0]["cluster"].tolist()


def test_the_fair_model_needs_the_groups_and_shows_what_ignoring_them_costs(swept):
    run = next(f"base:{t['number']}" for t in swept["trials"] if t["uses_sensitive"] and len(t["cluster_sizes"]) == 3)
    fair, blind = (predicted(run, "people.csv", *flags)[1] for flags in ([], ["--ignore-groups"]))
    assert blind["balance"]["sex"] < 0.8 <= fair["balance"]["sex"]
    people().drop(columns="sex").to_csv("blind.csv", index=False)
    assert "--ignore-groups" in refused("predict", run, "blind.csv", "--output", "placed.csv")
    assert predicted("base:fair", "blind.csv")[1]["rows"] == 240


def test_a_trial_with_an_exact_rule_places_rows_without_its_table_and_as_it_was_scored(swept):
    Path("people.csv").rename("moved.csv")
    exact = [trial for trial in swept["trials"] if trial["exact_rule"]]
    assert len({trial["algorithm"] for trial in exact}) > 1
    for trial in exact:
        assert predicted(f"base:{trial['number']}", "moved.csv")[1]["cluster_sizes"] == trial["cluster_sizes"]


def test_a_trial_without_a_stored_model_is_refitted_and_checked(swept):
    trial = swept["trials"][5]
    with closing(sqlite3.connect("rai-runs/records.db")) as database, database:
        database.execute("DELETE FROM models WHERE key IN (SELECT key FROM runs WHERE number IN (5, 6))")
    Path("people.csv").rename("moved.csv")
    people(seed=1).to_csv("other.csv", index=False)
    command = ["predict", "base:5", "moved.csv", "--output", "placed.csv"]
    assert "--training-file" in refused(*command)
    assert "not the data" in refused(*command, "--training-file", "other.csv")
    assert (
        predicted("base:5", "moved.csv", "--training-file", "moved.csv")[1]["cluster_sizes"] == trial["cluster_sizes"]
    )
    assert predicted("base:5", "moved.csv")[1]["cluster_sizes"] == trial["cluster_sizes"]
    with closing(sqlite3.connect("rai-runs/records.db")) as database, database:
        database.execute("UPDATE runs SET head = json_set(head, '$.evaluation.cluster_sizes[0]', 1) WHERE number = 6")
    assert "but it logged" in refused("predict", "base:6", *command[2:], "--training-file", "moved.csv")


def test_a_frozen_model_on_new_data_shows_drift_to_gate_and_history(swept):
    people(seed=1).to_csv("same.csv", index=False)
    people(600, seed=2).query("age > 36 or index % 4 == 0").to_csv("older.csv", index=False)
    same, older = (
        rai("evaluate", file, "--model", "base", "--experiment", "people", "--json").json
        for file in ("same.csv", "older.csv")
    )
    assert ["drift" in {finding["code"] for finding in result["findings"]} for result in (same, older)] == [False, True]
    assert older["cluster_sizes"] == predicted("base", "older.csv")[1]["cluster_sizes"]
    assert "disparate_impact" in older["scores"] and "sensitivity_analysis" in older["not_applicable"]
    metrics = mlflow_client().get_run(older["run_id"]).data.metrics
    assert metrics["drift/cluster_shift"] == older["drift"]["cluster_shift"] > same["drift"]["cluster_shift"]
    assert [run["run_id"] for run in rai("history", "--json").json["runs"]][1:] == [same["run_id"], older["run_id"]]
    rai("gate", "latest", "--at-least", "disparate_impact=0.8", status=1)
    assert "these columns have shifted" in rai("evaluate", "older.csv", "--model", "base:fair").out


def test_a_registered_model_is_served_and_takes_raw_rows(swept):
    assert "alias" in refused("register", "base", "segments", "--alias", "latest")
    assert rai("register", "base:5", "segments", "--json").json["version"] == 1
    assert "proxy" in mlflow_client().get_model_version("segments", "1").tags["rai.findings"]
    uri = rai("register", "base", "segments", "--alias", "champion", "--json").json["model_uri"]
    version = mlflow_client().get_model_version_by_alias("segments", "champion")
    assert (int(version.version), version.run_id) == (2, swept["best"]["run_id"])
    assert float(version.tags["rai"]) == pytest.approx(swept["best"]["rai"], abs=1e-5)
    assert "group_disparity" in version.tags["rai.findings"]
    rows = people(12, seed=3).astype({"age": object})
    rows.loc[0, "age"] = None
    rows.to_csv("rows.csv", index=False)
    with served(uri, {"MLFLOW_TRACKING_URI": f"sqlite:///{Path('rai-runs/mlflow.db').resolve()}"}) as url:
        answers = predictions(url, {"dataframe_records": rows.to_dict("records")})
    assert answers == predicted("base", "rows.csv")[0]["cluster"].tolist()


def test_nothing_sent_to_mlflow_holds_a_planted_row_or_id(project):
    table = people().astype({"income": float})
    table["income"] += np.random.default_rng(0).integers(1_000, 9_999, size=240) / 10_000
    table.loc[7, ["person", "age", "income", "hours"]] = ["P-PLANTED", 131, 987_654.321, 173]
    table["remark"] = [f"confidential remark number {n} about this very person" for n in range(240)]
    table.to_csv("people.csv", index=False)
    flags = [
        "people.csv",
        "--sensitive",
        "sex",
        "--id",
        "person",
        "limits.min_cluster_rows=1",
        "limits.min_cluster_share=0",
    ]
    rai("sweep", *flags, "--trials", 22, "--finalists", 2, "--workers", 1, "--name", "planted")
    for algorithm in ("kmedoids", "kmeans", "dbscan"):
        rai("evaluate", *flags, "--algorithm", algorithm, "evaluate.repeats=0")
    rai("register", "planted", "segments")
    assert any(run.data.metrics.get("clusters/smallest") == 1 for run in logged_runs(mlflow_client()))
    files = [Path("rai-runs/mlflow.db"), *(f for f in Path("rai-runs/artifacts").rglob("*") if f.is_file())]
    sent = b"\n".join(file.read_bytes() for file in files)
    # The median fills gaps and is in every model; with an even count of rows it is nobody's own value.
    secrets = [*table["person"], "confidential remark", "987654", "987,654", *(f"{v:.4f}" for v in table["income"])]
    assert [secret for secret in secrets if secret.encode() in sent] == []
    numbers = table[["age", "income", "hours"]]
    encoded = ((numbers - numbers.mean()) / numbers.std(ddof=0)).to_numpy()
    arrays = [array for file in files if file.suffix == ".npz" for array in np.load(file).values() if array.ndim == 2]
    assert arrays
    for array in (array for array in arrays if array.size and array.shape[1] >= 3):
        assert np.abs(array[:, None, :3] - encoded).max(axis=2).min() > 1e-6


def test_a_frozen_model_whose_last_cluster_is_empty_is_rejected(swept):
    people()[pd.read_csv("labels.csv")["cluster"] < 2].to_csv("fewer.csv", index=False)
    result = rai("evaluate", "fewer.csv", "--model", "base", "--json").json
    assert (result["status"], result["cluster_sizes"]) == ("rejected", [*swept["best"]["cluster_sizes"][:2], 0])
    assert "would overwrite" in refused("evaluate", "fewer.csv", "--model", "base", "--save-labels", "people.csv")
