"""What is done to a number before it is scaled. Every transform keeps the order, so rules stay in the table's units."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, kw_only=True)
class Transform:
    """Its parts apply in this order, and each may be absent."""

    bounds: tuple[float, ...] = ()
    """The lowest and the highest value; others are clipped to them."""
    unit: float | None = None
    """Gives asinh(x / unit): a logarithm that also takes zero and negative numbers."""
    knots: tuple[float, ...] = ()
    ranks: tuple[float, ...] = ()
    """The value at each knot. It is linear between knots, and constant beyond them."""

    def apply(self, numbers: np.ndarray) -> np.ndarray:
        if self.bounds:
            numbers = np.clip(numbers, self.bounds[0], self.bounds[1])
        if self.unit is not None:
            numbers = np.arcsinh(numbers / self.unit)
        return np.interp(numbers, self.knots, self.ranks) if self.knots else numbers
