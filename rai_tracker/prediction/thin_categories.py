"""A full covariance holds the mean row of each category in a component. Where that is one person, it is their row."""

from dataclasses import replace

import numpy as np

from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.description.rarity import RARE_VALUE
from rai_tracker.prediction.baseline import FEWEST_ROWS
from rai_tracker.prediction.rules.mixture import Mixture

STEP = 0.25
"""In a column's standard deviations."""
COARSE_SPREAD = 20
"""Whole numbers that spread less, as ages and ratings do, are coarse already. Rounding would misplace rows."""


def without_thin_categories(rule: Mixture, encoder: Encoder, rows: list[int]) -> Mixture:
    """Rounds the numbers of a component's thinly held categories, and forgets those of the rare ones.

    A row that holds none of them keeps its affinity. `rows` has each component's size.
    """
    if rule.whitening.ndim < 3:
        return rule
    axes = encoder.axes
    is_indicator = np.array([axis.kind == "indicator" for axis in axes])
    is_coarse = is_indicator | [
        axis.whole and axis.scale < COARSE_SPREAD and f.transform is None for f in encoder.encodings for axis in f.axes
    ]
    is_unused = np.array([axis.categories == (RARE_VALUE,) for axis in axes])
    offsets, scales = np.array([(a.offset, a.scale / f.weight) for f in encoder.encodings for a in f.axes]).T
    shares = rule.means * scales + offsets
    usual = np.round(shares)
    holders = np.abs(shares - usual) * np.array(rows)[:, None]
    if (rule.whitening == rule.whitening[0]).all():  # A tied covariance pools the components.
        holders[:] = holders.sum(axis=0)
    means, whitening = rule.means.copy(), rule.whitening.copy()
    for component, thin in enumerate(is_indicator & (is_unused | ((holders > 0.1) & (holders < FEWEST_ROWS - 0.5)))):
        if not thin.any():
            continue
        root = np.linalg.inv(whitening[component])
        covariance = root.T @ root
        # Each axis is a multiple of the thin ones, plus a part that is independent of them.
        among = covariance[np.ix_(thin, thin)]
        slopes = np.linalg.solve(among, covariance[thin]).T
        kept = np.where(is_coarse[:, None], slopes, np.round(slopes / STEP) * STEP)
        kept[np.ix_(~thin, is_unused[thin])] = 0
        means[component] += (slopes - kept) @ ((usual - shares)[component] / scales)[thin]
        # That is a shear, which leaves the determinant, and so the weight, as it is.
        shear = np.eye(len(axes))
        shear[:, thin] += slopes - kept
        whitening[component] = _triangular(shear.T @ whitening[component])
    return replace(rule, means=means, whitening=whitening)


def _triangular(factor: np.ndarray) -> np.ndarray:
    """The upper triangular factor of the same precision, which keeps no trace of the shear."""
    upper = np.linalg.qr(factor[::-1].T).R.T[::-1, ::-1]
    return upper * np.sign(np.diag(upper))
