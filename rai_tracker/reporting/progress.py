"""The sentences on how a run stands against the model before it."""

from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting.figures import label, score_of
from rai_tracker.store.progress import Against, Progress
from rai_tracker.store.runs import Run
from rai_tracker.wording import listed, percent

_FIGURES = {"cluster_stability": "stability", "rule_accuracy": "the rules' mean recall"}
_VERDICTS = {"same": "within noise", "unsure": "noise unknown", "rejected": "does not count"}


def against_sentence(run: Run) -> str | None:
    """None for an experiment's first run, and under `--against none`."""
    return progress_sentence(run.progress)


def progress_sentence(progress: Progress | None) -> str | None:
    if progress is None or progress.since is None:
        return None
    if progress.against is None:
        return f'Not compared with "{progress.since}". {progress.reason or ""}'.strip()
    return verdict_sentence(progress.against)


def verdict_sentence(against: Against) -> str:
    name, change = f'"{against.name}"', signed(against.change)
    return {
        "better": f"Better than {name} on this table: {change}.",
        "worse": f"Worse than {name} on this table: {change}.",
        "same": f"Level with {name} on this table: {change}, within the noise.",
        "unsure": f"Against {name} on this table: {change}, which may be noise, as neither was measured twice.",
        "trade": f"A trade with {name} on this table: {change} for {traded_for(against)}.",
        "rejected": f"Against {name} on this table: {change}, which does not count outside the limits.",
    }[against.verdict]


def traded_for(against: Against) -> str:
    return listed(against.traded_for).replace("_", " ")


def verdict_cell(against: Against) -> str:
    """For a narrow column."""
    return f"{signed(against.change)} {_VERDICTS.get(against.verdict, against.verdict)}"


def signed(change: float) -> str:
    return f"{round(change, 2) + 0:+.2f}"


def changes_text(progress: Progress) -> str:
    return "; ".join(progress.changes) or "nothing"


def ruler_free_sentence(against: Against, newer: Evaluation) -> str | None:
    """The newer model was fitted for the ruler, so these stand beside the score."""
    moves = [
        f"{_FIGURES.get(key, label(key))} {figure_text(key, pair.before)} to {figure_text(key, pair.after)}"
        for key, pair in against.figures.items()
        if figure_text(key, pair.before) != figure_text(key, pair.after)
    ]
    if len(against.cluster_sizes) != len(newer.sizes):
        moves.append(f"{len(against.cluster_sizes)} to {len(newer.sizes)} clusters")
    if against.kept_share is not None:
        moves.append(f"{percent(against.kept_share)} of rows stay in their segment")
    for word, codes in (("now", against.findings_gained), ("no more", against.findings_lost)):
        moves += [f"{word} {listed(codes, 3)}"] if codes else []
    text = "; ".join(moves)
    return f"{text[0].upper()}{text[1:]}." if text else None


def figure_text(key: str, value: float) -> str:
    """For a figure that is held to no floor of its own."""
    return score_of(key, value, {})
