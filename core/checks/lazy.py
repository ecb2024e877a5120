"""An attribute that is worked out on first use. Before Python 3.12, `cached_property` takes a costly lock."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    def __init__(self, work_out: Callable[[Any], T]) -> None:
        self._work_out = work_out

    def __get__(self, instance: object, owner: type | None = None) -> T:
        value = instance.__dict__[self._work_out.__name__] = self._work_out(instance)
        return value
