"""The questions of the report's first screen, each answered in plain words."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from rai_tracker.description.records import cluster_title
from rai_tracker.errors import counted
from rai_tracker.evaluation.checks.settings import FindingSettings
from rai_tracker.evaluation.limits import breaks, floor_figure
from rai_tracker.evaluation.verdict import ColumnVerdict
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.reporting.verdict import ANSWERS, fairness_grounds, set_aside_sentence
from rai_tracker.wording import listed

STABLE = 0.75
"""Hennig's bound, from which a cluster is stable."""
MOST_NAMED = 3


class Answer(NamedTuple):
    question: str
    tone: Literal["good", "bad", "caution", "neutral"]
    verdict: str
    detail: str
    decision: str = ""
    """What it leaves the reader to decide."""


def answers(subject: Subject) -> list[Answer]:
    if not subject.has_model:
        return [_policy(subject)] if subject.policy else []
    return [*_fairness(subject), _reading(subject), _gaps(subject), _stability(subject), _policy(subject)]


def _fairness(subject: Subject) -> Iterator[Answer]:
    if not (columns := subject.evaluation.verdict.columns):
        yield Answer(
            "Is it fair?",
            "caution",
            "Not tested",
            "No column was marked as sensitive, so nothing here says whether groups are treated alike.",
            "Whether to go on without any check of fairness, or to ask for one.",
        )
    for name, column in columns.items():
        yield _fair_by(subject, name, column)


def _fair_by(subject: Subject, name: str, column: ColumnVerdict) -> Answer:
    grounds = fairness_grounds(name, column, subject.evaluation.verdict.bar)
    skews = [finding.message for finding in subject.findings("group_disparity") if finding.details["column"] == name]
    detail = [f"{grounds}." if column.skewed_small_groups else f"{grounds[0].upper()}{grounds[1:]}.", *skews]
    decisions = {
        "no": f"Whether placing people unevenly by {name} is justified.",
        "too_few_rows": f"Whether to accept a gap by {name} that these rows can neither prove nor rule out.",
        "not_tested": f"Whether to go on without a check of fairness by {name}.",
    }
    return Answer(
        f"Is it fair by {name}?",
        "good" if column.answer == "yes" else "bad" if column.answer == "no" else "caution",
        ANSWERS[column.answer],
        " ".join(filter(None, [*detail, set_aside_sentence(subject.evaluation)])),
        decisions.get(column.answer, ""),
    )


def _reading(subject: Subject) -> Answer:
    evaluation, columns = subject.evaluation, subject.setup.sensitive
    named = " or ".join(columns) if 0 < len(columns) <= MOST_NAMED else "a sensitive column"
    question = f"Does it read {named} to place people?"
    if evaluation.uses_sensitive:
        detail = "It needs each person's group, which may be unlawful, as in lending, hiring or insurance."
        return Answer(question, "bad", "Yes", detail, f"Whether it is lawful, in your use, to place people by {named}.")
    if evaluation.is_bare_labels:
        return Answer(question, "caution", "Not known", "The segments were made elsewhere, and only scored here.")
    if not columns:
        return Answer(question, "caution", "Not known", "No column was marked as sensitive, so any may have been used.")
    revealed = [str(f.details["column"]) for f in subject.findings("proxy") if "column" in f.details]
    proxy = f" Other columns partly reveal {listed(revealed, MOST_NAMED)}." * bool(revealed)
    if evaluation.fitted_with_sensitive:
        detail = f"It does not need a person's group, but the groups were used in building it.{proxy}"
        return Answer(
            question,
            "caution",
            "Only when it was built",
            detail,
            f"Whether it is lawful, in your use, to build a model with {named}.",
        )
    return Answer(question, "good", "No", f"It does not need a person's group.{proxy}")


def _gaps(subject: Subject) -> Answer:
    question, evaluation = "Are the segments natural?", subject.evaluation
    natural, count = (subject.sweep or subject.run).natural, len(evaluation.sizes)
    choice = f"Whether {count} is a useful number of segments: the data does not dictate it." * (
        evaluation.drift is None
    )
    if subject.findings("no_structure"):
        detail = "They are no tighter than segments of the same columns shuffled at random."
        return Answer(
            question,
            "bad",
            "No, they may not be real",
            detail,
            "Whether segments that are no better than arbitrary are of any use.",
        )
    tested = [segment for segment in evaluation.segments if segment.set_apart is not None]
    apart = [cluster_title(segment.cluster) for segment in tested if segment.set_apart]
    if tested and len(apart) == len(tested):
        return Answer(question, "good", "Yes", "A gap in the data separates each one from the others.")
    if natural is not None and natural.clusters > 1:
        found = f"The data has {natural.clusters} natural segments, with gaps between them."
        if subject.merges_segments or count < natural.clusters:
            decision = "Whether to accept segments that merge people whom the data sets apart."
            return Answer(question, "caution", "No, it merges some", found, decision)
        if tested or count > natural.clusters:
            stands = f" Only {listed(apart, MOST_NAMED)} {'stands' if len(apart) == 1 else 'stand'} apart." * bool(
                apart
            )
            return Answer(
                question, "neutral", "Partly", f"{found} This model also cuts where there is no gap.{stands}", choice
            )
        return Answer(question, "neutral", "Not tested", f"{found} This model was not tested against them.")
    if apart:
        return Answer(
            question,
            "neutral",
            "Partly",
            f"A gap sets {listed(apart, MOST_NAMED)} apart. The others are cuts through one population.",
            choice,
        )
    if natural is None and not tested:
        return Answer(question, "neutral", "Not tested", "This run did not look for gaps between them.")
    detail = "No gap was found: they divide one population, which is usual and can still be useful."
    return Answer(question, "neutral", "No, they are cuts", detail, choice)


def _stability(subject: Subject) -> Answer:
    question, evaluation = "Are they stable?", subject.evaluation
    if isinstance(figure := floor_figure(evaluation, "cluster_stability"), str):
        return Answer(question, "neutral", "Not tested", "This model was not built again on resampled rows.")
    least = subject.setup.config["findings"].get("min_stability", FindingSettings.min_stability)
    when = "When it was fitted, the" if evaluation.score_of("cluster_stability") is None else "The"
    detail = (
        f"{when} weakest segment came back at {subject.figure('cluster_stability', figure.value)} out of 1 on "
        f"resampled rows; {max(STABLE, least):g} is stable, and under {least:g} is not."
    )
    if breaks("at_least", figure.value, least):
        shaky = [
            cluster_title(c) for finding in subject.findings("unstable_cluster") for c in finding.details["clusters"]
        ]
        decision = f"Whether to act on {listed(shaky, MOST_NAMED) or 'a segment'}, which another sample may not show."
        return Answer(question, "bad", "No", detail, decision)
    if breaks("at_least", figure.value, STABLE):
        return Answer(question, "neutral", "Fairly", detail)
    return Answer(question, "good", "Yes", detail)


def _policy(subject: Subject) -> Answer:
    question = "Does it meet the policy?"
    if subject.policy is None or subject.checks is None:
        return Answer(question, "neutral", "No policy was given", "It was not checked against any team's rules.")
    checks = subject.checks.checks
    if subject.checks.passed:
        return Answer(
            question,
            "good",
            "Yes",
            f"It passes {'all ' * (len(checks) > 1)}{counted(len(checks), 'check')} of {subject.policy.name}.",
        )
    broken = [check.message for check in checks if not check.passed]
    more = f"; and {len(broken) - MOST_NAMED} more" * (len(broken) > MOST_NAMED)
    count = f"{len(broken)} of {counted(len(checks), 'check')}"
    detail = f"It fails {count} of {subject.policy.name}: {'; '.join(broken[:MOST_NAMED]).rstrip('.')}{more}."
    return Answer(question, "bad", "No", detail)
