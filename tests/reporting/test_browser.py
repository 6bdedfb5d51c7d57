import pytest

from rai_tracker.description.records import Description, Node
from rai_tracker.reporting.charts.clusters import tree_svg
from rai_tracker.reporting.html.report import report_html
from tests.browser import fresh_page
from tests.reporting.sample_runs import (
    ARABIC,
    AWKWARD,
    IMAGE,
    PLAIN,
    QUESTION,
    SCRIPT,
    examined,
    fair_alternative,
    frozen,
    sweep,
)

CLIPPED_TEXT = """[...document.querySelectorAll('svg text')].filter(text => {
    const box = text.getBoundingClientRect(), frame = text.ownerSVGElement.getBoundingClientRect();
    return box.left < frame.left || box.right > frame.right || box.bottom > frame.bottom;
}).map(text => text.textContent)"""

# Text that is small, runs out of its box or the page, or is squeezed into a column a few letters wide.
ILLEGIBLE_TEXT = """(() => {
    const faults = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    for (let node; node = texts.nextNode();) {
        const range = document.createRange(), text = node.data.trim(), parent = node.parentElement;
        range.selectNodeContents(node);
        const box = range.getBoundingClientRect();
        if (!text || !box.width) continue;
        const turn = parent.getScreenCTM?.();
        const size = parseFloat(getComputedStyle(parent).fontSize) * (turn ? Math.hypot(turn.a, turn.b) : 1);
        const frame = parent.closest('td, th, svg, section, figure, main').getBoundingClientRect();
        const lines = new Set([...range.getClientRects()].map(line => Math.round(line.top))).size;
        if (size < 11) faults.push(`small: ${text}`);
        if (box.left < Math.max(frame.left, 0) - 1 || box.right > Math.min(frame.right, innerWidth) + 1)
            faults.push(`cut off: ${text}`);
        if (lines > 2 && text.length / lines < 4) faults.push(`squeezed: ${text}`);
    }
    return faults;
})()"""
# Where each of some strings first stands in an element.
PLACES = """(element, words) => words.map(word => {
    const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = document.createRange();
    while (!texts.nextNode().data.includes(word));
    const at = texts.currentNode.data.indexOf(word);
    range.setStart(texts.currentNode, at), range.setEnd(texts.currentNode, at + word.length);
    return range.getBoundingClientRect().left;
})"""
LAYOUTS = {"phone": (390, "screen"), "laptop": (1366, "screen"), "A4": (703, "print")}


def show(page, html, layout):
    width, media = LAYOUTS[layout]
    page.set_viewport_size({"width": width, "height": 768})
    page.emulate_media(media=media)
    page.set_content(html)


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


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("k", "names"), [(2, ARABIC), (10, AWKWARD)], ids=["2 in Arabic", "10 with long names"])
def test_nothing_is_cut_off_or_too_small(page, k, names, layout):
    run = examined(k, names)
    for html in (report_html(run), *([report_html(fair_alternative(run), run), report_html(frozen(run))] * (k == 2))):
        show(page, html, layout)
        assert page.evaluate("document.documentElement.scrollWidth") <= LAYOUTS[layout][0]
        assert page.evaluate(ILLEGIBLE_TEXT) == []
        assert page.evaluate(CLIPPED_TEXT) == []


def test_the_answers_and_the_decision_fit_the_first_screen(page):
    run = examined(20, PLAIN)
    for html in (report_html(run), report_html(fair_alternative(run), run), report_html(frozen(run))):
        show(page, html, "laptop")
        assert page.locator("header").evaluate("header => header.getBoundingClientRect().bottom") <= 768


def test_an_arabic_name_does_not_turn_its_rule_round(page):
    run, words = examined(2, ARABIC), [ARABIC[0], "<", "=", "-", "120"]
    for html, holder in (
        (report_html(run), ".facts td"),
        (tree_svg(run.description), "text"),
    ):
        show(page, html, "laptop")
        places = page.locator(holder, has_text="<= -120").first.evaluate(PLACES, words)
        assert places == sorted(places)


def test_the_deepest_tree_of_64_leaves_fits_its_picture(page):
    nodes = []
    for at in range(0, 126, 2):
        nodes += [Node(question=f"{QUESTION} <= {at}", yes=at + 1, no=at + 2), Node(cluster=at % 20, rows=12_345)]
    page.set_content(tree_svg(Description(tree=[*nodes, Node(cluster=-1, rows="<5")], tree_accuracy=0.9)))
    assert page.locator("text", has_text="training row").count() == 64
    assert page.evaluate(CLIPPED_TEXT) == []
