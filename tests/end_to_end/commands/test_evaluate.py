import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from tests.people import people
from tests.running import PLUGIN, mlflow_client, rai, refused
from tests.shared_data import SHARED_DATA, needs_shared

EVALUATE = ["evaluate", "people.csv", "--sensitive", "sex"]


@needs_shared
@pytest.mark.parametrize("name", ["kmeans", "single_linkage", "dbscan", "gaussian_mixture", "handmade"])
def test_the_thesis_cases(project, name):
    folder = SHARED_DATA / "thesis"
    case = json.loads((folder / "cases.json").read_text(encoding="utf-8"))[name]
    flags = [f"--drop={column}" for column in case["drop"]] + [f"--param={k}={v}" for k, v in case["params"].items()]
    flags += ["--algorithm", case["algorithm"], "scoring=thesis", "evaluate.repeats=0", "--json"]
    result = rai("evaluate", folder / case["file"], *flags).json
    found = result["scores"] | {"rai": result["rai"]}
    for key, figures in (case["scores"] | {"rai": case["rai"]}).items():
        if "expected" in figures:
            assert found[key] == pytest.approx(figures["expected"], abs=figures["tolerance"]), key
    assert ("inertia" in result["scores"]) == ("inertia" in case["scores"])


def test_a_model_and_its_saved_labels_score_alike_apart_from_refits(project):
    model = rai(*EVALUATE, "--algorithm", "kmeans", "--clusters", 3, "--save-labels", "out.csv", "--json").json
    labels = rai(*EVALUATE, "--labels", "out.csv", "--json").json
    assert model["params"] == {"n_clusters": 3}
    assert "refit" in labels["not_applicable"]["sensitivity_analysis"]
    of_refits = {"sensitivity_analysis", "cluster_stability"}
    assert labels["scores"] == {name: s for name, s in model["scores"].items() if name not in of_refits}
    assert labels["data_id"] == model["data_id"] and labels["scoring_id"] != model["scoring_id"]
    [_, other] = rai("compare", "previous", "latest", "--json").json["runs"]
    assert other["comparable"] and "sensitivity_analysis" in other["reason"]
    assert other["differences"]["rai"]["change"] == pytest.approx(0)


def test_a_rejected_model_gets_its_score_and_its_violations(project):
    people().assign(group=np.arange(240) < 2).to_csv("people.csv", index=False)
    result = rai(*EVALUATE, "--labels", "group", "--json").json
    assert (result["status"], result["cluster_sizes"]) == ("rejected", [238, 2])
    metrics = mlflow_client().get_run(result["run_id"]).data.metrics
    assert metrics["rejected/rai"] == result["rai"] and "rai" not in metrics
    assert "limits.min_cluster_rows" in rai("gate", "latest", status=1).out
    assert "cannot be registered" in refused("register", "latest", "segments")


def test_each_sensitive_column_has_its_own_result(project):
    flags = ["--sensitive", "age,sex*region", "--bands", "age=40,55", "scoring.min_group_rows=10", "scoring=extended"]
    result = rai(*EVALUATE, *flags, "--algorithm", "kmeans", "--json").json
    columns = result["by_column"]["disparate_impact"]
    assert set(columns) == {"sex", "age", "sex*region"}
    assert result["scores"]["disparate_impact"] == min(column["score"] for column in columns.values())
    assert "sex*region" in rai(*EVALUATE, *flags, "--algorithm", "kmeans", "evaluate.repeats=0").out


def test_large_tables_say_that_they_were_sampled(project):
    caps = ["scoring.sample_rows=100", "algorithm.agglomerative.max_rows=80"]
    result = rai(*EVALUATE, "--algorithm", "agglomerative", *caps, "--json").json
    messages = " ".join(finding["message"] for finding in result["findings"] if finding["code"] == "sampled")
    assert "100" in messages and "80 of the 240" in messages
    assert sum(result["cluster_sizes"]) == 240


def test_users_text_passes_through_hydra_and_mlflow_as_text(project):
    names = {"age": "âge, en années", "income": "<=50K", "hours": "=SUM(A1) ${x}", "sex": "<script>लिंग</script>"}
    table = people().replace({"F": "65+", "M": "=cmd|' /C calc'!A0"}).rename(columns=names)
    questions = {
        f"Q{n}: {'How far do you agree, on the whole? ' * 8}".strip(): table["<=50K"] % (n + 3) for n in range(160)
    }
    pd.concat([table, pd.DataFrame(questions)], axis=1).to_csv("it's [a] survey.csv", index=False)
    name = 'it\'s "odd" %_ ${x}'
    flags = ["--sensitive", names["sex"], "--algorithm", "kmeans", "--name", name, "evaluate.repeats=0", "--json"]
    result = rai("evaluate", "it's [a] survey.csv", *flags).json
    folder = Path(mlflow_client().download_artifacts(result["run_id"], "", "."))
    assert all(ElementTree.parse(picture).getroot() is not None for picture in folder.glob("*.svg"))
    for sheet in ("groups.csv", "profiles.csv"):
        cells = pd.read_csv(folder / sheet, header=None, dtype=str, keep_default_na=False).to_numpy().ravel()
        assert any("=" in cell for cell in cells) and not any(cell.startswith("=") for cell in cells)
    assert rai("evaluate", "--preset", folder / "config.yaml", "--json").json["rai"] == result["rai"]
    from_mlflow = ["--store", "nowhere", "--tracking-uri", "sqlite:///rai-runs/mlflow.db"]
    assert rai("report", name, *from_mlflow, "--json").json["run_id"] == result["run_id"]
    assert "<script>" not in Path("report.html").read_text(encoding="utf-8")


def test_inspect(project):
    result = rai("inspect", "people.csv", "--sensitive", "SEX", "--outcome", "hours", "--json").json
    assert [(c["name"], c["kind"], c["role"], c["missing"]) for c in result["columns"]] == [
        ("person", "id", "dropped", 0),
        ("age", "number", "feature", 0),
        ("income", "number", "feature", 0),
        ("hours", "number", "outcome", 0),
        ("region", "category", "feature", 0),
        ("sex", "category", "sensitive", 0),
    ]
    assert result["groups"] == {"sex": people()["sex"].value_counts().to_dict()}
    assert "sex" in rai("inspect", "people.csv").out.splitlines()[-1]
    assert not Path("rai-runs/records.db").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "needs one of"),
        (["--algorithm", "kmeans", "--labels", "region"], "--algorithm and --labels"),
        (["--algorithm", "kmeans,birch"], "one algorithm"),
        (["--algorithm", "kmeans", "--clusters", 500], "more clusters than"),
        (["--algorithm", "fair_kmeans", "--param", "balance=1.5"], "balance"),
        (["--algorithm", "slices", "--param", "mood=raises", "--config-dir", PLUGIN], "not today"),
        (["--labels", "people.csv"], "people.csv"),
        (["--labels", "region", "--param", "n_init=1"], "nothing is fitted"),
    ],
)
def test_bad_evaluations(project, arguments, message):
    assert message in refused(*EVALUATE, *arguments)


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("from rai_tracker.cli.main import main; main(['--help']); main(['sweep', '--help'])", "numpy hydra"),
        ("import rai_tracker; rai_tracker.evaluate(model='kmeans')", ""),
    ],
    ids=["help", "untracked"],
)
def test_light_paths_import_neither_mlflow_nor_optuna(tmp_path, code, heavy):
    check = f"{code}; import sys; assert not set('mlflow optuna matplotlib {heavy}'.split()) & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], cwd=tmp_path, check=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("flags", "heavy"), [(["--sensitive", "sex"], ""), (["--as-is"], "sklearn")])
def test_inspect_imports_only_what_it_uses(project, flags, heavy):
    code = f"from rai_tracker.cli.main import main; assert main({['inspect', 'people.csv', *flags]}) == 0"
    check = f"{code}; import sys; assert not set('mlflow optuna numba {heavy}'.split()) & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_the_count_of_a_few_gaps_is_not_logged(project):
    table = people()
    table.loc[:2, "sex"] = None
    table.to_csv("people.csv", index=False)
    run_id = rai(*EVALUATE, "--algorithm", "kmeans", "evaluate.repeats=0", "--json").json["run_id"]
    record = json.loads(Path(mlflow_client().download_artifacts(run_id, "record.json", ".")).read_bytes())
    assert record["setup"]["columns"][-1]["missing"] == "<5"
