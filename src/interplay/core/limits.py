"""Sizes past which Interplay refuses, before it allocates. ``docs/limits.md`` gives the reasons."""

from interplay.core.errors import LimitError

MAX_AGENTS = 20_000
MAX_PAYOFFS = 2 * MAX_AGENTS**2


def check_limit(count: int, limit: int, what: str, remedy: str = "") -> None:
    """Raise `LimitError` if there are more than `limit` of `what` (a plural noun)."""
    if count > limit:
        raise LimitError(f"{count:,} {what} is past the limit of {limit:,}. {remedy}".strip())
