"""A clustering in the table's own terms, with small counts already hidden."""

import math
from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel

Count = int | Literal["<5", "hidden"]
"""`hidden` is a larger count from which a small one could be worked out."""

NOISE_NAME = "noise"
POOLED_NAME = "others"


class ClusterSize(BaseModel):
    name: str
    """The cluster's number, `noise`, or `others` for the smallest of very many."""
    rows: int


class Node(BaseModel):
    """A question with the positions of its two answers, or a leaf."""

    question: str | None = None
    yes: int | None = None
    no: int | None = None
    cluster: int | None = None
    rows: Count | None = None
    """A leaf's training rows. Questions have no count, so there is no parent to subtract from."""


class LeafRule(BaseModel):
    cluster: int
    text: str
    rows: Count | None = None
    covers: float | None = None
    """The share of the cluster's members that meet it."""
    is_right: float | None = None
    """The share of those who meet it that are members."""


class Profile(BaseModel):
    """One column's typical value: an entry for each of the description's clusters, then one for all rows."""

    column: str
    statistic: Literal["mean", "most common"]
    values: list[float | str | None]
    shares: list[float | None] = []
    """The share of rows that hold the most common value; None where it is hidden."""

    @property
    def texts(self) -> list[str]:
        """The values as every sentence and table writes them: to two digits of the widest difference from all rows."""
        numbers = [value for value in self.values if isinstance(value, float)]
        widest = max((abs(value - numbers[-1]) for value in numbers), default=0)
        decimals = max(0, 1 - math.floor(math.log10(widest))) if 0 < widest < math.inf else 6
        words = {None: "–", "<5": "withheld", "hidden": "withheld"}
        return [
            f"{round(value, decimals) + 0.0:{',' * (abs(value) >= 10_000)}.15g}"
            if isinstance(value, float)
            else words.get(value, str(value))
            for value in self.values
        ]


class CountTable(BaseModel):
    """Rows by cluster and by the values of one column."""

    column: str
    labels: list[str]
    counts: list[list[Count]]
    totals: list[Count]


class Distribution(BaseModel):
    """How each of the description's clusters is spread over a column's values, too coarsely to show one row."""

    column: str
    is_histogram: bool
    labels: list[str]
    """The values, or the edges between a histogram's bins."""
    shares: list[list[float]]


class Outline(BaseModel):
    """A cluster on the map: its centre, its standard deviations, and the direction of the wider one in degrees."""

    cluster: int
    x: float
    y: float
    wide: float
    narrow: float
    angle: int


class Description(BaseModel):
    clusters: list[ClusterSize] = []
    tree: list[Node] = []
    """The root comes first."""
    tree_accuracy: float | None = None
    rules: list[LeafRule] = []
    profiles: list[Profile] = []
    unprofiled_columns: int = 0
    groups: list[CountTable] = []
    outcome_counts: list[CountTable] = []
    outcome_means: list[Profile] = []
    distributions: list[Distribution] = []
    outlines: list[Outline] = []

    @property
    def main_rules(self) -> dict[int, LeafRule]:
        """The rule of each cluster's biggest leaf."""
        firsts: dict[int, LeafRule] = {}
        for rule in self.rules:
            firsts.setdefault(rule.cluster, rule)
        return firsts


class Segment(BaseModel):
    cluster: int
    name: str | None = None
    description: str
    rows: int
    stability: float | None = None
    """Its mean overlap with its best match in refits of resampled rows. None where nothing can be refitted."""
    set_apart: bool | None = None
    """Whether there is a gap between it and every other cluster. None where that cannot be tested."""
    rule: str | None = None
    rule_is_exact: bool = False
    rule_covers: float | None = None
    """For a rule that only imitates the model: the share of the members that meet it."""
    rule_is_right: float | None = None
    """And the share of those who meet it that are members."""
    outcomes: dict[str, float | str | dict[str, float | str] | None] = {}
    """A number's mean, or each value's share. A share that would give a small count away is a range, as text."""
    outcomes_by_group: dict[str, dict[str, float | None]] = {}
    """As in `{"deny=yes": {"sex=F": 0.29}}`: a value's share, or a number's mean. None where it is withheld."""


def cluster_title(cluster: int | str, names: Mapping[int, str] = {}) -> str:
    name = names.get(int(cluster)) if str(cluster).isdigit() else None
    others = {"-1": "Noise", NOISE_NAME: "Noise", POOLED_NAME: "Other clusters"}
    return others.get(str(cluster), f"Cluster {cluster}") + f", {name}" * bool(name)


def cluster_phrase(cluster: int | str, names: Mapping[int, str], *remarks: str) -> str:
    """Within a sentence, as `cluster 2 (Subprime; 29% deny=yes)`."""
    name = names.get(int(cluster)) if str(cluster).isdigit() else None
    within = "; ".join(filter(None, [name, *remarks]))
    return cluster_title(cluster).lower() + f" ({within})" * bool(within)
