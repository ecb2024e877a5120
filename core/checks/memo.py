"""Work that the traces of one batch share. With a trace for each turn, every trace repeats the history before it."""

import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Protocol, TypeVar, TypeVarTuple, cast

T = TypeVar("T")
Inputs = TypeVarTuple("Inputs")

_MOST_REMEMBERED = 4096  # about the distinct messages in a full batch of long conversations


class Memo(Protocol):
    def __call__(self, function: Callable[[*Inputs], T], /, *inputs: *Inputs) -> T:
        """Call a pure function, unless it has had these inputs before. Others get the same result: do not change it."""
        ...


def new_memo() -> Memo:
    """A memo holds users' texts, which may be erased at any time. So it must not outlive its batch."""
    return cast(Memo, lru_cache(maxsize=_MOST_REMEMBERED)(operator.call))
