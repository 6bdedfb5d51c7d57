import re
import socket

import psutil

from rai_tracker.api.publishing import ui_links
from rai_tracker.api.request import Request
from rai_tracker.wording import rounded_down
from tests.browser import fresh_page
from tests.running import finished, free_port, mlflow_client, rai, refused, started, until
from tests.servers import is_gone

PATIENCE_MS = 90_000
NAME = "attributes.`Run Name`"


def column(page, name):
    """Its cells' texts, from the top."""
    cells = page.locator(f'.ag-row [col-id="{name}"]')
    cells.first.wait_for()
    rows = cells.evaluate_all(
        "cells => cells.map(cell => [+cell.parentNode.getAttribute('row-index'), cell.innerText])"
    )
    # From MLflow 3.19, the text of a run's name begins with the code of its colour.
    return [re.sub(r"^#\w{6}\n", "", text.strip()) for _, text in sorted(rows)]


def in_sight(page, name):
    """A column that needs no scrolling, although MLflow's assistant is open beside the table."""
    texts = column(page, name)
    cell, table = (page.locator(part).first.bounding_box() for part in (f'.ag-row [col-id="{name}"]', ".ag-root"))
    assert cell["x"] + 50 <= table["x"] + table["width"]
    return texts


def opened(page, link):
    page.goto("about:blank")
    page.goto(link)


def small_sweep(name, *flags, status=0):
    table = ["people.csv", "--sensitive", "sex", "--id", "person", "--algorithm", "kmeans", "--clusters", "2-4"]
    return rai("sweep", *table, "--finalists", 0, "--workers", 1, "--name", name, *flags, "--json", status=status).json


def check_leaderboard(page, link, sweep):
    best = sweep["best"]
    opened(page, link)
    names = in_sight(page, NAME)
    assert names[0].startswith("1. winner") and names[0].endswith(f"#{best['number']}")
    ranked = names[: sum(trial["status"] == "ok" for trial in sweep["trials"])]
    assert [int(name.partition(".")[0]) for name in ranked] == list(range(1, len(ranked) + 1))
    assert in_sight(page, "tags.`rai.score`")[0] == f"{best['rai']:.3f}"
    assert f"DI {rounded_down(best['new_people']['disparate_impact'])}" in names[0]
    return names


def check_overview(page, sweep):
    shown, best = page.frame_locator("iframe"), sweep["best"]
    assert f"(trial {best['number']})" in shown.locator("h1").inner_text()
    assert shown.locator("#segments .who").all_inner_texts() == [s["description"] for s in best["segments"]]
    assert shown.locator(".trials tbody th").count() == len(sweep["trials"])
    assert shown.locator("#steps tbody th").first.inner_text().startswith(sweep["name"])
    shown.get_by_text("Which settings mattered").wait_for()
    return shown


def check_the_way_in(page, address, latest):
    """As a colleague who has only the address. MLflow opens the description's links in a new tab."""
    page.goto(address)
    page.get_by_text("Latest winner: ").wait_for()
    page.get_by_role("link", name="people", exact=True).click()
    with page.expect_popup() as opening:
        page.get_by_role("link", name="Open its overview").first.click()
    with opening.value as tab:
        tab.set_default_timeout(PATIENCE_MS)
        check_overview(tab, latest)
        tab.reload()
        check_overview(tab, latest)
        tab.get_by_role("link", name="people", exact=True).first.click()
        tab.get_by_text("Latest winner: ").wait_for()
        tab.go_back()
        assert "objective disparate_impact" in check_overview(tab, latest).locator("#steps").inner_text()


def test_the_printed_links_answer_on_a_laptop(swept, monkeypatch):
    monkeypatch.setenv("MLFLOW_WORKSPACE", "team-a")  # Left in the shell for the team's server.
    others = {name: small_sweep(name, "--objective", name) for name in ("min_aspect", "pareto", "disparate_impact")}
    small_sweep("hopeless", "limits.min_cluster_rows=79", "limits.max_cluster_share=0.3", status=1)
    client = mlflow_client()
    experiment = client.get_experiment_by_name("people")
    for tag in experiment.tags:
        if tag.startswith("mlflow.sharedViewState."):
            client.delete_experiment_tag(experiment.experiment_id, tag)
    port = free_port()
    links = {name: ui_links(Request(), name, f"http://127.0.0.1:{port}") for name in (*others, "hopeless")}
    with fresh_page(viewport={"width": 1366, "height": 768}) as page, started("ui", "base", "--port", port) as ui:
        page.set_default_timeout(PATIENCE_MS)
        overview, run, leaderboard, charts, progress = (ui.stdout.readline().split()[1] for _ in range(5))
        server = psutil.Process(ui.pid).children(recursive=True)
        listening = {c.laddr.ip for part in server for c in part.net_connections() if c.status == psutil.CONN_LISTEN}
        assert listening == {"127.0.0.1"}

        check_the_way_in(page, f"http://127.0.0.1:{port}", others["disparate_impact"])
        names = check_leaderboard(page, leaderboard, swept)
        page.locator(f'.ag-row[row-index="0"] [col-id="{NAME}"] a').click()
        page.get_by_text(f"(trial {swept['best']['number']}), RAI score").wait_for()
        page.get_by_role("link", name="Its sweep, base").wait_for()
        page.go_back()
        assert in_sight(page, NAME)[:5] == names[:5]
        page.reload()
        assert in_sight(page, NAME)[:5] == names[:5]
        for name, sweep in others.items():
            check_leaderboard(page, links[name]["leaderboard"], sweep)
            opened(page, links[name]["overview"])
            check_overview(page, sweep)
        opened(page, links["hopeless"]["leaderboard"])
        assert all("limits." in reason for reason in in_sight(page, "tags.`rai.violations`"))

        opened(page, progress)
        assert in_sight(page, NAME) == ["hopeless", *reversed(others), "base"]
        assert f"{others['disparate_impact']['against']['rai']:.2f} to " in in_sight(page, "tags.`rai.against`")[1]
        assert "objective disparate_impact" in in_sight(page, "tags.`rai.changed`")[1]

        opened(page, charts)
        page.get_by_text("Fairness against score").wait_for()
        page.locator(".scatterlayer .point").first.wait_for()

        opened(page, run)
        assert overview.endswith(page.locator("a[href*='overview.html']").get_attribute("href"))
        opened(page, overview)
        impacts = [rounded_down(swept[role]["scores"]["disparate_impact"]) for role in ("best", "fair_alternative")]
        shown = check_overview(page, swept)
        assert shown.locator("#beside tr", has_text="Disparate impact").inner_text().split()[2:4] == impacts
        shown.get_by_text("is fairer between sex=").wait_for()
        for picture in ("tree.svg", "cluster_sizes.svg"):
            page.get_by_text(picture, exact=True).click()
            page.wait_for_function(
                "name => [...document.images].some(image => image.alt.includes(name) && image.naturalWidth > 200)",
                arg=picture,
            )
        ui.terminate()
        finished(ui, 130)
    until(lambda: all(is_gone(part.pid) for part in server), 20)


def test_a_busy_port_gets_a_clear_message(swept):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"Port {port} on 127.0.0.1 cannot be used" in refused("ui", "--port", port)
