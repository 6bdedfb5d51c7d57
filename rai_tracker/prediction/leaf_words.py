"""The exact conditions of a tree's leaves, in the table's own terms."""

from rai_tracker.data.encoding.axis import MISSING
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.encoding.features import Feature
from rai_tracker.description.tree_words import Range
from rai_tracker.prediction.conditions import Among, Between, leaf_conditions
from rai_tracker.prediction.rules.tree import Tree


def leaf_words(tree: Tree, encoder: Encoder) -> list[str]:
    return [
        " and ".join(_among(part) if isinstance(part, Among) else _between(part, encoder) for part in leaf)
        or "all rows"
        for leaf in leaf_conditions(tree, encoder)
    ]


def cluster_words(tree: Tree, encoder: Encoder) -> dict[int, str]:
    leaves: dict[int, list[str]] = {}
    for cluster, words in sorted(zip(tree.clusters.tolist(), leaf_words(tree, encoder), strict=True)):
        leaves.setdefault(cluster, []).append(words)
    return {cluster: "; or ".join(words) for cluster, words in leaves.items()}


def _between(condition: Between, encoder: Encoder) -> str:
    column, above, at_most = condition.feature.column, condition.above, condition.at_most
    is_date, missing = encoder.kinds[column] == "date", above < condition.feature.fill <= at_most
    if order := encoder.readings[column].order:
        words = [word for step, word in enumerate(order, 1) if above < step <= at_most]
        return _listed(column, words + ["missing"] * missing)
    return str(Range(column=column, is_date=is_date, above=above, at_most=at_most, missing=missing))


def _among(condition: Among) -> str:
    """Names the side without the categories that have no slot, as those cannot be listed."""
    feature, negation = condition.feature, "not " * (-1 in condition.passing)
    if -1 not in condition.passing + condition.failing:
        negation = "not " * (feature.pool in condition.passing and len(condition.passing) > 1)
    names = [_slot_name(feature, slot) for slot in (condition.failing if negation else condition.passing)]
    return _listed(feature.column, names, negation)


def _listed(column: str, names: list[str], negation: str = "") -> str:
    return f"{column} is {negation}{names[0]}" if len(names) == 1 else f"{column} {negation}in {{{', '.join(names)}}}"


def _slot_name(feature: Feature, slot: int) -> str:
    if slot == feature.pool:
        return "rare or missing" if feature.slots.get("", slot) == slot else "rare"
    first = feature.axes[0]
    name = first.categories[slot] if first.kind == "ordinal" else feature.axes[slot].categories[0]
    return "missing" if name == MISSING else name
