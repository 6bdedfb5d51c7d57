"""Charts of a search. Each shows every trial within the limits, and marks the winner."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting.charts.figure import BLUE, FAINT, GREEN, MUTED, RED, chart
from rai_tracker.reporting.figures import expected_impact, label
from rai_tracker.reporting.markup import one_line
from rai_tracker.reporting.standings import objective_label, objective_values
from rai_tracker.store.runs import Outcome

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARKS = {
    "passed over": (FAINT, "o", 5),
    "could win": (BLUE, "o", 5),
    "off the front": (FAINT, "", 0.5),
    "on the front": (BLUE, "", 1),
    "fair alternative": (GREEN, "D", 9),
    "winner": (RED, "*", 15),
}
"""Colour, marker and size, in the order of drawing."""

_Series = tuple[tuple[str, tuple[tuple[float, ...], ...]], ...]
"""Each role with its trials' points."""


def sweep_charts(outcome: Outcome) -> dict[str, Markup]:
    """By file name, less the ending. A chart that would have nothing to compare is left out."""
    within = [trial for trial in outcome.trials if trial.status == "ok"]
    values, objective, charts = objective_values(outcome), one_line(objective_label(outcome)), {}
    if len(within) < 2:
        return {}
    if len({len(trial.sizes) for trial in within}) > 1:
        series = _series(outcome, lambda trial: (len(trial.sizes), values[trial.number]))
        charts["by_cluster_count"] = _scatter("Score by number of clusters", "clusters", objective, series)
    if all("disparate_impact" in trial.scores for trial in within):
        is_impact = outcome.objective == "disparate_impact"  # Both axes would then show it.
        series = _series(outcome, lambda t: (expected_impact(t), t.rai if is_impact else values[t.number]))
        across, up = "disparate impact on new people", label("rai") if is_impact else objective
        charts["fairness_against_score"] = _scatter("Fairness against score", across, up, series, within[0].verdict.bar)
    if aspects := outcome.pareto_aspects:
        series = _series(outcome, lambda trial: [trial.score_of(key) for key in aspects], by_front=True)
        charts["pareto_front"] = _parallel_axes(tuple(one_line(label(key)) for key in aspects), series)
    return charts


def _series(outcome: Outcome, position: Callable[[Evaluation], Sequence[Any]], *, by_front: bool = False) -> _Series:
    chosen = (("fair alternative", outcome.fair_alternative), ("winner", outcome.best))
    roles = {trial.number: role for role, trial in chosen if trial}
    points: dict[str, set[tuple[float, ...]]] = {name: set() for name in _MARKS}
    for trial in (trial for trial in outcome.trials if trial.status == "ok"):
        role = "passed over" if trial.passed_over else "could win"
        if by_front:
            role = "on the front" if trial.number in outcome.pareto_front else "off the front"
        # Rounded, so that the trials that a reader could not tell apart are drawn once.
        point = tuple(float("nan") if value is None else round(value, 3) for value in position(trial))
        points[roles.get(trial.number, role)].add(point)
    return tuple((name, tuple(sorted(found))) for name, found in points.items() if found)


@lru_cache(maxsize=2)  # A sweep's pages and files show the same charts.
def _scatter(title: str, across: str, up: str, series: _Series, bar: float | None = None) -> Markup:
    def draw(figure: "Figure") -> None:
        axes = figure.add_axes((0.2, 0.32, 0.75, 0.58))
        for name, points in series:
            colour, marker, size = _MARKS[name]
            axes.plot(*zip(*points, strict=True), marker, color=colour, markersize=size, label=name, clip_on=False)
        axes.set(xlabel=across, ylabel=up)
        axes.locator_params(nbins=5)
        if bar is None:
            axes.locator_params("x", integer=True, nbins=8)
        else:
            axes.axvline(bar, color=MUTED, linestyle="--", linewidth=1, label=f"the bar, {bar:g}")
            axes.set_xlim(0, 1)
        figure.legend(loc="upper center", bbox_to_anchor=(0.5, 0.2), ncols=2, reverse=True)

    return chart(title, draw, fit=False)


@lru_cache(maxsize=1)
def _parallel_axes(aspects: tuple[str, ...], series: _Series) -> Markup:
    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        for name, points in series:
            colour, marker, size = _MARKS[name]
            # One line for the whole series, lifted between its trials.
            scores = [score for point in points for score in (*point, float("nan"))]
            heights = [*range(len(aspects)), float("nan")] * len(points)
            axes.plot(scores, heights, color=colour, linewidth=3 if marker else size, label=name)
        axes.set_yticks(range(len(aspects)), aspects)
        axes.set(xlabel="score", ylim=(len(aspects) - 0.9, -0.1))
        axes.locator_params("x", nbins=4)
        figure.legend(loc="outside lower center", ncols=2, reverse=True)

    return chart("The Pareto front", draw)
