"""The sentences on how a run stands against the model before it."""

from rai_tracker.errors import counted
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting.figures import capitalised, label, score, score_text
from rai_tracker.store.progress import Against, Progress
from rai_tracker.wording import listed, percent, rounded_down

_FIGURES = {"cluster_stability": "stability", "rule_accuracy": "the rules' mean recall"}
_MOVED = ("better", "worse")
_CELLS = {"same": "within noise", "rejected": "does not count"}
_OPENINGS = {
    "better": "Better than",
    "worse": "Worse than",
    "same": "Level with",
    "trade": "A trade with",
    "unsure": "Not shown to be better or worse than",
    "rejected": "Outside the limits, so it does not count against",
}


def progress_sentence(progress: Progress | None) -> str | None:
    """None for an experiment's first run, and under `--against none`."""
    if progress is None or progress.since is None:
        return None
    if progress.against is None:
        return f'Not compared with "{progress.since}". {progress.reason or ""}'.strip()
    return verdict_sentence(progress.against)


def verdict_sentence(against: Against) -> str:
    """With the two scores that it compares, which need not be the runs' own."""
    name, (ours, theirs) = f'"{against.name}"', _scores(against)
    pair = f"the same ({ours})" if ours == theirs and against.verdict in _MOVED else f"{ours} against {theirs}"
    has_drifted = "drift" in against.findings_gained
    if against.falls:
        return (
            f"Refit it: since its fit in {name}, {listed([*against.falls, *['the data has drifted'] * has_drifted])}."
        )
    if against.basis == "fit":
        drifted = " But the data has drifted, so refit it." * has_drifted
        opening = "It holds up against" if against.verdict == "same" else _OPENINGS["rejected"]
        return f"{opening} its own fit in {name}: it scores {pair}.{drifted}"
    scored = f"it scores {pair}"
    if against.columns:
        scored += f" on the {counted(len(against.columns), 'column')} that either uses"
    scored += ", which is within the noise" * (against.exceeds_noise is False and ours != theirs)
    moves = [f"is fairer by {_impacts(against, column)}" for column in against.fairer_by]
    moves += [f"is less fair by {_impacts(against, column)}" for column in against.less_fair_by]
    if not against.fairer_by and against.traded_for:
        moves.append(f"has {listed(against.traded_for).replace('_', ' ')}, as was asked")
    if (against.doubt or "").startswith("this model"):
        return f"No better than {name}: {against.doubt}, so it means little that {', and '.join([scored, *moves])}."
    if moves:
        scored += f"{', but' if against.verdict == 'trade' else ', and'} {', and '.join(moves)}"
    return f"{_OPENINGS[against.verdict]} {name}: {scored}{f', but {against.doubt}' * bool(against.doubt)}."


def _scores(against: Against) -> tuple[str, str]:
    """With a third decimal where two would hide a change that counts."""
    decimals = 3 if against.exceeds_noise is not False and score(against.own.rai) == score(against.rai) else 2
    return score(against.own.rai, decimals), score(against.rai, decimals)


def _impacts(against: Against, column: str) -> str:
    ours, theirs = (rounded_down(side.fairness.columns[column].expected) for side in (against.own, against))
    return f"{column} (disparate impact {ours} against {theirs})"


def verdict_cell(against: Against) -> str:
    """For a narrow column, where other scores stand beside it."""
    word = "refit" if against.falls else _CELLS.get(against.verdict, against.verdict)
    ours, theirs = _scores(against)
    if ours == theirs and against.verdict in _MOVED:
        return f"{word}: the same score, {ours}"
    return f"{word}: {theirs} to {ours}"


def changes_text(progress: Progress) -> str:
    return "; ".join(progress.changes) or "nothing"


def side_effects_sentence(against: Against, newer: Evaluation) -> str | None:
    """What else moved, of the figures that depend on no scoring."""
    moves = [
        f"{_FIGURES.get(key, label(key))} {score_text(key, pair.before)} to {score_text(key, pair.after)}"
        for key, pair in against.figures.items()
        if score_text(key, pair.before) != score_text(key, pair.after)
    ]
    if len(against.cluster_sizes) != len(newer.sizes):
        moves.append(f"{len(against.cluster_sizes)} to {len(newer.sizes)} clusters")
    if against.kept_share is not None:
        moves.append(f"{percent(against.kept_share)} of rows stay in their segment")
    for word, codes in (("now", against.findings_gained), ("no more", against.findings_lost)):
        moves += [f"{word} {listed(codes, 3)}"] if codes else []
    return capitalised(f"{'; '.join(moves)}.") if moves else None
