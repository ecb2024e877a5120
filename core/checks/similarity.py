"""How alike two tools are in purpose, from their names, descriptions and parameters."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz, process

from ..definitions import make_definition
from ..model import Definition
from .by_version import by_version
from .schema_paths import resolve
from .words import FILLER, content_words, singular, split_words

_VERBS = {
    "get": "get fetch read retrieve load show view describe check inspect open download extract lookup look obtain",
    "search": "search find query list browse grep scan locate filter",
    "create": "create add insert make new generate write save store register upload append put",
    "book": "book reserve schedule buy purchase",
    "update": "update edit modify change set patch rename move replace reschedule upsert assign",
    "delete": "delete remove cancel drop clear close archive revoke destroy",
    "send": "send post notify reply forward publish share invite submit pay transfer refund",
    "run": "run execute exec invoke start launch",
}
_ACTIONS = {verb: action for action, verbs in _VERBS.items() for verb in verbs.split()}
# Words that people use for the same kind of thing.
_LIKE_NOUNS = (
    "user customer client account member contact person people profile employee",
    "file document doc",
    "message email mail",
    "ticket issue case",
    "event meeting appointment",
    "product item",
)
_KINDS = {noun: nouns for nouns in _LIKE_NOUNS for noun in nouns.split()}
_READING = frozenset({"get", "search"})
_PREPOSITIONS = frozenset({"by", "for", "from", "in", "of", "on", "to", "with", "at", "via", "near"})
_VAGUE = frozenset({"info", "information", "detail", "data", "content", "result", "available", "v", "api", "mcp"})
_DECORATION = re.compile(r"<\|.*|[(\s].*", re.DOTALL)  # "get_order<|channel|>commentary", "get_order()"
_NAMESPACE = re.compile(r".*(?:[./:]|__)(?=.)")
_LONGEST_NAME = 200
_LONGEST_DESCRIPTION = 300  # the purpose comes first; usage notes follow
_NEAR_SPELLING = 85
_NEAR_PURPOSE = 0.4


class Purpose(NamedTuple):
    action: str  # a key of `_VERBS`, or "" for a verb that is not known
    reads: bool | None
    subject: str  # what the name is about: "file" in `search_files_by_name`
    name: frozenset[str]  # its words, without the verb
    description: frozenset[str]
    parameters: frozenset[str]


@lru_cache(maxsize=1024)
def named_only(tool: str) -> Definition:
    """Stands in for a tool whose definition was not seen."""
    return make_definition(tool)


@by_version
def purpose_of(tool: Definition) -> Purpose:
    words = [word for word in split_words(_bare(tool.name)) if not word.isdigit()]
    verb = next((word for word in words if word in _ACTIONS), "")
    opening = split_words(tool.description[:_LONGEST_DESCRIPTION])[:1]
    action = _ACTIONS.get(verb) or _ACTIONS.get(singular("".join(opening)), "")
    hint = tool.annotations.get("readOnlyHint") if isinstance(tool.annotations, dict) else None
    reads = hint if isinstance(hint, bool) else action in _READING if action not in ("", "run") else None
    end = next((at for at, word in enumerate(words) if at > 1 and word in _PREPOSITIONS), len(words))
    nouns = [singular(word) for word in words[:end] if word != verb and word not in FILLER]
    properties = resolve(tool.parameters, tool.parameters).get("properties")
    return Purpose(
        action,
        reads,
        next((noun for noun in reversed(nouns) if noun not in _VAGUE), ""),
        content_words(" ".join(words)) - {verb},
        frozenset(word for word in content_words(tool.description[:_LONGEST_DESCRIPTION]) if word not in _ACTIONS),
        content_words(" ".join(properties)[:2000]) if isinstance(properties, dict) else frozenset(),
    )


def are_opposed(first: Purpose, second: Purpose) -> bool:
    """One reads and the other writes."""
    return None not in (first.reads, second.reads) and first.reads != second.reads


def have_like_subjects(first: Purpose, second: Purpose) -> bool:
    return first.subject in _KINDS and _KINDS[first.subject] == _KINDS.get(second.subject)


def likeness(first: Definition, second: Definition) -> float:
    """From 0 to 1. Above 0.5 a model could take one tool for the other. Parts that either lacks are left out."""
    one, other = purpose_of(first), purpose_of(second)
    parts = ((3, one.name, other.name), (5, one.description, other.description), (1, one.parameters, other.parameters))
    weighed = [(weight, len(a & b) / math.sqrt(len(a) * len(b))) for weight, a, b in parts if a and b]
    if one.subject and other.subject:
        weighed.append((1, float(one.subject == other.subject)))
    if not weighed:
        return 0.5 if one.action and one.action == other.action else 0.0
    overlap = sum(weight * share for weight, share in weighed) / sum(weight for weight, _ in weighed)
    if are_opposed(one, other):
        return overlap * 0.3
    if one.action == other.action or (one.reads and other.reads):
        return overlap**0.75 if one.action else overlap
    return overlap * (0.5 if one.action and other.action else 0.8)


def nearest_name(tool: str, offered: Mapping[str, Definition]) -> str | None:
    """The real tool that an invented name most likely meant, if any is near."""
    names = {name: _bare(name).lower() for name in offered if name != tool}
    if spelled := process.extractOne(_bare(tool).lower(), names, scorer=fuzz.ratio, score_cutoff=_NEAR_SPELLING):
        return str(spelled[2])
    invented = named_only(tool[:_LONGEST_NAME])
    meant = purpose_of(invented)
    scores = [
        (likeness(invented, offered[name]), real.action == meant.action, name)
        for name in names
        if meant.name & (real := purpose_of(offered[name])).name
    ]
    score, _, name = max(scores, default=(0.0, False, None))
    return name if score >= _NEAR_PURPOSE else None


@lru_cache(maxsize=4096)
def _bare(name: str) -> str:
    name = name[:_LONGEST_NAME].strip()
    return _NAMESPACE.sub("", _DECORATION.sub("", name) if "<|" in name or "(" in name else name, count=1)
