"""What is known of a tool's schema and its traffic."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Self

from ..jsontext import Json


class ToolKey(NamedTuple):
    """Two services may mean different things by one name."""

    service: str
    tool: str


@dataclass(frozen=True)
class Version:
    id: str  # "" for calls that came without a schema
    calls: int
    first_day: datetime | None  # of its calls, in UTC
    last_day: datetime | None
    received_at: datetime | None  # None where no definition is stored
    restored: bool = False  # the calls went back to it on the day that a newer one was last called


@dataclass(frozen=True)
class Figures:
    calls: int
    invalid: int  # rejected or accepted
    rejected: int
    recovered: int  # rejected, and then put right by the model
    unrecovered: int  # rejected, and then given up or repeated
    accepted: int
    suspect: int
    silent: int  # accepted or suspect
    replaced: int
    other_errors: int
    slow: int

    @classmethod
    def of(cls, totals: Mapping[str, int]) -> Self:
        """From the measures of `call_counts`."""
        count = Counter(totals)
        rejected = count["invalid"] - count["accepted"]
        recovered = min(rejected, count["fixed"])
        return cls(
            calls=count["calls"],
            invalid=count["invalid"],
            rejected=rejected,
            recovered=recovered,
            unrecovered=min(rejected - recovered, count["gave_up"] + count["looped"]),
            accepted=count["accepted"],
            suspect=count["suspect"],
            silent=count["silent"],
            replaced=count["replaced"],
            other_errors=count["error"],
            slow=count["slow"],
        )

    @property
    def harmed(self) -> int:
        """Calls that ended badly for the user."""
        return self.silent + self.unrecovered


@dataclass
class Counts:
    """Exact counts from the rollups, for one tool or one version of it."""

    totals: Counter[str] = field(default_factory=Counter)
    faults: dict[tuple[str, str], Counter[str]] = field(default_factory=dict)  # by parameter and rule
    suspects: Counter[str] = field(default_factory=Counter)  # by parameter
    replacements: Counter[str] = field(default_factory=Counter)  # by tool, without the pairs marked as expected

    @property
    def figures(self) -> Figures:
        return Figures.of({**self.totals, "replaced": self.replacements.total()})

    def add(self, other: Self) -> None:
        self.totals.update(other.totals)
        self.suspects.update(other.suspects)
        self.replacements.update(other.replacements)
        for fault, measures in other.faults.items():
            self.faults.setdefault(fault, Counter()).update(measures)


@dataclass(frozen=True)
class Example:
    """Something that was sent or answered, with how often the sample holds it."""

    text: str
    times: int
    call: str


@dataclass(frozen=True)
class Fix:
    summary: str
    diff: str
    definition: dict[str, Json]
    from_values: bool  # it holds values that models sent


@dataclass(frozen=True)
class Finding:
    """Only `examples` and `fix` can hold what anyone wrote. Names in backticks are the schema's own."""

    kind: str
    parameter: str  # "" for the whole tool
    calls: int  # affected
    summary: str
    advice: str
    estimated: bool = False  # `calls` is scaled up from a sample
    filter: dict[str, str] = field(default_factory=dict)  # what narrows the tool's calls to those behind it
    examples: list[Example] = field(default_factory=list)
    fix: Fix | None = None
