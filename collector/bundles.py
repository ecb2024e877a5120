"""One trace's facts, to and from the form that is stored, in which no history is repeated."""

from collections.abc import Iterable
from datetime import datetime
from operator import attrgetter

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ..core.calls.facts import Packed
from ..core.db.packing import pack, unpack
from .facts import AnyFact, Exchange, Execution, Line
from .stretches import Cutter, lines_in


class Bundle(Struct):
    sent_id: str  # the trace's id in the user's own tracer
    imported: bool
    facts: list[AnyFact]
    first_arrival: datetime | None = None  # of the rows that were merged into this one, which has the time of the last

    @property
    def session_ids(self) -> set[str]:
        return {fact.labels.conversation for fact in self.facts if fact.labels.conversation}


class _Body(Struct, array_like=True, omit_defaults=True):
    """A bundle as `facts.body` holds it. A field may be added at the end, with a default, and never moved."""

    sent_id: str
    imported: bool
    facts: list[AnyFact]
    repeats: list[int] = []  # for each fact, how many leading lines its history shares with the one before
    first_arrival: datetime | None = None
    # In a row with blocks, the rest of each history is in the blocks and the tail, one history after another.
    lengths: list[int] = []
    tail: list[Line] = []
    results: dict[int, int] = {}  # for a tool span's place among the facts, the line that holds its result


_decoder = msgspec.msgpack.Decoder(_Body)


def _shared_length(first: list[Line], second: list[Line]) -> int:
    if second[: len(first)] == first:
        return len(first)
    return next((at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other), len(second))


def _without_repeats(bundle: Bundle) -> _Body:
    body = _Body(bundle.sent_id, bundle.imported, [], first_arrival=bundle.first_arrival)
    previous: list[Line] = []
    for fact in bundle.facts:
        shared = 0
        if isinstance(fact, Exchange) and fact.history:
            shared, previous = _shared_length(previous, fact.history), fact.history
        body.repeats.append(shared)
        body.facts.append(replace(fact, history=fact.history[shared:]) if shared else fact)
    return body


def _take_out(body: _Body, lines: list[Line]) -> None:
    """Leave the facts without these lines, which are their histories, and without the results that are among them."""
    places = {line.text: place for place, line in enumerate(lines) if line.role == "result"}
    for index, fact in enumerate(body.facts):
        body.lengths.append(len(fact.history))
        if isinstance(fact, Execution) and fact.result and fact.result in places:
            body.results[index] = places[fact.result]
            body.facts[index] = replace(fact, history=[], result=None)
        elif fact.history:
            body.facts[index] = replace(fact, history=[])


def _put_back(body: _Body, lines: list[Line]) -> None:
    start = 0
    for index, (fact, length) in enumerate(zip(body.facts, body.lengths, strict=True)):
        fact.history = lines[start : start + length]
        start += length
        if isinstance(fact, Execution) and index in body.results:
            fact.result = lines[body.results[index]].text


def pack_bundle(bundle: Bundle, cutter: Cutter | None = None) -> Packed:
    body = _without_repeats(bundle)
    lines = [line for fact in body.facts for line in fact.history]
    blocks, tail = (cutter or Cutter()).cut(lines, bundle.facts[0].start) if lines else ([], [])
    if blocks:
        body.tail = tail
        _take_out(body, lines)
    return Packed(pack(body), tuple(blocks))


def _unpacked(packed: Packed) -> _Body:
    """The body, with every history whole."""
    body = unpack(packed.body, _decoder)
    if packed.blocks:
        _put_back(body, lines_in(packed.blocks) + body.tail)
    previous: list[Line] = []
    for fact, shared in zip(body.facts, body.repeats, strict=True):
        if shared:
            fact.history = previous[:shared] + fact.history
        if isinstance(fact, Exchange) and fact.history:
            previous = fact.history
    return body


def unpack_bundle(rows: Iterable[Packed]) -> Bundle:
    """The facts of all the rows, each once, in an order that does not depend on how they arrived."""
    bodies = [_unpacked(row) for row in rows]
    distinct: dict[tuple[object, ...], AnyFact] = {}
    for body in bodies:
        for fact in body.facts:
            kept = distinct.setdefault(key := _identity(fact), fact)
            if kept is not fact and kept != fact and _fuller(fact) > _fuller(kept):
                distinct[key] = fact
    facts = sorted(distinct.values(), key=attrgetter("start", "end", "span"))
    imported = all(body.imported for body in bodies)
    first_arrival = min((body.first_arrival for body in bodies if body.first_arrival), default=None)
    return Bundle(bodies[0].sent_id, imported, facts, first_arrival)


def _identity(fact: AnyFact) -> tuple[object, ...]:
    if isinstance(fact, Exchange) and fact.log_order is not None:
        return fact.span, fact.start, *fact.history, None, *fact.reply
    return (fact.span,)


def _fuller(fact: AnyFact) -> tuple[int, bytes]:
    """Some SDKs send a span when it starts and again when it ends."""
    encoded = msgspec.msgpack.encode(fact)
    return len(encoded), encoded
