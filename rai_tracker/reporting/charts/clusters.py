"""A clustering's sizes and tree. Every trial has them, so they come from a template, not from matplotlib."""

import textwrap
import unicodedata
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from markupsafe import Markup

from rai_tracker.description.records import Description, Node, cluster_title
from rai_tracker.errors import counted
from rai_tracker.reporting.charts.figure import FAINT, cluster_colour
from rai_tracker.reporting.markup import marked_left_to_right, one_line, render
from rai_tracker.wording import percent, shortened

WIDTH, MARGIN, TOP = 880, 20, 66
INDENT, WIDEST_INDENTS, ANSWER_WIDTH, LINE = 44, 480, 30, 16


class _Row(NamedTuple):
    """A box, with the texts before it, in it and after it, and the line that leads to it."""

    x: int
    y: int
    width: int
    colour: str
    before: str
    lines: list[str]
    after: str
    branch: str = ""

    @property
    def height(self) -> int:
        return 6 + LINE * max(len(self.lines), 1)


def sizes_svg(description: Description, names: Mapping[int, str] = {}) -> Markup:
    sizes, longest = [cluster.rows for cluster in description.clusters], 380 if names else 580
    named = {str(number): f"  {shortened(name, 25)}" for number, name in names.items()}
    rows = [
        _Row(
            x=130,
            y=TOP + 27 * at,
            width=max(round(longest * cluster.rows / max(sizes)), 1),
            colour=cluster_colour(cluster.name),
            before=cluster_title(cluster.name),
            lines=[],
            after=f"{cluster.rows:,} ({percent(cluster.rows / sum(sizes))}){named.get(cluster.name, '')}",
        )
        for at, cluster in enumerate(description.clusters)
    ]
    return _picture("Cluster sizes", f"{counted(sum(sizes), 'row')} in all.", rows)


def accuracy_sentence(description: Description) -> str:
    return f"The rules are right for {percent(description.tree_accuracy or 0)} of held-out rows."


def tree_svg(description: Description, names: Mapping[int, str] = {}) -> Markup:
    """An outline with a line per node: it grows downwards, so a large tree stays as legible as a small one."""
    entries, rows, y = list(_outline(description.tree)), [], TOP
    indent = min(INDENT, WIDEST_INDENTS / max(1, *(depth for _, depth, _ in entries)))
    stems: dict[int, tuple[int, int]] = {}
    for node, depth, answer in entries:
        x, branch = MARGIN + round(depth * indent), ""
        stem = x + 6
        if depth:
            # In a very deep tree the stems close up, and each box moves aside to leave room for its answer.
            x = max(x, stems[depth - 1][0] + ANSWER_WIDTH + 8)
            branch = "M{} {}V{}H{}".format(*stems[depth - 1], y + 11, x - ANSWER_WIDTH)
        if node.question is None:
            cluster = node.cluster or 0
            lines, colour, after = [shortened(cluster_title(cluster, names))], cluster_colour(cluster), _rows(node)
        else:
            lines, colour, after = _wrapped(one_line(node.question), WIDTH - MARGIN - x - 16), FAINT, ""
        width = round(max(map(_width, lines))) + 16
        rows.append(row := _Row(x, y, width, colour, answer, list(map(marked_left_to_right, lines)), after, branch))
        stems[depth] = stem, y + (row.height if stem > x else 19)
        y += row.height + 5
    return _picture(
        "Which cluster does a row belong to?", f"Answer from the top. {accuracy_sentence(description)}", rows
    )


def _picture(title: str, explanation: str, rows: list[_Row]) -> Markup:
    height = rows[-1].y + rows[-1].height + MARGIN
    return render("picture.svg", title=title, explanation=explanation, rows=rows, width=WIDTH, height=height)


def _outline(tree: list[Node], at: int = 0, depth: int = 0, answer: str = "") -> Iterator[tuple[Node, int, str]]:
    """Each node in reading order, with its depth and the answer that leads to it."""
    yield (node := tree[at]), depth, answer
    if node.yes is not None and node.no is not None:
        yield from _outline(tree, node.yes, depth + 1, "yes")
        yield from _outline(tree, node.no, depth + 1, "no")


def _rows(leaf: Node) -> str:
    if isinstance(leaf.rows, int):
        return counted(leaf.rows, "training row")
    return "<5 training rows" if leaf.rows == "<5" else "5 or more training rows"


def _wrapped(text: str, room: float) -> list[str]:
    """SVG does not wrap."""
    return textwrap.wrap(text, max(int(len(text) * room / _width(text)), 1))


def _width(text: str) -> float:
    """A generous guess, as the reader's font is unknown."""
    return sum(
        13 if unicodedata.east_asian_width(sign) in "WF" or sign in "mwMW@%" else 9.5 if sign.isupper() else 6.8
        for sign in text
    )
