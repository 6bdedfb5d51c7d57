"""Renders the templates. Whatever they are given comes out as text, in HTML and in XML."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rai_tracker.reporting.figures import label, number, score

# XML has no way to write most of these, and the direction overrides could reorder the figures beside a name.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def writable(text: str) -> str:
    return _UNWRITABLE.sub("\ufffd", text)


def one_line(text: str) -> str:
    return " ".join(writable(text).split())


_TEMPLATES = Environment(
    loader=PackageLoader("rai_tracker.reporting"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(label=label, number=number, score=score)


def render(template: str, /, **values: Any) -> Markup:
    return Markup(writable(_TEMPLATES.get_template(template).render(**values)))
