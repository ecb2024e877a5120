"""How people answer one another: agreeing, objecting, correcting and ruling out."""

import re

from ..text.words import SHORT_NOT, stems
from .assessments import Quote
from .framing import own_words
from .passages import MOST_PARSED, Passage

LONGEST_PROPOSAL = 400  # characters; a longer message says too much for a "yes" to take up each value in it

_OPENING = 300  # characters at the start of a reply, which show what sort of reply it is

_AGREES = re.compile(
    r"\W*(?:(?:that|this|it)(?:'?s| is| would be| will be| sounds)? )?"
    r"(?:y(?:es|eah?|ep|up)|ok(?:ay)?|sure|correct|right|exactly|perfect|great|good|fine|confirm|go ahead|please do"
    r"|sounds|works|do it|go on|(?:he|she|it|that)(?:'ll| will) do|al+ ?right"
    r"|absolutely|definitely|of course|i'll take|(?:book|take|let's do) (?:it|that))"
)
_REFUSES = re.compile(
    rf"(?:(?:not|{SHORT_NOT}) (?:want|need)|\bwithout|\bskip|\bno(?= (?!problem|worries)))"
    r"(?P<refused>(?: \w+){1,3})"
)
_CONFIRMS = re.compile(
    r"\b(?:confirm(?!ed)\w*|verify|to (?:be|make) (?:clear|sure)|double.check)\b|\b(?:correct|right) ?\?"
)
_OBJECTS = re.compile(rf"\b(?:no|not|nope|nah|wrong|wait|actually|sorry|change|instead|but|else|other)\b|{SHORT_NOT}")
_CORRECTS = re.compile(
    r"^no |\b(?:actually|sorry|i meant?|wait|make (?:it|that)|scratch that|instead|change|rather|no,|oops|wrong|typo"
    r"|correction|second thought|should (?:be|have been))"
)
_REJECTED_BEFORE = re.compile(
    r"(?:\b(?:not|instead of|rather than|(?:except|avoid)(?: \w+)?|excluding|besides|no longer|any ?\w+ but"
    r"|other than|apart from|hate|busy|out of town)"
    rf"|(?:\bnot|{SHORT_NOT}) (?:want|like|(?:book|get|give|send) (?:me|us)))"
    r" (?:(?:on|at|for|in|the|a|to|with) ){0,2}$"
    rf"|(?:can'?t|cannot|won'?t|{SHORT_NOT} think i (?:can|could)) (?:do|make|attend) "
    r"(?:(?:it|the \w+|my \w+) )?(?:(?:on|at|the) ){0,2}$"
    r"|\b(?:too|how|less|a little|a bit) $"  # "too expensive"
)
_REJECTED_AFTER = re.compile(
    r"(?: \w+)?(?: is|'s| are| was)(?: already| all)? (?:taken|full|closed|(?:sold )?out\b|unavailable)"
    r"|(?: \w+)?(?: is|'s| are| was)(?: already|n't| not| no longer) "
    r"| (?:doesn'?t|does not|won'?t) work"
    r"|[^.?!]{0,60} so (?:\w+ ){0,3}the other\b"
)
_ASIDE = re.compile(
    r"\b(?:i (?:also|thought)|(?:i|we)(?: have|'ve got) (?:an?|the|my)|since (?:i|we|my)|because|by the way|btw)\b"
    r"[^.?!]*$"
)
_SENTENCE_END = re.compile(r"\?|[.!](?= [a-z]|\n|$)")
_ASKS_TO_GO_AHEAD = re.compile(
    r"\s*(?:(?:shall|should|can|may) i|(?:would you like|do you want|want)(?: me)? to)"
    r" (?:go ahead|proceed|(?:book|reserve|schedule|take) (?:it|that|this|the \w+)\b)[^.?!]*\?"
    r"|\s*(?:does|would|will) that (?:\w+ )?(?:work|suit)[^.?!]*\?"
)
_OFFERS_ANOTHER = re.compile(r"\b(?:instead|sorry|unable|unavailable|not available|taken|closest|nearest|alternativ)")


def _opening_of(reply: Passage) -> str:
    return reply.read(own_words).lstrip()[:_OPENING]


def _asks_to_confirm(passage: Passage) -> bool:
    return _CONFIRMS.search(passage.folded, 0, MOST_PARSED) is not None


def is_proposal(passage: Passage, start: int, end: int) -> bool:
    """Whether the assistant asks about the value at this place, offers to book it, or offers it instead of another."""
    if len(passage.text) > LONGEST_PROPOSAL:
        return False
    sentence_end = _SENTENCE_END.search(passage.folded, end)
    if sentence_end and sentence_end[0] == "?":
        return True
    if sentence_end and _ASKS_TO_GO_AHEAD.match(passage.folded, sentence_end.end()):
        return True
    return _OFFERS_ANOTHER.search(passage.folded, 0, start) is not None or passage.read(_asks_to_confirm)


def _turns_down(reply: Passage, offer: Passage) -> bool:
    """Whether a reply such as "Sure, but I don't want insurance" refuses something that the offer names."""
    refusal = _REFUSES.search(_opening_of(reply))
    return refusal is not None and not stems(refusal["refused"]).isdisjoint(stems(offer.folded[-LONGEST_PROPOSAL:]))


def accepts(reply: Passage, passage: Passage) -> bool:
    """Whether the user's reply takes up the assistant's passage. A summary stands unless they object to it."""
    if _AGREES.match(_opening_of(reply)):
        return not _turns_down(reply, passage)
    return passage.read(_asks_to_confirm) and not _OBJECTS.search(_opening_of(reply))


def corrects(passage: Passage) -> bool:
    """Whether the passage takes back something said earlier, as "Actually, make it 4" does."""
    return _CORRECTS.search(_opening_of(passage)) is not None


def is_aside(quote: Quote) -> bool:
    """Whether the user speaks of something else there, and takes nothing back: "I have the dentist on Friday"."""
    passage = quote.passage
    return _ASIDE.search(passage.before(quote.start, _OPENING)) is not None and not passage.read(corrects)


def rules_out(passage: Passage, start: int, end: int) -> bool:
    """Whether the value at this place is named only to reject it, as in "not Monday" and "Monday is full"."""
    return bool(_REJECTED_BEFORE.search(passage.before(start)) or _REJECTED_AFTER.match(passage.folded, end))
