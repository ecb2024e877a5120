"""Rejections in one everyday sentence, with no "Error:" and no exact name: "Assignee email not provided"."""

import re

from ...patterns import detector
from ..text.words import name_words, stems
from ..tool_purpose import only_reads, verb_of
from ..validation import declared_paths
from .complaints import Complaint, rule_of
from .parameters import CallParameters

_LONGEST = 300
_DESCRIPTION_OPENING = 30  # characters
_JUDGES = ("validate", "verify", "check")  # for such a tool, "not valid" is an answer

_SUBJECT = r"(?P<subject>[a-z](?:(?! is | are )[\w ,]){0,80}?)"  # no clause of its own
_GIVEN = r"(?:provided|given|specified|supplied)"
_END = r"(?:[.!:]|$)"
_SAYS_ABSENT = (
    re.compile(rf"{_SUBJECT} (?:(?:is|are|was|were) )?(?:required|missing|not {_GIVEN}|must be {_GIVEN}){_END}"),
    re.compile(rf"no {_SUBJECT} (?:(?:was|were) )?{_GIVEN}{_END}"),
    re.compile(rf"(?:missing|(?:please|you must) (?:provide|specify|supply|enter)) {_SUBJECT}{_END}"),
)
_SAYS_UNFIT = re.compile(
    rf"{_SUBJECT} (?:(?:(?:is|are) )?(?:invalid|not (?:valid|supported|recogni[sz]ed)){_END}"
    r"|(?:must|should|has to|needs to) be (?:one of|either|between|at (?:least|most)|after|before|positive|an? valid"
    r"|an? (?:number|integer|string|list)|(?:greater|less) than|in (?:the )?(?:\S+ )?format)\b)"
)
_may_reject = detector(
    rf"^(?:missing|please) |(?:required|missing|valid|supported|recogni[sz]ed|{_GIVEN}){_END}|must|(?:should|to) be "
)
_OFFERS_CHOICES = re.compile(r" (?:please )?(?:choose|select|pick|use) (?:from|one)\b")
_LISTED = re.compile(r",? (?:or|and) |, ")
_ANY_PARAMETERS = ("parameters", "arguments", "fields", "inputs")


def _parameter_called(phrase: str, parameters: CallParameters) -> str | None:
    """The one whose name shares most words with the phrase, or else whose description begins with it."""
    words = stems(phrase.replace("_", " "))
    shares = {path: len(words & stems(" ".join(name_words(path)))) for path in parameters.by_name.values()}
    most = max(shares.values(), default=0)
    best = [path for path, share in shares.items() if share == most and 2 * share >= len(words) > 0]
    if len(best) != 1 and parameters.definition:
        declared = declared_paths(parameters.definition)
        openings = {path: str(schema.get("description"))[:_DESCRIPTION_OPENING] for path, schema in declared.items()}
        best = [path for path, opening in openings.items() if phrase.removeprefix("the ") in opening.lower()]
    return best[0] if len(best) == 1 else None


def _parameters_called(subject: str, parameters: CallParameters) -> list[str]:
    """One for each phrase of a list, or none. In "Saved, owner not provided" the first is no parameter."""
    paths = [_parameter_called(phrase, parameters) for phrase in _LISTED.split(subject)]
    return [] if None in paths else [path for path in paths if path]


def _absent(subject: str, rest: str, tool: str, parameters: CallParameters) -> list[str]:
    """Those of the parameters that the sentence names, or lists after it, for which nothing was sent."""
    # From a look-up, "No details given" is an answer.
    lacks_details = subject.endswith("details") and only_reads(tool, parameters.definition) is False
    is_general = "," not in subject and (lacks_details or subject.endswith(_ANY_PARAMETERS))
    named = _parameters_called(rest if is_general else subject, parameters)
    absent = [path for path in named if parameters.sent.get(path) in (None, "", [])]
    return absent or ([""] if is_general and not rest else [])


def plain_complaints(text: str, tool: str, parameters: CallParameters) -> list[Complaint]:
    """What the text's first sentence rejects. It cannot call a parameter missing that was sent."""
    text = text.strip()
    lower = text.lower()
    if len(text) > _LONGEST or "\n" in text or parameters.arguments is None or not _may_reject(lower):
        return []
    for pattern in _SAYS_ABSENT:
        if found := pattern.match(lower):
            rest = lower[found.end() :].strip(" .") if found[0].endswith(":") else ""
            return [Complaint(path, "required", text) for path in _absent(found["subject"], rest, tool, parameters)]
    found = _SAYS_UNFIT.match(lower)
    if not found or verb_of(tool, parameters.definition) in _JUDGES:
        return []
    rule = rule_of(lower[found.end("subject") :])
    named = _parameters_called(found["subject"], parameters)
    if not named and _OFFERS_CHOICES.match(lower, found.end()):
        named = [""]  # a tool that takes `field` and `value` speaks of the field
    return [Complaint(path, rule, text) for path in named]
