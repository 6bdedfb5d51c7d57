"""What is clustered, and what was done to the table unasked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rai_tracker.data.settings import SURVEY_WEIGHT, Choice
from rai_tracker.store.runs import Setup
from rai_tracker.wording import listed, shortened

_MOST_NAMES = 3
_MOST_FEATURES = 5


def table_lines(setup: Setup) -> Iterator[str]:
    names = [column.name for column in setup.columns if column.role == "feature"]
    features = [shortened(name, among=names) for name in names]
    clustered = listed(features) if len(features) <= _MOST_FEATURES else f"{len(features):,} columns"
    audits = ", ".join(setup.sensitive) or "no column"
    people = people_phrase(setup.rows, setup.people, setup.unanswered_rows, setup.preparation)
    yield f"{setup.source}: {people}; clustering on {clustered}; auditing {audits}"
    yield from preparation_lines(setup.preparation)


def people_phrase(rows: int, people: int | None, unanswered: int, choices: Sequence[Choice]) -> str:
    is_log = any(choice.action == "per" for choice in choices)
    left_over = "rows have no person or no value" if is_log else "answered nothing"
    counted = f"{rows:,} people" if people == rows else f"{rows:,} rows" + (f" of {people:,} people" if people else "")
    return counted + f" ({unanswered:,} more {left_over})" * bool(unanswered)


def preparation_lines(choices: Sequence[Choice]) -> Iterator[str]:
    by_action: dict[str, list[Choice]] = defaultdict(list)
    for choice in choices:
        by_action[choice.action].append(choice)
    parts = []
    for choice in by_action["per"]:
        what = (
            "made one row of each" if choice.values == ("person",) else "clustered the rows, and judged by one of each"
        )
        parts.append(f"{what} {choice.column} ({choice.reason})")
    if left_out := by_action["left_out"]:
        reasons = dict.fromkeys(choice.reason for choice in left_out)
        parts.append("left out " + listed([f"{_names([c for c in left_out if c.reason == r])} ({r})" for r in reasons]))
        if SURVEY_WEIGHT in reasons:
            parts[-1] += ", so the figures are unweighted"
    if missing := by_action["missing"]:
        codes = list(dict.fromkeys(code for choice in missing for code in choice.values))
        parts.append(f"read {listed(codes, 4)} as no answer in {_names(missing)}")
    for action, wording in {
        "ordered": "put the answers of {} in order",
        "split": "made a yes/no column of each option of {}",
        "seconds": "read {} as seconds",
        "dates": "read the numbers of {} as dates",
        "merged": "merged spellings in {}",
        "codes": "read the codes in {} as categories",
        "audited": "set {} apart to audit",
        "log": "took the log of {}",
        "clip": "clipped extremes in {}",
        "weighted": "lowered the weight of {}, which repeat each other",
    }.items():
        if by_action[action]:
            parts.append(wording.format(_names(by_action[action])))
    if parts:
        yield f"Prepared: {'; '.join(parts)}. --as-is undoes this."


def _names(choices: Sequence[Choice]) -> str:
    names = [shortened(choice.column or "", 30) for choice in choices]
    return listed(names) if len(names) <= _MOST_NAMES else f"{len(names)} columns"
