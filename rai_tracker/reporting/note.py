"""The Markdown at the head of a run's MLflow page, which folds after about four lines."""

import re
from collections.abc import Mapping

from rai_tracker.description.records import cluster_title
from rai_tracker.reporting import verdict
from rai_tracker.reporting.markup import one_line
from rai_tracker.reporting.progress import against_sentence, changes_text, ruler_free_sentence
from rai_tracker.reporting.reasons import (
    is_tested,
    natural_sentence,
    place_sentence,
    segment_text,
    settings_sentence,
    top_sentence,
    why_sentence,
)
from rai_tracker.reporting.standings import Place
from rai_tracker.store.runs import Run, outcome_of

MOST_BYTES = 4900
MOST_SENTENCE_BYTES = 1200
MOST_RULES = 6
NOT_TESTED = "Not tested for structure or stability, so it may lack findings."
# What Markdown or its GitHub dialect could read as markup, a link, a mention or an emoji.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~#@$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def run_note(run: Run, links: Mapping[str, str] | None = None, place: Place | None = None) -> str:
    """`links` are addresses by their text. `place` is a trial's, once its sweep has finished."""
    evaluation, outcome, progress = run.evaluation, outcome_of(run), run.progress
    aspects = evaluation and verdict.aspects_sentence(evaluation)
    untested = run.kind == "trial" and evaluation and evaluation.status == "ok" and not is_tested(evaluation)
    standing = _paragraphs(
        place and evaluation and place_sentence(place, evaluation), untested and NOT_TESTED, against_sentence(run)
    )
    anchors = " · ".join(f"[{_as_text(text)}]({address})" for text, address in (links or {}).items())
    opening = " ".join(filter(None, [f"**{_as_text(verdict.headline(run))}**", *standing, anchors]))
    reasons = " ".join(
        _paragraphs(
            outcome and why_sentence(outcome), outcome and top_sentence(outcome), natural_sentence(run), aspects
        )
    )
    warnings = [
        f"- **{_as_text(v.limit)}**: {_as_text(v.message)}" for v in (evaluation.violations if evaluation else [])
    ]
    warnings += [f"- **{_as_text(f.code)}**: {_as_text(f.message)}" for f in verdict.all_findings(run)]
    advice = _paragraphs(
        evaluation and verdict.fairness_sentence(evaluation),
        outcome and verdict.fair_alternative_sentence(outcome),
        outcome and verdict.blind_alternative_sentence(outcome),
    )
    described = [f"Cluster {segment_text(segment)}" for segment in (evaluation.segments if evaluation else [])]
    rules = (f"{cluster_title(cluster)}, mainly: {text}" for cluster, text in verdict.main_rules(run).items())
    details = _paragraphs(
        aspects and verdict.PRIVACY_CAVEAT,
        progress and progress.since and f"Changed since {progress.since}: {changes_text(progress)}.",
        progress and progress.against and evaluation and ruler_free_sentence(progress.against, evaluation),
        outcome and outcome.best and settings_sentence(outcome),
        outcome and verdict.ties_sentence(outcome),
        outcome and verdict.trials_sentence(outcome),
        *(described or list(rules))[:MOST_RULES],
    )
    # The verdict and the advice are always kept, so a long list of findings cannot push them out.
    kept = _within(warnings, MOST_BYTES - _size([opening, reasons, *advice]) - 100)
    if len(kept) < len(warnings):
        kept.append(f"- And {len(warnings) - len(kept)} more, in evaluation.json.")
    blocks = [opening, *filter(None, [reasons, "\n".join(kept)]), *advice]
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
