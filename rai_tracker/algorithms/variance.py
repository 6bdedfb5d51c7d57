"""How much of a column the clusters account for."""

import numpy as np


def variance_shares(columns: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each column's sum of squares between the clusters, over its total; 0 for a constant one."""
    between, total = sums_of_squares(columns, codes)
    return between / np.where(total > 0, total, np.inf)


def sums_of_squares(columns: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per column: between the clusters, and in all."""
    sizes, centred = np.maximum(np.bincount(codes), 1), columns - columns.mean(axis=0)
    between = [(np.bincount(codes, weights=column) ** 2 / sizes).sum() for column in centred.T]
    return np.array(between), np.square(centred).sum(axis=0)
