"""Play a league of rock-paper-scissors bots, and print it as CSV. This made the example league.

    python examples/play_league.py > src/interplay/data/league.csv

A match is 30 throws, and whoever wins more of them wins it. The bots range from the predictable
to those that model their opponent, and a bot that exploits one habit is open to another.
"""

import csv
import itertools
import random
import sys
from collections import Counter

THROWS = 30
MATCHES_PER_PAIR = 20
SLIP = 0.35  # the chance that a bot throws at random instead of as it meant to
ROCK = 0


def beat(throw: int) -> int:
    return (throw + 1) % 3


def commonest(throws: list[int]) -> int:
    return Counter(throws).most_common(1)[0][0]


def after_same_history(throws: list[int], length: int) -> int:
    """What usually followed the last `length` throws."""
    recent = throws[-length:]
    sequels = [throws[t] for t in range(length, len(throws)) if throws[t - length : t] == recent]
    return commonest(sequels or throws)


# Each bot maps its own throws and its opponent's, so far, to its next throw.
BOTS = {
    "rock": lambda mine, theirs: ROCK,
    "cycler": lambda mine, theirs: beat(mine[-1]),
    "copycat": lambda mine, theirs: theirs[-1],
    "beat-last": lambda mine, theirs: beat(theirs[-1]),
    "second-guess": lambda mine, theirs: beat(beat(mine[-1])),
    "win-stay": lambda mine, theirs: mine[-1] if mine[-1] == beat(theirs[-1]) else beat(mine[-1]),
    "frequency": lambda mine, theirs: beat(commonest(theirs)),
    "anti-frequency": lambda mine, theirs: beat(beat(commonest(mine))),
    "markov-1": lambda mine, theirs: beat(after_same_history(theirs, 1)),
    "markov-2": lambda mine, theirs: beat(after_same_history(theirs, 2)),
}


def play(first: str, second: str, rng: random.Random) -> float:
    """One match between two named bots; returns the first one's score: 1, 0.5 or 0."""
    a, b = [], []
    for _ in range(THROWS):
        throws = [
            BOTS[bot](mine, theirs) if mine and rng.random() > SLIP else rng.randrange(3)
            for bot, mine, theirs in ((first, a, b), (second, b, a))
        ]
        a.append(throws[0])
        b.append(throws[1])
    lead = sum((x == beat(y)) - (y == beat(x)) for x, y in zip(a, b, strict=True))
    return 0.5 if lead == 0 else float(lead > 0)


def main() -> None:
    rng = random.Random(0)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["player_a", "player_b", "winner"])
    for _ in range(MATCHES_PER_PAIR // 2):
        for first, second in itertools.permutations(BOTS, 2):
            winner = {1.0: first, 0.5: "tie", 0.0: second}[play(first, second, rng)]
            writer.writerow([first, second, winner])


if __name__ == "__main__":
    main()
