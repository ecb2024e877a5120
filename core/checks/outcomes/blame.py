"""Decide which arguments a failure blames, if any. A fault inside the tool is not the model's."""

import re
from collections.abc import Iterator

from ...jsontext import storable
from ...model import ArgumentError, Call, Failure
from ...patterns import detector
from ..similarity import content_words
from ..validation import LONGEST_MESSAGE, LONGEST_PATH, LONGEST_VALUE, MOST_ERRORS, is_declared, shorten, value_text
from .business_rules import broken_rule
from .complaints import Complaint, rule_for_value
from .issue_lists import complaints_in_data
from .kinds import kind_once_cleared, without_tool_name
from .parameters import CallParameters, squeezed
from .plain_rejections import plain_complaints
from .prose import complaints_in_prose
from .providers import says_call_was_refused, says_call_was_unreadable
from .reports import ErrorReport
from .validator_texts import complaints_in_text
from .wording import EXTRA

_is_about_arguments = detector(
    r"invalid[ _]?(?:tool[ _]?)?(?:arg|param|input)|(?:argument|input|parameter)s? (?:pars|valid)|failed for input"
    r"|for call\[|arguments\n|tool input|did not match expected schema|illegalargument|^validation$"
    r'|validating "arguments"|(?:deserialize|unmarshaling) (?:parameters|arguments)|arguments dictionary'
)
_is_about_request = detector(r"valueerror|validation|bad request|unprocessable|\b(?:400|422)\b|-32602")
_is_about_output = detector(
    r"errors? for \w*(?:response|result|output|settings|config)\n|(?:output|response) (?:validation|schema)"
    r"|structured content|(?:invalid|parse|parsing|decode|decoding) (?:\w+ ){0,2}(?:response|output)"
    r"|validating tool output|unmarshaling output|result validation"
)
_tells_of_broken_json = detector(
    r"invalid json|json pars|not valid json|jsonparseerror|malformed (?:json|function.call)|arguments as json"
)
_tells_of_a_crash = detector(
    r"(?:attribute|key|index|name|operational|integrity|programming|connection|reference|zerodivision)error|nullpointer"
    r"|sql|internal (?:server )?error|(?:code|status|http)\W{0,3}5\d\d|unavailable|connection|environment variable"
    r"|cannot read propert|already|nonetype|conflict"
)
_CALLEE = re.compile(r"(\w+)>?\(\) (?:missing \d|got an unexpected)")
_ENTRY_POINTS = content_words("run arun forward lambda call execute invoke handler wrapper fn")
_IDENTIFIER = re.compile(r"(?:id|email|name|path|number|key)s?$")


def blamed_arguments(call: Call, report: ErrorReport, kind: Failure, parameters: CallParameters) -> list[ArgumentError]:
    """The arguments that a failure rejects. Empty where the fault is the tool's."""
    lower = without_tool_name(report.words, call.tool).lower()
    stopped_before_running = call.evidence.exception and not call.evidence.executed
    if stopped_before_running and (errors := _from_provider(lower, report, parameters)):
        return errors
    if _is_about_output(lower):
        return []
    complaints = complaints_in_data(report.data) or complaints_in_text(report.words)
    unparsed = not parameters.sent or parameters.sent.keys() == {"INVALID_JSON"}
    if unparsed and (any(one.rule == "json" and not one.path for one in complaints) or _tells_of_broken_json(lower)):
        return [ArgumentError("", "json", _short(complaints[0].message if complaints else report.message))]
    certain = _is_about_arguments(lower) or call.evidence.error_type.lower() == "validation"
    if kind != "other" and not certain:  # {"code": "not_found", "param": "id"} is no complaint about the id's form
        complaints = [one for one in complaints if one.rule != "semantic" or one.message.startswith("Value error")]
    trusted = certain or (not parameters.has_schema and _is_own_signature(call.tool, report.words))
    if errors := [error for one in complaints for error in _from_validator(one, parameters, trusted)]:
        return errors
    if certain or not complaints:
        if errors := _in_own_words(plain_complaints(report.words, call.tool, parameters), parameters):
            return errors
        strict = bool(parameters.faulty) or (not certain and (kind != "other" or _tells_of_a_crash(lower)))
        rejected = certain or _is_about_request(lower)
        if errors := _from_prose(report.words, parameters, strict=strict, rejected=rejected):
            return errors
    if kind_once_cleared(kind, report.words) == "other" and not complaints:
        rule = broken_rule(without_tool_name(report.words, call.tool), parameters)
        if rule is not None:
            return list(_located(rule, parameters, trusted=True))
    bare_code = call.evidence.error_type in ("-32602", "ValidationError") and not report.said_anything
    if (certain and kind == "other") or bare_code:
        return [ArgumentError("", complaints[0].rule if complaints else "semantic", _short(report.message))]
    return []


def rejects_the_request(report: ErrorReport, tool: str) -> bool:
    """Whether a failure says that something sent was wrong, although it may not say what."""
    lower = without_tool_name(report.words, tool).lower()
    if _is_about_output(lower) or _tells_of_a_crash(lower):
        return False
    return _is_about_arguments(lower) or _is_about_request(lower) or "invalid" in lower


def _from_provider(lower: str, report: ErrorReport, parameters: CallParameters) -> list[ArgumentError]:
    """What the model's provider found wrong with a call that it refused. Empty for any other failure."""
    whole_call = _short(report.message)
    if says_call_was_unreadable(lower):
        return [ArgumentError("", "json", whole_call)]
    if not says_call_was_refused(lower):
        return []
    complaints = complaints_in_text(report.words)
    errors = [error for complaint in complaints for error in _located(complaint, parameters, trusted=True)]
    return errors or [ArgumentError("", "semantic", whole_call)]


def _from_validator(complaint: Complaint, parameters: CallParameters, trusted: bool) -> list[ArgumentError]:
    if complaint.path == "" and complaint.rule == "semantic":  # a check across fields may name one in its message
        named = _from_prose(complaint.message.removeprefix("Value error, "), parameters, strict=False, rejected=True)
        return named or list(_located(complaint, parameters, trusted))
    return list(
        _located(_as_schema_sees_it(complaint, parameters) if complaint.own_words else complaint, parameters, trusted)
    )


def _from_prose(text: str, parameters: CallParameters, *, strict: bool, rejected: bool) -> list[ArgumentError]:
    return _in_own_words(complaints_in_prose(text, parameters, strict=strict, rejected=rejected), parameters)


def _in_own_words(said: list[Complaint], parameters: CallParameters) -> list[ArgumentError]:
    said = [_as_schema_sees_it(one, parameters) for one in said if not _is_failed_lookup(one)]
    return [error for one in said for error in _located(one, parameters, trusted=True)]


def _short(message: str) -> str:
    return storable(shorten(message, LONGEST_MESSAGE))


def _is_own_signature(tool: str, text: str) -> bool:
    """False where the function that lacks an argument is one that the tool calls."""
    callee = _CALLEE.search(text[:500]) if "() " in text else None
    return not callee or bool(content_words(callee[1]) & (content_words(tool) | _ENTRY_POINTS))


def _is_failed_lookup(complaint: Complaint) -> bool:
    """An "unknown currency" is a bad value; an "unknown account id" is a record that is not there."""
    unknown = "unknown " in complaint.message.lower() and complaint.rule == "semantic"
    return unknown and bool(_IDENTIFIER.search(squeezed(complaint.path or "")))


def _as_schema_sees_it(complaint: Complaint, parameters: CallParameters) -> Complaint:
    """A limit that only the tool's own words state is `semantic`: the schema should have had it."""
    if complaint.rule == "required" and complaint.path in parameters.sent and "[]" not in (complaint.path or ""):
        return complaint._replace(rule="semantic")
    if parameters.has_schema and complaint.rule not in ("required", EXTRA):
        return complaint._replace(rule="semantic")
    return complaint


def _located(complaint: Complaint, parameters: CallParameters, trusted: bool) -> Iterator[ArgumentError]:
    for path in _paths(complaint, parameters, trusted):
        rule = rule_for_value(complaint, parameters.sent.get(path))
        if rule == "json":
            rule = "semantic"  # a string that should have held JSON
        if rule == "required":
            value = None
        elif path in parameters.sent and "[]" not in path:
            value = value_text(parameters.sent[path])
        else:
            value = _quoted_value(complaint, parameters, path)
        declared = is_declared(parameters.definition, path) if parameters.definition else rule != EXTRA
        yield ArgumentError(storable(shorten(path, LONGEST_PATH)), rule, _short(complaint.message), value, declared)


def _quoted_value(complaint: Complaint, parameters: CallParameters, path: str) -> str | None:
    """Which item of an array is meant, or what was sent where arguments are not recorded, only the text can tell."""
    held = [value for place, value in parameters.values if place == path]
    if len(held) == 1 or not path:
        return value_text(held[0]) if held else None
    text = storable(complaint.value or "")
    if text.startswith(("'", '"')):
        return value_text(text[1:-1])
    plain = {"None": "null", "True": "true", "False": "false"}.get(text, text)
    return plain[:LONGEST_VALUE] if re.fullmatch(r"null|true|false|-?\d+(?:\.\d+)?", plain) else None


def _paths(complaint: Complaint, parameters: CallParameters, trusted: bool) -> list[str]:
    path, rule, recorded = complaint.path, complaint.rule, parameters.arguments is not None
    if path is None and complaint.value is not None:
        holders = parameters.holding(complaint.value, ending=complaint.ending)
        return holders if recorded or not trusted else [""]
    if not path:
        if rule == EXTRA and (definition := parameters.definition) and isinstance(parameters.arguments, dict):
            return [name for name in parameters.arguments if not is_declared(definition, name)][:MOST_ERRORS] or [""]
        return [""] if trusted or rule == EXTRA else []
    found = parameters.locate(path)
    if rule == "required":
        if found is None:
            return [path] if trusted else []
        was_sent = parameters.sent.get(found) not in (None, "", []) and "[]" not in found
        if was_sent and found != path and not parameters.has_schema and "." in found:
            return [path] if trusted else []  # it was sent, but inside an extra object
        return [found] if trusted or not was_sent else []
    while found is None and rule != EXTRA and "." in path:  # pydantic appends the member of a union
        path = path.rpartition(".")[0]
        found = parameters.locate(path)
    if found is None:
        return [complaint.path or ""] if trusted and not recorded else []
    return [found] if found in parameters.sent or not recorded or trusted else []
