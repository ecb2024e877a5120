"""Calls whose arguments tell a tool to change nothing, although it can."""

from ..jsontext import Json
from ..text_caches import cached_for_batch
from .text.words import name_words, vocabulary

_ON_FOR_A_PREVIEW = vocabulary("dryrun isdryrun preview previewonly validateonly checkonly simulate whatif")
_OFF_FOR_A_PREVIEW = vocabulary("confirm confirmed commit apply execute")
_CHOOSES_AN_ACTION = vocabulary("action operation op mode requesttype")
_PREVIEWS = vocabulary("dryrun preview validate check simulate plan quote estimate")


@cached_for_batch
def _squeezed(name: str) -> str:
    return "".join(name_words(name))


def asks_for_a_preview(name: str, value: Json) -> bool:
    """Whether one argument is like `dry_run: true`, `confirm: false` or `action: "check"`."""
    if isinstance(value, bool):
        return _squeezed(name) in (_ON_FOR_A_PREVIEW if value else _OFF_FOR_A_PREVIEW)
    return isinstance(value, str) and _squeezed(name) in _CHOOSES_AN_ACTION and _squeezed(value) in _PREVIEWS


def is_preview(arguments: Json) -> bool:
    """Whether any argument asks for a preview, at the top or in an object such as `options`."""
    if not isinstance(arguments, dict):
        return False
    holders = (arguments, *(value for value in arguments.values() if isinstance(value, dict)))
    return any(asks_for_a_preview(name, value) for holder in holders for name, value in holder.items())
