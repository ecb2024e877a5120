"""The words of a name or a text, in a form that can be compared."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z\xdf-\xf6\xf8-\xff]+|[0-9]+|[\u3040-\u9fff]{1,2}|[^\W\d_]+")
_ENDINGS = (("ies", "y"), ("sses", "ss"), ("ches", "ch"), ("xes", "x"), ("ss", "ss"), ("us", "us"), ("s", ""))

FILLER = frozenset(
    """a about after all also am an and any are as at be been before but by can could did do does each for from given
    had has have he her here him his how i if in into is it its just like me more most much my need no not of on one
    only or other our out please provided return s she should so some specific specified such t than that the their
    them then there these they this those to tool up us use used using want was we were what when where which while who
    why will with would you your""".split()  # noqa: SIM905
)


def split_words(text: str) -> list[str]:
    """ "getHTTPStatus_codes" is get, http, status, codes. Chinese and Japanese fall into pairs of characters."""
    return [word.lower() for word in _WORD.findall(text)]


@lru_cache(maxsize=20_000)
def singular(word: str) -> str:
    if len(word) > 3 and word.endswith("s"):
        return next(word.removesuffix(ending) + plain for ending, plain in _ENDINGS if word.endswith(ending))
    return word


def content_words(text: str) -> frozenset[str]:
    return frozenset(map(singular, set(split_words(text)) - FILLER)) - FILLER
