"""Wrong-tool retries: the model's next step calls another tool of similar purpose, for the same goal."""

import re
from typing import NamedTuple

from ..model import Call, Trace
from .handover import Attempt, Carried, Talk, carried_value, is_identifier, steps_of, uses_result
from .similarity import are_opposed, have_like_subjects, likeness
from .validation import shorten
from .words import content_words

_MOST_PARALLEL = 20  # calls of the next step that are weighed, which keeps the cost linear
_INFERRED_SECONDS = 60
_INFERRED_CONFIDENCE = 0.7
_ALIKE = 0.6
_CLOSE = 0.45
_RELATED = 0.3

_DISAPPOINTED = re.compile(
    r"(?:did|does|do)(?: not|n't) (?:\w+ )?(?:provide|contain|include|return|show|give|appear|help|work|list)"
    r"|(?:can(?:not|'t)|could(?: not|n't)) be (?:read|used|parsed|opened)|wrong (?:tool|function)|not what (?:i|we|you)"
)
_ENDINGS = {
    "unknown_tool": "does not exist",
    "invalid": "rejected its arguments",
    "not_found": "found nothing",
    "timeout": "timed out",
    "rate_limit": "was rate limited",
    "permission": "was refused",
    "other": "failed",
    "empty": "came back empty",
}
_OUTAGES = ("timeout", "rate_limit", "permission")


class Finding(NamedTuple):
    confidence: float
    ending: str  # how the first call ended, to follow its name
    carried: Carried | None = None


def find_retries(trace: Trace) -> None:
    """Mark each call that was replaced."""
    if len({call.tool for call in trace.calls}) < 2:
        return
    talk = Talk(trace)
    steps = [[Attempt(call) for call in step] for step in steps_of(trace)]
    for at, step in enumerate(steps[:-1]):
        tools, following = {attempt.call.tool for attempt in step}, steps[at + 1][:_MOST_PARALLEL]
        if not (candidates := [second for second in following if second.call.tool not in tools]):
            continue
        again = {second.call.tool for second in following}
        later = [attempt for step in steps[at + 2 : at + 4] for attempt in step[:_MOST_PARALLEL]]
        # A tool that answered for other values in the same step was the right one.
        helped = {one.call.tool for one in step if len(step) > 1 and not _ending(one)}
        for first in step:
            tool = first.call.tool
            if tool in again or first.call.outcome == "unknown" or (tool in helped and _ending(first) == "empty"):
                continue
            if found := [(finding, one.call) for one in candidates if (finding := _weigh(first, one, later, talk))]:
                _mark(first.call, *max(found, key=lambda pair: pair[0].confidence), inferred=trace.inferred)


def _mark(call: Call, finding: Finding, replacement: Call, *, inferred: bool) -> None:
    waited = (replacement.time - call.time).total_seconds() * 1000
    duration = call.duration_ms or 0.0
    if inferred and not duration - 1 <= waited <= duration + _INFERRED_SECONDS * 1000:
        return
    reason = f"{shorten(call.tool, 80)} {finding.ending}, then {shorten(replacement.tool, 80)} was called"
    if carried := finding.carried:
        reason += f" with {'the same' if carried.whole else 'a like'} value “{shorten(carried.after.shown, 60)}”"
    call.replaced_by, call.replacement = replacement.id, replacement.tool
    call.retry_reason = f"{reason} (linked by connection and time alone)" if inferred else reason
    call.retry_confidence = round(finding.confidence * (_INFERRED_CONFIDENCE if inferred else 1), 2)
    # Transcripts have no clock of their own.
    call.wasted_ms = max(waited, duration) if waited >= 1 else call.duration_ms


def _ending(attempt: Attempt) -> str:
    """A key of `_ENDINGS`, or "" for a call that gave something."""
    call = attempt.call
    if call.ran or call.outcome == "unknown":
        return "empty" if attempt.is_empty else ""
    return (call.failure or "other") if call.outcome == "error" else call.outcome


def _weigh(first: Attempt, second: Attempt, later: list[Attempt], talk: Talk) -> Finding | None:
    if are_opposed(first.purpose, second.purpose):
        return None
    ending = _ending(first)
    if talk.turn_of(first.call) != talk.turn_of(second.call):  # the user spoke, and may have a new goal
        carried = carried_value(first, second) if ending else None
        if not carried or not carried.whole or not _same_subject(first, second):
            return None
    if ending == "unknown_tool":
        return _after_invented_name(first, second)
    if not ending:
        return _after_success(first, second, talk)
    finding = _after_miss(first, second, ending, talk)
    return None if finding is None or _was_prerequisite(first, second, later, talk) else finding


def _same_subject(first: Attempt, second: Attempt) -> bool:
    subject = first.purpose.subject
    return (bool(subject) and subject == second.purpose.subject) or likeness(
        first.definition, second.definition
    ) >= _ALIKE


def _same_action(first: Attempt, second: Attempt) -> bool:
    one, other = first.purpose, second.purpose
    return one.action == other.action or (one.reads is not False and other.reads is not False)


def _asked_for_both(first: Attempt, second: Attempt, talk: Talk) -> bool:
    """The user's words hold what sets each tool's name apart."""
    one, other, asked = first.purpose.name, second.purpose.name, talk.request_words(first.call)
    return bool((one - other) & asked and (other - one) & asked)


def _was_prerequisite(first: Attempt, second: Attempt, later: list[Attempt], talk: Talk) -> bool:
    """The model came back to the first tool, with what the second gave it or had set up."""
    if _ending(second):
        return False
    for again in later:
        if again.call.tool == first.call.tool and talk.turn_of(again.call) == talk.turn_of(first.call):
            learnt = {sent.text for sent in again.values} - {sent.text for sent in first.values}
            if any(text in second.result and text not in talk.request(first.call) for text in learnt):
                return True
            if not first.call.ran and again.call.ran and not learnt:
                return True
    return False


def _after_invented_name(first: Attempt, second: Attempt) -> Finding | None:
    said, carried = _ENDINGS["unknown_tool"], carried_value(first, second)
    if first.call.suggestion == second.call.tool or likeness(first.definition, second.definition) >= _RELATED:
        return Finding(0.95 if carried else 0.85, said, carried)
    if carried and (carried.whole or second.purpose.reads):
        return Finding(0.85, said, carried)
    # With no arguments to compare, the next call is still the likeliest stand-in for one that never ran.
    unrecorded = first.call.arguments is None or second.call.arguments is None
    return Finding(0.6, said) if unrecorded else None


def _after_miss(first: Attempt, second: Attempt, ending: str, talk: Talk) -> Finding | None:
    """The first call failed or had nothing."""
    carried = carried_value(first, second)
    if ending != "empty" and not (carried and carried.whole) and _looks_for_id(first, second):
        return None
    if carried:
        confidence = _with_carried_value(first, second, ending, carried, talk)
    else:
        confidence = 0.65 if ending in ("empty", "not_found") and _looks_again(first, second, ending, talk) else 0
    return Finding(confidence, _ENDINGS[ending], carried) if confidence else None


def _looks_for_id(first: Attempt, second: Attempt) -> bool:
    """A get failed, and a search follows for the id or path that it needs."""
    get_then_search = (first.purpose.action, second.purpose.action) == ("get", "search")
    return get_then_search and any(is_identifier(sent.parameter) for sent in first.values)


def _looks_again(first: Attempt, second: Attempt, ending: str, talk: Talk) -> bool:
    """The same kind of thing is sought in another way, with no value in common."""
    close = ending == "not_found" and likeness(first.definition, second.definition) >= _CLOSE
    if not (first.purpose.reads and (close or _same_subject(first, second))) or _asked_for_both(first, second, talk):
        return False
    other_target = {sent.parameter for sent in first.values} & {sent.parameter for sent in second.values}
    return not other_target and not uses_result(first, second, "")


def _with_carried_value(first: Attempt, second: Attempt, ending: str, carried: Carried, talk: Talk) -> float:
    """The confidence, or 0 where it is no retry."""
    same_subject, same_action = _same_subject(first, second), _same_action(first, second)
    moved = carried.before.parameter != carried.after.parameter
    if ending in _OUTAGES:
        return 0.5 if same_subject and same_action else 0
    if same_subject and same_action:
        return 0.95 if carried.whole else 0.85
    if not same_action:  # from "create" to "update", or to the write that takes this kind of id
        misplaced = moved and ending == "not_found" and first.purpose.reads is second.purpose.reads
        return 0.7 if carried.whole and (same_subject or misplaced) else 0
    related = likeness(first.definition, second.definition) >= _RELATED
    if ending == "not_found" and (carried.whole or related) and (moved or not _ending(second)):
        return 0.85 if moved else 0.7
    searching = first.purpose.action == second.purpose.action == "search"
    akin = have_like_subjects(first.purpose, second.purpose)
    alternative = searching or moved or akin or (related and ending != "empty")
    return 0.7 if carried.whole and alternative and not _asked_for_both(first, second, talk) else 0


def _after_success(first: Attempt, second: Attempt, talk: Talk) -> Finding | None:
    """The first call gave something, but not what was sought."""
    if not (first.purpose.reads and second.purpose.reads and second.values and first.result) or _ending(second):
        return None
    related = not first.purpose.name.isdisjoint(second.purpose.name)
    remark = talk.remark(first.call, second.call)
    disappointed = ("n't" in remark or "not " in remark or "wrong" in remark) and _DISAPPOINTED.search(remark)
    if not (related or disappointed) or uses_result(first, second, talk.request(first.call)):
        return None
    asked = talk.request_words(first.call)
    if (first.purpose.name - second.purpose.name) & asked and not disappointed:
        return None
    carried = carried_value(first, second)
    if carried is None:
        if second.purpose.action != "search" or not _same_subject(first, second) or first.words & asked:
            return None
        sought = sorted(word for word in (second.words & asked) - second.purpose.name if word.isalpha())
        missed = sought and not any(word in first.result for word in sought)
        return Finding(0.65, f"had nothing on “{sought[0]}”") if missed else None
    if not carried.whole:
        return None
    if disappointed and not _asked_for_both(first, second, talk):
        return Finding(0.7, "did not help, by the model's own account", carried)
    return _answered_elsewhere(first, second, asked, carried)


def _answered_elsewhere(first: Attempt, second: Attempt, asked: frozenset[str], carried: Carried) -> Finding | None:
    """Sibling tools were asked the same, and only the second's answer has anything that the user spoke of."""
    if (
        not first.purpose.name.isdisjoint(asked - second.purpose.name)
        or (second.purpose.name - first.purpose.name) & asked
    ):
        return None
    topics = {
        word for word in asked - first.words - second.words - second.purpose.name if len(word) > 3 and word.isalpha()
    }
    if any(word in first.result for word in topics):
        return None
    answered = sorted(content_words(second.result[:2000]) & topics)
    return Finding(0.6, f"had nothing on “{answered[0]}”", carried) if answered else None
