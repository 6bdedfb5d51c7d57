"""Charts of a search. Each is None when the sweep has nothing to put in it."""

from collections.abc import Callable
from itertools import accumulate

from markupsafe import Markup

from rai_tracker.errors import counted
from rai_tracker.evaluation.objective import Objective
from rai_tracker.evaluation.record import ASPECTS, Evaluation
from rai_tracker.reporting.charts.canvas import (
    ASPECT_COLOURS,
    BLUE,
    FAINT,
    GREEN,
    INK,
    MARGIN,
    MUTED,
    NARROW,
    PALE,
    RED,
    SKY,
    WIDTH,
    Canvas,
)
from rai_tracker.reporting.charts.plots import Bar, Scale, draw_bars, draw_x_axis, draw_y_axis, round_ticks
from rai_tracker.reporting.charts.text_layout import clipped
from rai_tracker.reporting.figures import label, model_name, score
from rai_tracker.reporting.standings import objective_label, objective_values
from rai_tracker.reporting.verdict import FOUR_FIFTHS
from rai_tracker.store.runs import Outcome
from rai_tracker.wording import percent

MOST_BARS = 30


def sweep_charts(outcome: Outcome) -> dict[str, Markup]:
    """By file name, less the ending."""
    charts = (progress, by_cluster_count, finalists, importance, pareto_front, fairness_against_score)
    return {chart.__name__: svg for chart in charts if (svg := chart(outcome))}


def narrow_charts(outcome: Outcome) -> list[Markup]:
    """Those that help a reviewer, at a width that a phone can show."""
    charts = [
        fairness_against_score,
        by_cluster_count,
        progress,
        importance,
        *[pareto_front] * bool(outcome.pareto_aspects),
    ]
    return [svg for chart in charts if (svg := chart(outcome, NARROW))]


def progress(outcome: Outcome, width: int = WIDTH) -> Markup | None:
    values = objective_values(outcome)
    points = [(t.number, value, t.status) for t in outcome.trials if (value := values[t.number]) is not None]
    within = sorted((number or 0, value) for number, value, status in points if status == "ok")
    rejected = [(number or 0, value) for number, value, status in points if status != "ok"]
    if not points:
        return None
    canvas = Canvas(
        "Progress of the search", "Each dot is a trial. A rejected trial can score high, but never wins.", width
    )
    canvas.legend([("within the limits", SKY), ("rejected", FAINT), ("best so far", BLUE)])
    y = draw_y_axis(canvas, objective_label(outcome), round_ticks(value for _, value in within + rejected))
    last = max(trial.number or 0 for trial in outcome.trials)
    x = draw_x_axis(canvas, "trial", round_ticks([0, last], finest=1))
    if within:
        bests = accumulate((value for _, value in within), max)
        ends = [number for number, _ in within[1:]] + [last]
        steps = zip(within, ends, bests, strict=True)
        canvas.line([(x(at), y(best)) for (start, _), end, best in steps for at in (start, end)], BLUE, 2)
    for dots, colour in ((rejected, FAINT), (within, SKY)):
        canvas.dots([(x(number), y(value)) for number, value in dots], colour, _dot_size(outcome))
    return canvas.svg()


def by_cluster_count(outcome: Outcome, width: int = WIDTH) -> Markup | None:
    values, winner = objective_values(outcome), outcome.best and outcome.best.number
    bars = [
        Bar(model_name(trial), value, score(value, 3), RED if trial.number == winner else BLUE)
        for _, trial in sorted(outcome.best_by_clusters.items(), key=lambda entry: int(entry[0]))
        if (value := values.get(trial.number)) is not None
    ]
    if not bars:
        return None
    canvas = Canvas(
        f"Best {objective_label(outcome)} for each number of clusters",
        "The score favours few clusters. If you need more, this is what they cost.",
        width,
    )
    if any(bar.colour == RED for bar in bars):
        canvas.legend([("winner", RED)])
    draw_bars(canvas, bars, 1)
    return canvas.svg()


def finalists(outcome: Outcome) -> Markup | None:
    aspects = [name for name in ASPECTS if any(name in finalist.aspects for finalist in outcome.finalists)]
    if not aspects:
        return None
    canvas = Canvas(
        "The finalists' aspects",
        f"Under each name: its {objective_label(outcome)} measured again on fresh seeds, with the 95% interval.",
    )
    left = 300
    pitch = (WIDTH - MARGIN - left) / len(aspects)
    for place, aspect in enumerate(aspects):
        canvas.text(left + place * pitch, canvas.top + 10, aspect, bold=True)
    canvas.top += 26
    for finalist in outcome.finalists:
        canvas.text(MARGIN, canvas.top + 10, clipped(model_name(finalist), left - 2 * MARGIN))
        if again := finalist.confirmed:
            is_winner = outcome.best is not None and finalist.number == outcome.best.number
            remark = ", winner" if is_winner else ", tied" * bool(finalist.tied_with_best)
            text = f"{again.mean:.3f} ({again.low:.3f} to {again.high:.3f}){remark}"
            canvas.text(MARGIN, canvas.top + 27, text, size=12, colour=MUTED)
        for place, (aspect, colour) in enumerate(zip(aspects, ASPECT_COLOURS, strict=False)):
            x, room, value = left + place * pitch, pitch - 50, finalist.aspects.get(aspect)
            canvas.box(x, canvas.top + 8, room, 18, PALE)
            canvas.box(x, canvas.top + 8, room * (value or 0), 18, colour)
            canvas.text(x + room + 6, canvas.top + 17, score(value))
        canvas.top += 44
    return canvas.svg()


def importance(outcome: Outcome, width: int = WIDTH) -> Markup | None:
    shares = list(outcome.importances.items())[:MOST_BARS]
    if not shares:
        return None
    canvas = Canvas(
        "Which settings mattered",
        f"The share of the differences in {objective_label(outcome)} that each explains, among the "
        f"{counted(sum(trial.status == 'ok' for trial in outcome.trials), 'trial')} within the limits. Any other "
        "setting never varied, had too few trials, or had no effect beyond chance.",
        width,
    )
    draw_bars(canvas, [Bar(name, share, percent(share)) for name, share in shares], 1)
    return canvas.svg()


def pareto_front(outcome: Outcome, width: int = WIDTH) -> Markup | None:
    """Two aspects as a scatter plot, more as parallel axes."""
    within = [trial for trial in outcome.trials if trial.status == "ok"]
    aspects = [a for a in outcome.pareto_aspects or ASPECTS if all(t.score_of(a) is not None for t in within)]
    if not within or len(aspects) < 2:
        return None
    objective = Objective(name="pareto", aspects=tuple(aspects))
    numbers = {trial.number for trial in objective.front(within)}
    layers = [
        ("beaten", FAINT, [trial for trial in within if trial.number not in numbers]),
        ("on the front", BLUE, [trial for trial in within if trial.number in numbers]),
        *([(f"winner: {model_name(outcome.best)}", RED, [outcome.best])] if outcome.best else []),
    ]
    canvas = Canvas(
        "The Pareto front",
        f"{len(numbers)} of the {counted(len(within), 'trial')} within the limits cannot be bettered in one aspect "
        "without a loss in another.",
        width,
    )
    if len(aspects) == 2:
        _scatter(canvas, layers, list(map(label, aspects)), objective.values, _dot_size(outcome))
        return canvas.svg()
    canvas.legend([(name, colour) for name, colour, _ in layers])
    y = draw_y_axis(canvas, "score", round_ticks(value for trial in within for value in objective.values(trial)))
    x = Scale([0, len(aspects) - 1], min(130, width / 5), width - min(100, width / 6))
    for place, aspect in enumerate(aspects):
        canvas.line([(x(place), y.start), (x(place), y.end)], MUTED)
        name = clipped(label(aspect), min(2 * (width - x.end), 2 * (x(1) - x(0)) - 8))
        canvas.text(x(place), y.start + 18 + 16 * (place % 2), name, anchor="middle")
    for (_, colour, trials), thickness in zip(layers, (0.5, 1.2, 3), strict=False):
        for values in dict.fromkeys(tuple(objective.values(trial)) for trial in trials):
            canvas.line([(x(place), y(value)) for place, value in enumerate(values)], colour, thickness)
    canvas.top += 42
    return canvas.svg()


def fairness_against_score(outcome: Outcome, width: int = WIDTH) -> Markup | None:
    values = objective_values(outcome)
    trials = [t for t in outcome.trials if t.status == "ok" and "disparate_impact" in t.scores and values[t.number]]
    if not trials:
        return None
    layers = [
        ("within the limits", SKY, [trial for trial in trials if not trial.uses_sensitive]),
        ("uses a sensitive column", INK, [trial for trial in trials if trial.uses_sensitive]),
    ]
    for name, colour, chosen in (("winner", RED, outcome.best), ("fair alternative", GREEN, outcome.fair_alternative)):
        if chosen:
            layers.append((f"{name}: {chosen.title}", colour, [t for t in trials if t.number == chosen.number]))
    canvas = Canvas(
        "Fairness against score",
        "Right of the dashed line, no group lands in any cluster at under four fifths of another's rate.",
        width,
    )
    titles = ["disparate impact (1 is equal rates)", objective_label(outcome)]
    x, y = _scatter(
        canvas,
        layers,
        titles,
        lambda t: [t.scores["disparate_impact"], values[t.number] or 0],
        _dot_size(outcome),
        (0, 1),
    )
    canvas.line([(x(FOUR_FIFTHS), y.start), (x(FOUR_FIFTHS), y.end)], MUTED, dashed=True)
    return canvas.svg()


def _scatter(
    canvas: Canvas,
    layers: list[tuple[str, str, list[Evaluation]]],
    titles: list[str],
    position: Callable[[Evaluation], list[float]],
    size: int,
    span: tuple[float, ...] = (),
) -> tuple[Scale, Scale]:
    """Two layers of trials, then the chosen ones, drawn larger."""
    canvas.legend([(name, colour) for name, colour, trials in layers if trials])
    across, up = zip(*(position(trial) for _, _, trials in layers for trial in trials), strict=True)
    y = draw_y_axis(canvas, titles[1], round_ticks(up))
    x = draw_x_axis(canvas, titles[0], round_ticks(span or across))
    for place, (_, colour, trials) in enumerate(layers):
        canvas.dots([(x(a), y(b)) for a, b in map(position, trials)], colour, size if place < 2 else 15)
    return x, y


def _dot_size(outcome: Outcome) -> int:
    return 8 if len(outcome.trials) <= 300 else 4
