"""How people answer one another: agreeing, correcting, ruling out, and picking from a list."""

import re

from ..text.words import stems, vocabulary
from .passages import MOST_PARSED, Passage, plain_words

LONGEST_PROPOSAL = 400  # characters; a longer message says too much for a "yes" to take up each value in it

_AGREES = re.compile(
    r"\W*(?:(?:that|this|it)(?:'?s| is| would be| will be| sounds)? )?"
    r"(?:y(?:es|eah?|ep|up)|ok(?:ay)?|sure|correct|right|exactly|perfect|great|good|fine|confirm|go ahead|please do"
    r"|sounds|works|do it|go on|(?:he|she|it|that)(?:'ll| will) do|al+ ?right"
    r"|absolutely|definitely|of course|i'll take|(?:book|take|let's do) (?:it|that))"
)
_DECLINES = re.compile(r"\W*(?:no|nope|nah|not (?:now|really|this)|i'?d rather not)\b(?! problem| worries)")
_REFUSES = re.compile(r"(?:(?:not|n't) (?:want|need)|\bwithout|\bskip|\bno(?= (?!problem|worries)))((?: \w+){1,3})")
_CONFIRMS = re.compile(r"\b(?:confirm\w*|verify|to (?:be|make) (?:clear|sure)|double.check)\b|\b(?:correct|right) ?\?")
_OBJECTS = re.compile(r"\b(?:no|not|nope|nah|wrong|wait|actually|sorry|change|instead|but|else|other)\b|n't")
CORRECTS = re.compile(
    r"\b(?:actually|sorry|i meant?|wait|make (?:it|that)|scratch that|instead|change|rather|no,|oops|typo|correction"
    r"|second thought|should (?:be|have been))"
)
_REJECTS = re.compile(
    r"\b(?:not|instead of|rather than|except|no longer|anything but|other than) (?:(?:on|at|for|in|the|a|to) ){0,2}$"
)
_CONTRASTS = (", not ", ". not ", " and not ", " instead of ", " rather than ")
_UNAVAILABLE = re.compile(
    r"(?: \w+)?(?: is|'s| are| was)(?: (?:already |all )?(?:taken|full|closed|sold out|unavailable|out of stock)"
    r"|(?:n't| not| no longer) (?:available|free|possible))| (?:doesn't|does not|won't) work"
)
_QUALIFIERS = vocabulary(
    """not t instead rather except longer but than taken full closed sold unavailable stock actually sorry mean meant
    wait make scratch change oops typo correction thought should move reschedule switch push update increase reduce
    raise lower"""
)
_SENTENCE_END = re.compile(r"\?|[.!](?= [a-z]|\n|$)")
_OFFERS = re.compile(r"\b(?:instead|sorry|unable|unavailable|not available|taken|closest|nearest|alternativ)")
_PLACES = {"first": 0, "1st": 0, "former": 0, "second": 1, "2nd": 1, "third": 2, "3rd": 2, "latter": -1, "last": -1}
_PICKS = re.compile(rf"\b(?:the ({'|'.join(_PLACES)})(?= one\b| option| please|[,.!]|$)|option ([1-9])\b)")


def qualifies(passage: Passage) -> bool:
    """Whether the passage may take back or rule out a value that it names. It errs towards yes."""
    return not _QUALIFIERS.isdisjoint(passage.read(plain_words)) or "no," in passage.folded


def asks_to_confirm(passage: Passage) -> bool:
    return _CONFIRMS.search(passage.folded, 0, MOST_PARSED) is not None


def is_proposal(passage: Passage, start: int, end: int) -> bool:
    """Whether the assistant asks about this very value, or offers it in the place of another."""
    if len(passage.text) > LONGEST_PROPOSAL:
        return False
    sentence_end = _SENTENCE_END.search(passage.folded, end)
    return (sentence_end is not None and sentence_end[0] == "?") or bool(
        _OFFERS.search(passage.folded, 0, start) or passage.read(asks_to_confirm)
    )


def _turns_down(reply: Passage, offer: Passage) -> bool:
    """Whether a reply such as "Sure, but I don't want insurance" refuses something that the offer names."""
    refusal = _REFUSES.search(reply.folded, 0, 300)
    return refusal is not None and not stems(refusal[1]).isdisjoint(stems(offer.folded[-LONGEST_PROPOSAL:]))


def accepts(reply: Passage, passage: Passage) -> bool:
    """Whether the user's reply takes up the assistant's passage. A summary stands unless they object to it."""
    if _AGREES.match(reply.folded, 0, 200):
        return not _turns_down(reply, passage)
    return passage.read(asks_to_confirm) and not objects(reply)


def objects(reply: Passage) -> bool:
    return _OBJECTS.search(reply.folded, 0, 200) is not None


def declines(reply: Passage) -> bool:
    return _DECLINES.match(reply.folded, 0, 200) is not None and "yes" not in reply.folded[:40]


def corrects(passage: Passage) -> bool:
    return CORRECTS.search(passage.folded, 0, 300) is not None or passage.folded.startswith("no ")


def refuses(passage: Passage, start: int) -> bool:
    """As "by card, not cash" does, but not "why not cash?" or "bills that are not paid"."""
    return passage.folded.endswith(_CONTRASTS, 0, start)


def rules_out(passage: Passage, start: int, end: int) -> bool:
    """As "not Monday" and "Monday is full" both do."""
    return bool(_REJECTS.search(passage.folded, max(0, start - 30), start) or _UNAVAILABLE.match(passage.folded, end))


def picked(reply: Passage, among: int) -> int | None:
    """Which of so many offers "the second one" is."""
    found = _PICKS.findall(reply.folded, 0, 200)
    if len(found) != 1 or among < 2 or objects(reply):
        return None
    place = _PLACES[found[0][0]] if found[0][0] else int(found[0][1]) - 1
    return place if place < among else None
