"""Puts a decision tree into the table's own columns, units and values."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rai_tracker.data.dataset import Dataset
from rai_tracker.data.disclosure import FEWEST_ROWS, MISSING, shortest_between
from rai_tracker.data.encoding.features import Axis
from rai_tracker.description.records import LeafRule, Node
from rai_tracker.description.small_cells import hidden_in_list, published
from rai_tracker.description.tallies import Coded, column_values
from rai_tracker.metrics.contract import Tree
from rai_tracker.rules.tree import Range

MOST_NAMED_VALUES = 30


@dataclass(frozen=True, kw_only=True, eq=False)
class Choice:
    """The values of a category that pass."""

    column: str
    values: Coded
    passes: np.ndarray

    def within(self, wider: "Choice") -> "Choice":
        return replace(self, passes=self.passes & wider.passes)

    def __str__(self) -> str:
        negated = self.passes.sum() > (~self.passes).sum()
        listed = np.flatnonzero(self.passes != negated)
        # A value that under five people hold would point to them.
        common = listed[self.values.sizes[listed] >= FEWEST_ROWS]
        named = np.sort(common[np.argsort(-self.values.sizes[common], kind="stable")[:MOST_NAMED_VALUES]])
        names = [self.values.labels[place] for place in named]
        if len(listed) == len(named) == 1:
            return f"{self.column} is {'not ' * bool(negated)}{'missing' if names[0] == MISSING else names[0]}"
        if rarer := len(listed) - len(named):
            names.append(f"{rarer} rarer value{'s' * (rarer > 1)}")
        return f"{self.column} {'not ' * bool(negated)}in {{{', '.join(names)}}}"


def tree_in_words(dataset: Dataset, tree: Tree, labels: np.ndarray) -> tuple[list[Node], list[LeafRule]]:
    """The tree's nodes, and a rule per leaf. `dataset` holds the rows that the tree was grown and tested on.

    A question that sets fewer than five rows apart would describe them, so only its column is given.
    """
    hidden = hidden_in_list(np.where(tree.left < 0, tree.rows, 0))
    nodes: list[Node] = []
    rules: list[tuple[int, LeafRule]] = []
    # Each entry: the tree's node, the rows that reach it, their conditions by column, and the answer that led here.
    waiting: list[tuple[int, np.ndarray, dict, tuple[Node, str] | None]] = [(0, np.arange(len(dataset)), {}, None)]
    while waiting:
        at, rows, conditions, answer = waiting.pop()
        if answer:
            setattr(*answer, len(nodes))
        if tree.left[at] < 0:
            cluster, count = int(tree.cluster[at]), published(tree.rows[at], hidden[at])
            nodes.append(Node(cluster=cluster, rows=count))
            if tree.rows[at] >= FEWEST_ROWS:
                text = " and ".join(map(str, conditions.values())) or ("nearly all rows" if at else "all rows")
                members = np.count_nonzero(labels[rows] == cluster)
                covers, is_right = (
                    round(members / max(of, 1), 2) for of in (int(np.sum(labels == cluster)), len(rows))
                )
                shares = {} if hidden[at] else {"covers": covers, "is_right": is_right}
                rules.append((int(tree.rows[at]), LeafRule(cluster=cluster, text=text, rows=count, **shares)))
            continue
        axis, children = dataset.axes[tree.axis[at]], (tree.left[at], tree.right[at])
        goes_left = dataset.points[rows, tree.axis[at]] <= tree.threshold[at]
        paths = [conditions, conditions]
        # "region is north" reads better as a question than its negation.
        yes = int(axis.kind == "indicator")
        if min(tree.rows[child] for child in children) < FEWEST_ROWS:
            yes, question = int(tree.rows[children[1]] > tree.rows[children[0]]), f"{axis.column} (condition hidden)"
        else:
            sides = _sides(dataset, axis, tree.threshold[at], rows, goes_left)
            question, earlier = str(sides[yes]), conditions.get(axis.column)
            paths = [{**conditions, axis.column: side.within(earlier) if earlier else side} for side in sides]
        nodes.append(node := Node(question=question))
        for side, word in ((1 - yes, "no"), (yes, "yes")):
            waiting.append((children[side], rows[goes_left != bool(side)], paths[side], (node, word)))
    rules.sort(key=lambda entry: (entry[1].cluster, -entry[0]))
    return nodes, [rule for _, rule in rules]


def _sides(
    dataset: Dataset, axis: Axis, threshold: float, rows: np.ndarray, goes_left: np.ndarray
) -> tuple[Range, Range] | tuple[Choice, Choice]:
    """The conditions for going left and for going right."""
    if axis.kind in ("number", "date"):
        return _ranges(axis, dataset.derive(Dataset.numbers, axis.column)[rows], goes_left)
    values = dataset.derive(column_values, axis.column)
    left = Choice(column=axis.column, values=values, passes=dataset.derive(_value_points, axis) <= threshold)
    return left, replace(left, passes=~left.passes)


def _value_points(dataset: Dataset, axis: Axis) -> np.ndarray:
    """Where each value of a category lies on this axis."""
    values = dataset.derive(column_values, axis.column)
    points = np.empty(len(values.labels))
    points[values.codes] = dataset.points[:, dataset.axes.index(axis)]
    return points


def _ranges(axis: Axis, numbers: np.ndarray, goes_left: np.ndarray) -> tuple[Range, Range]:
    """Any limit in the gap between the two sides parts these rows as the tree does, so the shortest is taken."""
    missing = np.isnan(numbers)
    lower, upper = numbers[goes_left & ~missing], numbers[~goes_left & ~missing]
    if len(lower) and len(upper):
        low, high = float(lower.max()), float(upper.min())
        # A limit that is someone's value is avoided, unless many share it or no whole number lies beyond it.
        is_common = int(np.count_nonzero(lower == low)) >= FEWEST_ROWS
        is_forced = low.is_integer() and high - low == 1 and (axis.whole or axis.kind == "date")
        limit = shortest_between(low, high, may_be_low=is_common or is_forced)
    else:
        limit = math.inf if len(lower) else -math.inf
    anything = Range(column=axis.column, is_date=axis.kind == "date")
    return (
        replace(anything, at_most=limit, missing=bool(missing[goes_left].any())),
        replace(anything, above=limit, missing=bool(missing[~goes_left].any())),
    )
