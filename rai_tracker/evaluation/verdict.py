"""Whether a model is fair: the record that `fairness` decides, and that every output only renders."""

from typing import Literal, get_args

from pydantic import BaseModel, computed_field

FOUR_FIFTHS = 0.8
ROUNDING = 1e-9

Answer = Literal["no", "not_tested", "too_few_rows", "yes"]
"""From the worst to the best."""


class NewPeople(BaseModel):
    """The disparate impact to expect on new rows of the same population, with its 90% interval."""

    disparate_impact: float
    low: float
    high: float


class ColumnVerdict(BaseModel):
    answer: Answer
    impact: float | None = None
    """On these rows. None where the column has no two groups large enough to compare."""
    new_people: NewPeople | None = None
    rows_needed: int | None = None
    """About how many rows would settle `too_few_rows`. None where the impact lies on the bar itself."""
    skewed_small_groups: list[str] = []
    """Too small to enter the impact, but placed unevenly beyond chance."""
    too_small: list[str] = []
    """The other such groups, as far as they may be named."""

    @property
    def standing(self) -> tuple[int, float]:
        """Lower is worse."""
        return get_args(Answer).index(self.answer), self.expected

    @property
    def expected(self) -> float:
        """The impact to expect; 1 where there is none, so that it is never the lowest."""
        return self.new_people.disparate_impact if self.new_people else 1.0

    def reaches(self, bar: float) -> bool:
        return self.new_people is not None and not self.skewed_small_groups and self.expected >= bar - ROUNDING


class Verdict(BaseModel):
    bar: float = FOUR_FIFTHS
    columns: dict[str, ColumnVerdict] = {}
    """By sensitive column."""
    set_aside: list[int] = []
    """Clusters of so few rows that no rate can be read from them."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def answer(self) -> Answer:
        """The worst column's."""
        worst = min(self.columns.values(), key=lambda column: column.standing, default=None)
        return "not_tested" if worst is None else worst.answer

    @property
    def is_fair(self) -> bool:
        return self.answer == "yes"

    @property
    def new_people(self) -> NewPeople | None:
        """Of the worst column, whichever that turns out to be."""
        known = [column.new_people for column in self.columns.values() if column.new_people]
        if not known:
            return None
        return NewPeople(**{field: min(getattr(one, field) for one in known) for field in NewPeople.model_fields})

    def reaches(self, bar: float | None = None) -> bool:
        """Whether the impact to expect is that high, even if there are too few rows to be sure of it."""
        known = [column for column in self.columns.values() if column.answer != "not_tested"]
        return bool(known) and all(column.reaches(self.bar if bar is None else bar) for column in known)

    def with_worse_of(self, other: "Verdict") -> "Verdict":
        """Column by column, for a fit and the stored model that imitates it. Neither's figure can hide the other's."""
        columns = {}
        for name, ours in self.columns.items():
            pair = [ours, other.columns[name]]
            lowest = min(pair, key=lambda column: column.expected)
            columns[name] = min(pair, key=lambda column: column.standing).model_copy(
                update={
                    "impact": lowest.impact,
                    "new_people": lowest.new_people,
                    "skewed_small_groups": sorted({group for column in pair for group in column.skewed_small_groups}),
                }
            )
        return self.model_copy(update={"columns": columns})
