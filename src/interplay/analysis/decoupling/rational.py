"""The entries of ``A = -ΓJ`` as exact numbers, and as their residues modulo primes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from interplay.analysis.decoupling.play import Play
from interplay.core.arrays import Floats, Ints
from interplay.games.quadratic_matrices import read_numbers
from interplay.games.readings import ALONE, LARGEST_WHOLE, ULPS

PRIMES = 3
# Sums of 4,000 products of residues within ±p/2 stay whole in doubles, so BLAS can form them.
PRIME_RANGE = (2_000_000, 3_000_000)
LARGEST_DENOMINATOR = 1000
MANY_VALUES = 1000  # of more, a few are tried first


class Rationals(NamedTuple):
    """The numbers ``multiples[e] * units[kinds[e]]``. A million decimals share a few units."""

    multiples: Ints
    kinds: Ints
    units: list[Fraction]

    def at(self, place: int) -> Fraction:
        """One of the numbers."""
        return int(self.multiples[place]) * self.units[int(self.kinds[place])]

    def residues(self, prime: int) -> Ints:
        """All of them modulo a prime that divides no denominator."""
        units = [u.numerator * pow(u.denominator, -1, prime) % prime for u in self.units]
        return self.multiples % prime * np.array(units, np.int64)[self.kinds] % prime


@dataclass(frozen=True, eq=False)
class ExactWeights:
    """`Play.weights`, exactly, but for a `common_step` of simultaneous play, which decides nothing.

    `players` has the player in whose row each entry of `jacobian` lies.
    """

    jacobian: Rationals
    steps: Rationals
    players: Ints
    common_step: float

    def at(self, entry: int) -> Fraction:
        """One weight."""
        return -self.jacobian.at(entry) * self.steps.at(self.players[entry])

    @cached_property
    def primes(self) -> list[int]:
        """Primes that divide no denominator, drawn with a fixed seed."""
        denominators = {u.denominator for u in (*self.jacobian.units, *self.steps.units)}
        usable = (p for p in _random_primes() if all(d % p for d in denominators))
        return [next(usable) for _ in range(PRIMES)]

    @cached_property
    def residues(self) -> Floats:
        """The weights modulo each prime p, within ±p/2: ``(entries, primes)``."""
        columns = [
            (p // 2 - self.jacobian.residues(p) * self.steps.residues(p)[self.players]) % p - p // 2
            for p in self.primes
        ]
        return np.stack(columns, axis=1).astype(np.float64)


def exact_weights(play: Play, step_size: ArrayLike) -> ExactWeights | None:
    """The weights, if the Jacobian and the steps are all numbers that rounding has not touched."""
    game = play.game
    if (jacobian := _read(game.given_entries.values)) is None:
        return None
    floats, given = read_numbers(step_size, "step_size")
    each = np.broadcast_to(floats if given is None else given, game.n_players)
    common_step = 1.0
    if not play.alternating and (each == each[0]).all():
        each, common_step = np.ones(game.n_players), float(each[0])
    if (steps := _read(each)) is None:
        return None
    return ExactWeights(jacobian, steps, game.owners[game.entries.rows], common_step)


def _read(values: NDArray[Any]) -> Rationals | None:
    """Integers and fractions as they are, and floats if every one of them is neat."""
    if values.dtype != object:
        return _read_floats(values)
    is_float = np.array([isinstance(value, float) for value in values], bool)
    neat = _read_floats(values[is_float].astype(np.float64))
    if neat is None:
        return None
    multiples, kinds = np.ones((2, len(values)), np.int64)
    multiples[is_float], kinds[is_float] = neat.multiples, neat.kinds
    kinds[~is_float] = len(neat.units) + np.arange(len(values) - len(neat.kinds))
    return Rationals(multiples, kinds, [*neat.units, *map(Fraction, values[~is_float])])


def _read_floats(values: Floats) -> Rationals | None:
    """Whole numbers, short decimals and simple fractions; None if any float is something else.

    The standard is stricter than for payoffs. One computed entry that is taken for neat would turn
    a cancellation up to rounding into an exact leak.
    """
    if len(values) > MANY_VALUES and _read_floats(values[:: len(values) // 16]) is None:
        return None
    if (values == np.rint(values)).all() and (np.abs(values) <= LARGEST_WHOLE).all():
        return Rationals(values.astype(np.int64), np.zeros(len(values), np.int64), [Fraction(1)])
    with np.errstate(all="ignore"):  # at the ends of the range of floats, NaN is not neat
        places = np.floor(np.log10(np.abs(values))).astype(np.int64) + 1 - ALONE.digits
        digits = values / 10.0**places
        multiples = np.rint(digits)
        decimal = np.abs(digits - multiples) <= ULPS * np.spacing(np.abs(digits))
    others, fractions = values[~decimal], []
    if len(others) and _simple_fraction(float(others[0])) is None:
        return None  # before the sort, which is most of the work
    distinct, which = np.unique(others, return_inverse=True)
    for value in distinct.tolist():
        if (fraction := _simple_fraction(value)) is None:
            return None
        fractions.append(fraction)
    least, most = int(places.min()), int(places.max())
    kinds = places - least + len(fractions)
    kinds[~decimal], multiples[~decimal] = which, 1
    powers = [Fraction(10) ** place for place in range(least, most + 1)]
    return Rationals(multiples.astype(np.int64), kinds, fractions + powers)


def _simple_fraction(value: float) -> Fraction | None:
    fraction = Fraction(value).limit_denominator(LARGEST_DENOMINATOR)
    slack = ULPS * math.ulp(value)
    unlikely = fraction.denominator**2 * slack <= ALONE.chance
    return fraction if fraction and unlikely and abs(fraction - value) <= slack else None


def _random_primes() -> Iterator[int]:
    rng = np.random.default_rng(0)
    divisors = np.arange(2, math.isqrt(PRIME_RANGE[1]) + 1)
    while True:
        candidates = rng.integers(*PRIME_RANGE, 16)
        yield from (int(c) for c in candidates if c % 2 and (c % divisors).all())
