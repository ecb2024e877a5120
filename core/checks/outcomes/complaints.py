"""What a rejection says about one argument, before it is matched with the call."""

import re
from typing import NamedTuple

from ..schema_paths import path_of


class Complaint(NamedTuple):
    path: str | None  # None where the text names no parameter
    rule: str
    message: str
    value: str | None = None  # as the text quotes it
    ending: bool = False  # only the end of the value is quoted
    own_words: bool = False  # from the tool's code, not from a validator


_STEP = re.compile(r"""[^\s./\[\]'"`,#]+""")
_ITEMS, _LENGTH = r"(?:items?|elements?|entries)", r"(?:char|byte|letter)"
_LEAST = r"(?:at least|(?:fewer|shorter) than|(?:longer|greater) than or equal to|>=?) ?\d+ "
_MOST = r"(?:at most|(?:more|longer) than|(?:shorter|less) than or equal to|exceed|<=?) ?\d+ "
_ABOVE, _BELOW = r"(?:greater|bigger|larger|more|higher) than", r"(?:less|smaller|lower) than"
_NUMBER = r" ?-?\d+(?![\d:-])"
_TYPE = r"(?:int|num|str|bool|array|list|object|dict|float)"
_FORMAT = r"(?:date|time|e-?mail|url|uri|uuid|duration)"

# The first that fits wins. Each has words of which one must be there, which spares most of the patterns.
_WORDINGS = [
    (rule, needles.split("|"), re.compile(pattern))
    for rule, needles, pattern in (
        ("json", "json", r"invalid json|json pars|not valid json"),
        (
            "additionalProperties",
            "extra|additional|unrecogni|unexpected|unknown|not allowed|not exist",
            r"extra (?:inputs|fields)|additional propert|(?:unrecogni[sz]ed|unexpected|unknown) "
            r"(?:key|field|param|arg|propert)|^\W*is not allowed$|should not exist",
        ),
        ("pattern", "pattern|regex|regular", r"pattern|regex|regular expression"),
        (
            "required",
            "required|missing|undefined|be ",
            r"required|missing|received undefined|be (?:blank|given|provided)",
        ),
        ("minItems", "item|element|entries", _LEAST + _ITEMS),
        ("maxItems", "item|element|entries", _MOST + _ITEMS),
        ("minLength", "char|byte|letter|short|empty", rf"{_LEAST}{_LENGTH}|^is too short|minimum length|be non-empty"),
        ("maxLength", "char|byte|letter|long", rf"{_MOST}{_LENGTH}|is too long|maximum length"),
        ("uniqueItems", "unique|duplicate", r"unique (?:items|elements)|duplicate items"),
        ("enum", "one of|enum|option|be '|choice|list", r"one of|enum|invalid option|be '|valid choice|in the list"),
        ("format", "format|valid|not a|be ", rf"format|(?:valid|be)(?: an?)?(?: iso)? {_FORMAT}|is not a '"),
        ("multipleOf", "multiple", r"multiple of"),
        ("exclusiveMinimum", "the minimum", r"or equal to the minimum"),
        ("exclusiveMaximum", "the maximum", r"or equal to the maximum"),
        (
            "minimum",
            "than|least|>=",
            rf"than the minimum|(?:{_ABOVE} or equal to|not be {_BELOW}|at least|>=){_NUMBER}",
        ),
        (
            "maximum",
            "than|most|<=|exceed",
            rf"than the maximum|(?:{_BELOW} or equal to|not be {_ABOVE}|at most|<=|exceed){_NUMBER}",
        ),
        ("exclusiveMinimum", "than|>|positive", rf"be (?:{_ABOVE}|>){_NUMBER}|be positive"),
        ("exclusiveMaximum", "than|<", rf"be (?:{_BELOW}|<){_NUMBER}"),
        ("anyOf", "any", r"any of the given|in anyof"),
        (
            "type",
            "type|be |expected|not a",
            rf"of type|has type|(?:invalid|wrong) type|not be null|(?:be|expected|not)(?: an?)?(?: valid)? {_TYPE}",
        ),
    )
]
_RANGE = re.compile(r"between (-?[\d.]+) and")

# The codes of pydantic, zod, Go's validator tags and HTTP APIs. Any other leaves the rule to the message.
_CODES = {
    code: rule
    for rule, codes in {
        "json": "json_invalid value_error.jsondecode",
        "required": "required missing missing_argument missing_keyword_only_argument missing_positional_only_argument "
        "value_error.missing missing_field parameter_missing union_tag_not_found",
        "additionalProperties": "extra_forbidden unexpected_keyword_argument unrecognized_keys value_error.extra",
        "enum": "enum oneof literal_error invalid_enum_value invalid_value union_tag_invalid",
        "const": "invalid_literal",
        "minimum": "greater_than_equal gte min",
        "maximum": "less_than_equal lte max",
        "exclusiveMinimum": "greater_than gt",
        "exclusiveMaximum": "less_than lt",
        "minItems": "too_short",
        "maxItems": "too_long",
        "minLength": "string_too_short",
        "maxLength": "string_too_long",
        "pattern": "string_pattern_mismatch",
        "anyOf": "invalid_union",
        "type": "int_parsing int_from_float float_parsing bool_parsing decimal_parsing",
        "format": "invalid_date date_parsing date_from_datetime_parsing date_from_datetime_inexact datetime_parsing "
        "datetime_from_date_parsing time_parsing time_delta_parsing url_parsing url_scheme uuid_parsing "
        "email url uuid datetime",
        "semantic": "assertion_error custom",
    }.items()
    for code in codes.split()
}


def rule_of(message: str, code: str = "") -> str:
    """The JSON Schema keyword that a validator's code or wording stands for."""
    if code in _CODES:
        return _CODES[code]
    if code.endswith("_type") and code != "invalid_type":
        return "type"
    message = message[:300].lower()
    if code == "value_error":  # the tool's own check, in its own words
        return "format" if "valid email" in message else "semantic"
    for rule, needles, pattern in _WORDINGS:
        for needle in needles:
            if needle in message:
                if pattern.search(message):
                    return rule
                break
    return "type" if code == "invalid_type" else "semantic"


def rule_for_value(complaint: Complaint, value: object) -> str:
    """Wordings such as "an integer between 1 and 50" cover several rules; the value shows which."""
    if complaint.rule in ("type", "semantic") and isinstance(value, int | float):
        if (bounds := _RANGE.search(complaint.message)) and bounds[1].lstrip("-").replace(".", "", 1).isdigit():
            return "minimum" if value < float(bounds[1]) else "maximum"
    elif complaint.rule in ("minimum", "maximum") and isinstance(value, str) and "integer" in complaint.message:
        return "type"
    elif complaint.rule in ("minimum", "maximum") and isinstance(value, str | list) and "' tag" in complaint.message:
        end = complaint.rule.removesuffix("imum")  # Go's tags bound a number, a length or a count alike
        return f"{end}Length" if isinstance(value, str) else f"{end}Items"
    elif complaint.rule in ("minLength", "maxLength") and isinstance(value, list):
        return complaint.rule.replace("Length", "Items")
    return complaint.rule


def path_in(text: str) -> str:
    """`lines.1.quantity`, `/lines/1/quantity`, `$.lines[1].quantity` and `['lines'][1]['quantity']` are one path."""
    steps = _STEP.findall(text[:300].replace("[]", "[0]"))
    return path_of(0 if step.isdigit() else step for step in steps if step not in ("$", "__root__", "(root)"))
