"""Axes and bars on a canvas."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rai_tracker.reporting.charts.canvas import BLUE, FAINT, MARGIN, MUTED, PALE, WIDTH, Canvas
from rai_tracker.reporting.charts.text_layout import clipped, text_width, wrapped

LEFT, RIGHT_MARGIN, HEIGHT = 60, 30, 280
RIGHT = WIDTH - RIGHT_MARGIN


@dataclass(frozen=True)
class Scale:
    """Maps the span of its ticks onto pixels."""

    ticks: Sequence[float]
    start: float
    end: float

    def __call__(self, value: float) -> float:
        return self.start + (self.end - self.start) * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


class Bar(NamedTuple):
    name: str
    value: float
    text: str
    colour: str = BLUE


def round_ticks(values: Iterable[float], finest: float = 0.01) -> list[float]:
    """Two to eight round numbers that span the values."""
    ordered = sorted(values)
    low, high = ordered[0], ordered[-1]
    rough = max((high - low) / 6, finest)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * (1 - 1e-9))
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    if first == last:
        first, last = (first - 1, last) if first > 0 else (first, last + 1)
    return [round(step * count, 10) for count in range(first, last + 1)]


def draw_y_axis(canvas: Canvas, title: str, ticks: Sequence[float]) -> Scale:
    canvas.text(MARGIN, canvas.top + 6, clipped(title, canvas.width - 2 * MARGIN), colour=MUTED)
    y = Scale(ticks, canvas.top + 30 + HEIGHT, canvas.top + 30)
    for tick in ticks:
        canvas.line([(LEFT, y(tick)), (canvas.width - RIGHT_MARGIN, y(tick))], PALE)
        canvas.text(LEFT - 12, y(tick), f"{tick:.2f}", size=12, colour=MUTED, anchor="end")
    canvas.top = y.start
    return y


def draw_x_axis(canvas: Canvas, title: str, ticks: Sequence[float]) -> Scale:
    x = Scale(ticks, LEFT, canvas.width - RIGHT_MARGIN)
    for tick in ticks:
        canvas.line([(x(tick), canvas.top), (x(tick), canvas.top + 6)], FAINT)
        canvas.text(x(tick), canvas.top + 17, f"{tick:g}", size=12, colour=MUTED, anchor="middle")
    canvas.text((x.start + x.end) / 2, canvas.top + 38, clipped(title, x.end - x.start), colour=MUTED, anchor="middle")
    canvas.top += 46
    return x


def draw_bars(canvas: Canvas, bars: Sequence[Bar], full: float) -> None:
    """Horizontal bars from zero, on which `full` takes all the room. On a narrow canvas, names stand above them."""
    is_narrow = canvas.width < WIDTH
    names = [clipped(bar.name, 320) for bar in bars]
    left = MARGIN if is_narrow else MARGIN + max(map(text_width, names)) + 10
    room = canvas.width - MARGIN - left - max(text_width(bar.text) for bar in bars) - 8
    for name, bar in zip(names, bars, strict=True):
        length = max(room * bar.value / full, 1)
        if is_narrow:
            for line in wrapped(bar.name, canvas.width - 2 * MARGIN):
                canvas.text(left, canvas.top + 12, line)
                canvas.top += 17
        else:
            canvas.text(left - 10, canvas.top + 13, name, anchor="end")
        canvas.box(left, canvas.top + 4, length, 18, bar.colour)
        canvas.text(left + length + 8, canvas.top + 13, bar.text)
        canvas.top += 25
