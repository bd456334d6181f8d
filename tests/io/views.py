"""Matches as plain dictionaries, to compare with values worked out from the input."""


def totals(matches):
    """(first, second) -> (matches, first's score), with the names in alphabetical order."""
    result = {}
    for a, b, played, score, _ in zip(*matches.pairs, strict=True):
        a, b = matches.names[a], matches.names[b]
        result[min(a, b), max(a, b)] = (played, round(score if a < b else played - score, 9))
    return result


def noted(matches):
    return " ".join(matches.notes)
