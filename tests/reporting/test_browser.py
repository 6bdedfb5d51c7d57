import pytest

from rai_tracker.evaluation.description import Description, Node
from rai_tracker.reporting.charts.clusters import tree_svg
from rai_tracker.reporting.html.report import report_html
from tests.browser import fresh_page
from tests.reporting.sample_runs import AWKWARD, IMAGE, QUESTION, SCRIPT, sweep

CLIPPED_TEXT = """[...document.querySelectorAll('svg text')].filter(text => {
    const box = text.getBBox(), frame = text.ownerSVGElement.viewBox.baseVal;
    return box.x < 0 || box.x + box.width > frame.width || box.y + box.height > frame.height;
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def page():
    with fresh_page(viewport={"width": 920, "height": 800}, bypass_csp=True) as page:
        yield page


def test_the_report_asks_for_nothing_and_shows_markup_as_text(page, tmp_path):
    """The page's own content policy is bypassed, so that it cannot mask a fault in the escaping."""
    path, requests = tmp_path / "report.html", []
    path.write_text(report_html(sweep(20, AWKWARD)), encoding="utf-8")
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri(), wait_until="networkidle")
    assert requests == [path.as_uri()]
    assert page.title() == "Clustering report: spring"
    assert page.locator("script, img").count() == 0
    assert page.locator("caption", has_text=SCRIPT).count() == 1
    assert page.locator("th", has_text=IMAGE).count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") <= 920
    assert page.evaluate(CLIPPED_TEXT) == []


def test_the_deepest_tree_of_64_leaves_fits_its_picture(page):
    nodes = []
    for at in range(0, 126, 2):
        nodes += [Node(question=f"{QUESTION} <= {at}", yes=at + 1, no=at + 2), Node(cluster=at % 20, rows=12_345)]
    page.set_content(tree_svg(Description(tree=[*nodes, Node(cluster=-1, rows="<5")], tree_accuracy=0.9)))
    assert page.locator("text", has_text="training row").count() == 64
    assert page.evaluate(CLIPPED_TEXT) == []
