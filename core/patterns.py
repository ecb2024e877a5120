"""Ask quickly whether patterns occur in a text.

RE2 tries all alternatives in one pass, in linear time. It has no look-around, and its `\\w` and `\\b` know only ASCII.
"""

from collections.abc import Callable, Iterable

import re2

_MOST_MEMORY = 32 << 20  # for the states that a search builds as it needs them; past it, they are built again


def scanner(patterns: Iterable[str]) -> Callable[[bytes], list[int] | None]:
    """A function that gives the indexes of the patterns that occur in UTF-8 text, or None if none does."""
    options = re2.Options()
    options.max_mem = _MOST_MEMORY
    pattern_set = re2.Set.SearchSet(options)
    for pattern in patterns:
        pattern_set.Add(pattern)
    pattern_set.Compile()
    return pattern_set.Match


def detector(pattern: str) -> Callable[[str], bool]:
    """A function that says whether the pattern occurs in a text."""
    scan = scanner([pattern])
    return lambda text: scan(text.encode(errors="replace")) is not None
