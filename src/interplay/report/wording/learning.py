"""Where learning went, in words."""

from interplay.analysis.outcomes import Outcomes

MOST_OUTCOMES = 8


def verdicts(subject: str, found: Outcomes) -> list[str]:
    """A sentence for each common outcome of `subject`, such as "play"."""
    runs = found.labels.size
    if runs == 1:
        return [f"{subject.capitalize()} {found.outcomes[0].phrase}."]
    shown, rest = found.outcomes[:MOST_OUTCOMES], found.outcomes[MOST_OUTCOMES:]
    lines = [f"In {_share(each.share)} of runs, {subject} {each.phrase}." for each in shown]
    others = f"In {_share(sum(each.share for each in rest))} it has {len(rest):,} rarer outcomes."
    return lines + [others] * bool(rest)


def _share(share: float) -> str:
    return f"{100 * share:.4g}%"
