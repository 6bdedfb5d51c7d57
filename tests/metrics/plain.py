"""Each metric straight from its definition, with whole matrices and loops. All return the value and the score."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.metrics import davies_bouldin_score, silhouette_score


def twice(value):
    return value, value


def weights_of_least(distances, count):
    """1 for each of the `count` least distances, those tied at the cut sharing what is left."""
    cut = np.sort(distances)[count - 1]
    tied = np.isclose(distances, cut, rtol=1e-9, atol=0)
    closer = (distances < cut) & ~tied
    return closer + tied * (count - closer.sum()) / tied.sum()


def silhouette(distances, codes):
    value = silhouette_score(distances, codes, metric="precomputed")
    return value, 0.2 * (value + 1) if value <= 0 else 0.8 * value + 0.2


def natural_fairness(distances, codes):
    fair = 0
    for row, code in enumerate(codes):
        inside = distances[row, (codes == code) & (np.arange(len(codes)) != row)]
        fair += len(inside) > 0 and inside.mean().round(11) < distances[row, codes != code].mean().round(11)
    return twice(fair / len(codes))


def individual_consistency(distances, codes, share=0.03):
    first, second = np.triu_indices(len(codes), 1)
    weights = weights_of_least(distances[first, second], max(1, int(share * len(first))))
    return twice(np.average(codes[first] == codes[second], weights=weights))


def fairness_through_awareness(distances, codes):
    shares = [
        np.average(np.delete(codes, row) == code, weights=weights_of_least(np.delete(distances[row], row), 10))
        for row, code in enumerate(codes)
    ]
    return twice(np.mean(shares))


def dunn(distances, codes):
    together = codes[:, None] == codes
    value = distances[~together].min() / distances[together].max()
    return value, value / (1 + value)


def gower(frame, ranges):
    parts = [
        np.abs(values[:, None] - values) / ranges[name] if name in ranges else values[:, None] != values
        for name, values in ((name, frame[name].to_numpy()) for name in frame)
    ]
    return np.mean(parts, axis=0)


def means_of(points, codes):
    return np.array([points[codes == code].mean(axis=0) for code in range(codes.max() + 1)])


def inertia(points, codes):
    value = np.sum((points - means_of(points, codes)[codes]) ** 2)
    return value, 1 - value / np.sum((points - points.mean(axis=0)) ** 2)


def davies_bouldin(points, codes):
    value = davies_bouldin_score(points, codes)
    return value, 2 / (1 + np.exp(value / 2))


def differential_privacy_loss(points, codes, generator, epsilon):
    means = means_of(points, codes)
    noise = generator.laplace(0, np.abs(means).mean(axis=0) / epsilon, (20, *means.shape))
    return twice(np.mean([cdist(points, means + shift).argmin(axis=1) == codes for shift in noise]))


def jaccard_overlap(old, new):
    rows = [np.sum((old == a) & (new == b)) / np.sum((old == a) | (new == b)) for a, b in zip(old, new, strict=True)]
    return pd.Series(rows).groupby(old).mean().mean()


def group_metrics(codes, groups):
    counts = pd.crosstab(codes, groups).to_numpy()
    shares, overall = counts / counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / counts.sum()
    rates = counts / counts.sum(axis=0)
    disparity = np.abs(shares / overall - 1).mean()
    gap = np.ptp(rates, axis=1).max()
    euclidean = np.average(np.linalg.norm(shares - overall, axis=1), weights=counts.sum(axis=1))
    fewest = (counts > 0).sum(axis=1).min()
    variation = np.abs(shares - overall).sum(axis=1).max() / 2
    return {
        "representation_disparity": (disparity, 1 - min(disparity, 1)),
        "demographic_parity": (gap, 1 - gap),
        "disparate_impact": twice((rates.min(axis=1) / rates.max(axis=1)).min()),
        "balance": twice((np.minimum(shares, overall) / np.maximum(shares, overall)).min()),
        "average_euclidean": (euclidean, 1 - euclidean / np.sqrt(2)),
        "l_diversity": (fewest, (fewest - 1) / max(counts.shape[1] - 1, 1)),
        "t_closeness": (variation, 1 - variation),
    }


def similarities(frame):
    numbers = frame.select_dtypes("number")
    words = frame.drop(columns=numbers.columns).to_numpy()
    scaled = ((numbers - numbers.min()) / (numbers.max() - numbers.min())).to_numpy(float)
    agreeing = (words[:, None] == words).sum(axis=2)
    by_words = agreeing / np.maximum(2 * words.shape[1] - agreeing, 1)
    by_numbers = 1 / (1 + np.linalg.norm(scaled[:, None] - scaled, axis=2))
    return (numbers.shape[1] * by_numbers + words.shape[1] * by_words) / frame.shape[1]


def within_and_across(matrix, codes):
    together = codes[:, None] == codes
    return matrix[together & ~np.eye(len(codes), dtype=bool)].mean(), matrix[~together].mean()
