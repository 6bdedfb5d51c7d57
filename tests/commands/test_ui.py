import socket

import psutil
import pytest

from tests.browser import fresh_page
from tests.running import finished, free_port, refused, started, until
from tests.servers import is_gone

PATIENCE_MS = 90_000


def column(page, metric):
    cells = page.locator(f'.ag-center-cols-container [col-id="metrics.`{metric}`"]')
    cells.first.wait_for()
    rows = cells.evaluate_all(
        "cells => cells.map(cell => [+cell.parentNode.getAttribute('row-index'), cell.innerText])"
    )
    return [float(text.rstrip(".")) for _, text in sorted(rows)]


def test_the_printed_links_open_on_the_leaderboard_the_charts_and_the_verdict(swept):
    ranked = sorted((t for t in swept["trials"] if t["status"] == "ok"), key=lambda trial: -trial["rai"])
    with fresh_page(viewport={"width": 2200, "height": 1400}) as page, started("ui", "--port", free_port()) as ui:
        page.set_default_timeout(PATIENCE_MS)
        leaderboard, charts, run = (ui.stdout.readline().split()[1] for _ in range(3))
        server = psutil.Process(ui.pid).children(recursive=True)
        listening = {c.laddr.ip for part in server for c in part.net_connections() if c.status == psutil.CONN_LISTEN}
        assert listening == {"127.0.0.1"}

        page.goto(leaderboard)
        assert column(page, "rai") == pytest.approx([trial["rai"] for trial in ranked], abs=1e-3)
        for aspect in ("fairness", "privacy", "security", "explainability"):
            assert sorted(column(page, f"aspect/{aspect}")) == pytest.approx(
                sorted(t["aspects"][aspect] for t in ranked), abs=1e-3
            )

        page.goto("about:blank")
        page.goto(charts)
        page.locator(".parcoords .dimension", has_text="aspect/privacy").first.wait_for()
        page.get_by_text("score/disparate_impact vs. rai").scroll_into_view_if_needed()
        page.locator(".scatterlayer .point").first.wait_for()

        page.goto(run)
        page.get_by_text("Winner:").first.wait_for()
        page.get_by_role("tab", name="Artifacts").click()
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
