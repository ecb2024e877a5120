"""Make facts fit to store: masked, bounded, and without what Postgres cannot hold."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from ..core.jsontext import storable
from ..core.limits import LONGEST_LABEL
from ..core.privacy.masking import Masker
from ..core.privacy.masking.repeats import Repeats
from .facts import AnyFact, Exchange, Execution, Line, Scope

LONGEST_TEXT = 1 << 20  # characters of one message, result or set of arguments: more than most models can read
LONGEST_EXCEPTION = 8000
_REDACTED = frozenset({"__REDACTED__", "<elided>", "<not specified>"})  # what instrumentations send in place of content


def name(text: str) -> str:
    return storable(text[:LONGEST_LABEL])


class Scrubber:
    """Passes every text of a fact through `mask`. A history repeats its lines many times, so each is done once."""

    def __init__(self, mask: Callable[[str], str]) -> None:
        self._mask = mask
        self._lines: dict[Line, Line] = {}
        self._texts: dict[str | None, str | None] = {"": "", **dict.fromkeys([None, *_REDACTED])}

    def scrub(self, fact: AnyFact) -> None:
        """Change the fact in place."""
        if fact.history:
            fact.history = self._scrubbed_lines(fact.history)
        if isinstance(fact, Exchange):
            fact.reply = self._scrubbed_lines(fact.reply)
        elif isinstance(fact, Execution):
            self._scrub_execution(fact)
        elif isinstance(fact, Scope) and (fact.malformed_calls or fact.last_answers):
            fact.malformed_calls = self._scrubbed_lines(fact.malformed_calls)
            fact.last_answers = self._scrubbed_lines(fact.last_answers)
        if isinstance(fact, Execution | Scope) and fact.exception:
            fact.exception = (self._text(fact.exception) or "")[:LONGEST_EXCEPTION]

    def _scrub_execution(self, fact: Execution) -> None:
        call = self._line(Line("call", fact.arguments, fact.tool, fact.call_id, cut=fact.cut))
        fact.tool, fact.call_id, fact.arguments, fact.cut = call.tool, call.call_id, call.text, call.cut
        result = self._text(fact.result)
        fact.result = result and result[:LONGEST_TEXT]
        fact.error_type = self._name(fact.error_type)

    def _scrubbed_lines(self, lines: list[Line]) -> list[Line]:
        known = self._lines.get
        return [known(line) or self._line(line) for line in lines]

    def _line(self, line: Line) -> Line:
        text = self._text(line.text)
        is_too_long = text is not None and len(text) > LONGEST_TEXT
        text = text and text[:LONGEST_TEXT]
        tool = line.tool and self._name(line.tool)  # a model may put a whole call, secrets too, in a tool's name
        call_id = line.call_id and name(line.call_id)
        scrubbed = line
        if is_too_long or (text, tool, call_id) != (line.text, line.tool, line.call_id):
            scrubbed = replace(line, text=text, tool=tool, call_id=call_id, cut=line.cut or is_too_long)
        self._lines[line] = scrubbed
        return scrubbed

    def _name(self, text: str) -> str:
        return (self._text(text) or text)[:LONGEST_LABEL]

    def _text(self, text: str | None) -> str | None:
        if text is not None and text not in self._texts:
            self._texts[text] = self._mask(storable(text))
        return self._texts[text]


def scrub_traces(masker: Masker, traces: Iterable[list[AnyFact]]) -> list[set[str]]:
    """Scrub each trace's facts in place, and return its secrets that may recur without a name."""
    secrets: list[str] = []
    revealing: dict[str, tuple[str, list[str]]] = {}  # each text that showed secrets, with its masked form and those

    def mask(text: str) -> str:
        if text in revealing:
            masked, own_secrets = revealing[text]
        else:
            own_secrets = []
            masked = masker.mask(text, own_secrets)
            if own_secrets:
                revealing[text] = masked, own_secrets
        secrets.extend(own_secrets)
        return masked

    found: list[set[str]] = []
    scrubber = Scrubber(mask)  # traces share their prompts, and often their histories
    for facts in traces:
        for fact in facts:
            scrubber.scrub(fact)
        found.append(set(secrets))
        if secrets:  # the next trace may have the same text, and must find its secrets too
            secrets.clear()
            scrubber = Scrubber(mask)
    return found


def mask_repeats(facts: Iterable[AnyFact], repeats: Repeats) -> None:
    """Mask known secrets in facts that have been scrubbed, in place."""
    scrubber = Scrubber(repeats.mask)
    for fact in facts:
        scrubber.scrub(fact)
