import json
import logging
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from urllib.error import HTTPError

import mlflow
import numpy as np
import pytest

import rai_tracker
from rai_tracker.data.settings import Roles
from rai_tracker.errors import RunError
from rai_tracker.prediction.formats import FILE_NAMES
from rai_tracker.tracking.pyfunc import read_model_files, save_pyfunc
from tests.model_server import predictions, served
from tests.prediction.people import ALGORITHMS, INCOME, dataset_of, fitted, people

WITHOUT_THE_PACKAGE = """
import json, pathlib, sys
sys.modules["rai_tracker"] = None
import mlflow.pyfunc, pandas

frames = [pandas.read_csv(name) for name in ("whole.csv", "gaps.csv")]
placed = {}
for folder in pathlib.Path("models").iterdir():
    model = mlflow.pyfunc.load_model(str(folder))
    blind = model.predict(frames[0].drop(columns="sex"), params={"ignore_groups": True})
    placed[folder.name] = [labels.tolist() for labels in (*map(model.predict, frames), blind)]
    assert len(model.predict(model.input_example)) == 1
print(json.dumps(placed))
"""


def with_gaps(frame):
    frame = frame.astype({"age": float, "ward": float})
    frame.loc[0, "age"] = frame.loc[1, "ward"] = frame.loc[2, "joined"] = frame.loc[3, "sex"] = np.nan
    frame.loc[4, "plan"] = "a new plan"
    return frame


def test_every_algorithm_loads_where_the_package_cannot_be_imported(trained, tmp_path):
    whole = people(100, seed=1)
    whole.to_csv(tmp_path / "whole.csv", index=False)
    with_gaps(whole).to_csv(tmp_path / "gaps.csv", index=False)
    expected = {}
    for name in ALGORITHMS:
        model = trained(name)[0]
        save_pyfunc(model.to_files(), tmp_path / "models" / name)
        placed = model.predict(whole), model.predict(with_gaps(whole)), model.predict(whole, ignore_groups=True)
        expected[name] = [labels.tolist() for labels in placed]
    run = subprocess.run([sys.executable, "-c", WITHOUT_THE_PACKAGE], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout) == expected


def test_saving_is_silent_and_takes_nothing_from_this_machine(trained, tmp_path, monkeypatch, capfd, caplog):
    files = trained("fair_kmeans")[0].to_files()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("mlflow"), "propagate", True)
    before = (mlflow.get_tracking_uri(), list(sys.path), set(tmp_path.iterdir()))
    capfd.readouterr()
    save_pyfunc(files, tmp_path / "model")
    assert (*capfd.readouterr(), caplog.text) == ("", "", "")
    assert (mlflow.get_tracking_uri(), sys.path, set(tmp_path.iterdir()) - {tmp_path / "model"}) == before
    everything = b"".join(path.read_bytes() for path in (tmp_path / "model").rglob("*") if path.is_file())
    for path in (tmp_path, Path(rai_tracker.__file__).parent, Path(sys.prefix, "lib")):
        assert str(path).encode() not in everything
    requirements = (tmp_path / "model" / "requirements.txt").read_text().split()
    assert [line.partition("==")[0] for line in requirements] == ["mlflow", "numpy", "pandas", "pyarrow"]


def test_the_bundled_code_imports_only_what_the_requirements_name(trained, tmp_path):
    save_pyfunc(trained("kmeans")[0].to_files(), tmp_path)
    (package,) = (tmp_path / "code").iterdir()
    texts = [line for path in package.rglob("*.py") for line in path.read_text("utf-8").splitlines()]
    lines = [line.split() for line in texts if not line.startswith(" ") or "from rai_tracker." not in line]
    imports = [words for words in lines if words[:1] == ["import"] or words[:3:2] == ["from", "import"]]
    imported = {words[1].partition(".")[0] for words in imports}
    imported.discard("pydantic")  # MLflow requires it.
    imported.discard("narwhals")  # For the frames of other libraries, which MLflow never passes.
    assert imported - sys.stdlib_module_names == {package.name, "mlflow", "numpy", "pandas", "pyarrow"}


def test_the_example_is_a_complete_row_of_nobody(trained, tmp_path):
    model = trained("fair_kmeans")[0]
    save_pyfunc(model.to_files(), tmp_path)
    example = mlflow.models.Model.load(tmp_path).load_input_example(str(tmp_path))
    assert list(example) == [*model.encoder.features, "sex"]
    assert model.encoder.adjustments(model.encoder.read(example, model.encoder.features)) == {
        "missing": {},
        "unseen": {},
    }
    assert model.encoder.rules[0].known_codes(model.encoder.read(example, model.encoder.sensitive_columns))[0] >= 0
    assert example[INCOME][0] not in set(people()[INCOME])


def test_a_named_model_of_an_array_takes_an_array(tmp_path):
    rows = people()[["age", INCOME]].to_numpy()
    model, fit = fitted("kmeans", dataset_of(rows, Roles()))
    save_pyfunc(replace(model, names={0: "most"}).to_files(), tmp_path, from_file=False)
    placed = mlflow.pyfunc.load_model(str(tmp_path)).predict(rows)
    assert placed.segment.tolist() == ["most" if label == 0 else None for label in fit.labels]


def test_files_come_back_without_the_code(trained, tmp_path):
    files = trained("dbscan")[0].to_files()
    save_pyfunc(files, tmp_path)
    for module in tmp_path.rglob("*.py"):
        module.write_text("raise SystemExit")
    assert read_model_files(tmp_path) == {name: files[name] for name in FILE_NAMES}
    with pytest.raises(RunError, match=r"model\.json"):
        read_model_files(tmp_path / "code")


@pytest.mark.slow
def test_a_served_model_takes_raw_rows(trained, tmp_path):
    model, new = trained("fair_kmeans")[0], people(40, seed=1)
    save_pyfunc(model.to_files(), tmp_path)
    records = new.to_dict("records")
    records[0]["age"] = records[1]["ward"] = None
    gaps = new.assign(age=new.age.where(new.index != 0), ward=new.ward.where(new.index != 1))
    unknown = new.drop(columns="sex").to_dict("split", index=False)
    with served(tmp_path) as url:
        assert predictions(url, {"dataframe_records": records}) == model.predict(gaps).tolist()
        assert predictions(url, {"dataframe_records": records[:1]}) == model.predict(gaps[:1]).tolist()
        blind = predictions(url, {"dataframe_split": unknown, "params": {"ignore_groups": True}})
        assert blind == model.predict(new, ignore_groups=True).tolist()
        assert len(predictions(url, json.loads((tmp_path / "serving_input_example.json").read_text()))) == 1
        with pytest.raises(HTTPError) as refusal:
            predictions(url, {"dataframe_split": unknown})
        assert refusal.value.code == 400
        assert "uses 'sex' to place people" in refusal.value.read().decode()
