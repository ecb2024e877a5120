"""What a kind concludes about a value, and the one line that explains it."""

from msgspec import Struct

from ...jsontext import Json, dump
from ...model import Place, Verdict
from .passages import Passage

_LONGEST_SHOWN = 60

_TOLD = {
    "user": "The user said",
    "assistant": "The user accepted the assistant's",
    "result": "An earlier tool result gave",
    "system": "The system prompt gives",
}


class Quote(Struct):
    """A place in a passage."""

    passage: Passage
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]

    @property
    def place(self) -> Place:
        return (self.passage.index, self.start, self.end)

    @property
    def lead(self) -> str:
        """The words just before it, folded."""
        return self.passage.before(self.start)

    @property
    def told(self) -> str:
        """Who said it, as a reason begins."""
        return f"{_TOLD[self.passage.role]} {shown(self.text)}"


class Assessment(Struct):
    verdict: Verdict
    reason: str
    quote: Quote | None = None
    literal: bool = False  # it rests on digits or spelling alone, so it holds in any language


def shown(value: Json) -> str:
    """The value as a reason shows it: on one line, cut short, and in quotes if it is text."""
    if isinstance(value, str) and len(value) <= _LONGEST_SHOWN and value.isprintable():
        return f"“{value}”"
    text = " ".join(value[: 2 * _LONGEST_SHOWN].split()) if isinstance(value, str) else dump(value)
    text = text if len(text) <= _LONGEST_SHOWN else text[: _LONGEST_SHOWN - 1] + "…"
    return f"“{text}”" if isinstance(value, str) else text


def match(quote: Quote) -> Assessment:
    return Assessment("match", f"{quote.told}.", quote)


def mismatch(quote: Quote, value: Json, *, meaning: str = "", literal: bool = False) -> Assessment:
    gloss = f", which is {meaning}" if meaning else ""
    return Assessment("mismatch", f"{quote.told}{gloss}, but the value is {shown(value)}.", quote, literal)


def outdated(later: Quote, earlier: Quote) -> Assessment:
    return Assessment("mismatch", f"{later.told}, but the value is the earlier {shown(earlier.text)}.", later)


def unsupported(value: Json) -> Assessment:
    return Assessment("unsupported", f"Nothing in the conversation accounts for {shown(value)}.")


def copied_example(value: Json) -> Assessment:
    return Assessment("unsupported", f"{shown(value)} is the description's example, and nobody asked for it.")


def placeholder(value: Json) -> Assessment:
    return Assessment("unsupported", f"{shown(value)} is a placeholder, and nobody gave it.", literal=True)


def unchecked(reason: str, quote: Quote | None = None) -> Assessment:
    return Assessment("unchecked", reason, quote)


CHOSEN = unchecked("The user did not say, so the model chose it.")
WORKED_OUT = unchecked("The model may have worked it out from other values.")
