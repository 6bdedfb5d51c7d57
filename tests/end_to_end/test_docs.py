"""The manual's examples run as they are written."""

import os
import re
import shlex
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from tests.reference import PAGES, current_text
from tests.running import free_port, logged_runs, mlflow_client, rai, refused, started

ROOT = Path(__file__).resolve().parents[2]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```({language})\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def follow(page):
    """What each of the page's commands printed, by the command."""
    printed = {}
    for language, code in blocks(page, "sh|python|yaml"):
        if named := re.match(r"# (\S+)\n", code):  # A file, under a comment that names it.
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(code)
        elif language == "python":
            exec(code, {})
        elif language == "sh":
            printed |= {line.removeprefix("rai-tracker "): output_of(line) for line in code.splitlines()}
    return printed


def output_of(line):
    _, *arguments = shlex.split(line, comments=True)
    if arguments == ["ui"]:
        with started("ui", "--port", free_port()) as ui:
            return ui.stdout.readline()
    return rai(*arguments, status=int(line.endswith("# exits with 1"))).out


@pytest.mark.quick
def test_the_readme(project, capsys):
    assert follow("README.md")["ui"].startswith("Overview:    http://127.0.0.1")
    assert Path("clusters.csv").is_file() and "'fairness'" in capsys.readouterr().out


def test_the_tutorial_and_the_case_that_the_readme_makes(project):
    printed = follow("docs/tutorial.md")
    [(_, shown)] = blocks("README.md", "text")
    for claim in ("3 natural segments", "Not fair by sex", "basket high", "took the log of basket"):
        assert claim in printed["demo"] and claim in " ".join(shown.split())
    members, buyers, spring, summer = (text for command, text in printed.items() if command.startswith("sweep"))
    assert 'A trade with "demo"' in printed["history"]
    assert "merges natural segments" in spring and "It meets the policy" in spring
    for name, words in {"Loyal": "years high", "Newcomers": "years low", "Seniors": "age high"}.items():
        assert f"{name}: {words}" in summer

    placed = pd.read_csv("placed.csv")
    with closing(sqlite3.connect(":memory:")) as database:
        pd.read_csv("next-quarter.csv").to_sql("customers", database)
        assert pd.read_sql(Path("segments.sql").read_text(), database)["segment"].tolist() == placed["segment"].tolist()
        pd.read_csv("survey.csv").to_sql("survey", database)
        answered = pd.read_sql(Path("members.sql").read_text(), database)["segment"]
        pd.read_csv("orders.csv").to_sql("orders", database)
        customers = pd.read_sql(Path("buyers.sql").read_text(), database).groupby("customer_id")["segment"].first()
    assert "read 999 as no answer in age" in members and "450 people" in buyers
    assert answered.tolist() == pd.read_csv("members.csv")["segment"].tolist()
    assert (answered == ["Price watchers"] * 280 + ["Sociable"] * 200 + ["Athletes"] * 120).mean() > 0.95
    assert "Price watchers" in Path("members.html").read_text(encoding="utf-8")
    assert (customers == ["Lapsed"] * 220 + ["Regulars"] * 140 + ["New big spenders"] * 90).mean() > 0.98


def test_the_examples_of_the_other_pages(project):
    for _, script in blocks("docs/tutorial.md", "python"):
        exec(script, {})
    rai("demo", "--trials", 8)
    for page in sorted(ROOT.glob("docs/*.md")):
        if page.stem not in ("tutorial", "results", "python", "architecture", "benchmarks"):
            assert follow(page), f"{page.name} has no example"


def test_the_changelogs_steps_replace_the_runs_of_the_first_release(tmp_path, monkeypatch):
    with tarfile.open(ROOT / "tests/formats/store-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    rai("sync")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"sqlite:///{Path('rai-runs/mlflow.db').resolve()}")
    [(_, script)] = blocks("CHANGELOG.md", "python")
    old = subprocess.check_output([sys.executable, "-c", script], text=True).strip()
    subprocess.run([sys.executable, "-m", "mlflow", "gc", "--backend-store-uri", uri, "--run-ids", old], check=True)
    assert rai("sync", "--json").json["published"] == len(old.split(",")) > 1
    assert all("rai.screened" in run.data.tags for run in logged_runs(mlflow_client()))
    rai("register", "finished", "segments")


def test_the_demo_replaces_no_file_of_the_user(project):
    Path("next-quarter.csv").write_text("mine")
    assert "would replace your next-quarter.csv" in refused("demo")
    assert Path("next-quarter.csv").read_text() == "mine" and not Path("customers.csv").exists()


@pytest.mark.quick
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_reference_is_that_of_the_declarations(page):
    assert page.read_text(encoding="utf-8") == current_text(page), "Run `python -m tests.signatures`."


@pytest.mark.quick
@pytest.mark.parametrize(("group", "page"), [("metric", "metrics.md"), ("algorithm", "algorithms.md")])
def test_every_metric_and_algorithm_is_described(group, page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    assert [file.stem for file in ROOT.glob(f"conf/{group}/*.yaml") if f"`{file.stem}`" not in text] == []


def test_the_python_page(project, capsys):
    follow("docs/python.md")
    assert "exceeds_noise" in capsys.readouterr().out


def test_the_own_algorithm_and_a_metric_in_another_module(project):
    (_, algorithm), (_, metric) = blocks("docs/extending.md", "yaml")
    [(_, module)] = blocks("docs/extending.md", "python")
    for name, text in {
        "algorithm/bisecting.yaml": algorithm,
        "metric/evenness.yaml": metric,
        "house_metrics.py": module,
    }.items():
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mine", name).write_text(text)
    result = rai("evaluate", "people.csv", "--config-dir", "mine", "--algorithm", "bisecting", "--json").json
    assert result["scores"]["evenness"] == min(result["cluster_sizes"]) / max(result["cluster_sizes"])


@pytest.mark.quick
@pytest.mark.parametrize("page", sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]), ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8")):
        linked = page.parent / (target or page.name)
        assert linked.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.skipif(not os.environ.get("RAI_TRACKER_FULL_TESTS"), reason="building a wheel needs the package index")
def test_a_wheel_holds_the_config_the_presets_and_the_templates(tmp_path):
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path / "site", ROOT]
    subprocess.run(install, check=True)
    package = tmp_path / "site/rai_tracker"
    for folder, source in (
        ("conf", "conf"),
        ("sweeps", "sweeps"),
        ("reporting/templates", "rai_tracker/reporting/templates"),
    ):
        assert {f.name for f in (package / folder).rglob("*")} == {f.name for f in (ROOT / source).rglob("*")}
    (package / "sweeps/quick.yaml").write_text("seed: 77\n")
    command = [sys.executable, "-m", "rai_tracker", "config", "--preset", "quick"]
    assert "seed: 77" in subprocess.check_output(command, cwd=tmp_path / "site", text=True)
