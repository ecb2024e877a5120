"""How a call ended, read from its schema, its result and its status together, since each alone misleads.

The schema's own errors come first. A rejection adds what they leave out, and `blame` reads it in this order:

1. Lists of issues (`issue_lists`): pydantic, zod, Ajv, FastAPI, marshmallow, JSON:API, RFC 9457 and Google's APIs.
2. Known texts of validators. To add one, add a `Wording` to `validator_texts`, `schema_wordings` or `binder_wordings`.
3. An everyday sentence that says what is missing or unfit (`plain_rejections`).
4. Any other text that names a parameter or quotes its value (`prose`).
5. Business rules (`business_rules`).
"""

import re

from ...jsontext import Json, storable
from ...model import ArgumentError, Call, Evidence
from ..similarity import nearest_name
from ..validation import MOST_ERRORS, Differences, differences, shorten, value_text
from .blame import blamed_arguments, rejects_the_request
from .held_back import is_pause_text, was_declined, was_paused
from .kinds import kind_of, kind_once_cleared, says_no_such_tool
from .parameters import CallParameters
from .plain_rejections import plain_complaints
from .providers import HOSTED_TOOL, WRITTEN_AS_TEXT, says_definition_was_refused
from .reports import LONGEST_MESSAGE, ErrorReport, failures_of, report_of
from .returned import Failed

_METHOD_NOT_FOUND = "-32601"
_SHORT_ANSWER = 1000
_OPENS_AS_OBJECT = re.compile(r"""\s*+(?:```\w*\s*+)?[\[{\s]{0,20}\{\s*+(?:["'\\}]|\w+\s*[:=]|$)""")
_DENIAL = re.compile(r"\b(?:not|no|cannot|unknown|unavailable|unsupported|invalid)\b|n't\b", re.IGNORECASE)
_OPENS_WITH_FAULT = re.compile(r"""(?:Argument |Parameter )?['"`]?([\w.\[\]]+)['"`]? (?:must |is required|should be)""")


def set_outcome(call: Call) -> None:
    """Set the call's outcome, and what explains it, from its evidence."""
    evidence = call.evidence
    call.accepted, call.errors, call.failure, call.message, call.suggestion = False, [], None, None, None
    if not evidence.executed and (error := _error_before_any_tool(evidence)):
        call.outcome, call.errors, call.message = "invalid", [error], error.message
        return
    if was_declined(evidence):
        call.outcome = "unknown"
        return
    if was_paused(evidence):
        if not evidence.answer or is_pause_text(evidence.answer):
            call.outcome = "unknown"
            return
        # The call was resumed, so only its answer tells how it ended.
        evidence = Evidence(evidence.arguments, evidence.malformed, evidence.definition, answer=evidence.answer)
    arguments = {} if call.arguments == "" and evidence.arguments is None else evidence.arguments
    found = Differences([], [])
    if evidence.definition is not None and arguments is not None:
        found = differences(evidence.definition, arguments)
    failures = failures_of(evidence)
    if failures is None:
        failures = _unflagged_rejection(call, evidence.answer or evidence.result or "", arguments)
    if failures is None:
        _set_without_failure(call, found)
    else:
        _set_from_failure(call, report_of(failures, evidence.error_type), arguments, found)


def _error_before_any_tool(evidence: Evidence) -> ArgumentError | None:
    """The fault of a call whose arguments are beside the point: it was only text, or its tool was refused."""
    if evidence.error_type == WRITTEN_AS_TEXT:
        return ArgumentError("", "text", "the model wrote the call as text, so it was never run")
    if evidence.exception and says_definition_was_refused(evidence.exception.lower()):
        return ArgumentError("", "definition", storable(shorten(evidence.exception, LONGEST_MESSAGE)))
    return None


def _unflagged_rejection(call: Call, answer: str, arguments: Json) -> list[Failed] | None:
    """A loop may tell the model of a fault in a plain sentence, with no flag and no "Error:"."""
    if not answer or len(answer) > _SHORT_ANSWER or answer.startswith(("{", "[")):
        return None
    if call.tool in answer and says_no_such_tool(answer, call.tool):
        return [Failed(answer)]
    if _is_not_offered(call) and not call.evidence.executed and _DENIAL.search(answer.partition("\n")[0]):
        return [Failed(answer)] if call.tool in answer else None
    parameters = CallParameters(call.evidence.definition, arguments)
    fault = _OPENS_WITH_FAULT.match(answer)
    if fault and ("_" in fault[1] or (not fault[1].istitle() and parameters.locate(re.sub(r"\[\d+", "[", fault[1])))):
        return [Failed(answer)]
    return [Failed(answer)] if plain_complaints(answer, call.tool, parameters) else None


def _is_not_offered(call: Call) -> bool:
    return call.evidence.offered is not None and call.tool not in call.evidence.offered


def _is_malformed(call: Call) -> bool:
    """Whether the arguments should have been JSON, and are not."""
    return call.evidence.malformed and call.arguments != "" and not _is_free_text(call)


def _is_free_text(call: Call) -> bool:
    """Whether the input is plain text, such as a query or a patch, and no schema asks for an object instead."""
    if call.arguments is None:
        return False
    definition = call.evidence.definition
    if definition is not None and isinstance(definition.parameters, dict):
        return definition.parameters.get("type") == "string"
    return not _OPENS_AS_OBJECT.match(call.arguments)


def _broken_json(call: Call) -> ArgumentError:
    return ArgumentError("", "json", "the arguments are not valid JSON", call.arguments and value_text(call.arguments))


def _mark_unknown_tool(call: Call) -> None:
    call.outcome = "unknown_tool"
    call.suggestion = nearest_name(call.tool, call.evidence.offered or {})


def _set_without_failure(call: Call, found: Differences) -> None:
    evidence = call.evidence
    finished = evidence.executed or evidence.answer is not None or evidence.result is not None
    if _is_not_offered(call) and not (evidence.executed or evidence.answer or evidence.result):
        _mark_unknown_tool(call)
        return
    malformed = _is_malformed(call) and not (finished and "cut" in call.gaps)
    call.errors = [_broken_json(call)] if malformed else found.errors
    call.outcome = "invalid" if call.errors else "ok" if finished else "unknown"
    call.accepted = finished and bool(call.errors)


def _set_from_failure(call: Call, report: ErrorReport, arguments: Json, found: Differences) -> None:
    evidence = call.evidence
    call.message = report.message or None
    if _METHOD_NOT_FOUND in report.words or says_no_such_tool(report.words, call.tool):
        _mark_unknown_tool(call)
        return
    kind = kind_of(report.words, call.tool)
    if _is_not_offered(call) and (not evidence.executed or not report.said_anything) and kind in ("other", "not_found"):
        _mark_unknown_tool(call)
        return
    if _is_malformed(call):
        call.errors = [_broken_json(call)]
    else:
        parameters = CallParameters(evidence.definition, arguments, {error.parameter for error in found.errors})
        call.errors = _merged(found, blamed_arguments(call, report, kind, parameters))
        names_none = not any(error.parameter or error.rule != "semantic" for error in call.errors)
        disputed = [error for error in found.harmless if error.rule in ("format", "pattern")]
        if names_none and disputed and kind == "other" and rejects_the_request(report, call.tool):
            call.errors = disputed  # this tool's validator is one of the strict ones
    if evidence.error_type == HOSTED_TOOL and not call.errors:
        call.errors = [ArgumentError("", "hosted", report.message)]
    call.outcome = "invalid" if call.errors else "error"
    call.failure = None if call.errors else kind_once_cleared(kind, report.words)


def _merged(found: Differences, blamed: list[ArgumentError]) -> list[ArgumentError]:
    """The schema's account of a parameter comes first; the rejection adds what the schema does not explain."""
    if any(error.rule == "json" for error in blamed):
        return blamed  # the arguments on record are a framework's stand-in
    errors = list(found.errors)
    if any(error.rule == "type" and not error.parameter for error in errors):
        return errors  # what is no object has no parameters to blame
    for error in blamed:
        if not any(_covers(known, error) for known in errors):
            errors.append(next((one for one in found.harmless if one.parameter == error.parameter), error))
    return errors[:MOST_ERRORS]


def _covers(known: ArgumentError, error: ArgumentError) -> bool:
    one, other = known.parameter, error.parameter
    return not other or one == other or one.startswith((f"{other}.", f"{other}[")) or one.endswith(f".{other}")
