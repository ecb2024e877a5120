"""Alert rules, the alerts that they raise, and silences."""

from datetime import datetime, timedelta
from typing import Annotated, Literal, NamedTuple, Self

from msgspec import Struct
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from ..filters import Filter

Kind = Literal["burn", "parameter", "change", "silence"]
Severity = Literal["critical", "warning"]

_TEXT = r"^[^\x00]*$"
ScopeName = Annotated[
    Annotated[str, Field(max_length=500, pattern=_TEXT)] | None, BeforeValidator(lambda name: name or None)
]


class Place(NamedTuple):
    """What an alert is about. The tool is empty for a whole service."""

    service: str
    environment: str
    tool: str = ""


class Scope(BaseModel):
    """A field left empty matches everything."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, allow_inf_nan=False)

    service: ScopeName = None
    environment: ScopeName = None
    tool: ScopeName = None

    def covers(self, place: Place) -> bool:
        wanted = (self.service, self.environment, self.tool)
        return all(name is None or name == actual for name, actual in zip(wanted, place, strict=True))


class Rule(Scope):
    name: str = Field(min_length=1, max_length=100, pattern=_TEXT)
    kind: Kind
    enabled: bool = True
    severity: Severity = "warning"
    window_minutes: int = Field(default=60, ge=5, le=3 * 24 * 60, multiple_of=5)
    min_count: int = Field(default=10, ge=1, description="Failures in the window; for `silence`, the usual calls.")
    objective_percent: float = Field(default=99, gt=0, lt=100, description="For `burn`: calls that should succeed.")
    burn_rate: float = Field(default=14.4, gt=0, description="For `burn`: how many times too fast the budget goes.")
    rate_percent: float = Field(default=5, gt=0, le=100, description="For `parameter` and `change`: the lowest rate.")
    times_usual: float = Field(default=3, ge=0, le=1000, description="Times the usual odds of failing. 0 ignores them.")

    @model_validator(mode="after")
    def _can_fire(self) -> Self:
        if self.threshold > 1:
            raise ValueError("this could never fire: it needs more than 100% of calls to fail")
        if self.kind == "silence" and self.tool is not None:
            raise ValueError("a rule for silence watches a whole service, so leave the tool empty")
        return self

    @property
    def threshold(self) -> float:
        percent = self.burn_rate * (100 - self.objective_percent) if self.kind == "burn" else self.rate_percent
        return round(percent / 100, 9)

    @property
    def window(self) -> timedelta:
        return timedelta(minutes=self.window_minutes)

    @property
    def short_window(self) -> timedelta:
        """The rate must be high in this one too, which shows that the trouble is not over."""
        return max(self.window / 12, timedelta(minutes=5))


DEFAULT_RULES = {
    "fast-burn": Rule(name="Fast error-budget burn", kind="burn", severity="critical"),
    "slow-burn": Rule(name="Slow error-budget burn", kind="burn", window_minutes=360, burn_rate=6, min_count=20),
    "parameter": Rule(name="A parameter starts failing", kind="parameter", window_minutes=30),
    "change": Rule(name="Regression after a change", kind="change", window_minutes=360, times_usual=2),
    "silence": Rule(name="A service goes silent", kind="silence", severity="critical", window_minutes=30, min_count=30),
}


class Count(NamedTuple):
    failures: int = 0
    calls: int = 0

    @property
    def rate(self) -> float:
        return self.failures / self.calls if self.calls else 0.0


class Subject(NamedTuple):
    """The part of a tool's failures that a rule watches. With nothing set, all of them."""

    parameter: str | None = None
    rule: str | None = None
    version: str | None = None
    model: str | None = None


class Signal(Struct, frozen=True):
    """One rule's reason to fire, with the figures of that moment."""

    rule_id: str
    rule_name: str
    severity: Severity
    since: datetime  # the start of the window that was counted
    at: datetime
    count: Count
    usual: Count | None  # None for a tool without history; for silence, the usual calls in such a window
    subject: Subject = Subject()
    share: float = 1.0  # of the tool's calls, for a version or a model
    recent: Count = Count()  # in the short window


class Change(Struct, frozen=True):
    kind: Literal["version", "model", "release"]
    value: str
    at: datetime


class Cause(Struct, frozen=True):
    """What most of the failures have in common, and what came just before them."""

    parameter: str | None = None
    rule: str | None = None
    failure: str | None = None
    failures: int = 0  # those that have it in common
    changes: tuple[Change, ...] = ()


class Alert(Struct, kw_only=True):
    """One incident. Every rule that trips for the same tool joins it, and it ends when all of them have recovered."""

    id: int = 0
    place: Place
    started_at: datetime
    resolved_at: datetime | None = None
    signals: list[Signal]
    cause: Cause = Cause()
    latest: Count | None = None  # in the last quarter of an hour

    @property
    def lead(self) -> Signal:
        return min(self.signals, key=lambda signal: signal.severity != "critical")

    @property
    def severity(self) -> Severity:
        return self.lead.severity

    @property
    def is_silence(self) -> bool:
        return not self.place.tool


class NewSilence(Scope):
    hours: float = Field(gt=0, le=366 * 24)
    reason: str = Field(default="", max_length=200, pattern=_TEXT)


class Silence(Scope):
    id: int
    until: datetime
    reason: str
    created_by: str


def live_calls(place: Place, start: datetime, end: datetime) -> Filter:
    service, environment, tool = place
    return Filter(start=start, end=end, service=service, environment=environment, tool=tool or None, imported=False)
