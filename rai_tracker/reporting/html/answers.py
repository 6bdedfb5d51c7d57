"""The four questions of the report's first screen, each answered in plain words."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rai_tracker.comparison.against import falls
from rai_tracker.data.disclosure import OTHER_VALUES
from rai_tracker.description.records import Description
from rai_tracker.description.small_cells import count_ranges
from rai_tracker.errors import counted
from rai_tracker.evaluation.checks.settings import FindingSettings
from rai_tracker.evaluation.limits import breaks, floor_figure
from rai_tracker.reporting import verdict
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.reporting.reasons import broad_gaps
from rai_tracker.wording import listed, percent

STABLE = 0.75
"""Hennig's bound, from which a cluster is stable."""
CLOSE_RULES, ROUGH_RULES = 0.9, 0.75
RULES_PER_SEGMENT = 4
TELLING_SHARE, LEAST_GAIN = 0.9, 0.2
"""A label reveals a value that this share of its segment holds, if that is so much more than among all rows."""
MOST_NAMED = 3
_TONES = {"Yes": "good", "No": "bad"}


class Answer(NamedTuple):
    question: str
    tone: str
    verdict: str
    detail: str


def answers(subject: Subject) -> list[Answer]:
    if not subject.has_model:
        return []
    found = {
        "Is it fair?": _fair(subject),
        "Is it private?": _private(subject),
        "Is it robust?": _robust(subject),
        "Is it explainable?": _explainable(subject),
    }
    return [
        Answer(question, _TONES.get(word, "caution"), word, subject.worded(" ".join(filter(None, sentences))))
        for question, (word, *sentences) in found.items()
    ]


def _fair(subject: Subject) -> Iterator[str]:
    """The answer, then its reasons. So do the other three."""
    evaluation, fairness = subject.evaluation, subject.evaluation.verdict
    yield verdict.ANSWERS[fairness.answer]
    if not fairness.columns:
        yield "No column was marked as sensitive, so nothing here says whether groups are treated alike."
        return
    yield verdict.fairness_sentence(evaluation, with_ranges=True) or ""
    for finding in subject.findings("group_disparity"):
        many = len(skewed := {skew["cluster"] for skew in finding.details.get("clusters", ())}) > MOST_NAMED
        yield f"The appendix lists {len(skewed)} uneven segments." if many else finding.message
    if evaluation.is_bare_labels:
        yield "The segments were made elsewhere, so it is not known whether a person's group was used."
    elif not evaluation.fitted_with_sensitive and not evaluation.uses_sensitive:
        yield "The model never reads a person's group."
    if revealed := [finding.details["column"] for finding in subject.findings("proxy")]:
        yield f"Other columns partly reveal {listed(revealed, MOST_NAMED)}."
    if any(segment.outcomes_by_group for segment in evaluation.segments):
        yield "The appendix also compares the groups' outcomes within each segment."


def _private(subject: Subject) -> Iterator[str]:
    stored, revealed = subject.evaluation.stored, list(_revealed(subject.description))
    if stored is None:
        yield "Not known"
        yield "This run does not record what its stored model holds, so do not share that model."
    elif stored.is_coarse and stored.may_remember:
        yield "Partly"
        yield (
            f"The stored model holds {stored.holds}, rounded so that no one person's values show. But it has so many "
            "figures for so few people that it may tell who was among them, so share it with care."
        )
    elif stored.is_coarse:
        yield "Yes, if people's segments stay secret" if revealed else "Yes"
        yield f"The stored model holds {stored.holds}, rounded so that no one person shows. It may be shared."
    else:
        yield "No"
        yield f"The stored model holds {stored.holds}, exact enough to give a person away. Refit it before sharing it."
    if subject.run.screened:
        yield "This page may be shared: it shows no value that fewer than five people have."
    else:
        yield "This page may show a rare value, so read it before you share it."
    yield "Keep secret who is in which segment, as the segment's description probably fits them."
    if revealed:
        yield f"For example, {listed(revealed[:MOST_NAMED])}."


def _revealed(description: Description) -> Iterator[str]:
    """What a label all but tells, from the published figures alone: groups, outcomes, then a feature a segment."""
    names, sizes = [c.name for c in description.clusters], [c.rows for c in description.clusters]
    segments = [at for at, name in enumerate(names) if name.isdigit()]
    for table in (*description.groups, *description.outcome_counts):
        *lines, overall = count_ranges(table, sizes)
        for at in segments:
            for value, own, usual in zip(table.labels, lines[at], overall, strict=True):
                if value != OTHER_VALUES and own.least / own.of >= _telling(usual.least / usual.of):
                    yield f"{own.share_text()} of cluster {names[at]} have {table.column}={value}"
    traits = [(text, shares, np.average(shares, weights=sizes)) for text, shares in _traits(description)]
    for at in reversed(segments):  # The smallest segments stand out most.
        if told := [(usual, text) for text, shares, usual in traits if shares[at] >= _telling(usual)]:
            yield f"nearly all of cluster {names[at]} have {min(told)[1]}"


def _telling(usual: float) -> float:
    return max(TELLING_SHARE, usual + LEAST_GAIN)


def _traits(description: Description) -> Iterator[tuple[str, np.ndarray]]:
    """What the pictures can say of a person, with the share of each cluster of which it is true."""
    for picture in description.distributions:
        shares, column = np.array(picture.shares), picture.column
        parts = shares.cumsum(axis=1) if picture.is_histogram else shares
        for label, part in zip(picture.labels, parts.T, strict=False):
            if picture.is_histogram:
                yield from ((f"{column} < {label}", part), (f"{column} ≥ {label}", shares.sum(axis=1) - part))
            elif label != OTHER_VALUES:
                yield f"{column}={label}", part
                if len(picture.labels) > 2:
                    yield f"a value other than {label} for {column}", shares.sum(axis=1) - part


def _robust(subject: Subject) -> Iterator[str]:
    evaluation, figure = subject.evaluation, floor_figure(subject.evaluation, "cluster_stability")
    least = subject.setup.config["findings"].get("min_stability", FindingSettings.min_stability)
    faults = [
        text
        for code, text in (
            ("drift", "The data has changed since the model was fitted."),
            ("no_structure", "The segments may not be real: they are no tighter than in data shuffled at random."),
        )
        if subject.findings(code)
    ]
    faults += ["It does worse on the new data than at its fit."] * bool(falls(evaluation))
    if isinstance(figure, str):
        yield from ["No" if faults else "Not tested", *faults, "The model was not built again on resampled rows."]
    else:
        is_unstable, is_shaky = (breaks("at_least", figure.value, bound) for bound in (least, STABLE))
        yield from ["No" if faults or is_unstable else "Partly" if is_shaky or subject.only_cuts else "Yes", *faults]
        when = "At the fit, when" if evaluation.score_of("cluster_stability") is None else "When"
        yield (
            f"{when} the model was built again on other samples of the rows, its least stable segment matched its old "
            f"self at {subject.figure('cluster_stability', figure.value)} out of 1; {max(STABLE, least):g} is stable, "
            f"and under {least:g} is not."
        )
    yield _gaps(subject)


def _gaps(subject: Subject) -> str:
    tested = {s.cluster: s.set_apart for s in subject.evaluation.segments if s.set_apart is not None}
    if subject.merges_segments:
        return "It merges people whom a gap in the data sets apart."
    if subject.only_cuts:
        return "But the search found no real groups in the data, so these segments are only a way to cut it."
    if not tested:
        return ""
    if all(tested.values()):
        return "A gap in the data parts each segment from the others."
    if apart := [f"cluster {cluster}" for cluster, is_apart in tested.items() if is_apart]:
        return f"A gap sets {listed(apart, MOST_NAMED)} apart; the others blend into each other."
    gaps = broad_gaps((subject.sweep or subject.run).natural) or "No gap parts the segments"
    return f"{gaps}, so people near a border could be in either."


def _explainable(subject: Subject) -> Iterator[str]:
    evaluation, description = subject.evaluation, subject.description
    if any(segment.rule_is_exact for segment in evaluation.segments):
        yield "Yes"
        yield "The model is a list of rules, so each person's segment has an exact reason. The appendix lists them."
    elif (accuracy := description.tree_accuracy) is None:
        yield "Not tested"
        yield "No rules were learned to explain the segments."
    else:
        is_short = len(description.rules) <= RULES_PER_SEGMENT * len(description.clusters)
        yield "Yes" if accuracy >= CLOSE_RULES and is_short else "Partly" if accuracy >= ROUGH_RULES else "No"
        yield (
            f"The {counted(len(description.rules), 'rule')} in the appendix give the right segment for "
            f"{percent(accuracy)} of people. They were learned from the segments, to describe them."
        )
    if subject.findings("restates_column"):
        yield f"The segments only restate {listed(subject.findings('restates_column')[0].details['columns'], 1)}."
