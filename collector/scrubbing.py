"""Make facts fit to store: masked, bounded, and without what Postgres cannot hold."""

from msgspec.structs import replace

from ..core.jsontext import storable
from ..core.privacy.masking import Masker
from .facts import AnyFact, Exchange, Execution, Line, Scope

LONGEST_NAME = 200  # characters of a name or an id; providers allow tool names of 128
LONGEST_TEXT = 1 << 20  # characters of one message, result or set of arguments: more than most models can read
LONGEST_EXCEPTION = 8000
_REDACTED = frozenset({"__REDACTED__", "<elided>", "<not specified>"})


def name(text: str) -> str:
    return storable(text[:LONGEST_NAME])


class Scrubber:
    """A history repeats its lines many times, so each is scrubbed once."""

    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._secret_calls: set[Line] = set()
        self._lines: dict[Line, Line] = {}
        self._texts: dict[str | None, str | None] = dict.fromkeys([None, *_REDACTED])

    def _text(self, text: str | None) -> str | None:
        if text is not None and text not in self._texts:
            self._texts[text] = self._masker.mask(storable(text))
        return self._texts[text]

    def _line(self, line: Line) -> Line:
        text = self._text(line.text)
        cut = line.cut or (text is not None and len(text) > LONGEST_TEXT)
        tool, call_id = line.tool and name(line.tool), line.call_id and name(line.call_id)
        clean = Line(line.role, text and text[:LONGEST_TEXT], tool, call_id, line.failed, cut)
        self._lines[line] = clean
        if line.role == "call" and text != line.text:
            self._secret_calls.add(line)
        return clean

    def _all(self, lines: list[Line]) -> list[Line]:
        known = self._lines.get
        clean = [known(line) or self._line(line) for line in lines]
        asked: dict[str, str] = {}
        for at, line in enumerate(lines if self._secret_calls else ()):
            if line.role == "call":
                asked[line.call_id] = (line in self._secret_calls and line.text) or ""
            elif line.role == "result" and (arguments := asked.get(line.call_id)):
                clean[at] = self._line(replace(line, text=self._answer(line.text, arguments)))
        return clean

    def _answer(self, text: str | None, arguments: str) -> str | None:
        return text and self._masker.mask_answer(storable(text), storable(arguments))

    def scrub(self, fact: AnyFact) -> None:
        if fact.history:
            fact.history = self._all(fact.history)
        if isinstance(fact, Exchange):
            fact.reply = self._all(fact.reply)
        elif isinstance(fact, Execution):
            call = self._line(Line("call", fact.arguments, fact.tool, fact.call_id, cut=fact.cut))
            if fact.arguments and call.text != fact.arguments:
                fact.result = self._answer(fact.result, fact.arguments)
                fact.exception = self._answer(fact.exception, fact.arguments) or ""
            fact.tool, fact.call_id, fact.arguments, fact.cut = call.tool, call.call_id, call.text, call.cut
            result = self._text(fact.result)
            fact.result = result and result[:LONGEST_TEXT]
            fact.error_type = name(fact.error_type)
        elif isinstance(fact, Scope) and (fact.malformed_calls or fact.last_answers):
            fact.malformed_calls, fact.last_answers = self._all(fact.malformed_calls), self._all(fact.last_answers)
        if isinstance(fact, Execution | Scope) and fact.exception:
            fact.exception = (self._text(fact.exception) or "")[:LONGEST_EXCEPTION]
