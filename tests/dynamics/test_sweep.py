import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest

import interplay as ip


@pytest.mark.parametrize("threads", [False, True])
def test_values_follow_the_axes(threads):
    seen, grid = [], {"a": range(50), "b": np.arange(30.0)}
    with ThreadPoolExecutor(2) as pool:
        options = {"executor": pool if threads else None, "progress": lambda *at: seen.append(at)}
        found = ip.sweep(lambda a, b: [a, b], grid, **options)
    assert np.array_equal(found.values, np.moveaxis(np.indices((50, 30)), 0, -1))
    assert seen[-1] == (1500, 1500)


def test_processes_can_share_a_sweep():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        found = ip.sweep(Fraction, {"numerator": [1, 3], "denominator": [2, 4]}, executor=pool)
    assert found.values.tolist() == [[0.5, 0.25], [1.5, 0.75]]


def test_an_error_names_its_point_and_stops_the_rest():
    calls = []

    def measure(a):
        calls.append(a)
        return 1 / a

    with ThreadPoolExecutor(1) as pool, pytest.raises(ZeroDivisionError) as caught:
        ip.sweep(measure, {"a": range(10_000)}, executor=pool)
    assert caught.value.__notes__ == ["The sweep was at a=0."]
    assert len(calls) < 10_000


def test_rules_can_be_parameters():
    found = ip.sweep(lambda rule: rule.rate, {"rule": [ip.rules.Smith(2.0)]})
    assert (
        json.dumps(found.to_dict())
        == '{"parameters": {"rule": ["Smith(rate=2.0)"]}, "values": [2.0]}'
    )


@pytest.mark.parametrize(
    ("measure", "grid", "message"),
    [
        (lambda a: a, {"a": 3}, "must be a list"),
        (lambda a: a, {}, "Give a function"),
        (lambda a: None, {"a": [1]}, "nothing at a=1"),
        (lambda a: [0] * a, {"a": [1, 2]}, "same shape"),
        (lambda a, b: 0, {"a": range(10**4), "b": range(10**4)}, "past the limit"),
    ],
)
def test_mistakes_are_named(measure, grid, message):
    with pytest.raises(ip.InputError, match=message):
        ip.sweep(measure, grid)
