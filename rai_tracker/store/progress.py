"""How a run stands against the model that it was to beat. It is stored, so that nothing later needs the data."""

from typing import Literal

from rai_tracker.evaluation.record import Record, Scores

Basis = Literal["record", "labels", "model", "fit"]
Judgement = Literal["better", "worse", "same", "trade", "unsure", "rejected"]


class Figure(Record):
    before: float
    after: float


class Measured(Scores):
    """The earlier model's scores. Those that they are compared with are `own`, which need not be the run's `rai`."""

    own: Scores = Scores()
    basis: Basis
    """`record`: both runs have the same data and scoring. `fit`: this is a frozen model, set against its own fit.
    Otherwise both were scored anew on the later one's rows, by the other's stored `labels` or its frozen `model`."""
    columns: list[str] = []
    """Those that both were scored anew on."""
    left_out: list[str] = []
    """Metrics that need refits, and so count for neither."""
    noise: float | None
    kept_share: float | None = None
    """The rows that stay in their matched segment."""

    def swapped(self) -> "Measured":
        return self.model_copy(update=dict(self.own) | {"own": Scores.of(self)})


class Against(Measured):
    run_id: str | None
    name: str
    key: str
    number: int | None
    """With `key`, the earlier model: a sweep and its trial, or an evaluation."""
    change: float
    """`own.rai` less `rai`."""
    exceeds_noise: bool | None
    verdict: Judgement
    fairer_by: list[str] = []
    less_fair_by: list[str] = []
    """The sensitive columns whose disparate impact moved beyond chance."""
    traded_for: list[str] = []
    """What this run gained for a lower score."""
    falls: list[str] = []
    """Of a frozen model: what has fallen since its fit, beyond chance."""
    doubt: str | None = None
    """Why the verdict is `unsure`."""
    restates: list[str] = []
    """The column or two that this run's clusters come down to, where the earlier model's do not."""
    their_restates: list[str] = []
    """The reverse."""
    lost_rule: list[str] = []
    """The sensitive columns by which the earlier model met the four-fifths rule, and this one does not."""
    is_outdated: bool = False
    """An earlier release measured it, on the newer run's own columns and scoring."""
    figures: dict[str, Figure] = {}
    """What depends on no scoring, such as the disparate impact."""
    cluster_sizes: list[int] = []
    """The earlier model's, at its own fit."""
    findings_gained: list[str] = []
    findings_lost: list[str] = []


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
