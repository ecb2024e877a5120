"""Senders' clocks: which times to believe, and how to date the facts whose clocks are wrong.

A fact keeps a wrong clock's reading as a negative number. The order and the lengths of its spans are then still known,
and the stored bytes do not depend on when it arrived, so that a resend is recognised.
"""

import time
from operator import attrgetter

from msgspec.structs import replace

from .facts import AnyFact, Exchange

SECOND = 10**9
DAY = 86_400 * SECOND
ALLOWANCE = 120 * SECOND  # how far ahead of ours a sender's clock may be
UNITS = (10**3, 10**6, 10**9)  # the nanoseconds in a microsecond, a millisecond and a second
EARLIEST = 10**18  # September 2001; a clock that shows less was never set

# A clock that began at 1970 shows small numbers too. Scaled, they seldom fall within the last month.
_OLDEST_SCALED = 30 * DAY
_WRONG_CLOCK_OFFSET = 2**63
_in_order = attrgetter("start", "end", "span")


def stored_time(sent: int) -> int:
    """The nanoseconds that a fact keeps for a time that was sent: negative for a wrong clock, and 0 for no time."""
    now = time.time_ns()
    if EARLIEST <= sent <= now + ALLOWANCE:
        return sent
    if not 0 < sent < _WRONG_CLOCK_OFFSET:
        return 0
    for unit in UNITS:  # hand-written exporters often send these
        if now - _OLDEST_SCALED <= sent * unit <= now + ALLOWANCE:
            return sent * unit
    return sent - _WRONG_CLOCK_OFFSET


def stored_interval(sent_start: int, sent_end: int) -> tuple[int, int]:
    """A span's start and end. Where only one of them can be used, the span has no length."""
    if EARLIEST <= sent_start <= sent_end <= time.time_ns() + ALLOWANCE:
        return sent_start, sent_end
    start, end = stored_time(sent_start), stored_time(sent_end)
    if start > 0:
        return start, max(start, end)
    if end > 0 or not start:
        return end, end
    return start, max(start, end) if end else start


def clock_reading(stored: int) -> int:
    """What the sender's clock showed, right or wrong."""
    return stored + _WRONG_CLOCK_OFFSET if stored < 0 else stored


def with_dates(facts: list[AnyFact], received_ns: int) -> tuple[list[AnyFact], dict[str, int]]:
    """The facts in order, each with a believable time, and by how much each span that had none was moved."""
    # A long trace goes on after its first arrival. The present catches the future times that older releases stored.
    latest = max(received_ns, time.time_ns()) + ALLOWANCE
    if all(0 < fact.start <= latest for fact in facts):
        return facts, {}
    dated = [fact for fact in facts if 0 < fact.start <= latest]
    ceiling = max([received_ns, *(fact.end for fact in dated)])
    moved: dict[str, int] = {}
    for group in _by_clock([fact for fact in facts if fact.start < 0 or fact.start > latest]):
        shift = _shift_for(group, dated, received_ns)
        for fact in group:
            start = min(fact.start + shift, ceiling + SECOND)
            dated.append(replace(fact, start=start, end=start + fact.end - fact.start))
            moved[fact.span] = start - fact.start
    fallback = min((fact.start for fact in dated), default=received_ns)
    for fact in facts:
        if not fact.start:
            dated.append(replace(fact, start=fallback, end=fallback))
            moved[fact.span] = fallback
    return sorted(dated, key=_in_order), moved


def _by_clock(facts: list[AnyFact]) -> list[list[AnyFact]]:
    """The facts with their clocks' readings as times, in two groups: those before 2001, and those ahead."""
    behind: list[AnyFact] = []
    ahead: list[AnyFact] = []
    for fact in facts:
        read = replace(fact, start=clock_reading(fact.start), end=clock_reading(fact.end))
        (behind if read.start < EARLIEST else ahead).append(read)
    return [sorted(group, key=_in_order) for group in (behind, ahead) if group]


def _shift_for(group: list[AnyFact], dated: list[AnyFact], received_ns: int) -> int:
    """How far to move one clock's facts: after the request that they follow, or else to the end of the trace."""
    first_request = next((fact for fact in group if isinstance(fact, Exchange) and fact.history), None)
    requests = [fact for fact in dated if isinstance(fact, Exchange) and fact.history]
    if first_request and requests:
        earlier = [request.end for request in requests if len(request.history) <= len(first_request.history)]
        if earlier:
            return max(earlier) + 1 - first_request.start
        return min(request.start for request in requests) - 1 - first_request.end
    end_of_trace = max((fact.end for fact in dated), default=received_ns)
    shift = end_of_trace - max(fact.end for fact in group)
    # Readings that lie years apart must not push the first of them into the past.
    return max(shift, end_of_trace - DAY - group[0].start)
