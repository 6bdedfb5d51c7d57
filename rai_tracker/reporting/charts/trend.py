"""The scores of an experiment's runs, over time."""

from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from rai_tracker.errors import counted
from rai_tracker.evaluation.record import ASPECTS, Evaluation
from rai_tracker.reporting.charts.canvas import ASPECT_COLOURS, INK, MUTED, Canvas
from rai_tracker.reporting.charts.plots import LEFT, RIGHT, Scale, draw_y_axis, round_ticks
from rai_tracker.reporting.figures import label
from rai_tracker.store.runs import Run

MOST_LABELS = 9
MOST_DOTS = 100
MOST_POINTS = 200
MOST_BREAK_LINES = 40


def trend_svg(runs: Sequence[Run]) -> str:
    """A step per run, oldest first. A rejected model has no place in it, as its score does not count."""
    scored = [
        (run, run.evaluation)
        for run in sorted(runs, key=lambda run: run.time)
        if run.evaluation and run.evaluation.status == "ok" and run.evaluation.rai is not None
    ]
    explanation = f"{counted(len(scored), 'run')} within the limits, oldest first."
    if len(scored) < len(runs):
        explanation += f" Not drawn: {len(runs) - len(scored):,} rejected, failed or without a winner."
    stretches = [
        list(stretch)
        for _, stretch in groupby(
            enumerate(evaluation for _, evaluation in scored), lambda entry: (entry[1].data_id, entry[1].scoring_id)
        )
    ]
    if len(stretches) > 1:
        explanation += " The lines break where the data or the scoring changed: scores compare only within a stretch."
    if any(run.git_commit and run.git_dirty for run, _ in scored):
        explanation += " A * marks uncommitted changes."
    pooled = -(-len(scored) // MOST_POINTS)
    if pooled > 1:
        explanation += f" Each point is the mean of up to {pooled} runs."
    canvas = Canvas("Scores over time", explanation)
    if scored:
        x = Scale([-0.5, len(scored) - 0.5], LEFT + 10, RIGHT - 10)
        _draw_scores(canvas, x, stretches, pooled)
        _draw_labels(canvas, x, [run for run, _ in scored])
    return str(canvas.svg())


def _draw_scores(canvas: Canvas, x: Scale, stretches: list[list[tuple[int, Evaluation]]], pooled: int) -> None:
    series = [*zip(ASPECTS, ASPECT_COLOURS, strict=True), ("rai", INK)]
    lines = [(key, colour, _points(stretch, key, pooled)) for key, colour in series for stretch in stretches]
    canvas.legend([(label(key), colour) for key, colour in (series[-1], *series[:-1])])
    y = draw_y_axis(canvas, "score", round_ticks(value for _, _, points in lines for _, value in points))
    is_crowded = sum(map(len, stretches)) > MOST_DOTS
    dots: dict[str, list[tuple[float, float]]] = {colour: [] for _, colour in series}
    for key, colour, points in lines:
        pixels = [(x(at), y(value)) for at, value in points]
        if len(pixels) > 1:
            canvas.line(pixels, colour, 3 if key == "rai" else 1.5)
        if len(pixels) == 1 or not is_crowded:
            dots[colour] += pixels
    for colour, pixels in dots.items():
        canvas.dots(pixels, colour, 3 if is_crowded else 9 if colour == INK else 6)
    if len(stretches) <= MOST_BREAK_LINES:
        for stretch in stretches[1:]:
            between = x(stretch[0][0] - 0.5)
            canvas.line([(between, y.start), (between, y.end)], MUTED, dashed=True)


def _points(stretch: list[tuple[int, Evaluation]], key: str, pooled: int) -> list[tuple[float, float]]:
    points = [(at, value) for at, evaluation in stretch if (value := evaluation.score_of(key)) is not None]
    pools = (points[start : start + pooled] for start in range(0, len(points), pooled))
    return [(fmean(at for at, _ in pool), fmean(value for _, value in pool)) for pool in pools]


def _draw_labels(canvas: Canvas, x: Scale, runs: list[Run]) -> None:
    # Counted back from the newest run, which is the one that a reader looks for.
    for at in reversed(range(len(runs) - 1, -1, (-len(runs)) // MOST_LABELS)):
        run = runs[at]
        commit = run.git_commit[:7] + "*" * bool(run.git_dirty) if run.git_commit else f"{run.time:%H:%M}"
        canvas.line([(x(at), canvas.top), (x(at), canvas.top + 6)])
        canvas.text(x(at), canvas.top + 18, commit, size=12, anchor="middle")
        canvas.text(x(at), canvas.top + 34, f"{run.time:%Y-%m-%d}", size=11, colour=MUTED, anchor="middle")
    canvas.top += 40
