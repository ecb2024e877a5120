"""Try an edited definition on stored calls, beside the definition that is current."""

from collections import Counter
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import replace
from sqlalchemy import Connection

from .. import jsontext
from ..checks.validation import schema_problem, shorten, validate
from ..errors import UserError
from ..figures.versions import current_definitions, versions_of
from ..filters import EARLIEST, Filter, filter_from
from ..jsontext import Json
from ..model import VARYING_VERSION, ArgumentError, Definition, counted_name
from ..phrases import printable
from .changes import DefinitionChange, changes_between
from .inspection import latest_week
from .store.samples import Replayable, replayable_calls

MOST_CALLS = 500_000  # about six seconds
_MOST_EXAMPLES = 3
_MOST_REASONS = 50


@dataclass(frozen=True)
class ReplayedCall:
    call: str
    arguments: str
    message: str


@dataclass
class Reason:
    parameter: str
    rule: str
    calls: int = 0
    examples: list[ReplayedCall] = field(default_factory=list)


@dataclass
class Replay:
    tool: str
    start: datetime | None
    end: datetime | None
    replayed: int = 0
    skipped: int = 0  # their arguments were not recorded, were cut, or have expired
    limited: bool = False  # only the newest calls were read
    newly_rejected: int = 0  # the tool took them, and only the edit refuses them
    suspect: int = 0  # of those, the ones with a suspect value: refusing them is the point
    newly_accepted: int = 0
    caught_earlier: int = 0  # the tool refused them by a rule of its own, which the edit now states
    superseded: int = 0  # valid under an older version; the current one refuses them too
    changes: list[DefinitionChange] = field(default_factory=list)  # from the current version
    rejections: list[Reason] = field(default_factory=list)
    acceptances: list[Reason] = field(default_factory=list)  # by the rule that they break today

    @property
    def rejected_share(self) -> float:
        return self.newly_rejected / self.replayed if self.replayed else 0.0


def _count_reasons(reasons: dict[tuple[str, str], Reason], call: Replayable, errors: list[ArgumentError]) -> None:
    """Count the call once under each parameter and rule that it breaks."""
    distinct = {(counted_name(error), error.rule): error for error in errors}
    for key, error in distinct.items():
        reason = reasons.setdefault(key, Reason(*key))
        reason.calls += 1
        if len(reason.examples) < _MOST_EXAMPLES and all(one.message != error.message for one in reason.examples):
            reason.examples.append(ReplayedCall(call.id, shorten(call.arguments or "", 300), error.message))


def _ranked(reasons: dict[tuple[str, str], Reason]) -> list[Reason]:
    return sorted(reasons.values(), key=lambda reason: -reason.calls)[:_MOST_REASONS]


def _current_errors(call: Replayable, current: Definition | None, arguments: Json) -> list[ArgumentError]:
    """Why the current schema refuses the call. Nothing, where none is known or it varies."""
    if current is None or call.version == VARYING_VERSION:
        return []
    return [] if call.version == current.version and call.outcome == "ok" else validate(current, arguments)


def replay_filter(query: Mapping[str, str]) -> Filter:
    """The filter of a replay. No period means each tool's latest week of traffic, so `all` gets a start."""
    where = filter_from(query)
    return replace(where, start=EARLIEST) if query.get("range") == "all" else where


def replay_tools(
    connection: Connection, edited: Sequence[Definition], where: Filter, limit: int = MOST_CALLS
) -> list[Replay]:
    for tool in edited:
        if problem := schema_problem(tool):  # what is broken would be passed over, and the result look harmless
            raise UserError(printable(f"{tool.name} cannot be replayed: {problem}"))
    return [_replay(connection, tool, where, limit) for tool in edited]


def without_examples(result: Replay) -> Replay:
    bare = deepcopy(result)
    for reason in (*bare.rejections, *bare.acceptances):
        reason.examples = []
    return bare


def _replay(connection: Connection, edited: Definition, where: Filter, limit: int) -> Replay:
    tools = versions_of(connection, Filter(service=where.service, tool=edited.name))
    current = {key.service: definition for key, definition in current_definitions(connection, tools).items()}
    last_days = [version.last_day for versions in tools.values() for version in versions if version.last_day]
    if last_days and not (where.start or where.end):
        start, end = latest_week(max(last_days))
        where = replace(where, start=start, end=end)

    count, rejections, acceptances = Counter[str](), {}, {}
    for call in replayable_calls(connection, replace(where, tool=edited.name), limit):
        if call.arguments is None or call.cut:
            count["skipped"] += 1
            continue
        count["replayed"] += 1
        try:
            arguments = jsontext.parse(call.arguments.strip() or "{}")
        except ValueError:
            continue  # no schema accepts it
        before, after = _current_errors(call, current.get(call.service), arguments), validate(edited, arguments)
        was_refused = call.outcome == "invalid" and not call.accepted
        if before and after:
            if call.outcome != "invalid":
                count["superseded"] += 1
        elif before:
            count["newly_accepted"] += 1
            _count_reasons(acceptances, call, before)
        elif after and was_refused:
            count["caught_earlier"] += 1
        elif after:
            count["newly_rejected"] += 1
            if call.suspect:
                count["suspect"] += 1
            _count_reasons(rejections, call, after)
    return Replay(
        edited.name,
        where.start,
        where.end,
        **count,
        limited=count["replayed"] + count["skipped"] == limit,
        changes=list(dict.fromkeys(change for old in current.values() for change in changes_between(old, edited))),
        rejections=_ranked(rejections),
        acceptances=_ranked(acceptances),
    )
