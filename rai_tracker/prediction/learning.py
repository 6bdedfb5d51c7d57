"""Learns a rule from labels, for algorithms whose own rule would need the training rows.

The training loop is our own because scikit-learn's swallows Ctrl-C and cannot be given a fixed amount of work.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sklearn.metrics import adjusted_rand_score

from rai_tracker.algorithms.clustering import NOISE
from rai_tracker.prediction.baseline import FEWEST_ROWS
from rai_tracker.prediction.rules.network import Network
from rai_tracker.prediction.rules.rule import BLOCK_ROWS

HIDDEN_UNITS = 256
HELD_OUT_EVERY = 5
BATCH_ROWS = 256
LEARNING_RATE = 0.02
WEIGHT_DECAY = 0.01
WARM_UP_STEPS = 30
EPOCHS = 25
FEWEST_STEPS = 300
MOST_WORK = 700_000
"""Steps times the network's inputs and outputs in one round: what bounds the time on a large table."""
GOOD_ENOUGH = 0.98
SAMPLED_ROWS = 20_000
TAUGHT_ROWS = 10_000
"""With a teacher, a smaller table is filled up to this with made-up rows."""

Teacher = Callable[[np.ndarray], np.ndarray]


def learn_rule(
    points: np.ndarray, groups: np.ndarray, labels: np.ndarray, *, seed: int, teacher: Teacher | None = None
) -> tuple[Network, float]:
    """A network that gives these labels, and its adjusted Rand index on a fifth of the rows before it saw them.

    Rows of clusters too small to describe take no part, so the network never names those clusters.
    A `teacher` labels any points, by a rule that uses no groups and cannot be stored.
    """
    rng = np.random.default_rng(seed)
    names, sizes = np.unique(labels, return_counts=True)
    clusters = names[sizes >= FEWEST_ROWS]
    held_out = np.lexsort((rng.random(len(labels)), labels))[::HELD_OUT_EVERY]
    real = np.flatnonzero(np.isin(labels, clusters))
    network = _untrained(points.shape[1] + groups.shape[1], clusters if len(clusters) else np.array([NOISE]), rng)
    if len(clusters) < 2:
        return network, float(adjusted_rand_score(labels, network.place(points, groups)))

    if teacher is not None and len(real) < TAUGHT_ROWS:
        made_up = _crossed(points[np.setdiff1d(real, held_out)], TAUGHT_ROWS - len(real), rng)
        points, labels = np.vstack([points, made_up]), np.concatenate([labels, teacher(made_up)])
        groups = np.empty((len(points), 0))
    taught = np.flatnonzero(np.isin(labels, clusters))
    inputs, centre, scale = _standardised(points, groups, rng.permutation(real)[:SAMPLED_ROWS])
    width = max(inputs.shape[1] + len(clusters), 100)  # Narrower steps are hardly cheaper.
    steps = max(FEWEST_STEPS, min(EPOCHS * len(real) // BATCH_ROWS, MOST_WORK // width))

    def train(rows: np.ndarray, steps: int) -> None:
        _train(network, inputs, labels, batches=rng.choice(rows, (steps, BATCH_ROWS)))

    def agreement(rows: np.ndarray) -> float:
        rows = rng.permutation(rows)[:SAMPLED_ROWS]
        return float(adjusted_rand_score(labels[rows], network.place(inputs[rows], groups[rows, :0])))

    train(np.setdiff1d(taught, held_out), steps)
    held_out_agreement = agreement(held_out)
    train(taught, steps)
    if agreement(real) < GOOD_ENOUGH:
        train(taught, 3 * steps)
    weights = network.hidden_weights / scale[:, None]
    return replace(
        network, hidden_weights=weights, hidden_bias=network.hidden_bias - centre @ weights
    ), held_out_agreement


def _standardised(
    points: np.ndarray, groups: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points and groups as the training reads them, with the centre and the scale of `rows` that were taken out."""
    sample = np.hstack([points[rows], groups[rows]])
    centre, scale = sample.mean(axis=0), np.maximum(sample.std(axis=0), 1)  # A rare category is not blown up.
    inputs = np.empty((len(points), len(centre)), dtype=np.float32)
    for start in range(0, len(points), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        inputs[block] = (np.hstack([points[block], groups[block]]) - centre) / scale
    return inputs, centre, scale


def _crossed(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Made-up rows, each taking every coordinate from one of two real rows."""
    first, second = rng.choice(points, count), rng.choice(points, count)
    return np.where(rng.random((count, points.shape[1])) < 0.5, first, second)


def _untrained(inputs: int, clusters: np.ndarray, rng: np.random.Generator) -> Network:
    return Network(
        clusters=clusters,
        hidden_weights=rng.normal(scale=0.3 / np.sqrt(inputs), size=(inputs, HIDDEN_UNITS)).astype(np.float32),
        hidden_bias=np.zeros(HIDDEN_UNITS, dtype=np.float32),
        output_weights=np.zeros((HIDDEN_UNITS, len(clusters)), dtype=np.float32),
        output_bias=np.zeros(len(clusters), dtype=np.float32),
    )


def _train(network: Network, inputs: np.ndarray, labels: np.ndarray, batches: np.ndarray) -> None:
    """AdamW on the cross-entropy, in place, at a rate that rises quickly and falls to nothing."""
    weights = (network.hidden_weights, network.hidden_bias, network.output_weights, network.output_bias)
    means, squares = ([np.zeros_like(array) for array in weights] for _ in range(2))
    for step, rows in enumerate(batches):
        gradients = _gradients(network, inputs[rows], labels[rows])
        rate = LEARNING_RATE * min((step + 1) / WARM_UP_STEPS, 1) * (1 - step / len(batches))
        for array, gradient, mean, square in zip(weights, gradients, means, squares, strict=True):
            gradient += 1e-12  # Keeps the running averages clear of subnormal numbers, which are very slow.
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            array -= rate * (mean / (np.sqrt(square) + 1e-8) + WEIGHT_DECAY * array)


def _gradients(network: Network, inputs: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    """Of the mean cross-entropy, for the hidden weights and bias and then the output's."""
    hidden = np.maximum(inputs @ network.hidden_weights + network.hidden_bias, 0)
    affinities = hidden @ network.output_weights + network.output_bias
    odds = np.exp(np.maximum(affinities - affinities.max(axis=1, keepdims=True), -20))
    errors = (odds / odds.sum(axis=1, keepdims=True) - (labels[:, None] == network.clusters)) / len(labels)
    hidden_errors = (errors @ network.output_weights.T) * (hidden > 0)
    return inputs.T @ hidden_errors, hidden_errors.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)
