"""What ``interplay simulate`` says about a trajectory, in words and as JSON."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from interplay.analysis.outcomes import Outcomes, outcomes
from interplay.cli.terminal import print_sentences, print_table
from interplay.core.arrays import Floats
from interplay.core.errors import counted
from interplay.core.results import plain
from interplay.dynamics.trajectory import Trajectory, affords_ce_gap
from interplay.report.wording.learning import verdicts

MOST_ACTIONS = 12
MOST_PLAYERS = 10
GAPS = {
    "nash_gap": "Nash gap of the last play",
    "average_nash_gap": "of the average",
    "cce_gap": "CCE gap of joint play",
    "ce_gap": "CE gap",
}


@dataclass(frozen=True, eq=False)
class Findings:
    """Where play and its time average went. Other numbers are means over the runs, at the end."""

    run: Trajectory
    start: list[Floats]
    play: Outcomes
    average: Outcomes
    gaps: dict[str, float]

    @classmethod
    def of(cls, run: Trajectory, starts: Floats) -> Self:
        """Judge a trajectory. The CE gap is left out if it would take too much memory.

        The ``(runs, rows)`` starts may be counts. The first saved play is no stand-in for them:
        it can be a reply, or come after many rounds.
        """
        start = [(own / own.sum(axis=1, keepdims=True)).mean(0) for own in run.arena.split(starts)]
        names = [name for name in GAPS if name != "ce_gap" or affords_ce_gap(run)]
        gaps = {name: float(getattr(run, name)[..., -1].mean()) for name in names}
        return cls(run, start, outcomes(run), outcomes(run, average=True), gaps)

    def document(self) -> dict[str, Any]:
        """The findings, ready for JSON."""
        run = self.run
        found = {
            "players": run.players,
            "actions": run.actions,
            "steps" if run.times.dtype.kind == "i" else "time": run.times[-1],
            "play": self.play.outcomes,
            "time_average": self.average.outcomes,
            "start": self.start,
            "final": list(map(_mean, run.strategies)),
            "average": list(map(_mean, run.average)),
            "average_payoffs": _mean(run.average_payoffs),
            "regret": _mean(run.regret),
        }
        return dict(plain(found | self.gaps))

    def print(self) -> None:
        """Print the verdicts, the shares, and the gaps."""
        run, several = self.run, self.play.labels.size > 1
        print()
        print_sentences(verdicts("play", self.play) + verdicts("the time average", self.average))
        print()
        rows, hidden = [], sum(map(len, run.actions))
        for p, player in enumerate(run.players[:MOST_PLAYERS]):
            columns = np.array([self.start[p], _mean(run.strategies[p]), _mean(run.average[p])])
            for a in sorted(np.argsort(-columns[1:].max(axis=0), kind="stable")[:MOST_ACTIONS]):
                rows.append([player, run.actions[p][a], *(f"{x:.4f}" for x in columns[:, a])])
        print_table(["player", "action", "start", "end", "average"], rows, ["player", "action"])
        print()
        hidden -= len(rows)
        rounding = 1e-15 * min(run.arena.stakes(cohort).width for cohort in run.arena.cohorts)
        payoffs, regrets = (
            ", ".join(f"{x * (abs(x) > rounding) + 0.0:.4g}" for x in _mean(values)[:MOST_PLAYERS])
            for values in (run.average_payoffs, run.regret)
        )
        print_sentences(
            [f"Not shown: {counted(hidden, 'other action')}."] * (hidden > 0)
            + ["The numbers are means over the runs."] * several
            + [f"Average payoff {payoffs}; regret {regrets}."]
            + ["; ".join(f"{GAPS[name]} {gap:.2g}" for name, gap in self.gaps.items()) + "."]
        )


def _mean(values: Floats) -> Floats:
    """The mean over the runs of ``(..., times, columns)`` values, at the end."""
    return np.asarray(values[..., -1, :].reshape(-1, values.shape[-1]).mean(axis=0))
