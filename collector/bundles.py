"""One trace's facts as stored bytes: masked, bounded, and without the history that they repeat."""

from collections.abc import Callable, Iterable
from hashlib import blake2b

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ..core.jsontext import storable
from ..core.store.packing import pack, unpack
from .facts import LONGEST_NAME, AnyFact, Exchange, Execution, Line, Scope

LONGEST_TEXT = 1 << 20  # characters of one message, result or set of arguments: more than most models can read
LONGEST_EXCEPTION = 8000
_REDACTED = frozenset({"__REDACTED__", "<elided>", "<not specified>"})


class Bundle(Struct, array_like=True):
    sent_id: str  # the trace's id in the user's own tracer
    imported: bool
    facts: list[AnyFact]
    repeats: list[int] = []  # as stored: how many leading lines each history shares with the one before


_decoder = msgspec.msgpack.Decoder(Bundle)


def name(text: str) -> str:
    return storable(text[:LONGEST_NAME])


class Scrubber:
    """Makes text fit to store. A history repeats its lines many times, so each is scrubbed once."""

    def __init__(self, mask: Callable[[str], str]) -> None:
        self._mask = mask
        self._lines: dict[Line, Line] = {}
        self._texts: dict[str | None, str | None] = dict.fromkeys([None, *_REDACTED])

    def _text(self, text: str | None) -> str | None:
        if text is not None and text not in self._texts:
            self._texts[text] = self._mask(storable(text))
        return self._texts[text]

    def _line(self, line: Line) -> Line:
        text = self._text(line.text)
        cut = line.cut or (text is not None and len(text) > LONGEST_TEXT)
        clean = Line(line.role, text and text[:LONGEST_TEXT], name(line.tool), name(line.call_id), line.failed, cut)
        self._lines[line] = clean
        return clean

    def _all(self, lines: list[Line]) -> list[Line]:
        known = self._lines.get
        return [known(line) or self._line(line) for line in lines]

    def scrub(self, fact: AnyFact) -> None:
        if fact.history:
            fact.history = self._all(fact.history)
        if isinstance(fact, Exchange):
            fact.reply = self._all(fact.reply)
        elif isinstance(fact, Execution):
            call = self._line(Line("call", fact.arguments, fact.tool, fact.call_id, cut=fact.cut))
            fact.tool, fact.call_id, fact.arguments, fact.cut = call.tool, call.call_id, call.text, call.cut
            result = self._text(fact.result)
            fact.result = result and result[:LONGEST_TEXT]
            fact.error_type = name(fact.error_type)
        elif isinstance(fact, Scope) and fact.malformed_calls:
            fact.malformed_calls = self._all(fact.malformed_calls)
        if isinstance(fact, Execution | Scope) and fact.exception:
            fact.exception = (self._text(fact.exception) or "")[:LONGEST_EXCEPTION]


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
    return pack(Bundle(bundle.sent_id, bundle.imported, facts, repeats))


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
    facts = sorted(distinct.values(), key=lambda fact: (fact.start, fact.end, fact.span))
    return Bundle(bundles[0].sent_id, all(bundle.imported for bundle in bundles), facts)


def _identity(fact: AnyFact) -> tuple[object, ...]:
    if isinstance(fact, Exchange) and fact.log_order is not None:
        return fact.span, fact.start, *fact.history, None, *fact.reply
    return (fact.span,)


def _fuller(fact: AnyFact) -> tuple[int, bytes]:
    """Some SDKs send a span when it starts and again when it ends."""
    encoded = msgspec.msgpack.encode(fact)
    return len(encoded), encoded
