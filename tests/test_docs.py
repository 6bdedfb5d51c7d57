"""The manual's examples run as they are written."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.running import free_port, rai, started

ROOT = Path(__file__).resolve().parents[1]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```({language})\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def follow(page):
    """What the page's commands printed."""
    printed = []
    for language, code in blocks(page, "sh|python"):
        if language == "python":
            exec(code, {})
            continue
        for _, *arguments in map(shlex.split, code.splitlines()):
            if arguments == ["ui"]:
                with started("ui", "--port", free_port()) as ui:
                    printed.append(ui.stdout.readline())
            else:
                printed.append(rai(*arguments).out)
    return "\n".join(printed)


def test_the_readme(project, capsys):
    assert "Leaderboard: http://127.0.0.1" in follow("README.md")
    assert Path("clusters.csv").is_file() and "'fairness'" in capsys.readouterr().out


def test_the_tutorial(project):
    printed = follow("docs/tutorial.md")
    for promise in (
        "features predict sex",
        "k=3 (trial",
        "Fair alternative",
        "passes the gate",
        "Changed: other rows",
    ):
        assert promise in printed


def test_the_python_page(project, capsys):
    follow("docs/python.md")
    assert "exceeds_noise" in capsys.readouterr().out


def test_the_own_algorithm_and_metric_of_the_configuration_page(project):
    (_, algorithm), (_, metric), _ = blocks("docs/configuration.md", "yaml")
    (_, module), _ = blocks("docs/configuration.md", "python")
    for name, text in {
        "algorithm/bisecting.yaml": algorithm,
        "metric/evenness.yaml": metric,
        "house_metrics.py": module,
    }.items():
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mine", name).write_text(text)
    result = rai("evaluate", "people.csv", "--config-dir", "mine", "--algorithm", "bisecting", "--json").json
    assert result["scores"]["evenness"] == min(result["cluster_sizes"]) / max(result["cluster_sizes"])


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]+)(?:#([^)]+))?\)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(encoding="utf-8"), re.MULTILINE)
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
