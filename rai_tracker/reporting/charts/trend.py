"""The scores of an experiment's runs, over time."""

from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from rai_tracker.errors import counted
from rai_tracker.evaluation.record import ASPECTS, Evaluation
from rai_tracker.reporting.charts.canvas import ASPECT_COLOURS, INK, MARGIN, MUTED, PALE, RED, WIDTH, Canvas
from rai_tracker.reporting.charts.plots import LEFT, RIGHT, Scale, draw_y_axis, round_ticks
from rai_tracker.reporting.charts.text_layout import clipped
from rai_tracker.reporting.figures import label, score
from rai_tracker.reporting.progress import figure_text, verdict_cell
from rai_tracker.reporting.verdict import FOUR_FIFTHS
from rai_tracker.store.runs import Head

IMPACT = "disparate_impact"
MOST_LABELS = 7
MOST_DOTS = 100
MOST_POINTS = 200
MOST_BREAK_LINES = 40


def trend_svg(runs: Sequence[Head]) -> str:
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
    if any(run.progress and run.progress.against for run, _ in scored):
        explanation += " Under a name: its change from the model before, both scored on its own table."
    if any(run.git_commit and run.git_dirty for run, _ in scored):
        explanation += " A * marks uncommitted changes."
    pooled = -(-len(scored) // MOST_POINTS)
    if pooled > 1:
        explanation += f" Each point is the mean of up to {pooled} runs."
    canvas = Canvas("Scores over time", explanation)
    if scored:
        x = Scale([-0.5, len(scored) - 0.5], LEFT + 10, RIGHT - 10)
        # Counted back from the newest run, which is the one that a reader looks for.
        named = range(len(scored) - 1, -1, (-len(scored)) // MOST_LABELS)[::-1]
        labelled = {at: scored[at][1] for at in named if pooled == 1}
        _draw_scores(canvas, x, stretches, pooled, labelled)
        _draw_impact(canvas, x, [entry for stretch in stretches for entry in stretch], pooled, labelled)
        _draw_labels(canvas, x, {at: scored[at][0] for at in named})
    return str(canvas.svg())


def _draw_scores(
    canvas: Canvas,
    x: Scale,
    stretches: list[list[tuple[int, Evaluation]]],
    pooled: int,
    labelled: dict[int, Evaluation],
) -> None:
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
    for at, evaluation in labelled.items():
        canvas.text(x(at) + 8, y(evaluation.rai or 0) - 11, score(evaluation.rai), bold=True)
    if len(stretches) <= MOST_BREAK_LINES:
        for stretch in stretches[1:]:
            between = x(stretch[0][0] - 0.5)
            canvas.line([(between, y.start), (between, y.end)], MUTED, dashed=True)


def _draw_impact(
    canvas: Canvas, x: Scale, runs: list[tuple[int, Evaluation]], pooled: int, labelled: dict[int, Evaluation]
) -> None:
    """It needs no ruler, so its line runs across every break."""
    if not (points := _points(runs, IMPACT, pooled)):
        return
    canvas.text(MARGIN, canvas.top + 30, "disparate impact, which is fair from 0.80 up", colour=MUTED)
    y = Scale([0, 1], canvas.top + 170, canvas.top + 60)
    for tick in (0, 0.4, FOUR_FIFTHS):
        is_bar = tick == FOUR_FIFTHS
        canvas.line([(LEFT, y(tick)), (RIGHT, y(tick))], MUTED if is_bar else PALE, dashed=is_bar)
        canvas.text(LEFT - 12, y(tick), f"{tick:.2f}", size=12, colour=MUTED, anchor="end")
    pixels = [(x(at), y(value)) for at, value in points]
    canvas.line(pixels, RED, 2)
    canvas.dots(pixels, RED, 3 if len(runs) > MOST_DOTS else 8)
    for at, evaluation in labelled.items():
        if (impact := evaluation.scores.get(IMPACT)) is not None:
            canvas.text(x(at) + 8, y(impact) - 11, figure_text(IMPACT, impact), bold=True)
    canvas.top = y.start


def _points(stretch: list[tuple[int, Evaluation]], key: str, pooled: int) -> list[tuple[float, float]]:
    points = [(at, value) for at, evaluation in stretch if (value := evaluation.score_of(key)) is not None]
    pools = (points[start : start + pooled] for start in range(0, len(points), pooled))
    return [(fmean(at for at, _ in pool), fmean(value for _, value in pool)) for pool in pools]


def _draw_labels(canvas: Canvas, x: Scale, runs: dict[int, Head]) -> None:
    room = (RIGHT - LEFT) / len(runs) - 12
    for at, run in runs.items():
        commit = run.git_commit[:7] + "*" * bool(run.git_dirty) if run.git_commit else f"{run.time:%H:%M}"
        against = run.progress and run.progress.against
        # Only the name and the verdict are long enough to leave the picture.
        middle = min(max(x(at), room / 2), WIDTH - room / 2)
        canvas.line([(x(at), canvas.top), (x(at), canvas.top + 6)])
        canvas.text(middle, canvas.top + 18, clipped(run.name, room, 12), size=12, anchor="middle", bold=True)
        if against:
            canvas.text(middle, canvas.top + 34, verdict_cell(against), size=11, anchor="middle")
        canvas.text(middle, canvas.top + 50, commit, size=11, colour=MUTED, anchor="middle")
        canvas.text(middle, canvas.top + 64, f"{run.time:%Y-%m-%d}", size=11, colour=MUTED, anchor="middle")
    canvas.top += 70
