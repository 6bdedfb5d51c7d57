"""Renders the templates. Whatever they are given comes out as text, in HTML and in XML."""

import re
from collections.abc import Iterable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from rai_tracker.reporting.figures import capitalised, label, number
from rai_tracker.wording import percent

# XML has no way to write most of these, and the direction overrides could reorder the figures beside a name.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_RIGHTWARD = "\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
_WORDS = rf"[{_RIGHTWARD}](?:[\d _.\-\u200c\u200d]*[{_RIGHTWARD}])*[\d_]*(?: (?:19|20)\d\d\b)?"
# A name in a right-to-left script, with its digits, its year and its words in brackets, but no comma or comparison.
_RIGHT_TO_LEFT = re.compile(rf"({_WORDS}(?: ?\({_WORDS}\)(?: {_WORDS})?)*)")


def writable(text: str) -> str:
    return _UNWRITABLE.sub("\ufffd", text)


def one_line(text: str) -> str:
    return " ".join(writable(text).split())


def marked_left_to_right(text: str) -> str:
    """Where there is no `bdi`: marks that stop a right-to-left name from turning `x <= -120` into `120- => x`."""
    return _RIGHT_TO_LEFT.sub("\u200e\\1\u200e", text)


@pass_context
def _isolated(context: Context, value: object) -> object:
    """Users' names stand inside sentences and rules, so every text is searched for them. `|e` opts out."""
    if not isinstance(value, str) or isinstance(value, Markup) or value.isascii():
        return value
    parts = context["rightward_names"].split(value)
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
_TEMPLATES.filters.update(capitalised=capitalised, label=label, name=_name, number=number, percent=percent)


def load_templates() -> None:
    for name in _TEMPLATES.list_templates():
        _TEMPLATES.get_template(name)


def render(template: str, /, names: Iterable[str] = (), **values: Any) -> Markup:
    """Each of the `names` keeps its own direction as a whole, whatever signs it holds."""
    known = sorted({name for name in names if _RIGHT_TO_LEFT.search(name)}, key=len, reverse=True)
    whole = [rf"{re.escape(name)}(?![{_RIGHTWARD}])" for name in known]
    pattern = re.compile(f"({'|'.join([*whole, _RIGHT_TO_LEFT.pattern[1:-1]])})")
    return Markup(writable(_TEMPLATES.get_template(template).render(rightward_names=pattern, **values)))
