"""The winners of a multirun's sweeps, in one table."""

from collections.abc import Mapping, Sequence

from rai_tracker.comparison.policy_checks import own_verdict
from rai_tracker.reporting.figures import ABSENT, score
from rai_tracker.reporting.terminal.table import ASPECT_HEADINGS, aligned, aspect_cells, sizes_cell
from rai_tracker.store.runs import Sweep

Swept = tuple[Mapping[str, str], Sweep]
"""A sweep, after the values that set it apart."""


def multirun_lines(sweeps: Sequence[Swept]) -> list[str]:
    """Sweeps of the same data and scoring form a block, best first. Blocks stand in the order given."""
    blocks: dict[tuple[str, str], list[Swept]] = {}
    for values, sweep in sweeps:
        blocks.setdefault((sweep.setup.data_id, sweep.setup.scoring_id), []).append((values, sweep))
    rows: list[list[str]] = [[*sweeps[0][0], "winner", "RAI", *ASPECT_HEADINGS, "sizes", "name"]]
    for together in blocks.values():
        rows += [[]] * (len(rows) > 1)
        rows += [_row(*swept) for swept in sorted(together, key=lambda swept: -_rai(swept[1]))]
    names = [row.pop() if row else "" for row in rows]  # Never cut short, as they are there to be copied.
    lines = aligned([[*row, "."] if row else [] for row in rows])
    lines = [line.removesuffix(".") + name for line, name in zip(lines, names, strict=True)]
    if len(blocks) > 1:
        what = " and ".join(w for at, w in enumerate(("data", "scoring")) if len({ids[at] for ids in blocks}) > 1)
        lines.append(f"Scores compare only within a block: the blocks differ in their {what}.")
    verdicts = {sweep.name: own_verdict(sweep) for _, sweep in sweeps if sweep.evaluation}
    return lines + [f"{name} fails the policy." for name, v in verdicts.items() if v is not None and not v.passed]


def _rai(sweep: Sweep) -> float:
    return (sweep.evaluation and sweep.evaluation.rai) or 0.0


def _row(values: Mapping[str, str], sweep: Sweep) -> list[str]:
    if (best := sweep.evaluation) is None:
        why = "none within the limits" if sweep.state == "finished" else "interrupted"
        return [*values.values(), why, *[ABSENT] * (len(ASPECT_HEADINGS) + 2), sweep.name]
    return [*values.values(), best.title, score(best.rai, 3), *aspect_cells(best), sizes_cell(best), sweep.name]
