"""`sweep`: measure something at every point of a grid of parameters."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from interplay.core.arrays import Floats, as_floats
from interplay.core.errors import InputError
from interplay.core.executors import results
from interplay.core.limits import check_limit
from interplay.core.progress import Progress, track
from interplay.core.results import Result, Summary, plain
from interplay.dynamics.plan import MAX_SAVED

MAX_POINTS = 10_000_000
# Calls that wait for a worker: enough to hide the time that they travel, and few to cancel.
BACKLOG = 128

Point = dict[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Result):
    """A measurement over a grid.

    Attributes:
        parameters: The values of each parameter, in the order of the axes.
        values: An axis for each parameter, followed by those of one measurement.
    """

    parameters: dict[str, tuple[Any, ...]]
    values: Floats

    def to_dict(self) -> dict[str, Any]:
        """The fields, ready for JSON. A parameter such as a rule is given as its ``repr``."""

        def simple(value: Any) -> Any:
            known = plain(value)
            return (
                known if isinstance(known, str | int | float | list | dict | None) else repr(value)
            )

        parameters = {name: list(map(simple, own)) for name, own in self.parameters.items()}
        return {"parameters": parameters, "values": plain(self.values)}

    def _summary(self) -> Summary:
        shape = self.values.shape[: len(self.parameters)]
        cells = zip(itertools.product(*self.parameters.values()), np.ndindex(shape), strict=True)
        rows = (
            [*point, ", ".join(f"{value:.6g}" for value in self.values[index].ravel()[:8])]
            for point, index in cells
        )
        return Summary(f"Sweep of {'×'.join(map(str, shape))}", [*self.parameters, "value"], rows)


def sweep(
    measure: Callable[..., Any],
    parameters: Mapping[str, Iterable[Any]],
    *,
    executor: Executor | Any = None,
    progress: Progress = False,
) -> Sweep:
    """Call ``measure(**point)`` for every combination of the parameters' values.

    Args:
        measure: It returns a number, or an array whose shape is always the same. If it raises,
            waiting calls are cancelled and the error names the point.
        parameters: The values of each keyword: numbers, or anything else, such as rules.
        executor: A `concurrent.futures.Executor` or a Dask client; by default the calls are made
            here, in turn. For processes, `measure` must be a function that can be imported.
        progress: How many points are done.
    """
    if not callable(measure) or not isinstance(parameters, Mapping) or not parameters:
        raise InputError('Give a function and its grid, as in sweep(f, {"rate": [0.1, 1, 10]}).')
    axes = {name: checked_axis(name, values) for name, values in parameters.items()}
    shape = tuple(map(len, axes.values()))
    total = math.prod(shape)
    check_limit(total, MAX_POINTS, "points", "Use a coarser grid.")
    points = (dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values()))
    calls = (
        ((index, point), partial(_measured, measure, **point)) for index, point in enumerate(points)
    )
    values = np.empty(0)
    with (
        track(progress, "Sweeping") as report,
        closing(results(lambda: next(calls, None), executor, BACKLOG)) as measured,
    ):
        for done, ((index, point), result) in enumerate(measured, start=1):
            if result is None:
                raise InputError(f"The function returned nothing at {spelt_point(point)}.")
            try:
                value = as_floats(result, "The value")
            except InputError as error:  # spelling out every point would take longer than a call
                raise InputError(f"At {spelt_point(point)}: {error}") from None
            if done == 1:
                check_limit(total * value.size, MAX_SAVED, "numbers", "Return fewer from each.")
                values = np.empty((total, *value.shape))
            if value.shape != values.shape[1:]:
                raise InputError(
                    f"The value at {spelt_point(point)} has shape {value.shape}, but another has "
                    f"{values.shape[1:]}. Return the same shape everywhere."
                )
            values[index] = value
            report(done, total)
    return Sweep(axes, values.reshape(shape + values.shape[1:]))


def checked_axis(name: str, values: Iterable[Any]) -> tuple[Any, ...]:
    """A user's values of one parameter."""
    listed = np.iterable(values) and not isinstance(values, str)
    some = itertools.islice(values if listed else (), MAX_POINTS + 1)
    if not (axis := tuple(value for value in some)):  # in Python's own loop, Ctrl-C is heard
        raise InputError(f"The values of {name} must be a list with at least one, not {values!r}.")
    return axis


def _measured(measure: Callable[..., Any], /, **point: Any) -> Any:
    try:
        return measure(**point)
    except Exception as error:
        error.add_note(f"The sweep was at {spelt_point(point)}.")
        raise


def spelt_point(point: Point) -> str:
    """How a message refers to a point."""
    return ", ".join(f"{name}={value}" for name, value in point.items())
