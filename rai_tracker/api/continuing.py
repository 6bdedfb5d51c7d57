"""A sweep that is continued keeps its algorithms, though a later version or preset lists more."""

from rai_tracker.api.request import Request
from rai_tracker.config.schema import Settings


def with_algorithms_as_begun(request: Request) -> tuple[Settings, list[str]]:
    """The settings to search with, and a note if they are not those of the request."""
    settings, store = request.settings, request.store
    if not store.exists() or settings.name is None or settings.algorithms:
        return settings, []
    for head in store.matching(settings.name):
        if head.kind == "sweep" and (setup := store.load(head.key).setup):
            begun = tuple(setup.config["search"]["algorithms"])
            if set(begun) < set(settings.search.algorithms):
                added = ", ".join(name for name in settings.search.algorithms if name not in begun)
                note = f"{settings.name!r} was begun without {added}. A sweep under another --name tries them."
                search = settings.search.model_copy(update={"algorithms": begun})
                return settings.model_copy(update={"search": search}), [note]
    return settings, []
