"""What a long job tells whoever is watching."""

from rai_tracker.evaluation.record import Evaluation
from rai_tracker.store.runs import Setup


class Observer:
    """Watches nothing. The command line's subclass draws a progress bar."""

    def began(self, setup: Setup) -> None:
        pass

    def progressed(self, stage: str, done: int = 0, total: int | None = None) -> None:
        pass

    def leading(self, trial: Evaluation | None) -> None:
        """The model that would win if the sweep ended now."""
