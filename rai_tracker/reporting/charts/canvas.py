"""The shapes that every picture is made of."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from rai_tracker.reporting.charts.text_layout import clipped, text_width, wrapped
from rai_tracker.reporting.markup import marked_left_to_right, render

WIDTH, MARGIN = 880, 20
NARROW = 350
"""Fits a phone without shrinking."""
INK, MUTED, FAINT, PALE = "#1c2430", "#5b6675", "#aab2bd", "#e8ebef"
# Okabe and Ito's colours, which people with colour blindness can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442",
)  # fmt: skip
ASPECT_COLOURS = (BLUE, GREEN, ORANGE, PINK)
_CLUSTER_COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW)


def cluster_colour(cluster: int | str) -> str:
    return _CLUSTER_COLOURS[int(cluster) % len(_CLUSTER_COLOURS)] if str(cluster).isdigit() else FAINT


class Canvas:
    """A titled picture. `top` is where the next thing can be drawn."""

    def __init__(self, title: str, explanation: str, width: int = WIDTH) -> None:
        self._title, self.width = title, width
        self._shapes: list[tuple[str | float, ...]] = []
        self.top: float = 24
        for line in wrapped(title, width - 3 * MARGIN, 17):
            self.text(MARGIN, self.top, line, size=17, bold=True)
            self.top += 23
        for line in wrapped(explanation, width - 2 * MARGIN, most_lines=8):
            self.text(MARGIN, self.top, line, colour=MUTED)
            self.top += 18

    def text(
        self,
        x: float,
        y: float,
        text: str,
        *,
        size: int = 13,
        colour: str = INK,
        anchor: str = "start",
        bold: bool = False,
    ) -> None:
        """`y` is the middle of the line."""
        self._shapes.append(
            (
                "text",
                round(x),
                round(y + 0.35 * size),
                marked_left_to_right(text),
                size,
                colour,
                anchor,
                700 if bold else 400,
            )
        )

    def box(self, x: float, y: float, width: float, height: float, colour: str, opacity: float = 1) -> None:
        self._shapes.append(("box", round(x, 1), round(y, 1), round(width, 1), round(height, 1), colour, opacity))

    def line(
        self, points: Iterable[tuple[float, float]], colour: str = FAINT, width: float = 1, *, dashed: bool = False
    ) -> None:
        path = "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points)
        self._shapes.append(("line", path, colour, width, "5 4" if dashed else "none"))

    def dots(self, points: Iterable[tuple[float, float]], colour: str, size: float = 8) -> None:
        """One path of round-capped points, which stays small for thousands of them."""
        if path := "".join(dict.fromkeys(f"M{x:.1f} {y:.1f}h0" for x, y in points)):
            self._shapes.append(("line", path, colour, size, "none"))

    def legend(self, entries: Sequence[tuple[str, str]]) -> None:
        x: float = MARGIN
        for name, colour in entries:
            name = clipped(name, min(360, self.width - 2 * MARGIN))
            if x + 18 + text_width(name) > self.width:
                x, self.top = MARGIN, self.top + 20
            self.dots([(x + 5, self.top + 4)], colour, 10)
            self.text(x + 16, self.top + 4, name)
            x += 36 + text_width(name)
        self.top += 24

    def svg(self) -> Markup:
        return render(
            "picture.svg", title=self._title, width=self.width, height=round(self.top + 12), shapes=self._shapes
        )
