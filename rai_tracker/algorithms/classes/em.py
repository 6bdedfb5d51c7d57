"""Fitting latent classes by expectation and maximisation.

Independent columns enter the likelihood only through sums over rows, so each step is two matrix products, which all
starts share. Arrays are classes by rows.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache, cached_property
from hashlib import sha256
from threading import Lock
from typing import Literal, Self

import numpy as np
from cachetools import LRUCache, cached

Covariance = Literal["independent", "shared", "own"]
_SEARCHED_ROWS = 1_500
_PIECES, _KMEANS_STEPS, _SEARCH_STEPS = 12, 3, 3
_TINY = 1e-12
_pairs = cache(np.triu_indices)


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows as the model sees them."""

    codes: np.ndarray
    """Rows by categories, with -1 for a missing cell."""
    levels: np.ndarray
    """The number of answers that each category has."""
    numbers: np.ndarray
    """Rows by numbers, standardised, with NaN for a missing cell."""
    weights: np.ndarray
    """How much each category, and then each number, counts. A covariance already counts related numbers once."""

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, codes=self.codes[rows], numbers=self.numbers[rows])

    @property
    def digest(self) -> bytes:
        parts = self.codes, self.levels, self.numbers, self.weights
        return b"".join(sha256(part.tobytes()).digest() for part in parts)

    @property
    def single(self) -> Self:
        """In single precision, which is twice as fast."""
        return replace(self, numbers=self.numbers.astype(np.float32))

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each category's answers begin, among those of all."""
        return np.cumsum(self.levels) - self.levels

    @cached_property
    def statistics(self) -> np.ndarray:
        """By rows: a 0/1 for each answer; whether each number is there, the number and its square; and a 1."""
        answers, width = int(self.levels.sum()), self.numbers.shape[1]
        statistics = np.zeros((len(self), answers + 3 * width + 1), self.numbers.dtype)
        statistics[np.arange(len(self))[:, None], np.where(self.codes < 0, -1, self.codes + self.starts)] = 1
        filled = np.nan_to_num(self.numbers)
        statistics[:, answers:] = np.column_stack([~np.isnan(self.numbers), filled, filled**2, np.ones(len(self))])
        return statistics

    @cached_property
    def totals(self) -> np.ndarray:
        return self.statistics.sum(axis=0)

    @cached_property
    def statistic_weights(self) -> np.ndarray:
        answers, numbers = np.split(self.weights, [len(self.levels)])
        return np.concatenate([answers.repeat(self.levels), np.tile(numbers, 3), [1]])

    @cached_property
    def complete(self) -> np.ndarray:
        """The rows that have every number."""
        return np.flatnonzero(~np.isnan(self.numbers).any(axis=1))

    @cached_property
    def moments(self) -> np.ndarray:
        """Those rows' numbers, their products in pairs, and a 1."""
        numbers, (first, second) = self.numbers[self.complete], _pairs(self.numbers.shape[1])
        return np.column_stack([numbers, numbers[:, first] * numbers[:, second], np.ones(len(numbers))])

    def per_category(self, counts: np.ndarray) -> np.ndarray:
        """Sums over each category's answers."""
        return np.add.reduceat(counts, self.starts, axis=-1) if len(self.levels) else counts


@dataclass(frozen=True, kw_only=True, eq=False)
class Parameters:
    sizes: np.ndarray
    shares: np.ndarray
    """Classes by answers."""
    means: np.ndarray
    variances: np.ndarray
    covariances: np.ndarray | None = None
    """They apply to the rows that have every number. For the other rows the numbers count as independent."""

    @property
    def coefficients(self) -> np.ndarray:
        """Of `Cells.statistics`, where all columns are independent."""
        precisions = 1 / self.variances
        constants = -0.5 * (np.log(2 * np.pi * self.variances) + self.means**2 * precisions)
        normal = constants, self.means * precisions, -0.5 * precisions
        return np.hstack([np.log(self.shares), *normal, np.log(self.sizes)[:, None]])

    def levels(self, cells: Cells, *, weighted: bool = True) -> np.ndarray:
        """The log of each class's size times its likelihood of each row."""
        weights, answers = self.coefficients * (cells.statistic_weights if weighted else 1), self.shares.shape[1]
        weights = weights.astype(cells.numbers.dtype)
        if self.covariances is None:
            return weights @ cells.statistics.T
        levels = weights[:, :answers] @ cells.statistics[:, :answers].T + weights[:, -1:]
        joint = (self._joint_weights(self.covariances) @ cells.moments.T).astype(levels.dtype, copy=False)
        if len(cells.complete) == len(cells):
            return levels + joint
        alone = weights[:, answers:-1] @ cells.statistics[:, answers:-1].T
        alone[:, cells.complete] = joint
        return levels + alone

    def _joint_weights(self, covariances: np.ndarray) -> np.ndarray:
        precisions, (first, second) = np.linalg.inv(covariances), _pairs(self.means.shape[1])
        linear = np.einsum("kij,kj->ki", precisions, self.means)
        constants = -0.5 * (np.linalg.slogdet(2 * np.pi * covariances)[1] + (linear * self.means).sum(axis=1))
        return np.column_stack([linear, precisions[:, first, second] * np.where(first == second, -0.5, -1), constants])


@dataclass(frozen=True, kw_only=True, eq=False)
class Fitted:
    parameters: Parameters
    memberships: np.ndarray
    log_likelihood: float
    steps: int


@dataclass(frozen=True, kw_only=True)
class Em:
    covariance: Covariance = "independent"
    prior: float = 1.0
    min_variance: float = 0.05
    n_init: int = 6
    max_iter: int = 200
    tol: float = 1e-4

    def starts(self, cells: Cells, counts: Collection[int], seed: int) -> dict[int, np.ndarray]:
        """For each count, the memberships that the likeliest of several short fits gives."""
        # Without a prior, a share that starts at 0 would stay there.
        found = replace(self, covariance="independent", prior=1.0)._searched(cells, max(_PIECES, max(counts) + 2), seed)
        return {count: expected(found[count].levels(cells))[0] for count in sorted(counts, reverse=True)}

    # Trials differ in what follows the start, and all counts resample the same rows.
    @cached(LRUCache(32), lambda em, cells, pieces, seed: (em, cells.digest, pieces, seed), Lock())
    def _searched(self, cells: Cells, pieces: int, seed: int) -> dict[int, Parameters]:
        """By count. Each fit begins with too many classes, from k-means, and merges them pair by pair.

        That finds small classes, and the same ones in other rows, far more often than a start at the right count.
        """
        random, tries = np.random.default_rng(seed), self.n_init
        some = cells if len(cells) <= _SEARCHED_ROWS else cells.take(random.permutation(len(cells))[:_SEARCHED_ROWS])
        some = some.single
        memberships, found = _kmeans(some, pieces, tries, random), {}
        for count in range(pieces, 0, -1):
            memberships = memberships if count == pieces else self._merged(some, memberships)
            for _ in range(_SEARCH_STEPS):
                classes = self.maximised(some, memberships.reshape(-1, len(some)))
                memberships, likelihoods = expected(classes.levels(some).reshape(tries, count, -1))
            found[count] = self.maximised(some, memberships[likelihoods.argmax()])
        return found

    def random_starts(self, cells: Cells, count: int, seed: int) -> list[np.ndarray]:
        random = np.random.default_rng(seed)
        return [random.dirichlet(np.ones(count), len(cells)).T for _ in range(self.n_init)]

    def _merged(self, cells: Cells, memberships: np.ndarray) -> np.ndarray:
        """In each try, the two classes that lose the least likelihood as one."""
        tries, count, _ = memberships.shape
        sums, (first, second) = memberships @ cells.statistics, _pairs(count, 1)
        sums = np.hstack([sums, sums[:, first] + sums[:, second]]).reshape(-1, sums.shape[2])
        values = ((self._of_sums(cells, sums).coefficients * sums) @ cells.statistic_weights).reshape(tries, -1)
        best, each = (values[:, count:] - values[:, first] - values[:, second]).argmax(axis=1), np.arange(tries)
        memberships[each, first[best]] += memberships[each, second[best]]
        memberships[each, second[best]] = memberships[:, -1]
        return memberships[:, :-1]

    def converged(self, cells: Cells, memberships: np.ndarray) -> Fitted:
        before, steps, likelihood, memberships = -np.inf, 0, -np.inf, memberships.astype(cells.numbers.dtype)
        while not steps or (steps < self.max_iter and abs(likelihood - before) > self.tol * len(cells)):
            before, steps, classes = likelihood, steps + 1, self.maximised(cells, memberships)
            memberships, total = expected(classes.levels(cells))
            likelihood = float(total)
        return Fitted(parameters=classes, memberships=memberships, log_likelihood=likelihood, steps=steps)

    def maximised(self, cells: Cells, memberships: np.ndarray) -> Parameters:
        classes = self._of_sums(cells, memberships @ cells.statistics)
        if self.covariance == "independent" or cells.numbers.shape[1] < 2 or len(cells.complete) < len(cells) / 2:
            return classes
        return replace(classes, covariances=self._covariances(cells, memberships, classes.means))

    def _of_sums(self, cells: Cells, sums: np.ndarray) -> Parameters:
        """Each class also holds `prior` rows that are spread as the whole table is."""
        sizes, answers = sums[:, -1] / len(cells) + _TINY, int(cells.levels.sum())
        sums = sums + (self.prior + _TINY) / len(cells) * (cells.totals + _TINY)
        counts = sums[:, :answers]
        present, firsts, seconds = sums[:, answers:-1].reshape(len(sums), 3, -1).swapaxes(0, 1)
        means = firsts / present
        return Parameters(
            sizes=sizes,
            shares=counts / cells.per_category(counts).repeat(cells.levels, axis=1),
            means=means,
            variances=np.maximum(seconds / present - means**2, self.min_variance),
        )

    def _covariances(self, cells: Cells, memberships: np.ndarray, means: np.ndarray) -> np.ndarray:
        width, (first, second) = means.shape[1], _pairs(means.shape[1])
        sums = (memberships if len(cells.complete) == len(cells) else memberships[:, cells.complete]) @ cells.moments
        rows, scatter = sums[:, -1, None, None], np.empty((len(means), width, width))
        scatter[:, first, second] = scatter[:, second, first] = sums[:, width:-1]
        crossed = sums[:, :width, None] * means[:, None]
        scatter += rows * means[:, :, None] * means[:, None] - crossed - crossed.transpose(0, 2, 1)
        shared = scatter.sum(axis=0) / max(rows.sum(), 1)
        # It takes about as many rows as numbers to tell a class's own covariance from the shared one.
        own = (scatter + width * shared) / (rows + width) if self.covariance == "own" else shared
        return np.broadcast_to(own + self.min_variance * np.eye(width), scatter.shape)


def icl(cells: Cells, fitted: Fitted) -> float:
    """The log-likelihood of the rows together with their classes, less BIC's price for each free parameter.

    Any covariance is taken for a shared one.
    """
    count, width = fitted.parameters.means.shape
    spreads = count * width if fitted.parameters.covariances is None else width * (width + 1) / 2
    free = count * ((cells.levels - 1).sum() + width + 1) - 1 + spreads
    levels = fitted.parameters.levels(cells, weighted=False)  # Or models with other weights could not be compared.
    return float(levels[fitted.memberships.argmax(axis=0), np.arange(len(cells))].sum() - free / 2 * np.log(len(cells)))


def expected(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's probabilities of the classes, in place of `levels`, and the log-likelihood of all rows."""
    highest = levels.max(axis=-2, keepdims=True)
    levels -= highest
    np.exp(np.maximum(levels, -50, out=levels), out=levels)  # Numbers near the smallest float are slow to multiply.
    totals = levels.sum(axis=-2, keepdims=True)
    levels /= totals
    return levels, (highest + np.log(totals)).sum(axis=(-2, -1))


def _kmeans(cells: Cells, count: int, starts: int, random: np.random.Generator) -> np.ndarray:
    """Starts by classes by rows, as 0 or 1. A missing cell lies at its column's mean, and so pulls towards no class."""
    answers = int(cells.levels.sum())
    given, totals = cells.statistics[:, :answers], cells.totals[:answers]
    shares = totals / np.maximum(cells.per_category(totals), 1).repeat(cells.levels)
    points = np.hstack([given - shares * (cells.codes >= 0).repeat(cells.levels, axis=1), np.nan_to_num(cells.numbers)])
    lengths, weights, seeds = np.square(points).sum(axis=1), np.ones((starts, len(points))), []
    for _ in range(count):
        cumulated = np.cumsum(weights + _TINY, axis=1)
        seeds.append(points[(cumulated < random.random((starts, 1)) * cumulated[:, -1:]).sum(axis=1)])
        distances = lengths - 2 * seeds[-1] @ points.T + np.square(seeds[-1]).sum(axis=1, keepdims=True)
        weights = np.minimum(weights, distances.clip(0)) if len(seeds) > 1 else distances.clip(0)
    centres = np.stack(seeds, axis=1).reshape(starts * count, -1)
    for _ in range(_KMEANS_STEPS):
        costs = np.square(centres).sum(axis=1, keepdims=True) - 2 * centres @ points.T
        nearest = costs.reshape(starts, count, -1).argmin(axis=1)
        members = (nearest[:, None] == np.arange(count)[:, None]).astype(points.dtype)
        flat = members.reshape(starts * count, -1)
        centres = flat @ points / np.maximum(flat.sum(axis=1, keepdims=True), 1)
    return members
