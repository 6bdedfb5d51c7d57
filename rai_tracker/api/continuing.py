"""A sweep that is continued keeps the settings that it had, though a later version has other defaults."""

from dataclasses import replace
from typing import Any

from rai_tracker.api.request import Request
from rai_tracker.config.schema import Settings


def prepared_as_begun(request: Request) -> Request:
    """The guesses follow from the table alone, so it is enough to know whether any were made."""
    sweep = request.store.sweep_named(request.settings.name)
    if sweep is None or not sweep.setup.config["data"]["as_is"] or request.settings.data.as_is:
        return request
    return replace(request, flags={**request.flags, "data.as_is": True})


def as_begun(request: Request) -> tuple[Settings, list[str]]:
    """The settings to search with, with the pick spelt out, and a note if they are not those of the request."""
    settings, notes = request.settings, []
    if (begun := _search_as_begun(request)) is not None:
        if settings.search.pick is None:
            settings = _searching(settings, pick=begun["pick"])
        if not begun["reference"]:
            settings = _searching(settings, reference=False)
        if not settings.algorithms and set(begun["algorithms"]) < set(settings.search.algorithms):
            added = ", ".join(name for name in settings.search.algorithms if name not in begun["algorithms"])
            notes = [f"{settings.name!r} was begun without {added}. A sweep under another --name tries them."]
            settings = _searching(settings, algorithms=tuple(begun["algorithms"]))
    ranking = settings.ranking()
    pick = "score" if ranking.by_score else "natural"
    return _searching(settings, pick=pick, may_read_groups=tuple(ranking.asked_for)), notes


def _search_as_begun(request: Request) -> dict[str, Any] | None:
    sweep = request.store.sweep_named(request.settings.name)
    return dict(sweep.setup.config["search"]) if sweep else None


def _searching(settings: Settings, **changes: Any) -> Settings:
    return settings.model_copy(update={"search": settings.search.model_copy(update=changes)})
