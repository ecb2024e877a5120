"""Where a secret stands in a text."""

import re
from typing import NamedTuple

from ...masks import ANY_MASK
from ...model import MASK_PREFIX

QUOTE = r"""\\{0,15}["']"""  # at any depth of escaping
# A value in quotes or bare. Read it with `value_of`.
VALUE = (
    r"(?:\\{0,15}'([^'\n]{1,256}?)\\{0,15}'"
    r'|\\{0,15}"([^"\n]{1,256}?)\\{0,15}"'
    r"""|([^\s"'`\\;|&<>]{1,256}))"""
)


class Found(NamedTuple):
    start: int
    end: int
    quote: str = ""  # to put around the mask, where it replaces a bare number
    by_form: bool = False  # it would be found anywhere, so its repeats need no search


def value_of(match: re.Match[str]) -> Found:
    """The span of the last group that took part in the match."""
    return Found(*match.span(match.lastindex or 0))


def outside_masks(text: str, found: list[Found]) -> list[Found]:
    """Those that do not begin inside a mask, so that masking twice changes nothing."""
    if not found or MASK_PREFIX not in text:
        return found
    masked = {place for mask in ANY_MASK.finditer(text) for place in range(*mask.span())}
    return [each for each in found if each.start not in masked]
