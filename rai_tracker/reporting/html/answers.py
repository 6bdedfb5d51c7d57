"""The questions of the report's first screen, each answered in plain words."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from rai_tracker.description.records import cluster_title
from rai_tracker.errors import counted
from rai_tracker.evaluation.limits import breaks, limited_score
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.reporting.verdict import FOUR_FIFTHS
from rai_tracker.wording import listed

UNSTABLE, STABLE = 0.6, 0.75
"""Hennig's bounds on a cluster's stability."""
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


def impacts(subject: Subject) -> dict[str, float | None]:
    """Disparate impact by sensitive column; None for one that could not be audited."""
    measured = subject.evaluation.by_column.get("disparate_impact", {})
    columns = [*(subject.setup.sensitive if subject.setup else ()), *measured]
    return {column: measured[column].score if column in measured else None for column in columns}


def is_fair(impact: float) -> bool:
    return not breaks("at_least", impact, FOUR_FIFTHS)


def _fairness(subject: Subject) -> Iterator[Answer]:
    if not (by_column := impacts(subject)):
        yield Answer(
            "Is it fair?",
            "caution",
            "Not tested",
            "No column was marked as sensitive, so nothing here says whether groups are treated alike.",
            "Whether to go on without any check of fairness, or to ask for one.",
        )
    for column, impact in by_column.items():
        yield _fair_by(subject, column, impact)


def _fair_by(subject: Subject, column: str, impact: float | None) -> Answer:
    question = f"Is it fair by {column}?"
    if impact is None:
        decision = f"Whether to go on without a check of fairness by {column}."
        return Answer(question, "caution", "Not tested", "It has no two groups large enough to compare.", decision)
    ratio = f"Its ratio is {subject.figure('disparate_impact', impact)}"
    if is_fair(impact):
        small = [f for f in subject.findings("small_groups") if f.details.get("column") == column]
        caveat = " Groups too small to compare are left out." * bool(small)
        return Answer(
            question, "good", "Yes", f"It meets the four-fifths rule. {ratio}; the rule asks for 0.80.{caveat}"
        )
    detail = f"It fails the four-fifths rule. {ratio}; the rule asks for 0.80."
    if found := [f for f in subject.findings("group_disparity") if f.details.get("column") == column]:
        example = found[0].message.partition(f" By {column}, ")[0]
        return Answer(
            question, "bad", "No", f"{detail} {example}", f"Whether placing people unevenly by {column} is justified."
        )
    threshold = subject.setup.config.get("findings", {}).get("rate_ratio", FOUR_FIFTHS) if subject.setup else 0
    if impact >= threshold:  # Then no test for chance was made.
        return Answer(question, "bad", "No", detail, f"Whether placing people unevenly by {column} is justified.")
    return Answer(
        question,
        "caution",
        "No, but it may be chance",
        f"{detail} With groups of this size chance could explain that, which is no proof of fairness.",
        f"Whether to accept a gap by {column} that these rows can neither prove nor rule out.",
    )


def _reading(subject: Subject) -> Answer:
    evaluation, columns = subject.evaluation, list(impacts(subject))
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
    weakest = limited_score(evaluation, "cluster_stability")
    if weakest is None:
        return Answer(question, "neutral", "Not tested", "This model was not built again on resampled rows.")
    when = "When it was fitted, the" if evaluation.score_of("cluster_stability") is None else "The"
    detail = (
        f"{when} weakest segment came back at {subject.figure('cluster_stability', weakest)} out of 1 on resampled "
        f"rows; {STABLE} is stable, and under {UNSTABLE} is not."
    )
    if not breaks("at_least", weakest, UNSTABLE):
        return Answer(
            question, *(("neutral", "Fairly") if breaks("at_least", weakest, STABLE) else ("good", "Yes")), detail
        )
    shaky = [
        cluster_title(s.cluster) for s in evaluation.segments if s.stability is not None and s.stability < UNSTABLE
    ]
    return Answer(
        question,
        "bad",
        "No",
        detail,
        f"Whether to act on {listed(shaky, MOST_NAMED) or 'a segment'}, which another sample may not show.",
    )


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
