"""The Markdown at the head of a run's or an experiment's MLflow page, which folds after about four lines."""

import re
from collections.abc import Mapping, Sequence

from rai_tracker.description.records import cluster_title
from rai_tracker.errors import counted
from rai_tracker.reporting import reasons, verdict
from rai_tracker.reporting.html.report import Step
from rai_tracker.reporting.markup import one_line
from rai_tracker.reporting.progress import progress_sentence
from rai_tracker.store.runs import Run, outcome_of

MOST_BYTES = 2_500
"""Half of what an older server takes, so that people have room for their own words."""
MOST_SENTENCE_BYTES = 600
NOT_TESTED = "Not tested for structure or stability, so it may lack findings."
# What Markdown or its GitHub dialect could read as markup, a link, a mention or an emoji.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~#@$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def run_note(run: Run, links: Mapping[str, str] = {}) -> str:
    """`links` are addresses by their text."""
    evaluation, outcome = run.evaluation, outcome_of(run)
    is_untested = run.kind == "trial" and evaluation and evaluation.status == "ok" and not reasons.is_tested(evaluation)
    sentences = (
        verdict.fairness_sentence(evaluation) if evaluation else None,
        reasons.fair_alternative_sentence(outcome) if outcome else None,
        reasons.blind_alternative_sentence(outcome) if outcome else None,
        NOT_TESTED if is_untested else None,
        progress_sentence(run.progress),
    )
    blocks = [f"**{_as_text(verdict.headline(run))}** {_anchors(links)}".strip()]
    blocks += map(_as_text, filter(None, sentences))
    names = evaluation.segment_names if evaluation else {}
    segments = [f"{cluster_title(cluster, names)}: {text}" for cluster, text in verdict.who(run).items()]
    warnings = [f"{v.limit}: {v.message}" for v in (evaluation.violations if evaluation else [])]
    warnings += [f"{finding.code}: {finding.message}" for finding in verdict.all_findings(run)]
    for kind, texts, share in (("segment", segments, 0.6), ("finding", warnings, 1)):
        lines = [f"- {_as_text(text)}" for text in texts]
        kept = _within(lines, int(share * (MOST_BYTES - _size(blocks))) - 80)
        if rest := len(lines) - len(kept):
            kept.append(f"- {counted(rest, f'more {kind}')}: see the run's artifacts.")
        blocks += [f"{kind.capitalize()}s:\n\n" + "\n".join(kept)] * bool(kept)
    return "\n\n".join(blocks)


def version_note(run: Run) -> str:
    """A registered version's page does not otherwise say where it came from."""
    table = f"{run.setup.source} ({counted(run.setup.rows, 'row')})"
    return f"{_as_text(f'From {run.name} in the experiment {run.experiment}, on {table}.')}\n\n{run_note(run)}"


def experiment_note(steps: Sequence[tuple[Step, Mapping[str, str]]]) -> str:
    """The latest winner, and any later run, each with its links. The home page shows the first words unrendered."""
    lines = []
    for step, links in steps:
        result = f"{step.model}, RAI score {step.score}" if step.model else step.score
        text = f"Latest {'winner' if step.is_winner else 'run'}: {result} ({step.name}, {step.time:%Y-%m-%d %H:%M %Z})."
        lines.append(f"{_as_text(text)} **{_anchors(links)}**")
    return "\n\n".join(lines)


def _anchors(links: Mapping[str, str]) -> str:
    return " · ".join(f"[{_as_text(text)}]({address})" for text, address in links.items())


def _as_text(text: str) -> str:
    """Character references are the one escape that every Markdown dialect honours."""
    pieces = [_MARKUP.sub(lambda match: f"&#{ord(match[0])};", word) for word in one_line(text).split(" ")]
    kept = _within(pieces, MOST_SENTENCE_BYTES)
    return " ".join(kept + ["…"] * (len(kept) < len(pieces)))


def _size(blocks: list[str]) -> int:
    return sum(len(block.encode()) + 2 for block in blocks)


def _within(blocks: list[str], room: int) -> list[str]:
    for count, block in enumerate(blocks):
        if (room := room - _size([block])) < 0:
            return blocks[:count]
    return blocks[:]
