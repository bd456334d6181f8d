"""A matrix game as a first-order method sees it: two products, in units of the payoff range."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from interplay.core.arrays import Floats

type Product = Callable[[Floats], Floats]

# Stands in for a range that overflows, which would make every gap look like zero.
WIDEST = float(np.finfo(np.float64).max)


class Position(NamedTuple):
    """Strategies, with what each row earns against `y` and what each column concedes to `x`."""

    x: Floats
    y: Floats
    earned: Floats
    conceded: Floats

    @property
    def gap(self) -> float:
        """The duality gap."""
        return float(self.earned.max() - self.conceded.min())


class Products(NamedTuple):
    """The game ``B = (A − offset) / width``, whose payoffs have a range of 1.

    Attributes:
        earn: ``y ↦ B y``, in double precision.
        concede: ``x ↦ xᵀB``, likewise.
        earn_roughly: `earn`, perhaps in single precision. It is for changes of strategy.
        concede_roughly: `concede`, likewise.
    """

    shape: tuple[int, int]
    offset: float
    width: float
    earn: Product
    concede: Product
    earn_roughly: Product
    concede_roughly: Product

    @classmethod
    def of(cls, shape: tuple[int, int], width: float, right: Product, left: Product) -> Self:
        """From ``y ↦ A y`` and ``x ↦ xᵀA``."""
        width = min(width, WIDEST) or 1.0
        products = (lambda y: right(y) / width, lambda x: left(x) / width)
        return cls(shape, 0.0, width, *products, *products)

    @classmethod
    def dense(cls, A: Floats) -> Self:
        """From a finite matrix. Memory bounds the products, so singles halve the time."""
        low, high = float(A.min()), float(A.max())
        width = min(high - low, WIDEST)
        offset = low if low > width else high if high < -width else 0.0
        shifted = A - offset if offset else A
        single = np.empty_like(A, np.float32)
        np.divide(shifted, width or 1.0, out=single, casting="same_kind")
        return cls.of(
            (len(A), A.shape[1]), width, shifted.__matmul__, shifted.__rmatmul__
        )._replace(
            offset=offset,
            earn_roughly=lambda y: (single @ y.astype(np.float32)).astype(np.float64),
            concede_roughly=lambda x: (x.astype(np.float32) @ single).astype(np.float64),
        )

    def at(self, x: Floats, y: Floats) -> Position:
        """Measure the strategies in these proportions, in double precision."""
        x, y = x / x.sum(), y / y.sum()
        return Position(x, y, self.earn(y), self.concede(x))

    def at_even_play(self) -> Position:
        """Measure the uniform strategies."""
        return self.at(np.ones(self.shape[0]), np.ones(self.shape[1]))
