"""Results go to stdout; progress and notes go to stderr."""

import re
from collections.abc import Iterable
from typing import Any

from rai_tracker.api.request import Request


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", text)


def show(request: Request, document: Any, lines: Iterable[str]) -> None:
    if request.settings.output.as_json:
        from rai_tracker.reporting.documents import json_text

        print(json_text(document), flush=True)
    else:
        for line in lines:
            print(printable(line), flush=True)
