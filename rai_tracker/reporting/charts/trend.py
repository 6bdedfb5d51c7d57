"""The scores of an experiment's runs, over time."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rai_tracker.errors import counted
from rai_tracker.evaluation.record import ASPECTS, Evaluation
from rai_tracker.reporting.charts.figure import COLOURS, INK, MUTED, RED, chart
from rai_tracker.reporting.figures import expected_impact, label
from rai_tracker.reporting.markup import marked_left_to_right, one_line
from rai_tracker.store.runs import Head
from rai_tracker.wording import shortened

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_RUNS = 200
MOST_NAMES = 12
_GAP = float("nan")


def trend_svg(runs: Sequence[Head]) -> str:
    """A row per run, oldest first, at a width that a phone can show. A rejected model's score does not count."""
    within = [(run, run.evaluation) for run in runs if run.evaluation and run.evaluation.status == "ok"]
    shown = sorted(within, key=lambda pair: pair[0].time)[-MOST_RUNS:]
    models = [model for _, model in shown]
    # Counted back from the newest run, which is the one that a reader looks for.
    named = range(len(shown) - 1, -1, -max(1, -(-len(shown) // MOST_NAMES)))
    has_impact = any("disparate_impact" in model.scores for model in models)
    caption = "The last " * (len(shown) < len(within)) + f"{counted(len(shown), 'run')} within the limits."
    if len({(model.data_id, model.scoring_id) for model in models}) > 1:
        caption += "\nLines break where data or scoring changed."

    def draw(figure: "Figure") -> None:
        grid = figure.subplots(1, 1 + has_impact, sharey=True, squeeze=False, width_ratios=[2, 1][: 1 + has_impact])
        scores, marker = grid[0, 0], "o" if len(shown) <= 40 else "."
        for key, colour in (*zip(ASPECTS, COLOURS, strict=False), ("rai", INK)):
            width = 2.5 if key == "rai" else 1
            style = {"marker": marker, "markersize": 2 + 2 * width, "linewidth": width, "color": colour}
            scores.plot(*_line(models, key), **style, label=label(key), gid=key)
        scores.set(xlabel="score", ylim=(len(shown) - 0.5, -0.6))
        scores.locator_params("x", nbins=3)
        scores.set_yticks(named, [_name(shown[at][0]) for at in named])
        if has_impact:  # It depends on no scoring, so its line runs across every break.
            impacts = [expected_impact(model) for model in models]
            grid[0, 1].plot(impacts, range(len(models)), marker=marker, color=RED, clip_on=False)
            grid[0, 1].axvline(bar := models[-1].verdict.bar, color=MUTED, linestyle="--", linewidth=1)
            grid[0, 1].set(xlabel="disparate\nimpact", xlim=(0, 1), xticks=[bar / 2, bar])
        figure.legend(loc="outside lower center", ncols=2, reverse=True, title=caption)

    return str(chart("Scores over time", draw, 380, 230 + 36 * max(len(named), 2)))


def _line(models: list[Evaluation], key: str) -> tuple[list[float], list[float]]:
    scores, rows = list[float](), list[float]()
    for at, model in enumerate(models):
        if at and (model.data_id, model.scoring_id) != (models[at - 1].data_id, models[at - 1].scoring_id):
            scores, rows = [*scores, _GAP], [*rows, _GAP]
        scores.append(_GAP if (score := model.score_of(key)) is None else score)
        rows.append(at)
    return scores, rows


def _name(run: Head) -> str:
    when = run.git_commit[:7] + "+dirty" * bool(run.git_dirty) if run.git_commit else f"{run.time:%Y-%m-%d}"
    return f"{marked_left_to_right(shortened(one_line(run.name), 20))}\n{when}"
