import itertools

import numpy as np
import pytest

import interplay as ip
from tests.guards import refuses_under_cap

HUGE = np.broadcast_to(0.0, (10**5, 10**5))


@pytest.mark.parametrize(
    ("call", "match"),
    [
        (lambda: ip.evaluate(max, range(10**10)), "10,000,000,000 agents"),
        (lambda: ip.evaluate(max, itertools.count()), "agents"),
        (lambda: ip.opteval(max, range(10**10)), "agents"),
        (lambda: ip.Scheduler([-1, -2]).add(*range(4999)), "5,001 agents"),
        (lambda: ip.Scheduler([0, 1]).ask(10**12), "matches at once"),
        (lambda: ip.response_graph_ucb(max, [10**10, 2]), "edges"),
        (lambda: ip.response_graph_ucb(max, [range(10**10), itertools.count()]), "edges"),
        (lambda: ip.response_graph_ucb(max, [2] * 25), "players"),
        (lambda: ip.complete(HUGE), "rows or columns"),
        (lambda: ip.complete([[0.0] * 10**5] * 10**5), "rows or columns"),
        (lambda: ip.complete(np.eye(2), weights=HUGE), "rows or columns of weights"),
        (lambda: ip.game_rank(HUGE), "actions"),
        (lambda: ip.game_rank(np.broadcast_to(0.0, (10**10, 2))), "payoffs"),
        (lambda: ip.Matches.from_payoffs([[0.0] * 10**5] * 10**5), "agents"),
        (lambda: ip.Matches.from_results(itertools.count(), [], []), "agents"),
        (lambda: ip.alpha_sweep(ip.Game(np.zeros((2, 100, 100))), [1] * 10**5), "masses"),
    ],
)
def test_past_a_limit(call, match):
    refuses_under_cap(call, match)
