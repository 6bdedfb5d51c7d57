"""A model's segments and findings, as the terminal shows them."""

from collections.abc import Iterator, Sequence
from itertools import islice

from rai_tracker.description.records import Description
from rai_tracker.description.small_cells import telling_value
from rai_tracker.evaluation.record import Evaluation, Finding, Segment
from rai_tracker.reporting.figures import ABSENT, group_outcome, number, score_text
from rai_tracker.reporting.terminal.table import aligned, wrapped
from rai_tracker.wording import percent, shortened, with_short_names

_MOST_OUTCOMES = 3
_DEEPEST_INDENT, _PIPED_WIDTH = 70, 120


def segment_lines(evaluation: Evaluation, description: Description | None) -> list[str]:
    """The last column is not cut, as it is the one to read."""
    if not (segments := evaluation.segments):
        return aligned([["", "rows"], *([cluster, f"{rows:,}"] for cluster, rows in evaluation.sizes.items())])
    columns = {"": [str(segment.cluster) for segment in segments], "people": [f"{s.rows:,}" for s in segments]}
    if any(segment.stability is not None for segment in segments):
        columns["stability"] = [score_text("cluster_stability", segment.stability) for segment in segments]
    if len({segment.set_apart for segment in segments} - {None}) > 1:
        columns["gap"] = [{True: "yes", False: "no", None: ABSENT}[segment.set_apart] for segment in segments]
    columns |= islice(_outcome_columns(description, segments) if description else (), _MOST_OUTCOMES)
    columns |= _group_columns(evaluation)
    heads = aligned([[*columns, "|"], *([*row, "|"] for row in zip(*columns.values(), strict=True))])
    who = ["who", *(" ".join(f"{f'{s.name}: ' if s.name else ''}{s.description}".split()) for s in segments)]
    names = [profile.column for profile in description.profiles] if description else []
    lines = []
    for head, text in zip(heads, who, strict=True):
        words = with_short_names(text, names)
        if len(head) <= _DEEPEST_INDENT:
            first, *rest = wrapped(words, indent=" " * (len(head) - 1), hanging="", piped_width=_PIPED_WIDTH) or [""]
            lines += [head[:-1] + first.lstrip(), *rest]
        else:  # Beside so many figures, the words would be a narrow strip.
            lines += [head[:-1].rstrip(), *wrapped(words, indent=" " * 5) * (text is not who[0])]
    return lines + [f"  and {evaluation.noise_rows:,} rows of noise"] * bool(evaluation.noise_rows)


def _outcome_columns(description: Description, segments: Sequence[Segment]) -> Iterator[tuple[str, list[str]]]:
    for table in description.outcome_counts:
        label = table.labels[telling_value(description, table)[0]]
        shares = [found[label] for segment in segments if isinstance(found := segment.outcomes[table.column], dict)]
        heading = f"{shortened(table.column, 20)}={shortened(label, 20)}"
        yield heading, [share if isinstance(share, str) else percent(share) for share in shares]
    for profile in description.outcome_means:
        yield shortened(profile.column, 20), [number(segment.outcomes[profile.column]) for segment in segments]


def _group_columns(evaluation: Evaluation) -> dict[str, list[str]]:
    """Where groups are placed unevenly, the outcome for each of them. More than one by two is left to the report."""
    unfair = next((name for name, column in evaluation.verdict.columns.items() if column.answer == "no"), None)
    outcome, groups = next(iter(evaluation.segments[0].outcomes_by_group.items()), ("", {}))
    shown = [group for group in groups if group.startswith((f"{unfair}=", f"{unfair} <", f"{unfair} >"))]
    return {
        f"if {shortened(group, 20)}": [group_outcome(segment, outcome, group) for segment in evaluation.segments]
        for group in shown
        if len(shown) == 2 and len(evaluation.segments[0].outcomes) == 1
    }


def finding_lines(findings: Sequence[Finding]) -> Iterator[str]:
    """One line for each kind. That no gap was found is in the opening lines, and sampling is nothing to act on."""
    for code in dict.fromkeys(finding.code for finding in findings if finding.code not in ("no_gaps", "sampled")):
        yield f"! {' '.join(finding.message for finding in findings if finding.code == code)}"
