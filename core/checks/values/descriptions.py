"""What a parameter's name and description state about its values: a unit, a scale, a default, examples."""

import re

from ...jsontext import Json
from ..text.words import fold, vocabulary
from .grammar.quantities import SCALES
from .grammar.units import FRACTION, UNITS, Unit, read_unit

CALENDAR_PARTS = vocabulary("year month week day weekday night hour minute second")

_NEVER_MEASURED = vocabulary("date id type name currency unit units")
_TIMED = vocabulary("duration time length timeout interval delay wait")
_SCALE = "|".join(SCALES)
_BEFORE_UNIT = re.compile(
    rf"(?:\bin |\(|\bnumber of |\bhow many |\bunits?(?: is|:) |^)(?:whole |us |units of |(?:{_SCALE})s? of )?", re.I
)
_ANOTHER_UNIT = re.compile(r",? or (?:in )?|, ")
_IN_SCALE = re.compile(rf"(?:\bin |\()(?:units of )?({_SCALE})s?\b")
_MINOR_UNIT = re.compile(r"\bcents\b|\bpence\b|(?:smallest|minor|lowest) (?:currency )?(?:unit|denomination)")
_MAJOR_UNIT = re.compile(r"\b(?:not|dollars|euros)\b")
_AS_FRACTION = re.compile(
    r"\b(?:as|in) (?:a )?(?:decimal|fraction|proportion)|\(decimal|\bdecimal (?:form|fraction)"
    r"|\b0(?:\.0)? ?(?:and|to|-|,) ?1(?:\.0)?(?![\d%]|[.,]\d)"  # between 0 and 1
    r"|\b0\.\d+ (?:for|means|is|=|represents) \d"  # 0.05 for 5%
    r"|%(?: \w+){1,4} 0\.\d"  # 5% is sent as 0.05
)
_AS_PERCENT = re.compile(r"\b(?:as|in) (?:a )?(?:percent|%)|\((?:%|percent)|\d (?:for|means) [\d.]+ ?%")
_DEFAULT = re.compile(r"\bdefaults?(?: value)?(?: is| to|:| =)? (?:set to )?['\"]?(.+?)(?:['\",;)]|\.?$|\. | if )")
_EXAMPLES = re.compile(r"(?:\be\.? ?g\b\.?|\bsuch as|\bfor (?:example|instance)|\bexamples?:|\blike|\binclude)(.*)")
_BETWEEN_EXAMPLES = re.compile(r"[,;:()]|\.(?: |$)|\b(?:or|and|etc)\b")
_KEYWORD = re.compile(r"[a-z][a-z_-]{2,}")
_QUOTED = re.compile(r"(?<!\w)['\"`]([^'\"`]+)['\"`]")


def _share_unit(folded: str, schema: dict[str, Json]) -> Unit | None:
    """Whether 5% is to be sent as 5 or as 0.05. An example in decimals outweighs the word "percentage"."""
    if _AS_FRACTION.search(folded) or (schema.get("maximum") == 1 and schema.get("type") == "number"):
        return FRACTION
    return UNITS["%"] if _AS_PERCENT.search(folded) else None


def _unit_in_name(words: list[str]) -> Unit | None:
    """The unit of a name such as `timeout_ms` or `area_sq_ft`."""
    if "per" in words:
        return None
    for position, word in reversed(list(enumerate(words))):
        ends_name = position == len(words) - 1 > 0
        if word in CALENDAR_PARTS or (len(word) == 1 and not ends_name):
            continue  # one letter is a unit only as in `timeout_s`
        if word == "min" and (not ends_name or _TIMED.isdisjoint(words)):
            continue  # it is mostly a minimum
        if word in UNITS:
            said = read_unit(" ".join(words[position - 1 :])) if words[position - 1] in ("sq", "square") else None
            return said.meanings[0] if said else UNITS[word]
    return None


def _unit_in_prose(description: str) -> Unit | None:
    """The unit of a description such as "Height in metres", unless it allows several."""
    for lead in _BEFORE_UNIT.finditer(description):
        said = read_unit(description, lead.end())
        if not said or fold(description[lead.end() : lead.end() + said.length]) in (*CALENDAR_PARTS, "s", "min"):
            continue
        if not lead[0] and said.meanings[0].dimension != "time":
            continue  # "Minutes to wait" names its unit, and "Percentage of" or "Mole fraction" may not
        another = _ANOTHER_UNIT.match(description, lead.end() + said.length)
        if another and read_unit(description, another.end()):
            return None
        is_weight = said.meanings[0] is UNITS["pounds"] and re.search("weigh|mass|lb", description, re.I)
        return UNITS["lb"] if is_weight else said.meanings[0]
    return None


def stated_unit(words: list[str], description: str, schema: dict[str, Json]) -> Unit | None:
    """The unit that the parameter takes, given the words of its name and its description as written."""
    if words[-1] in _NEVER_MEASURED:
        return None
    folded = fold(description)
    if _MINOR_UNIT.search(folded) and not _MAJOR_UNIT.search(folded):
        return UNITS["cents"]
    in_name, in_prose = _unit_in_name(words), _unit_in_prose(description)
    unit = in_name or in_prose
    if unit and unit.dimension != "share":
        return in_prose if in_prose and in_prose.dimension != unit.dimension else unit
    return _share_unit(folded, schema) or unit


def stated_scale(words: list[str], folded: str) -> float:
    """What one of the parameter stands for: a million, for "revenue in millions"."""
    found = _IN_SCALE.search(folded)
    return SCALES.get(found[1] if found else words[-1].removesuffix("s"), 1)


def stated_default(folded: str) -> str | None:
    """The value after "defaults to" or "the default is"."""
    found = _DEFAULT.search(folded)
    return found[1] if found else None


def stated_options(schema: dict[str, Json], description: str) -> tuple[str, ...]:
    """The schema's `enum`, or else the keywords that the description lists in quotes."""
    if isinstance(schema.get("enum"), list):
        return tuple(option for option in schema["enum"] if isinstance(option, str))
    quoted = tuple(dict.fromkeys(_QUOTED.findall(description)))
    return quoted if len(quoted) > 1 and all(map(_KEYWORD.fullmatch, quoted)) else ()


def stated_examples(description: str) -> tuple[str, ...]:
    """The values after "e.g." or "such as", as they are written."""
    found = _EXAMPLES.search(fold(description))
    if not found:
        return ()
    listed = description[found.start(1) :]
    examples = _QUOTED.findall(listed) or _BETWEEN_EXAMPLES.split(listed)
    return tuple(example.strip() for example in examples if example.strip())
