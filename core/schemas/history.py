"""A tool's versions in order: which is current, what each changed, and what came of it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from ..calls.definitions import load_definitions
from ..calls.rollup_tables import FIVE_MINUTES, call_counts
from ..calls.tally import tally
from ..figures.rollbacks import rollbacks_of
from ..filters import Filter
from ..model import VARYING_VERSION, Definition
from .changes import Change, changes_between
from .effects import Effect, effect_of
from .model import Figures, ToolKey, Version
from .store.versions import daily_totals, versions_by_tool

COMPARED = timedelta(days=14)  # on each side of a change
_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Day:
    day: datetime
    figures: Figures


@dataclass(frozen=True)
class Step:
    """From one version to the next."""

    previous: str
    version: str
    day: datetime  # of its first call, or of its arrival if it has none
    changes: list[Change]
    effect: Effect
    days: list[Day]  # both versions together, over the days compared


def current_of(versions: Sequence[Version]) -> Version:
    """The one that was called last. Of several in use that day, one gone back to, or the newest; a known one first."""
    return max(reversed(versions), key=lambda version: (version.last_day or _NEVER, version.restored, version.id != ""))


def versions_of(connection: Connection, where: Filter) -> dict[ToolKey, list[Version]]:
    """Each tool's versions, oldest first. They are counted by day, so a rollback within a day takes a closer look."""
    tools = versions_by_tool(connection, where)
    contested: dict[datetime, set[ToolKey]] = defaultdict(set)
    for key, versions in tools.items():
        day = current_of(versions).last_day
        if day and sum(one.last_day == day for one in versions) > 1:
            contested[day].add(key)
    for day, keys in contested.items():
        for key in _outlasted(connection, day, {key: current_of(tools[key]).id for key in keys}):
            own = Filter(service=key.service, tool=key.tool, start=day, end=where.end)
            for last in rollbacks_of(connection, own, "version")[-1:]:
                tools[key] = [replace(one, restored=one.id == last.name) for one in tools[key]]
    return tools


def _outlasted(connection: Connection, day: datetime, newest: Mapping[ToolKey, str]) -> list[ToolKey]:
    """The tools that were still called that day after their newest version had stopped."""
    where, by = Filter(start=day, end=day + timedelta(days=1)), ["service", "tool", "version"]
    names = {key.tool for key in newest}
    last: dict[tuple[ToolKey, bool], datetime] = {}
    for row in tally(connection, call_counts, where, by=by, step=FIVE_MINUTES, measures=["calls"], tools=names):
        key = ToolKey(row["service"], row["tool"])
        last[key, row["version"] == newest.get(key)] = row["bucket"]
    return [key for key in newest if last.get((key, False), day) > last.get((key, True), day)]


def defining(versions: Sequence[Version], version: Version) -> str | None:
    """The id of the stored definition that stands for a version. For one that varies, it is the newest kept."""
    stored = [(one.received_at, one.id) for one in versions if one.received_at]
    if version.id in (VARYING_VERSION, "") and stored:
        return max(stored)[1]
    return version.id if version.received_at else None


def current_definitions(
    connection: Connection, tools: Mapping[ToolKey, Sequence[Version]]
) -> dict[ToolKey, Definition]:
    ids = {key: found for key, versions in tools.items() if (found := defining(versions, current_of(versions)))}
    loaded = load_definitions(connection, set(ids.values()))
    return {key: loaded[version] for key, version in ids.items() if version in loaded}


def successions(versions: Sequence[Version]) -> list[tuple[Version, Version]]:
    """Each stored version after the first, with the last before it that was called, if any was."""
    stored = [version for version in versions if version.received_at]
    return [
        (next((one for one in reversed(stored[:at]) if one.calls), stored[at - 1]), stored[at])
        for at in range(1, len(stored))
    ]


def steps_of(
    connection: Connection, key: ToolKey, pairs: Collection[tuple[Version, Version]], end: datetime | None = None
) -> list[Step]:
    """Newest first. Calls from `end` on are left out."""
    if not pairs:
        return []
    definitions = load_definitions(connection, {version.id for pair in pairs for version in pair})
    days = [day for old, new in pairs for day in (old.last_day, new.first_day) if day]
    start = min(days) - COMPARED if days else None
    daily = daily_totals(connection, Filter(service=key.service, tool=key.tool, start=start, end=end))
    return [_step(old, new, definitions, daily) for old, new in pairs][::-1]


def _step(
    old: Version,
    new: Version,
    definitions: Mapping[str, Definition],
    daily: Mapping[tuple[str, datetime], Counter[str]],
) -> Step:
    day = new.first_day or new.received_at or _NEVER
    since = min(day, old.last_day or day) - COMPARED  # the old one may have gone quiet long before
    sides = {old.id: Counter[str](), new.id: Counter[str]()}
    days: dict[datetime, Counter[str]] = {}
    for (version, bucket), totals in daily.items():
        if version in sides and since <= bucket < day + COMPARED:
            sides[version].update(totals)
            if bucket >= day - COMPARED:
                days.setdefault(bucket, Counter()).update(totals)
    return Step(
        old.id,
        new.id,
        day,
        changes_between(definitions[old.id], definitions[new.id]),
        effect_of(Figures.of(sides[old.id]), Figures.of(sides[new.id])),
        [Day(bucket, Figures.of(totals)) for bucket, totals in sorted(days.items())],
    )
