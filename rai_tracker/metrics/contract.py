"""What a metric is given, what it declares, and what it returns."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Annotated, ClassVar, get_type_hints

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

from rai_tracker.algorithms.clustering import Clustering, numbered_by_size
from rai_tracker.algorithms.trees.threshold_tree import ThresholdTree
from rai_tracker.data.dataset import Dataset
from rai_tracker.errors import ConfigError

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Several = Annotated[int, Field(ge=2)]


class Need(Enum):
    DISTANCES = auto()
    """Reads the pass over pairs that all such metrics share."""
    OWN_PASS = auto()
    """Costs a pass of its own, so trials skip it unless a weight, a limit or the objective names it."""
    EXAMINATION = auto()
    """Costs more than a trial, so only a chosen model gets it, unless a weight, a limit or the objective names it."""
    MEANS = auto()
    GROUPS = auto()
    REFITS = auto()


class Undefined(Exception):
    """Raised by `measure` when this clustering has no value, such as the silhouette of one cluster."""


@dataclass(frozen=True, kw_only=True)
class Situation:
    """All that may decide whether a metric applies. It is settled before fitting, so no hyperparameter can."""

    dataset: Dataset
    families: frozenset[str]
    can_refit: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class Tree(ThresholdTree):
    """A decision tree over the dataset's axes. Every node predicts a `cluster`, as users see it (noise is -1)."""

    rows: np.ndarray
    """Training rows in each node."""
    accuracy: float
    """The share of held-out rows that the tree places rightly."""


@dataclass(frozen=True, kw_only=True)
class Measurement:
    value: float
    score: float
    """In 0..1, higher being better."""
    by_column: dict[str, "Measurement"] = field(default_factory=dict)
    """A group metric's result for each sensitive column alone."""
    tree: Tree | None = None


@dataclass(frozen=True, kw_only=True)
class Metric(ABC):
    """Subclasses are frozen dataclasses whose fields are their settings.

    The report prints a subclass's docstring: one paragraph on what it measures, and one on what it cannot show.
    """

    needs: ClassVar[frozenset[Need]] = frozenset()
    revision: ClassVar[int] = 1
    """Raise it when the formula changes: it enters `scoring_id`."""

    @abstractmethod
    def measure(self, clustering: Clustering) -> Measurement: ...

    def obstacle(self, situation: Situation) -> str | None:
        """Why this metric does not apply, or None if it does."""
        dataset = situation.dataset
        if Need.MEANS in self.needs and dataset.space.distance != "euclidean":
            return f"needs Euclidean means, and the scoring distance is {dataset.space.distance}"
        if Need.GROUPS in self.needs and not dataset.groupings:
            return "no column is marked as sensitive"
        if Need.GROUPS in self.needs and not dataset.audited:
            return f"no sensitive column has two groups of {dataset.space.min_group_rows} rows or more"
        if Need.REFITS in self.needs and not situation.can_refit:
            return "needs refits, which bare labels, a frozen model or one that is tied to its rows do not allow"
        return None


@dataclass(frozen=True, kw_only=True)
class CheckedMetric(Metric):
    """Checks its settings against their types, with errors that name the config key."""

    def __post_init__(self) -> None:
        hints = get_type_hints(type(self), include_extras=True)
        for setting, value in vars(self).items():
            try:
                TypeAdapter(hints[setting]).validate_python(value, strict=True)
            except ValidationError as error:
                name = re.sub(r"(?<!^)(?=[A-Z])", "_", type(self).__name__).lower()
                allowed = error.errors()[0]["msg"].removeprefix("Input should be ")
                raise ConfigError(f"metric.{name}.{setting} is {value!r}. Set it to {allowed}.") from None


def clipped(value: float, score: float) -> Measurement:
    """A measurement in plain floats, with its score held within 0..1."""
    return Measurement(value=float(value), score=float(np.clip(score, 0, 1)))


def neutral_codes(clustering: Clustering) -> np.ndarray:
    """The codes by falling size, then first row, so that renaming clusters moves no random draw and breaks no tie."""
    return numbered_by_size(clustering.codes).astype(np.intp)


def refitted(clustering: Clustering, rows: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
    """The labels of the same model, fitted to these rows. A class model begins at the clusters `start`, if given."""
    if clustering.refit is None:
        raise Undefined("these labels come with no model to refit")
    try:
        return clustering.refit(clustering.dataset, rows, start)
    except ValueError as error:
        raise Undefined(f"the model cannot be refitted on {len(rows)} of the rows: {error}") from error
