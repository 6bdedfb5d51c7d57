"""Numba's own work, which is no trial's: loading, and compiling once after installing."""

from collections.abc import Callable

from numba.core import event
from numba.core.registry import cpu_target


def load_compiler() -> None:
    """What the first call of any kernel would load."""
    cpu_target.target_context.refresh()


def on_compiling(tell: Callable[[bool], None]) -> None:
    """Call `tell(True)` when compiling starts and `tell(False)` when it ends. The calls may nest."""

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            tell(True)

        def on_end(self, _: event.Event) -> None:
            tell(False)

    event.register("numba:compile", Listener())
