"""What each score means and what it cannot show, for a reader who has only the report."""

from collections.abc import Iterator
from inspect import getdoc
from pydoc import locate
from typing import NamedTuple

from rai_tracker.reporting.figures import label, number
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.store.runs import Setup


class Entry(NamedTuple):
    means: str
    cannot_show: str


OWN_METRIC = Entry("A measure added by whoever ran this analysis.", "Its meaning and limits are theirs to explain.")
OWN_ASPECT = Entry("A weighted mean defined by whoever ran this analysis.", "More than the measures in it do.")

ASPECT_ENTRIES = {
    "rai": Entry(
        "The Responsible AI score: a weighted mean of the aspects below.",
        "That a use is lawful or harmless. A strong aspect can hide a weak one, and even random data scores well.",
    ),
    "fairness": Entry(
        "Whether the clusters fit their members, mix the groups evenly, and keep similar people together.",
        "That groups are treated alike: that is only one part, so read the findings and the table of groups.",
    ),
    "privacy": Entry(
        "How little the clusters depend on any few people.",
        "Any privacy guarantee. It measures stability, and does not make the data anonymous.",
    ),
    "security": Entry(
        "How distinct and stable the clusters are, so that small changes to the data cannot easily move them.",
        "Resistance to a determined attacker, or anything about how the data is stored.",
    ),
    "explainability": Entry(
        "Whether a few simple rules reproduce the clusters.",
        "That the rules are causes, or acceptable reasons for treating people differently.",
    ),
    "performance": Entry(
        "How compact and well separated the clusters are.", "That the clusters are useful for their purpose."
    ),
    "group_fairness": Entry(
        "Whether each cluster holds the groups in about the table's own proportions.",
        "Anything about columns that were not marked as sensitive.",
    ),
    "individual_fairness": Entry(
        "Whether similar people are placed together.", "That the columns used are a fair way to judge similarity."
    ),
}


Line = tuple[str, Entry, str]
"""A score's name, its entry, and what there is to say of it in this run."""


def aspect_lines(subject: Subject) -> Iterator[Line]:
    evaluation, weights = subject.evaluation, subject.setup.scoring.get("weights", {})
    for name in dict.fromkeys(["rai", *evaluation.aspects, *weights]):
        parts = {part: w for part, w in weights.get(name, {}).items() if w and evaluation.score_of(part) is not None}
        made_of = ", ".join(f"{label(part)} {weight / sum(parts.values()):.0%}" for part, weight in parts.items())
        yield name, ASPECT_ENTRIES.get(name, OWN_ASPECT), made_of and f"Made of: {made_of}"


def metric_lines(subject: Subject) -> Iterator[Line]:
    evaluation = subject.evaluation
    details = {name: f"Not measured: {why}" for name, why in evaluation.not_applicable.items()}
    # A value that is the score would stand twice, rounded in two ways.
    details |= {
        name: f"Value: {number(v)}" for name, v in evaluation.values.items() if v != evaluation.scores.get(name)
    }
    for name in evaluation.scores | evaluation.not_applicable:
        yield name, _metric_entry(subject.setup, name), details.get(name, "")


def _metric_entry(setup: Setup, name: str) -> Entry:
    """From the metric's docstring. That of a user's own is in the record, as its code may not be at hand."""
    target = setup.config["metric"].get(name, {}).get("_target_", "")
    ours = locate(target) if target.startswith("rai_tracker.metrics.") else None
    text = getdoc(ours) if ours else setup.own_metrics.get(name)
    means, cannot_show, *_ = [*(text or "").split("\n\n"), ""]
    return Entry(" ".join(means.split()) or OWN_METRIC.means, " ".join(cannot_show.split()) or OWN_METRIC.cannot_show)
