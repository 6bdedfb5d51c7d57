"""An algorithm as its YAML describes it: an estimator, what it needs, and its search space."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, NonNegativeInt

from rai_tracker.data.settings import Columns

if TYPE_CHECKING:
    from rai_tracker.rules.rule import Rule


@dataclass(frozen=True, kw_only=True)
class Dimension:
    """One searched parameter: `choices`, or a range that is whole-numbered when both ends are."""

    choices: tuple[Any, ...] | None = None
    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    step: int | float | None = None
    unit: Literal["neighbour_quantile", "distance_quantile"] | None = None
    """Makes the range follow the data: quantiles of the distance to near neighbours, or between any two rows."""
    neighbours: int | str = 5
    """Which neighbour `neighbour_quantile` means: a number, or the parameter that holds it."""
    default: Any = None
    """What `evaluate` uses, in the same unit, when the parameter is not pinned."""


@dataclass(frozen=True, kw_only=True)
class AlgorithmSpec:
    estimator: dict[str, Any]
    family: str = "other"
    """`scoring=thesis` measures inertia and privacy loss only for the family `partition`."""
    count: str | None = None
    """The parameter that sets the number of clusters, if any. Its range comes from the limits."""
    space: dict[str, Dimension] = field(default_factory=dict)
    groups: Literal["none", "two", "any"] = "none"
    """What `fit` needs as `sensitive_features`: nothing, one column of two groups, or any groups."""
    input: Literal["points", "typed", "table"] = "points"
    """`typed` passes a `TypedTable`. `table` passes the feature columns unencoded, and the groups as text."""
    columns: Columns = "scored"
    """What it makes of the columns for itself. Its clusters are scored as the sweep's others are, all the same."""
    max_rows: Annotated[int, Field(ge=10)] | None = None
    """Past this, fit on a sample and assign the other rows."""
    pair_bytes: NonNegativeInt = 0
    """Memory that a fit needs per pair of rows (n squared), so that hopeless jobs are refused early."""
    rule: str = "learned"
    """The `kind` of its `Rule`, `group_offsets` (centres that read the groups) or `learned`."""
    first_trials: dict[Literal["params", "max_clusters", "most"], Any] | None = None
    """Opens a sweep: `{params: {...}, max_clusters: 8, most: 4}` gives one trial per allowed count."""


@dataclass(frozen=True, kw_only=True)
class Algorithm(AlgorithmSpec):
    name: str
    estimator: Any
    """An unfitted scikit-learn-style template, cloned for every fit."""

    def is_tied_to(self, rows: int) -> bool:
        """Whether it has a value for each row or pair, as a `connectivity` matrix, and so fits no other rows."""
        return any(shape in ((rows,), (rows, rows)) for shape in self._shapes)

    @cached_property
    def _shapes(self) -> list[tuple[int, ...]]:
        def shape(value: Any) -> tuple[int, ...]:
            is_list = isinstance(value, list) and bool(value)
            return (len(value), *shape(value[0])) if is_list else getattr(value, "shape", ())

        return [shape(value) for value in self.estimator.get_params().values()]

    @property
    def is_natural(self) -> bool:
        """Whether it gives the segments that the test for gaps found, and so is tried once."""
        return self.family == "natural"

    @property
    def own_rule(self) -> "type[Rule] | None":
        """None where a stored model can only imitate the labels."""
        return None if self.rule == "learned" else _kinds()["centres" if self.rule == "group_offsets" else self.rule]

    @property
    def places_with_groups(self) -> bool:
        return self.groups != "none" and self.rule in ("group_offsets", "learned")


def rule_names() -> list[str]:
    """What an algorithm's `rule` may be."""
    return [*_kinds(), "group_offsets", "learned"]


def _kinds() -> "dict[str, type[Rule]]":
    from rai_tracker.rules.rule import rule_kinds  # The command line reads this module before it may import NumPy.

    return rule_kinds()
