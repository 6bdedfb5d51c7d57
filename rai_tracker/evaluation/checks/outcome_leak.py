"""Features that all but give an outcome away."""

import shlex
from collections.abc import Iterator

from rai_tracker.data.columns.leaks import MOST_ROWS, told_shares
from rai_tracker.evaluation.checks.contract import Found, NotTested, Stage, TableCase, check
from rai_tracker.wording import listed


@check("A column gives the outcome away", Stage.TABLE)
def outcome_leak(case: TableCase) -> Iterator[Found]:
    """One feature alone predicts an outcome, with an AUC of 0.98 or a rank correlation of 0.9.

    Leave that feature out with `--drop`.
    """
    dataset, settings = case.dataset, case.settings
    if not dataset.outcomes:
        raise NotTested("no column is named in --outcome")
    rows = dataset.drawn_rows(MOST_ROWS)
    table = dataset.table if rows is None else dataset.table.take(rows).reset_index(drop=True)
    features, bars = table[list(dataset.features)], (settings.leak_auc, settings.leak_correlation)
    leaks = {
        outcome: [name for name, share in told_shares(features, table[outcome], *bars).items() if share]
        for outcome in dataset.outcomes
    }
    if not (columns := list(dict.fromkeys(name for names in leaks.values() for name in names))):
        return
    claims = [
        f"{listed(names)} all but give{'s' * (len(names) == 1)} {outcome} away"
        for outcome, names in leaks.items()
        if names
    ]
    flags = " ".join(f"--drop {shlex.quote(name)}" for name in columns)
    details = {"columns": columns, "outcomes": [outcome for outcome, names in leaks.items() if names]}
    yield Found(f"{'; '.join(claims)}: {flags}", details)
