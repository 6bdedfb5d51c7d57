"""Word of when Numba compiles, which happens once after installing and is no trial's own time."""

from collections.abc import Callable

from numba.core import event


def on_compiling(tell: Callable[[bool], None]) -> None:
    """Call `tell(True)` when compiling starts and `tell(False)` when it ends. The calls may nest."""

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            tell(True)

        def on_end(self, _: event.Event) -> None:
            tell(False)

    event.register("numba:compile", Listener())
