"""Numbers that look like a code for "no answer", which would otherwise make a cluster of their own."""

from collections.abc import Iterator

from rai_tracker.data.columns.codes import possible_codes
from rai_tracker.data.columns.values import words_flag
from rai_tracker.description.small_cells import SMALLEST_SHOWN
from rai_tracker.evaluation.checks.contract import Found, Stage, TableCase, check
from rai_tracker.wording import listed


@check("Some numbers look like codes for no answer", Stage.TABLE)
def coded_missing(case: TableCase) -> Iterator[Found]:
    """A value such as 999 lies far from the others, and may stand for "no answer".

    If it does, add `--missing COL=999`.
    """
    found = {
        name: codes
        for name, column in case.dataset.table.items()
        if column.dtype.kind == "f" and (codes := possible_codes(column.to_numpy()))
    }
    if not found:
        return
    # A value that few people have is theirs, whatever it looks like.
    shown = {name: [code for code, rows in codes.items() if rows >= SMALLEST_SHOWN] for name, codes in found.items()}
    where = [f"{name} has {listed(codes) or 'a few values'}" for name, codes in shown.items()]
    flags = " ".join(words_flag("--missing", name, codes or ["CODE"]) for name, codes in list(shown.items())[:8])
    message = (
        f'{listed(where)} far from all other values, like a code for "no answer", which pulls the clusters to itself. '
        f"If it is one, add {flags}"
    )
    yield Found(message, {"columns": list(found), "codes": shown})
