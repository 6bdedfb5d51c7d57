"""One sentence for each cluster, from the columns that most set it apart."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.disclosure import FEWEST_ROWS, MISSING, OTHER_VALUES
from rai_tracker.description.records import Description, Profile
from rai_tracker.description.tallies import Coded, cross_counts, nameable_values, picked_tally, shown_clusters
from rai_tracker.wording import percent

_MOST_TRAITS = 3
_LEAST_EFFECT = 0.25
"""In standard deviations of a column's ranks, or of a value's 0/1 column."""
_BESIDE_THE_STRONGEST = 0.4
_SAME_TRAIT = 0.9
_MOST_VALUES = 50


class _Trait(NamedTuple):
    effect: float
    text: str
    along: np.ndarray
    """Each sampled row's place in it."""


def sentences(clustering: Clustering, description: Description) -> dict[str, str]:
    """By the names of the description's clusters. Only its published figures, and tallies like them, are quoted."""
    dataset, clusters = clustering.dataset, clustering.derive(shown_clusters)
    traits: list[list[_Trait]] = [[] for _ in clusters.labels]
    for profile in description.profiles:
        find = _of_a_number if profile.statistic == "mean" else _of_a_category
        for place, trait in find(dataset, clusters, profile):
            if trait.effect >= _LEAST_EFFECT:
                traits[place].append(trait)
    questions = dataset.encoder.layout.questions
    return {
        name: _sentence(found, questions) if rows >= FEWEST_ROWS else "too few rows to describe"
        for name, rows, found in zip(clusters.labels, clusters.sizes, traits, strict=True)
    }


def _sentence(traits: list[_Trait], questions: dict[str, str]) -> str:
    """Options of one question that follow each other name it once."""
    kept: list[_Trait] = []
    for trait in sorted(traits, key=lambda trait: -trait.effect):
        if len(kept) == _MOST_TRAITS or (kept and trait.effect < _BESIDE_THE_STRONGEST * kept[0].effect):
            break
        if all(abs(np.corrcoef(trait.along, other.along)[0, 1]) < _SAME_TRAIT for other in kept):
            kept.append(trait)
    asked = [next((f"{questions[name]}: " for name in questions if one.text.startswith(name)), "") for one in kept]
    texts = (
        one.text.removeprefix(own * (own == last)) for one, own, last in zip(kept, asked, ["", *asked], strict=False)
    )
    return ", ".join(texts) or "near the average in every column"


def _of_a_number(dataset: Dataset, clusters: Coded, profile: Profile) -> Iterator[tuple[int, _Trait]]:
    codes = _sampled(dataset, clusters.codes)
    ranks = pd.Series(dataset.sample.numbers(profile.column)).rank()
    if not ranks.std() > 0:
        return
    along = ((ranks - ranks.mean()) / ranks.std()).fillna(0).to_numpy()
    rows = np.bincount(codes, minlength=len(clusters.labels))
    shifts = np.bincount(codes, along, len(rows)) / rows.clip(1)
    is_date = pd.api.types.is_datetime64_any_dtype(dataset.table[profile.column])
    overall, texts = profile.values[-1], profile.texts
    for place, (shift, mean) in enumerate(zip(shifts, profile.values, strict=False)):
        text = f"{profile.column} {(('low', 'high'), ('early', 'late'))[is_date][bool(shift > 0)]}"
        if isinstance(mean, float) and isinstance(overall, float):
            # A few far rows can pull a mean to the other side, and it then says nothing of the rest.
            text += f" ({texts[place]} against {texts[-1]})" * bool((mean - overall) * shift > 0)
        elif is_date and all(str(day)[0].isdigit() for day in (mean, overall)):
            text += f" ({mean} against {overall})"
        yield place, _Trait(abs(shift), text, along)


def _of_a_category(dataset: Dataset, clusters: Coded, profile: Profile) -> Iterator[tuple[int, _Trait]]:
    values = nameable_values(dataset, profile.column, _MOST_VALUES)
    # A tiny cluster is set aside, or hiding its few rows would blank the figures of a large one.
    counts = cross_counts(clusters, values) * (clusters.sizes >= FEWEST_ROWS)[:, None]
    sizes = counts.sum(axis=1)
    shares, overall = counts / sizes.clip(1)[:, None], counts.sum(axis=0) / max(sizes.sum(), 1)
    effects = (shares - overall) / np.sqrt(np.maximum(overall * (1 - overall), 1e-12))
    # A value that only a sliver of the cluster holds does not describe it, however rare it is elsewhere.
    effects *= (counts >= FEWEST_ROWS) * (np.array(values.labels) != OTHER_VALUES) * np.minimum(2 * shares, 1)
    narrow, places = picked_tally(counts, picks := effects.argmax(axis=1))
    for place, value in enumerate(picks):
        label, at = values.labels[value], places[place]
        text = f"{profile.column} {'missing' if label == MISSING else label}"
        exceptions = sizes[place] - counts[place, value]
        if narrow.hidden[place, at] or narrow.hidden_totals[at] or 0 < exceptions < FEWEST_ROWS:
            text += " (most)" if shares[place, value] > 0.5 else " (more than elsewhere)"
        else:
            text += f" ({percent(shares[place, value])} against {percent(overall[value])})"
        if (along := _sampled(dataset, values.codes) == value).any():
            yield place, _Trait(effects[place, value], text, along)


def _sampled(dataset: Dataset, values: np.ndarray) -> np.ndarray:
    return values if dataset.sample_rows is None else values[dataset.sample_rows]
