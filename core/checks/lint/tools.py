"""Rules about what a tool is called and how it is described."""

import re

from ...model import Definition
from ..text.splitting import split_words
from ..text.words import vocabulary
from ..tool_purpose import only_reads
from .messages import listed
from .rule import Hits, rule
from .subject import LONGEST_READ, LintedTool
from .words import is_english, meanings_in

_EMPTY_WORDS = frozenset(
    meanings_in(
        "get search create update delete run call process handle manage perform set list send use return tool helper "
        "util function action task thing stuff data item object result value request input api main misc todo tbd "
        "description desc various given specific my"
    )
)
_RECORDS = vocabulary("actions tasks processes requests functions tools")  # empty words, but things in the plural
_EMPTY_PARAMETERS = vocabulary("data value val arg args param params obj info thing stuff foo tmp str var")
_SHORT_DESCRIPTION = 80  # characters; a longer one is taken to say something
_LONG_DESCRIPTION = 300  # characters; from here on descriptions are compared as they are written
_SHORTEST_NAME = 3
_COORDINATES = ("x", "y", "z")
_MOST_COMPARED = 50
_SAYS_WHEN = re.compile(
    r"\b(?:when(?:ever)?|if (?:the user|you|a user|asked)|useful|helpful|ideal|best for|good for|great for|perfect for"
    r"|use (?:this|it|only|for|to|after|before|instead|cases?)|used (?:to|for)|call (?:this|it|only|after|before)"
    r"|only (?:after|if|for|once|use)|prefer)\b",
    re.IGNORECASE,
)
_SAYS_WHEN_NOT = re.compile(r"\b(?:not|never|cannot|avoid|instead|only|unless|rather than|prefer)\b|n['’]t\b", re.I)


@rule(
    "warning",
    reason="The description is the only prompt that a tool has. Without one the model chooses by the name alone.",
    fix="Say what the tool does, what it returns and when to use it.",
)
def missing_description(tool: LintedTool) -> Hits:
    if not tool.description:
        yield "", "The tool has no description."


@rule(
    "warning",
    reason="A description that only repeats the name tells the model nothing.",
    fix="Say what the tool acts on, what it returns and what it changes.",
)
def vague_description(tool: LintedTool) -> Hits:
    if tool.description and len(tool.description) < _SHORT_DESCRIPTION and is_english(tool.description):
        added = set(meanings_in(tool.description)) - set(meanings_in(tool.definition.name)) - _EMPTY_WORDS
        if not added:
            yield "", "The description says no more than the name."


@rule(
    "note",
    reason="Models match a request against the occasions that a description names.",
    fix='Add a sentence such as "Use when the user asks where an order is."',
)
def no_when_to_use(tool: LintedTool) -> Hits:
    if tool.description and not _SAYS_WHEN.search(tool.description) and is_english(tool.description):
        yield "", "The description does not say when to use the tool."


@rule(
    "note",
    reason="A tool that changes something does harm when it is called too early or for the wrong job.",
    fix='Add a limit, such as "Use only after the user has confirmed." or "Do not use it to move a meeting."',
)
def no_when_not_to_use(tool: LintedTool) -> Hits:
    changes = only_reads(tool.definition.name, tool.definition) is False
    if changes and tool.description and not _SAYS_WHEN_NOT.search(tool.description) and is_english(tool.description):
        yield "", "The tool changes something, and its description does not say when not to use it."


@rule(
    "warning",
    reason="A name such as `get_data` or `q` fits any request, so the model has to guess.",
    fix="Name a tool for its action and its object (`get_order_status`), and a parameter for what it holds.",
)
def vague_name(tool: LintedTool) -> Hits:
    name = tool.definition.name
    has_only_empty_words = all(word in _EMPTY_WORDS or word.isdigit() for word in meanings_in(name))
    names_records = not _RECORDS.isdisjoint(split_words(name))
    is_too_short = len(name) < _SHORTEST_NAME and name.isascii()
    if is_too_short or (has_only_empty_words and not names_records):
        yield "", "The name does not say what the tool acts on."
    for parameter in tool.named:
        name = parameter.name.lower()
        is_letter = len(name) == 1 and name.isascii() and name not in _COORDINATES
        is_empty = name.rstrip("0123456789_") in _EMPTY_PARAMETERS and not tool.prose(parameter)
        if parameter.depth == 1 and (is_letter or is_empty):
            yield parameter.path, "The name does not say what it holds."


def _either_names_other(first: Definition, second: Definition) -> bool:
    return first.name in second.description or second.name in first.description


def _name(definition: Definition) -> str:
    return definition.name


def _name_meaning(definition: Definition) -> object:
    # In order, because `csv_to_json` is not `json_to_csv`.
    return tuple(word for word in meanings_in(definition.name) if word != "info") or definition.name


def _description_meaning(definition: Definition) -> object:
    text = definition.description[:LONGEST_READ]
    return tuple(meanings_in(text)) if len(text) < _LONG_DESCRIPTION else text


@rule(
    "warning",
    reason="Between two tools that sound alike, the model picks the wrong one and has to try again.",
    fix="Merge them, or rename one, and have each description name the other and say which is for what.",
)
def overlapping_tools(tool: LintedTool) -> Hits:
    this = tool.definition
    for key, what in ((_description_meaning, "description"), (_name_meaning, "name")):
        alike = tool.toolset.alike(this, key)[:_MOST_COMPARED]
        others = [other.name for other in alike if other.name != this.name and not _either_names_other(this, other)]
        if others and key(this):
            yield "", f"Its {what} means the same as that of {listed(dict.fromkeys(others))}."
            return


@rule(
    "error",
    reason="Providers refuse two tools with one name, and frameworks silently keep only one of them.",
    fix="Rename or remove one.",
)
def duplicate_name(tool: LintedTool) -> Hits:
    namesakes = tool.toolset.alike(tool.definition, _name)
    if len(namesakes) > 1:
        yield "", f"{len(namesakes)} tools have this name."
