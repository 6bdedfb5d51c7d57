"""Results go to stdout; progress and notes go to stderr."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from rai_tracker.api.request import Request


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", text)


def show(request: Request, document: Callable[[], Any], lines: Callable[[], Iterable[str]]) -> None:
    from rai_tracker.reporting.documents import json_text

    as_json = request.settings.output.as_json
    print(json_text(document()) if as_json else printable("\n".join(lines())), flush=True)
