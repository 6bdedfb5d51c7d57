"""Renders the templates. Whatever they are given comes out as text, in HTML and in XML."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rai_tracker.reporting.figures import label, number, score
from rai_tracker.wording import rounded_down

# XML has no way to write most of these, and the direction overrides could reorder the figures beside a name.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_RIGHTWARD = "\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
# A name in a right-to-left script: its words with the digits among them, but never a comma or a comparison.
_RIGHT_TO_LEFT = re.compile(rf"([{_RIGHTWARD}](?:[\d _.\-\u200c\u200d]*[{_RIGHTWARD}])*[\d_]*)")


def writable(text: str) -> str:
    return _UNWRITABLE.sub("\ufffd", text)


def one_line(text: str) -> str:
    return " ".join(writable(text).split())


def marked_left_to_right(text: str) -> str:
    """Where there is no `bdi`: marks that stop a right-to-left name from turning `x <= -120` into `120- => x`."""
    return _RIGHT_TO_LEFT.sub("\u200e\\1\u200e", text)


def _isolated(value: object) -> object:
    """Users' names stand inside sentences and rules, so every text is searched for them. `|e` opts out."""
    if not isinstance(value, str) or isinstance(value, Markup) or value.isascii():
        return value
    parts = _RIGHT_TO_LEFT.split(value)
    return Markup().join(_name(part) if at % 2 else part for at, part in enumerate(parts))


def _name(text: str) -> Markup:
    return Markup("<bdi>{}</bdi>").format(text)


_TEMPLATES = Environment(
    loader=PackageLoader("rai_tracker.reporting"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    finalize=_isolated,
)
_TEMPLATES.filters.update(label=label, name=_name, number=number, score=score, rounded_down=rounded_down)


def render(template: str, /, **values: Any) -> Markup:
    return Markup(writable(_TEMPLATES.get_template(template).render(**values)))
