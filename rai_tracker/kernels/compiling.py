"""Numba's own work, which is no trial's: loading, and compiling once after installing."""

from collections.abc import Callable

import numpy as np
from numba.core import event

from rai_tracker.kernels.pairwise import euclidean


def load_compiler() -> None:
    """The first call of any kernel does so. Every trial calls these."""
    euclidean(np.eye(2)).fill(np.empty((2, 2)), 0, 0)


def on_compiling(tell: Callable[[bool], None]) -> None:
    """Call `tell(True)` when compiling starts and `tell(False)` when it ends. The calls may nest."""

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            tell(True)

        def on_end(self, _: event.Event) -> None:
            tell(False)

    event.register("numba:compile", Listener())
