"""One trace's facts as stored bytes, without the history that they repeat."""

from collections.abc import Iterable
from datetime import datetime
from hashlib import blake2b
from operator import attrgetter

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ..core.db.packing import pack, unpack
from .facts import AnyFact, Exchange, Line


class Bundle(Struct, array_like=True, omit_defaults=True):
    sent_id: str  # the trace's id in the user's own tracer
    imported: bool
    facts: list[AnyFact]
    repeats: list[int] = []  # as stored: how many leading lines each history shares with the one before
    first_arrival: datetime | None = None  # of the rows that were merged into this one, which has the time of the last


_decoder = msgspec.msgpack.Decoder(Bundle)


def _shared_length(first: list[Line], second: list[Line]) -> int:
    if second[: len(first)] == first:
        return len(first)
    return next((at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other), len(second))


def to_bytes(bundle: Bundle) -> bytes:
    facts: list[AnyFact] = []
    repeats: list[int] = []
    previous: list[Line] = []
    for fact in bundle.facts:
        shared = 0
        if isinstance(fact, Exchange) and fact.history:
            shared, previous = _shared_length(previous, fact.history), fact.history
        repeats.append(shared)
        facts.append(replace(fact, history=fact.history[shared:]) if shared else fact)
    return pack(replace(bundle, facts=facts, repeats=repeats))


def digest_of(body: bytes) -> int:
    return int.from_bytes(blake2b(body, digest_size=8).digest(), signed=True)


def from_bytes(bodies: Iterable[bytes]) -> Bundle:
    """The facts of all the bodies, each once, in an order that does not depend on how they arrived."""
    bundles = [unpack(body, _decoder) for body in bodies]
    distinct: dict[tuple[object, ...], AnyFact] = {}
    for bundle in bundles:
        previous: list[Line] = []
        for fact, shared in zip(bundle.facts, bundle.repeats, strict=True):
            if shared:
                fact.history = previous[:shared] + fact.history
            if isinstance(fact, Exchange) and fact.history:
                previous = fact.history
            kept = distinct.setdefault(key := _identity(fact), fact)
            if kept is not fact and kept != fact and _fuller(fact) > _fuller(kept):
                distinct[key] = fact
    facts = sorted(distinct.values(), key=attrgetter("start", "end", "span"))
    imported = all(bundle.imported for bundle in bundles)
    first_arrival = min((bundle.first_arrival for bundle in bundles if bundle.first_arrival), default=None)
    return Bundle(bundles[0].sent_id, imported, facts, first_arrival=first_arrival)


def _identity(fact: AnyFact) -> tuple[object, ...]:
    if isinstance(fact, Exchange) and fact.log_order is not None:
        return fact.span, fact.start, *fact.history, None, *fact.reply
    return (fact.span,)


def _fuller(fact: AnyFact) -> tuple[int, bytes]:
    """Some SDKs send a span when it starts and again when it ends."""
    encoded = msgspec.msgpack.encode(fact)
    return len(encoded), encoded
