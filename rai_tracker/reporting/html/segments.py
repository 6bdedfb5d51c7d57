"""The segments as the report shows them: a card for each, and a picture of how they differ."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rai_tracker.description.records import CountTable, Description, Profile, cluster_title
from rai_tracker.description.small_cells import Range, telling_value
from rai_tracker.evaluation.record import Evaluation, Segment
from rai_tracker.reporting.html.tables import typical
from rai_tracker.wording import percent

MOST_PANELS = 6


class Card(NamedTuple):
    title: str
    name: str | None
    size: str
    segment: Segment | None
    """None for noise, and in a record of release 1.0."""
    main_rule: str | None
    outcomes: list[tuple[str, str]]


class Bar(NamedTuple):
    name: str
    text: str
    start: float
    end: float
    """From 0 to 1, as is `start`."""


class Panel(NamedTuple):
    title: str
    aside: str
    bars: list[Bar]
    mark: float | None = None
    """Where the figure for all rows lies."""


def cards(evaluation: Evaluation, description: Description) -> Iterator[Card]:
    segments = {str(segment.cluster): segment for segment in evaluation.segments}
    rules = {str(cluster): rule.text for cluster, rule in description.main_rules.items()}
    total = sum(cluster.rows for cluster in description.clusters)
    telling = [(table.column, *_telling_value(description, table)) for table in description.outcome_counts]
    for at, cluster in enumerate(description.clusters):
        outcomes = [
            (column, f"{shares[at].share_text()} {value}, against {shares[-1].share_text()} overall")
            for column, value, shares in telling
        ]
        outcomes += [
            (means.column, f"{typical(means.values[at])} on average, against {typical(means.values[-1])} overall")
            for means in description.outcome_means
        ]
        size = f"{cluster.rows:,} rows ({percent(cluster.rows / total)})"
        name = evaluation.segment_names.get(int(cluster.name)) if cluster.name.isdigit() else None
        yield Card(
            cluster_title(cluster.name), name, size, segments.get(cluster.name), rules.get(cluster.name), outcomes
        )


def panels(description: Description) -> list[Panel]:
    """Sizes, outcomes, then the number columns that differ most. Means only: a dot for each row would show people."""
    names, sizes = [cluster_title(c.name) for c in description.clusters], [c.rows for c in description.clusters]
    found = [
        Panel(
            "Size",
            "rows",
            [Bar(name, f"{rows:,}", 0, rows / max(sizes)) for name, rows in zip(names, sizes, strict=True)],
        )
    ]
    for table in description.outcome_counts:
        value, shares = _telling_value(description, table)
        full = max(share.most / share.of for share in shares) or 1
        bars = [Bar(name, s.share_text(), 0, (s.share or 0) / full) for name, s in zip(names, shares, strict=False)]
        overall = shares[-1].share
        found.append(
            Panel(
                table.column, f"share of {value}; {shares[-1].share_text()} overall", bars, overall and overall / full
            )
        )
    features = sorted(description.profiles, key=lambda profile: -(profile.separation or 0))
    means = [
        [panel for profile in profiles if (panel := _of_means(profile, names))]
        for profiles in (description.outcome_means, features)
    ]
    return [*found, *means[0], *means[1][:MOST_PANELS]]


def _telling_value(description: Description, table: CountTable) -> tuple[str, Sequence[Range]]:
    at, shares = telling_value(description, table)
    return (table.labels[at] if table.labels[at][:1].isalpha() else f"with the value {table.labels[at]}"), shares


def _of_means(profile: Profile, names: list[str]) -> Panel | None:
    """Bars from zero, so that a slight difference looks slight."""
    numbers, overall = [value for value in profile.values if isinstance(value, float)], profile.values[-1]
    if not isinstance(overall, float) or min(numbers) == max(numbers):
        return None
    low, high, bars = min(0, *numbers), max(0, *numbers), []

    def place(value: float) -> float:
        return (value - low) / (high - low)

    for name, value in zip(names, profile.values, strict=False):
        start, end = sorted([place(0), place(value if isinstance(value, float) else 0)])
        bars.append(Bar(name, typical(value), start, end))
    return Panel(profile.column, f"average; {typical(overall)} overall", bars, place(overall))
