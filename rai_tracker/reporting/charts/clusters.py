"""Pictures of one clustering: its sizes and its tree."""

from markupsafe import Markup

from rai_tracker.description.records import Description, Node, cluster_title
from rai_tracker.errors import counted
from rai_tracker.reporting.charts.canvas import MARGIN, MUTED, PALE, WIDTH, Canvas, cluster_colour
from rai_tracker.reporting.charts.plots import Bar, draw_bars
from rai_tracker.reporting.charts.text_layout import text_width, wrapped
from rai_tracker.wording import percent

INDENT, WIDEST_INDENTS, ANSWER_WIDTH, LINE = 44, 480, 30, 16


def sizes_svg(description: Description) -> Markup:
    total = sum(cluster.rows for cluster in description.clusters)
    canvas = Canvas("Cluster sizes", f"{counted(total, 'row')} in all.")
    bars = [
        Bar(cluster_title(c.name), c.rows, f"{c.rows:,} ({percent(c.rows / total)})", cluster_colour(c.name))
        for c in description.clusters
    ]
    draw_bars(canvas, bars, max(bar.value for bar in bars))
    return canvas.svg()


def accuracy_sentence(description: Description) -> str:
    return f"The rules are right for {percent(description.tree_accuracy or 0)} of held-out rows."


def outline(tree: list[Node]) -> list[tuple[int, int, int | None, str]]:
    """Each node in reading order: its position, its depth, its parent's position and the answer that leads to it."""
    ordered = []
    waiting: list[tuple[int, int, int | None, str]] = [(0, 0, None, "")]
    while waiting:
        ordered.append(entry := waiting.pop())
        at, depth, node = entry[0], entry[1], tree[entry[0]]
        if node.yes is not None and node.no is not None:
            waiting += [(node.no, depth + 1, at, "no"), (node.yes, depth + 1, at, "yes")]
    return ordered


def leaf_rows(node: Node) -> str:
    if isinstance(node.rows, int):
        return counted(node.rows, "training row")
    return "<5 training rows" if node.rows == "<5" else "5 or more training rows"


def tree_svg(description: Description) -> Markup:
    """An outline with a line per node: it grows downwards, so a large tree stays as legible as a small one."""
    canvas = Canvas("Which cluster does a row belong to?", f"Answer from the top. {accuracy_sentence(description)}")
    entries = outline(description.tree)
    indent = min(INDENT, WIDEST_INDENTS / max(1, *(depth for _, depth, _, _ in entries)))
    stems: dict[int, tuple[float, float]] = {}
    for at, depth, parent, answer in entries:
        node, x, middle = description.tree[at], MARGIN + depth * indent, canvas.top + 11
        stem_x = x + 6
        if parent is not None:
            # In a very deep tree the stems close up, and each box moves aside to leave room for its answer.
            x = max(x, stems[parent][0] + ANSWER_WIDTH + 8)
            canvas.line([stems[parent], (stems[parent][0], middle), (x - ANSWER_WIDTH, middle)])
            canvas.text(x - 5, middle, answer, size=12, colour=MUTED, anchor="end")
        if node.question is None:
            name = cluster_title(node.cluster or 0)
            width, height = text_width(name) + 22, 22
            canvas.box(x, canvas.top, width, height, cluster_colour(node.cluster or 0), opacity=0.35)
            canvas.text(x + width / 2, middle, name, anchor="middle", bold=True)
            canvas.text(x + width + 8, middle, leaf_rows(node), size=12, colour=MUTED)
        else:
            lines = wrapped(node.question, WIDTH - MARGIN - x - 16)
            height = 6 + LINE * len(lines)
            canvas.box(x, canvas.top, max(map(text_width, lines)) + 16, height, PALE)
            for count, line in enumerate(lines):
                canvas.text(x + 8, middle + LINE * count, line)
            stems[at] = stem_x, (canvas.top + height if stem_x > x else middle + 8)
        canvas.top += height + 5
    return canvas.svg()
