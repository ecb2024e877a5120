"""One row in the tables of texts that validators and runtimes are known to give."""

from typing import NamedTuple

EXTRA = "additionalProperties"


class Wording(NamedTuple):
    """A text's pattern, whose named groups say what is at fault.

    The place: `path`, or `arrows` (pydantic 1), `schema_steps` (Go) or `references` (Jackson).
    Keys under that place: `names`.
    The value, where no place is given: `value`, or only its `ending`.
    The rule: `keyword`, `code` or `message`.
    """

    needle: str  # a text without it is not searched
    pattern: str
    rule: str = ""  # empty where a group decides
