"""What a tool does, going by its hints, its name and its description."""

from functools import lru_cache
from typing import Literal

from ..model import Definition
from .text.splitting import split_words

Action = Literal["get", "search", "create", "book", "update", "delete", "send", "run"]

_VERBS: dict[Action, str] = {
    "get": "get fetch read retrieve load show view describe check inspect open download extract lookup look obtain "
    "count convert",
    "search": "search find query list browse grep scan locate filter",
    "create": "create add insert make new generate write save store register upload append put",
    "book": "book reserve schedule buy purchase",
    "update": "update edit modify change set patch rename move replace reschedule upsert assign",
    "delete": "delete remove cancel drop clear close archive revoke destroy",
    "send": "send post notify reply forward publish share invite submit pay transfer refund",
    "run": "run execute exec invoke start launch",
}
ACTIONS: dict[str, Action] = {verb: action for action, verbs in _VERBS.items() for verb in verbs.split()}
_LONGEST_NAME = 200
_LONGEST_OPENING = 60  # characters of a description, in which its first word lies


@lru_cache(maxsize=4096)
def _action(name: str, opening: str) -> Action | None:
    # The first verb decides: `add_to_list` writes, and `list_updates` reads.
    candidates = split_words(name)
    for first_word in split_words(opening)[:1]:
        candidates += [first_word, first_word.removesuffix("s"), first_word.removesuffix("es")]
    return next((ACTIONS[word] for word in candidates if word in ACTIONS), None)


def action_of(tool: str, definition: Definition | None) -> Action | None:
    """The kind of verb in the tool's name, or else at the start of its description."""
    return _action(tool[:_LONGEST_NAME], definition.description[:_LONGEST_OPENING] if definition else "")


def only_reads(tool: str, definition: Definition | None) -> bool | None:
    """True for a tool that looks things up, False for one that changes them, and None where nothing says."""
    hints = definition.annotations if definition else None
    if isinstance(hints, dict) and isinstance(hints.get("readOnlyHint"), bool):
        return hints["readOnlyHint"]
    if isinstance(hints, dict) and hints.get("destructiveHint") is True:
        return False
    action = action_of(tool, definition)
    if action is None or action == "run":
        return None
    return action in ("get", "search")
