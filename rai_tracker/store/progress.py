"""How a run stands against the model that it was to beat. It is stored, so that nothing later needs the data."""

from typing import Literal

from rai_tracker.evaluation.record import Record


class Figure(Record):
    before: float
    after: float


class Against(Record):
    run_id: str | None
    name: str
    key: str
    number: int | None
    """With `key`, the earlier model: a sweep and its trial, or an evaluation."""
    basis: Literal["record", "labels", "model"]
    """Its own scores, where data and scoring are the same; else its stored labels or its frozen model, scored anew."""
    rai: float
    min_aspect: float | None
    aspects: dict[str, float]
    scores: dict[str, float]
    left_out: list[str] = []
    """Metrics that need refits. Here the earlier model has this run's scores for them, so that they cancel."""
    change: float
    """This run's `rai` less the earlier model's."""
    noise: float | None
    exceeds_noise: bool | None
    verdict: Literal["better", "worse", "same", "trade", "unsure", "rejected"]
    traded_for: list[str] = []
    """What this run was asked for and the earlier model lacks."""
    kept_share: float | None
    """The rows that stay in their matched segment."""
    figures: dict[str, Figure] = {}
    """What needs no ruler, and so does not favour the newer model."""
    cluster_sizes: list[int] = []
    """The earlier model's, at its own fit."""
    findings_gained: list[str] = []
    findings_lost: list[str] = []

    def score_of(self, key: str) -> float | None:
        return {**self.scores, **self.aspects, "rai": self.rai, "min_aspect": self.min_aspect}.get(key)


class Progress(Record):
    asked: str | None = None
    """What --against said."""
    since: str | None = None
    """The earlier run's name."""
    changes: list[str] = []
    """What was changed since that run, in words."""
    against: Against | None = None
    reason: str | None = None
    """Why there is no `against`."""
