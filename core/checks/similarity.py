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
from .text.splitting import split_words
from .text.words import STOP_WORDS, fold, stem, vocabulary
from .tool_purpose import ACTIONS, Action, action_of, only_reads

# Words that people use for the same kind of thing.
_LIKE_NOUNS = (
    "user customer client account member contact person people profile employee",
    "file document doc",
    "message email mail",
    "ticket issue case",
    "event meeting appointment",
    "product item",
)
_NOUN_GROUPS = {stem(noun): nouns for nouns in _LIKE_NOUNS for noun in nouns.split()}
_PREPOSITIONS = vocabulary("by for from in of on to with at via near")
_VAGUE_NOUNS = frozenset(map(stem, vocabulary("info information detail data content result available v api mcp tool")))
# Any description may have these, whatever its tool is for.
_BOILERPLATE = frozenset(
    map(stem, vocabulary("given provided return specific specified tool use used using").union(ACTIONS))
)
_DECORATION = re.compile(r"<\|.*|[(\s].*", re.DOTALL)  # "get_order<|channel|>commentary", "get_order()"
_NAMESPACE = re.compile(r".*(?:[./:]|__)(?=.)")
_LONGEST_NAME = 200
_LONGEST_DESCRIPTION = 300  # the purpose comes first; usage notes follow
_LONGEST_PARAMETER_LIST = 2000
_NEAR_SPELLING = 85  # of 100
_NEAR_PURPOSE = 0.4

# How much each part counts in the overlap of two tools.
_NAME_WEIGHT = 3
_DESCRIPTION_WEIGHT = 5
_PARAMETERS_WEIGHT = 1
_SUBJECT_WEIGHT = 1

# How the tools' actions turn their overlap into a likeness.
_SAME_ACTION_ALONE = 0.5  # where there are no words to compare
_SAME_ACTION_POWER = 0.75  # below 1, so it raises the overlap
_OPPOSED_FACTOR = 0.3
_OTHER_ACTION_FACTOR = 0.5
_UNKNOWN_ACTION_FACTOR = 0.8


class Purpose(NamedTuple):
    """What a tool is for. The words are stems, and the examples are from `search_open_tickets_by_owner`."""

    action: Action | None
    reads: bool | None
    subject: str  # what the name is about: "ticket"
    kind: frozenset[str]  # what narrows the subject: "open"
    key: frozenset[str]  # what it is looked up by: "owner"
    name: frozenset[str]  # all the name's words but its verb
    description: frozenset[str]
    parameters: frozenset[str]


def content_words(text: str) -> frozenset[str]:
    """Return the stems of the words and numbers in a name or a sentence, without stop words."""
    return frozenset(stem(fold(word)) for word in set(split_words(text)) - STOP_WORDS)


@lru_cache(maxsize=1024)
def named_only(tool: str) -> Definition:
    """Make a definition to stand in for a tool of which only the name was seen."""
    return make_definition(tool)


@by_version
def purpose_of(tool: Definition) -> Purpose:
    """Work out what a tool is for from its name, description and parameters."""
    name = _bare_name(tool.name)
    words = [word for word in split_words(name) if not word.isdigit()]
    verb = next((word for word in words if word in ACTIONS), "")
    preposition_at = next((at for at, word in enumerate(words) if at > 1 and word in _PREPOSITIONS), len(words))
    nouns = [stem(fold(word)) for word in words[:preposition_at] if word != verb and word not in STOP_WORDS]
    *kind, subject = [noun for noun in nouns if noun not in _VAGUE_NOUNS] or [""]
    key = words[preposition_at + 1 :] if words[preposition_at : preposition_at + 1] == ["by"] else []
    properties = resolve(tool.parameters, tool.parameters).get("properties")
    parameter_names = " ".join(properties) if isinstance(properties, dict) else ""
    return Purpose(
        action=action_of(name, tool),
        reads=only_reads(name, tool),
        subject=subject,
        kind=frozenset(kind),
        key=content_words(" ".join(key)),
        name=content_words(" ".join(words)) - {stem(verb)},
        description=content_words(tool.description[:_LONGEST_DESCRIPTION]) - _BOILERPLATE,
        parameters=content_words(parameter_names[:_LONGEST_PARAMETER_LIST]),
    )


def are_opposed(first: Purpose, second: Purpose) -> bool:
    """Tell whether one tool only reads and the other writes."""
    return None not in (first.reads, second.reads) and first.reads != second.reads


def have_like_subjects(first: Purpose, second: Purpose) -> bool:
    """Tell whether both subjects are in one group of like nouns, as `user` and `customer` are."""
    return first.subject in _NOUN_GROUPS and _NOUN_GROUPS[first.subject] == _NOUN_GROUPS.get(second.subject)


def likeness(first: Definition, second: Definition) -> float:
    """Score how alike two tools are, from 0 to 1. Above 0.5 a model could take one for the other."""
    one, other = purpose_of(first), purpose_of(second)
    overlap = _overlap(one, other)
    if overlap is None:
        return _SAME_ACTION_ALONE if one.action and one.action == other.action else 0.0
    if are_opposed(one, other):
        return overlap * _OPPOSED_FACTOR
    if one.action == other.action or (one.reads and other.reads):
        return overlap**_SAME_ACTION_POWER if one.action else overlap
    if one.action and other.action:
        return overlap * _OTHER_ACTION_FACTOR
    return overlap * _UNKNOWN_ACTION_FACTOR


def _overlap(one: Purpose, other: Purpose) -> float | None:
    """Return the weighted share of words in common, over the parts that both tools have, or None if there are none."""
    parts = (
        (_NAME_WEIGHT, one.name, other.name),
        (_DESCRIPTION_WEIGHT, one.description, other.description),
        (_PARAMETERS_WEIGHT, one.parameters, other.parameters),
        (_SUBJECT_WEIGHT, {one.subject} - {""}, {other.subject} - {""}),
    )
    total = 0.0
    weights = 0.0
    for weight, words, other_words in parts:
        if words and other_words:
            total += weight * len(words & other_words) / math.sqrt(len(words) * len(other_words))
            weights += weight
    return total / weights if weights else None


def nearest_name(tool: str, offered: Mapping[str, Definition]) -> str | None:
    """Find the real tool that an invented name most likely meant, if any is near."""
    names = {name: _bare_name(name).lower() for name in offered if name != tool}
    if spelled := process.extractOne(_bare_name(tool).lower(), names, scorer=fuzz.ratio, score_cutoff=_NEAR_SPELLING):
        _, _, name = spelled
        return str(name)
    invented = named_only(tool[:_LONGEST_NAME])
    meant = purpose_of(invented)
    scores = []
    for name in names:
        real = purpose_of(offered[name])
        if meant.name & real.name:
            scores.append((likeness(invented, offered[name]), real.action == meant.action, name))
    score, _, name = max(scores, default=(0.0, False, None))
    return name if score >= _NEAR_PURPOSE else None


@lru_cache(maxsize=4096)
def _bare_name(name: str) -> str:
    """Strip a name of its server's prefix, and of what a model wrote after it."""
    name = name[:_LONGEST_NAME].strip()
    if "<|" in name or "(" in name:
        name = _DECORATION.sub("", name)
    return _NAMESPACE.sub("", name, count=1)
