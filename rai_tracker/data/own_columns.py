"""What an algorithm makes of the columns for itself, apart from the space that its clusters are scored in."""

from dataclasses import replace

import numpy as np

from rai_tracker.data.cache import DerivedCache
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.encoding.features import Feature, Number
from rai_tracker.data.encoding.fitting import fit_features
from rai_tracker.data.settings import Columns


def seen_as(dataset: Dataset, columns: Columns) -> Dataset:
    return dataset if columns == "scored" else dataset.derive(_prepared, columns)


def measured_columns(dataset: Dataset) -> list[str]:
    """The number and date features that are more than flags. A sensitive one is never among them."""
    numbers = [f.column for f in dataset.encoder.encodings if isinstance(f, Number)]
    sensitive = dataset.encoder.sensitive_columns
    return [name for name in numbers if name not in sensitive and _has_three_values(dataset.numbers(name))]


def gap_columns(dataset: Dataset) -> list[str]:
    return [name for name in dataset.derive(measured_columns) if name not in dataset.spiked]


def encoded_as(dataset: Dataset, features: tuple[Feature, ...]) -> Dataset:
    """The same rows under other features."""
    if features == dataset.encoder.encodings:
        return dataset
    answers = dataset.encoder.answers and tuple(feature.column for feature in features)
    if (
        answers and dataset.table[list(answers)].isna().all(axis=1).any()
    ):  # Rows that only the others tell from empty ones.
        answers = dataset.encoder.answers
    read = {*(feature.column for feature in features), *answers, *dataset.encoder.sensitive_columns}
    readings = {name: reading for name, reading in dataset.encoder.readings.items() if name in read}
    encoder = replace(dataset.encoder, encodings=features, readings=readings, answers=answers)
    points = dataset.typed_by(encoder).points
    return replace(
        dataset, points=points, axes=encoder.axes, features=encoder.features, encoder=encoder, cache=DerivedCache()
    )


def _prepared(dataset: Dataset, columns: Columns) -> Dataset:
    return encoded_as(dataset, dataset.derive(prepared_features, columns))


def prepared_features(dataset: Dataset, columns: Columns) -> tuple[Feature, ...]:
    """For `Dataset.derive`. With `encoded_as`, it gives `seen_as` without keeping a copy of a large table."""
    encoder, names = dataset.encoder, gap_columns(dataset) if columns == "gaps" else dataset.derive(measured_columns)
    if columns != "prepared" and not names:
        raise ValueError("no feature is a number with three or more values")
    values = {name: dataset.by_person.table[name].to_numpy() for name in names}
    space = replace(dataset.space, encoding="robust")
    mended = {f.column: f for f in fit_features(values, encoder.readings, space, encoder.transforms, encoder.weights)}
    kept = [feature for feature in encoder.encodings if columns == "prepared" or feature.column in mended]
    return tuple(mended.get(feature.column, feature) for feature in kept)


def _has_three_values(numbers: np.ndarray) -> bool:
    present = numbers[~np.isnan(numbers)]
    return bool(len(present) and ((present > present.min()) & (present < present.max())).any())
