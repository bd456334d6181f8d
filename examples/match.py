"""Play one match between two of the bots in play_league.py, and print the first one's score.

interplay evaluate examples/agents.txt --play 'python examples/match.py {a} {b}' --budget 200
"""

import random
import sys

from play_league import play

if __name__ == "__main__":
    first, second = sys.argv[1:]
    print(play(first, second, random.Random()))
