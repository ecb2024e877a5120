"""Let small requests that arrive together share one commit."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class _Group(Generic[Item, Result]):
    items: list[Item] = field(default_factory=list)
    outcome: Future[Result] = field(default_factory=Future)


class SharedCommits(Generic[Item, Result]):
    """While one thread commits, the others' items gather, and the next thread commits them all."""

    def __init__(self, commit: Callable[[Sequence[Item]], Result]) -> None:
        self._commit = commit
        self._gathering = _Group[Item, Result]()
        self._gathering_lock = threading.Lock()
        self._committing_lock = threading.Lock()

    def commit(self, items: Sequence[Item]) -> Result:
        """Return, or raise, what came of the commit that held these items."""
        with self._gathering_lock:
            group = self._gathering
            group.items += items
        with self._committing_lock:
            if not group.outcome.done():
                with self._gathering_lock:
                    self._gathering = _Group()
                try:
                    group.outcome.set_result(self._commit(group.items))
                except BaseException as error:
                    group.outcome.set_exception(error)
        return group.outcome.result()
