"""An item with its labels, and what the labels say of a pair of tools."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from ..errors import Missing
from .model import Action, Queue, Snapshot


class NoSuchItem(Missing):
    def __init__(self, item: int) -> None:
        super().__init__(f"there is no review item {item}; it may have been erased")


@dataclass(frozen=True)
class Label:
    """One thing that a reviewer did."""

    action: Action
    rows: Sequence[int] = ()
    right_values: Mapping[int, str] = field(default_factory=dict)
    note: str = ""
    settles: bool = False


@dataclass(frozen=True)
class PastLabel:
    id: int
    reviewer: str
    action: Action
    parameters: list[str]
    rows: list[int]
    right_values: dict[int, str]
    note: str
    settles: bool
    stands: bool
    created_at: datetime


@dataclass(frozen=True)
class Item:
    id: int
    queue: Queue
    call: str
    time: datetime
    service: str
    tool: str
    flagged: bool
    wanted: int
    open: bool
    disputed: bool
    picked: bool
    history: list[PastLabel]
    snapshot: Snapshot | None  # None once its text has expired

    def history_for(self, reviewer: str) -> list[PastLabel]:
        """The labels that a reviewer may see. While the item awaits their own, the others' are hidden."""
        blind = self.open and not any(label.stands and label.reviewer == reviewer for label in self.history)
        return [label for label in self.history if label.reviewer == reviewer or not blind]


Pair = tuple[str, str, str]  # service, tool, replacement


@dataclass(frozen=True)
class PairVerdicts:
    service: str
    tool: str
    replacement: str
    confirmed: int  # reviewers agreed that the first tool was the wrong one
    rejected: int
    expected: bool

    @property
    def keeps_being_rejected(self) -> bool:
        return self.rejected >= 3 and self.rejected >= 3 * self.confirmed
