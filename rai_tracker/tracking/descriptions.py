"""Our text in a description that people also write in. Theirs is never overwritten.

Our text ends in a comment with its length and digest, so a later command on any machine can tell whether it is intact.
"""

import re

from rai_tracker.evaluation.identity import digest

MOST_BYTES = 5_000
"""What an older server takes in a tag."""
_SIGNATURE = re.compile(r"\n\n<!-- rai-tracker (\d+) (\w+) -->")


def rewritten(current: str, text: str, *, is_new: bool) -> str:
    """The description with `text` in place of what we wrote before.

    Where ours was edited, the edited text stays, below the new one. Where ours was removed, it stays away. `is_new`
    says that ours was never there.
    """
    signed, signatures = f"{text}\n\n<!-- rai-tracker {len(text)} {_digest(text)} -->", _SIGNATURE.finditer(current)
    wanted = "\n\n".join(filter(None, [signed, current])) if is_new or not current.strip() else current
    for found in signatures:
        start = found.start() - int(found[1])
        if start >= 0 and _digest(current[start : found.start()]) == found[2]:
            wanted = current[:start] + signed + current[found.end() :]
            break
        wanted = current if _digest(text) in current else f"{signed}\n\n{current}"
    return wanted if len(wanted.encode()) <= MOST_BYTES else current


def _digest(text: str) -> str:
    return digest(text)[:8]
