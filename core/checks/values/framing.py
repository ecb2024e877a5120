"""Tell a speaker's own words from what stands around them: a time stamp, retrieved context, a signature.

The model saw the framing, so it may be a value's source. Nobody asked for what it says, so it is never a conflict.
"""

import re
from collections.abc import Collection, Iterable
from datetime import date

from ...patterns import detector
from .grammar.dates import read_dates
from .passages import MOST_PARSED, Passage, is_encoded

_TAG = r"</?[a-z][\w-]*(?: [^<>\n]*)?>"
# Such as <context> or <think>, with all that it holds. One that is named for the message itself is only a tag.
_BLOCK = (
    r"<(?![\w-]*(?:user|human|message|question|query|input|request|task|reply|answer|response))"
    r"(?P<tag>[a-z][\w-]*)(?: [^<>\n]*)?>[^<]*+(?:<(?!/(?P=tag)>)[^<]*+){0,50}+</(?P=tag)>"
)
_JSON_OPENING = r'\A\{\s*"(?:[^\n]{0,300}?")??(?:message|text|input|content|query|question)":\s*"'
_BRACKETED_TIME = r"[\[(][^\])\n]{0,40}?(?:\d:\d\d|\d{4}-\d\d-\d\d)[^\])\n]{0,30}[\])]"
_ISO_TIME = r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d:\d\d\S*(?= [-|] |\n| \w+: )"
_STAMP_AND_SPEAKER = rf"(?:\A|(?<=>))\s*(?:{_BRACKETED_TIME}|{_ISO_TIME})(?:(?: [a-z]+){{1,3}}:(?= ))?"
_NAME_OF_NOW = r"(?:current|local)[ _](?:date[ _/]?(?:and )?time|date|time)|today's date|timestamp|sent[ _]at"
_NAMED_TIME = (
    rf'(?:\b(?:{_NAME_OF_NOW})(?:"?:| is)|\btoday is|[\[(]sent\b) ?"?'
    r'(?=[^\n.]{0,25}\d)(?:(?! so | and |, (?!\d|[a-z]+ \d)|\. )[^\n\])<";]){1,50}\.?'  # up to the clause's end
)
_IN_ANY_MESSAGE = re.compile("|".join([_JSON_OPENING, _STAMP_AND_SPEAKER, _NAMED_TIME, _BLOCK, _TAG]))
# Few messages have any of those, and this tells so far more quickly.
_may_be_framed = detector(rf"^\s*[\[({{\d]|{_TAG}|{_NAME_OF_NOW}|today is|[\[(]sent")

_MAIL_HEADER = r"\A(?=(?:[a-z]+: .*\n){0,4}subject: )(?:(?:from|to|cc|date|sent|subject): .*\n)+"
_CONTEXT_BEFORE_QUESTION = (
    r"\A[^\n]{0,100}\b(?:context|documents?|sources|background|memories)\b(?s:.*)"
    r"\n[#* ]*(?:user'?s? )?(?:question|message|query|request|input)\**(?::|\r?$)"
)
_QUOTED_MAIL = r"^>.*|^on .{6,150} wrote:|^-+ ?original message(?s:.*)"
_SIGNATURE = (
    r"^(?:--|(?:\w+ )?regards,?|best(?: wishes)?,|sincerely,?|cheers,|(?:many )?thanks,|thank you,) *\r?$(?s:.*)"
)
_IN_A_USERS_LINES = re.compile("|".join([_MAIL_HEADER, _CONTEXT_BEFORE_QUESTION, _QUOTED_MAIL, _SIGNATURE]), re.M)

_TIME_AFTER_DATE = 5  # characters between the two, as in " at "


def _without(framing: re.Pattern[str], text: str) -> str:
    """A message that would be left without a word has no framing."""
    unframed = framing.sub(lambda found: " " * len(found[0]), text)
    return unframed if any(map(str.isalnum, unframed)) else text


def own_words(passage: Passage) -> str:
    """The folded text, with spaces in place of any framing, so that positions hold in both."""
    text = passage.folded[:MOST_PARSED]
    if passage.role == "user" and "\n" in text:
        text = _without(_IN_A_USERS_LINES, text)
    return _without(_IN_ANY_MESSAGE, text) if _may_be_framed(text) else text


def is_framing(passage: Passage, position: int, todays: Collection[date]) -> bool:
    """Whether what stands here may not be the speaker's own. People seldom spell out today's date with its year."""
    if is_encoded(passage) or passage.read(own_words)[position : position + 1] == " ":
        return True
    return any(
        said.start <= position <= said.end + _TIME_AFTER_DATE
        and any(parts and parts.as_date() in todays for parts in (said.parts, said.month_first))
        and not said.days
        for said in passage.read(read_dates)
    )


def is_footer(passage: Passage, position: int, others: Iterable[Passage]) -> bool:
    """Whether it stands in a last paragraph that also ends another, different message of the same speaker."""
    body, _, footer = passage.folded.rpartition("\n\n")
    if not body or position < len(body):
        return False
    alike = (other.folded for other in others if other.role == passage.role and other.folded != passage.folded)
    return any(text.endswith(f"\n\n{footer}") for text in alike)
