"""The Markdown at the head of a run's MLflow page, which folds after about four lines."""

import re

from rai_tracker.evaluation.description import cluster_title
from rai_tracker.reporting import verdict
from rai_tracker.reporting.markup import one_line
from rai_tracker.store.runs import Run

MOST_BYTES = 4900
MOST_SENTENCE_BYTES = 1200
MOST_RULES = 6
# What Markdown or its GitHub dialect could read as markup, a link, a mention or an emoji.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~#@$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def run_note(run: Run) -> str:
    evaluation, outcome = run.evaluation, run.outcome
    aspects = evaluation and verdict.aspects_sentence(evaluation)
    opening = f"**{_as_text(verdict.headline(run))}** {aspects or ''}".strip()
    warnings = [
        f"- **{_as_text(v.limit)}**: {_as_text(v.message)}" for v in (evaluation.violations if evaluation else [])
    ]
    warnings += [f"- **{_as_text(f.code)}**: {_as_text(f.message)}" for f in verdict.all_findings(run)]
    advice = _paragraphs(
        verdict.unproven_disparity_sentence(run),
        evaluation and verdict.sensitive_use_sentence(evaluation),
        outcome and verdict.fair_alternative_sentence(outcome),
        outcome and verdict.blind_alternative_sentence(outcome),
    )
    rules = list(verdict.main_rules(run).items())[:MOST_RULES]
    details = _paragraphs(
        aspects and verdict.PRIVACY_CAVEAT,
        outcome and verdict.ties_sentence(outcome),
        outcome and verdict.trials_sentence(outcome),
        *(f"{cluster_title(cluster)}, mainly: {text}" for cluster, text in rules),
    )
    # The verdict and the advice are always kept, so a long list of findings cannot push them out.
    kept = _within(warnings, MOST_BYTES - _size([opening, *advice]) - 100)
    if len(kept) < len(warnings):
        kept.append(f"- And {len(warnings) - len(kept)} more, in evaluation.json.")
    blocks = [opening, *filter(None, ["\n".join(kept)]), *advice]
    return "\n\n".join(blocks + _within(details, MOST_BYTES - _size(blocks)))


def _as_text(text: str) -> str:
    """Character references are the one escape that every Markdown dialect honours."""
    pieces = [_MARKUP.sub(lambda match: f"&#{ord(match[0])};", word) for word in one_line(text).split(" ")]
    kept = _within(pieces, MOST_SENTENCE_BYTES)
    return " ".join(kept + ["…"] * (len(kept) < len(pieces)))


def _paragraphs(*sentences: object) -> list[str]:
    return [_as_text(sentence) for sentence in sentences if isinstance(sentence, str)]


def _size(blocks: list[str]) -> int:
    return sum(len(block.encode()) + 2 for block in blocks)


def _within(blocks: list[str], room: int) -> list[str]:
    for count, block in enumerate(blocks):
        if (room := room - _size([block])) < 0:
            return blocks[:count]
    return blocks[:]
