"""Users' own rules in continuous time, compiled into the same loops as the built-in ones."""

import dataclasses
import functools
import inspect
import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from interplay.core.arrays import Floats, Ints
from interplay.core.errors import InputError
from interplay.core.lazy_imports import loaded, names_in
from interplay.dynamics.flow import FlowRule
from interplay.dynamics.routine import Routine, window
from interplay.dynamics.rule import Rule
from interplay.dynamics.rules.regularised import ScoreRule
from interplay.dynamics.rules.revision import ShareRule

# Velocities may fail to sum to zero by this share of the size of the terms that they come from.
_LEAK = 1e-6


class UsersRule(Rule):
    """Makes each subclass a frozen dataclass, whose fields are the settings of its function."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)

    def _method(self, name: str, leading: list[str]) -> tuple[Callable[..., None], list[float]]:
        """The user's checked function, and the settings that follow its `leading` arguments."""
        rule, settings = type(self).__name__, dataclasses.asdict(self)
        for setting, value in settings.items():
            if not (isinstance(value, numbers.Real) and np.isfinite(float(value))):
                raise InputError(f"The {setting} of {rule} must be a number, not {value!r}.")
        function = getattr(type(self), name, None)
        function = getattr(function, "py_func", function)
        expected = f"{name}({', '.join([*leading, *settings])})"
        if not inspect.isfunction(function):
            raise InputError(f"{rule} needs the static method {expected}.")
        if list(inspect.signature(function).parameters)[len(leading) :] != list(settings) or (
            function.__code__.co_argcount < len(leading)
        ):
            raise InputError(f"{rule}.{name} must be {expected}, without self.")
        return function, list(settings.values())


class _Custom(UsersRule, FlowRule):
    def _compiled(self, name: str, balanced: bool) -> Routine:
        function, settings = self._method(name, ["x", "u", "out"])
        return Routine(_over_lanes(function, len(settings), balanced), settings)


class CustomFlow(_Custom, ShareRule):
    """Base of your own rule, given as the velocity of the shares.

    Declare its settings, which are numbers, as in a dataclass. Then write the static method
    ``velocity(x, u, out, *settings)`` in the Python that Numba compiles. `x` is one population's
    strategy and `u` what its actions earn. It must put ``dx/dt`` in `out`, which starts at zero::

        class Mutation(CustomFlow):
            chance: float = 0.01

            @staticmethod
            def velocity(x, u, out, chance):
                mean = (x * u).sum()
                for i in range(len(x)):
                    out[i] = x[i] * (u[i] - mean) + chance * (1 / len(x) - x[i])

    Shares are good to about 1e-12. If smaller ones matter, use `CustomGrowth`. Add
    ``relative = True`` if only differences of payoffs matter, and offsets will be removed exactly.
    """

    def motion(self) -> Routine:
        """See `FlowRule.motion`."""
        return self._compiled("velocity", balanced=True)


class CustomGrowth(_Custom, ScoreRule):
    """Base of your own rule, given as each action's rate of growth, ``d(ln x)/dt``.

    It is like `CustomFlow`, with the method ``growth(x, u, out, *settings)``. The mean growth is
    taken off for you. As with the replicator, faces are invariant and no share is too small.
    """

    def motion(self) -> Routine:
        """See `FlowRule.motion`."""
        return self._compiled("growth", balanced=False)


def compile_users(function: Callable[..., None], arguments: tuple[Any, ...], output: str) -> Any:
    """Compile a user's function that fills its argument `output`, or say why it cannot be."""
    for name in names_in(function.__code__):  # Numba would see a lazy import's placeholder
        loaded(function.__globals__, name)
    compile_ = numba.njit(nogil=True, error_model="numpy", boundscheck=True, forceinline=True)
    one_run = compile_(function)
    try:
        one_run.compile(arguments)
    except (numba.errors.NumbaError, numba.errors.UnsupportedBytecodeError) as error:
        raise InputError(
            f"{function.__qualname__} does not compile. It may use numbers, loops, math, most of "
            f"NumPy, and functions marked @numba.njit. Numba says:\n{error}"
        ) from None
    if one_run.nopython_signatures[0].return_type != numba.none:
        raise InputError(f"{function.__qualname__} must fill `{output}` and return nothing.")
    return one_run


@functools.cache
def _over_lanes(function: Callable[..., None], count: int, balanced: bool) -> Any:
    """Compile a function of one run into a `FlowRule.motion`.

    This is not a `kernel`: it closes over the user's code, which has no place in the cache.
    """
    one_run = compile_users(function, (numba.float64[::1],) * 3 + (numba.float64,) * count, "out")
    leak = f"The entries that {function.__qualname__} puts in `out` must add up to zero."

    def motion(
        state: Floats, x: Floats, u: Floats, change: Floats, _: Floats, given: Floats, __: Ints
    ) -> None:
        actions = len(x)
        own = np.empty((3, actions))
        lent = window(own, 0, 3, 1)  # it has no count of references, which would double the time
        shares, payoffs, out = lent[0], lent[1], lent[2]
        settings = to_fixed_tuple(given, count) if count else ()
        for lane in range(x.shape[1]):
            for a in range(actions):
                own[0, a], own[1, a], own[2, a] = x[a, lane], u[a, lane], 0.0
            one_run(shares, payoffs, out, *settings)
            total, size = 0.0, 1.0
            for a in range(actions):
                if not balanced and state[a, lane] == -np.inf:
                    out[a] = 0.0
                total += out[a] if balanced else x[a, lane] * out[a]
                size += abs(out[a]) + abs(u[a, lane])
            if balanced and abs(total) > _LEAK * size:
                raise InputError(leak)
            for a in range(actions):
                change[a, lane] = own[2, a] - (total * x[a, lane] if balanced else total)

    return numba.njit(nogil=True, error_model="numpy", no_cpython_wrapper=True)(motion)
