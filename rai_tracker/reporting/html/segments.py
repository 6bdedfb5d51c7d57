"""The segments as the report shows them: a card for each, and pictures of how they differ and overlap."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from rai_tracker.data.disclosure import MISSING, OTHER_VALUES
from rai_tracker.description.records import Description, Distribution, Outline, Segment
from rai_tracker.description.small_cells import telling_value
from rai_tracker.reporting import verdict
from rai_tracker.reporting.charts.figure import cluster_colour
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.wording import percent

_MOST_PICTURED_ROWS = 40
"""Segments times columns."""
_FEWEST_PICTURES = 3
_MOST_TICKS = 4
_HALF, _NINE_TENTHS = (math.sqrt(-2 * math.log(1 - share)) for share in (0.5, 0.9))
"""The radius that holds this share of a normal cloud, in standard deviations."""
_MAP_WIDTH, _MAP_HEIGHT, _MAP_MARGIN = 340, 260, 14
_LEAST_RADIUS, _LABEL_SIZE = 3, 14


class Card(NamedTuple):
    title: str
    colour: str
    size: str
    who: str
    outcomes: list[str]
    segment: Segment | None
    """None for noise, and for a trial that was not examined."""


class Ring(NamedTuple):
    cluster: int
    colour: str
    x: int
    y: int
    label_y: int
    angle: int
    radii: list[tuple[int, int]]


def cards(subject: Subject) -> Iterator[Card]:
    description = subject.description
    segments = {str(segment.cluster): segment for segment in subject.evaluation.segments}
    who = {str(cluster): text for cluster, text in verdict.who(subject.run).items()}
    who["noise"] = "The rows that fit no segment."
    total = sum(cluster.rows for cluster in description.clusters)
    for at, cluster in enumerate(description.clusters):
        name, size = cluster.name, f"{subject.counted(cluster.rows)} ({percent(cluster.rows / total)})"
        outcomes = list(_outcomes(description, at))
        yield Card(subject.title(name), cluster_colour(name), size, who.get(name, ""), outcomes, segments.get(name))


def _outcomes(description: Description, at: int) -> Iterator[str]:
    for table in description.outcome_counts:
        value, shares = telling_value(description, table)
        yield f"{shares[at].share_text()} have {table.column}={table.labels[value]}, against {shares[-1].share_text()}"
    for means in description.outcome_means:
        yield f"mean {means.column} {means.texts[at]}, against {means.texts[-1]}"


def pictured(description: Description) -> list[Distribution]:
    return description.distributions[: max(_FEWEST_PICTURES, _MOST_PICTURED_ROWS // len(description.clusters))]


def shade(picture: Distribution, at: int) -> str:
    """From light to dark in the values' order. The rest and the missing are grey."""
    named = [label for label in picture.labels if label not in (OTHER_VALUES, MISSING)]
    if picture.labels[at] not in named:
        return "rest" if picture.labels[at] == OTHER_VALUES else "missing"
    return f"shade{round(6 * named.index(picture.labels[at]) / max(len(named) - 1, 1))}"


def ticks(histogram: Distribution) -> list[tuple[float, str]]:
    """A few edges, each with its place from 0 to 100."""
    every = math.ceil(len(histogram.labels) / _MOST_TICKS)
    edges = list(enumerate(histogram.labels, 1))
    return [(round(100 * at / (len(edges) + 1), 1), label) for at, label in edges[every // 2 :: every]]


def rings(outlines: list[Outline]) -> Iterator[Ring]:
    """Fitted into the map at one scale for both directions."""
    if not outlines:
        return
    ends = [(o.x + side * _reach(o, 0), o.y + side * _reach(o, 90)) for o in outlines for side in (-1, 1)]
    (left, right), (top, bottom) = ((min(along), max(along)) for along in zip(*ends, strict=True))
    scale = min(
        (_MAP_WIDTH - 2 * _MAP_MARGIN) / (right - left or 1e-9),
        (_MAP_HEIGHT - 2 * _MAP_MARGIN) / (bottom - top or 1e-9),
    )
    labels: list[tuple[int, int]] = []
    for one in outlines:
        x = round(_MAP_WIDTH / 2 + scale * (one.x - (left + right) / 2))
        y = round(_MAP_HEIGHT / 2 + scale * (one.y - (top + bottom) / 2))
        radii = [
            (max(round(scale * size * one.wide), _LEAST_RADIUS), max(round(scale * size * one.narrow), _LEAST_RADIUS))
            for size in (_NINE_TENTHS, _HALF)
        ]
        labels.append((x, _free_height(x, y, labels)))
        yield Ring(one.cluster, cluster_colour(one.cluster), x, y, labels[-1][1], one.angle, radii)


def _free_height(x: int, y: int, labels: list[tuple[int, int]]) -> int:
    """The nearest at which a label covers no earlier one."""
    heights = sorted(range(_LABEL_SIZE, _MAP_HEIGHT - _LABEL_SIZE), key=lambda height: abs(height - y))
    return next((at for at in heights if all(max(abs(x - a), abs(at - b)) >= _LABEL_SIZE for a, b in labels)), y)


def _reach(outline: Outline, direction: int) -> float:
    turn = math.radians(outline.angle - direction)
    return _NINE_TENTHS * math.hypot(outline.wide * math.cos(turn), outline.narrow * math.sin(turn))
