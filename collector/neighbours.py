"""Bring together the traces that continue each other."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import Engine

from ..core.calls.links import links_at, post_links
from .assembly.draft import Draft
from .assembly.links import STEPS_AHEAD, Link, claim_key, links_of
from .bundles import Bundle

_LAST_ID = "~"  # sorts after every trace id


class LoadedTrace(NamedTuple):
    trace_id: str
    bundle: Bundle
    received_ns: int


class Neighbours(NamedTuple):
    later: dict[str, list[str]]  # for each trace, those that may continue it, in order
    claims: dict[int, str]  # for a claim's key, the trace that requested the call
    waiting: set[str]  # traces that must be assembled again, now that these have changed


def find_neighbours(engine: Engine, links: Mapping[str, set[Link]], changed: Collection[str]) -> Neighbours:
    found = Neighbours({}, {}, set())
    rows = [(key, offered, time, trace_id) for trace_id, own in links.items() for key, offered, time in own]
    if not rows:
        return found
    # Each side commits before it looks, so of two workers at least one sees the other.
    with engine.connect() as connection:
        post_links(connection, rows)
        connection.commit()
        posted = links_at(connection, {row[0] for row in rows})
    later: dict[str, set[tuple[int, str]]] = {}
    for key, offered, time, trace_id in rows:
        others = posted.get((key, not offered), [])
        if offered and trace_id in changed:
            end = bisect_right(others, (time, _LAST_ID))
            found.waiting.update(other for _, other in others[max(0, end - STEPS_AHEAD - 1) : end])
        elif not offered:
            start = bisect_left(others, (time, ""))
            nearest = [other for other in others[start : start + STEPS_AHEAD + 1] if other[1] != trace_id][:STEPS_AHEAD]
            if nearest and not time:
                found.claims[key] = nearest[0][1]
            elif nearest:
                later.setdefault(trace_id, set()).update(nearest)
    found.later.update({own: list(dict.fromkeys(other for _, other in sorted(near))) for own, near in later.items()})
    found.waiting.difference_update(links)
    return found


def join_neighbours(
    engine: Engine,
    drafts: Mapping[str, Draft],
    changed: Collection[str],
    load: Callable[[Collection[str]], Iterable[LoadedTrace]],
) -> set[str]:
    """Add to each draft the traces that continue it, and return the other traces that must be assembled again."""
    neighbours = find_neighbours(engine, {trace_id: links_of(draft) for trace_id, draft in drafts.items()}, changed)
    for draft in drafts.values():
        for call in draft.unrequested if neighbours.claims else ():
            if requester := neighbours.claims.get(claim_key(call)):
                draft.moved[call] = requester
        for later in load(neighbours.later.get(draft.trace_id, [])):
            draft.join(*later)
    return neighbours.waiting
