"""The texts of validators and language runtimes, as a table."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..validation import MOST_ERRORS
from .complaints import Complaint, path_in, rule_of


class Wording(NamedTuple):
    """The pattern's groups: `path`, `names` (keys under the path), `message`, `code`, `value` or `ending`."""

    needle: str  # a text without it is not searched
    pattern: str
    rule: str = ""  # empty where the code or the message decides


_PATH = r"[\w$][\w$.\[\]/-]{0,200}+"
_QUOTED = r"""(?P<value>'[^\n]{0,300}?'|"[^\n]{0,300}?"|[^\s:'"]{1,60}+)"""
_START = r"(?:^|(?<=: ))"
_INSTANCE = r"(?:(?s:.{0,4000}?)\nOn instance(?P<path>[^\n]{0,200}):$)?"
_EXTRA = "additionalProperties"

_WORDINGS = (
    # pydantic 2, then 1
    Wording(
        "[type=",
        r"^(?:(?P<path>\S[^\n]{0,200}+)(?<!\])\n|(?P<tagged>\S[^\n]{0,200}\])\n)?  (?P<message>\S[^\n]{0,600}?) "
        r"\[type=(?P<code>\w+)(?:, input_value=(?P<value>[^\n]{0,200}), input_type=)?",
    ),
    Wording(" (type=", r"^(?P<arrows>\S[^\n]{0,200}+)\n  (?P<message>[^\n]{1,300}?) \(type=(?P<code>[\w.]+)"),
    # Python's calling errors
    Wording("unexpected keyword argument", r"got an unexpected keyword argument (?P<names>'[^']{1,100}')", _EXTRA),
    Wording(" required ", r"missing \d+ required [\w-]+ arguments?: (?P<names>(?:'\w+'(?:,? and |, )?)+)", "required"),
    Wording("required argument", r"missing a required argument: (?P<names>'\w+')", "required"),
    # jsonschema
    Wording(
        "a required property", rf"""(?P<names>['"][^'"\n]{{1,100}}['"]) is a required property{_INSTANCE}""", "required"
    ),
    Wording(
        "unexpected)",
        rf"properties are not allowed \((?P<names>[^\n]{{1,500}}?) (?:was|were) unexpected\){_INSTANCE}",
        _EXTRA,
    ),
    Wording(
        " is ",
        rf"{_START}(?:{_QUOTED}|[\[{{][^\n]{{0,300}}?[\]}}]) "
        r"(?P<message>is (?:not of type|not one of \[|not a '|too long|too short|"
        rf"not a multiple of|not valid under|(?:less|greater) than (?:or equal to )?the m)[^\n]{{0,200}}){_INSTANCE}",
    ),
    Wording("' does not match '", rf"{_START}{_QUOTED} does not match '[^\n]{{0,200}}{_INSTANCE}", "pattern"),
    Wording("be non-empty", rf"{_START}(?P<value>''|\[\]) (?P<message>should be non-empty){_INSTANCE}"),
    # fastjsonschema
    Wording("must contain [", rf"\bdata(?P<path>[.\[]{_PATH})? must contain \[(?P<names>[^\]]{{1,500}})\]", "required"),
    Wording(
        "not contain {", rf"\bdata(?P<path>[.\[]{_PATH})? must not contain \{{(?P<names>[^}}]{{1,500}})\}}", _EXTRA
    ),
    # Ajv 8 and 6
    Wording(
        "have required property",
        rf"(?:\b(?:data|params|body|arguments|args|input|instance)|(?<!\S))(?P<path>[/.]{_PATH})? ?(?:must|should) "
        r"have required property (?P<names>'[^']{1,100}')",
        "required",
    ),
    Wording("NOT have additional", r"(?:must|should) NOT have additional properties", _EXTRA),
    Wording(
        " must ",
        rf"(?:\b(?:data|params|body|arguments|args|input|instance)|(?<!\S))(?P<path>[/.]{_PATH}) "
        r"(?P<message>must (?!have required|NOT have additional|contain \[|not contain \{)[^,;\n]{1,200})",
    ),
    # zod's prettifyError, and the MCP TypeScript SDK's "message at path"
    Wording("→ at ", r"✖ (?P<message>[^\n]{1,300})\n +→ at (?P<path>[^\n]{1,200})"),
    Wording(
        "Unrecognized key",
        r"""Unrecognized key(?:s|\(s\) in object)?: (?P<names>(?:['"][^'"\n]{1,100}['"](?:, )?)+)""",
        _EXTRA,
    ),
    Wording(
        " at ",
        rf"(?:^|(?<=[:;] ))(?P<message>Required|(?:Invalid (?:input:|option|enum|string|ISO|email|date|url|uuid)|"
        rf"""Too (?:big|small)|Expected \w+,|(?:Number|String|Array) must)[^\n;]{{0,200}}?) """
        rf"""at "?(?P<path>{_PATH})"?(?=;|$)""",
    ),
    # Go
    Wording(
        "Go struct field",
        r"cannot unmarshal [^\n]{1,60}? into Go struct field \w*\.(?P<path>[\w.]+) of type \S+",
        "type",
    ),
    Wording("json: unknown field", r'json: unknown field (?P<names>"[^"]{1,100}")', _EXTRA),
    Wording(
        "' tag", r"Key: '\w+\.(?P<path>[^']{1,200})' Error:Field validation for '\w+' failed on the '(?P<code>\w+)' tag"
    ),
    Wording("parsing time", r'parsing time (?P<value>"[^"\n]{0,100}")[^\n]{0,200}', "format"),
    # Rust's serde, Jackson, .NET, Ruby
    Wording("missing field `", r"missing field (?P<names>`[^`]{1,100}`)", "required"),
    Wording("unknown field `", r"unknown field (?P<names>`[^`]{1,100}`)", _EXTRA),
    Wording("unknown variant `", r"unknown variant (?P<value>`[^`]{0,100}`)[^\n]{0,200}", "enum"),
    Wording(
        "invalid type: ", r"""invalid type: [a-z ]{1,20} (?P<value>["`][^\n]{0,200}?["`]), expected [\w ]+""", "type"
    ),
    Wording("Unrecognized field", r'Unrecognized field (?P<names>"[^"]{1,100}")', _EXTRA),
    Wording("Cannot deserialize", r'Cannot deserialize value of type \S+ from \w+ (?P<value>"[^"\n]{0,200}")', "type"),
    Wording("Path: $", r"could not be converted to \S+ Path: (?P<path>\$\S+)", "type"),
    Wording("missing keyword", r"missing keywords?: (?P<names>(?::\w+(?:, )?)+)", "required"),
    Wording("unknown keyword", r"unknown keywords?: (?P<names>(?::\w+(?:, )?)+)", _EXTRA),
    # Google ADK
    Wording("mandatory input", r"mandatory input parameters are not present:\n(?P<names>(?:\w+(?:\n|$))+)", "required"),
)
_CONVERSIONS = (  # these fail inside a tool
    Wording("time data", rf"time data {_QUOTED} does(?: not|n't) match format[^\n]{{0,100}}", "format"),
    Wording("unconverted data", r"unconverted data remains: (?P<ending>[^\n]{1,100})", "format"),
    Wording("isoformat", rf"Invalid isoformat string: {_QUOTED}", "format"),
    Wording("invalid literal", rf"invalid literal for int\(\) with base \d+: {_QUOTED}", "type"),
    Wording("convert string", rf"could not convert string to float: {_QUOTED}", "type"),
)
_COMPILED = [
    (one.needle, re.compile(one.pattern, re.MULTILINE), one.rule, one in _CONVERSIONS)
    for one in _WORDINGS + _CONVERSIONS
]
_UNION_MEMBER = re.compile(  # pydantic appends the type that it tried
    r"\.(?:(?:str|int|float|bool|constrained-\w+)$|(?:function-\w+|literal|list|dict|tuple|(?:\w+-)?enum)\[[^\d].*\])"
)
_NAME = re.compile(r"""['"`]([^'"`]+)['"`]|(?<=:)(\w+)|^(\w+)$""", re.MULTILINE)


def complaints_in_text(text: str) -> list[Complaint]:
    found: list[Complaint] = []
    for needle, pattern, rule, own_words in _COMPILED:
        if needle in text:
            for match in islice(pattern.finditer(text), MOST_ERRORS):
                found += _complaints(match, rule, own_words)
            if found and needle == "[type=":  # its messages quote the tool's own words
                break
    return found


def _complaints(match: re.Match[str], rule: str, own_words: bool) -> Iterator[Complaint]:
    groups = match.groupdict()
    place = groups.get("path") or groups.get("tagged") or (groups.get("arrows") or "").replace(" -> ", ".") or None
    if place is not None:
        place = "" if " validation error" in place else path_in(_UNION_MEMBER.sub("", place))
    message = groups.get("message") or match[0].partition("\n\n")[0].strip()
    code = groups.get("code") or ""
    rule = rule or ("required" if code == "required" else rule_of(groups.get("message") or "", code))
    if names := groups.get("names"):
        for name in _NAME.findall(names)[:MOST_ERRORS]:
            yield Complaint(".".join(filter(None, (place, "".join(name)))), rule, message)
    elif rule != _EXTRA or "Unrecognized key" not in message:
        value = groups.get("value") or groups.get("ending")
        yield Complaint("" if place is None and code else place, rule, message, value, "ending" in groups, own_words)
