"""Find a call's answer in the history of a later trace."""

from ..assembly.draft import Continuation
from ..assembly.entries import Entry
from ..assembly.sameness import normal_arguments
from . import pairing
from .ends import Ends
from .links import Link
from .neighbourhood import Neighbourhood
from .pairing import Located


def take_answer(around: Neighbourhood, call: Located) -> list[Located]:
    """Set the call's answer if it is certain, and return the entries of other traces that hold it."""
    whole, last_words, _ = call.ends.unanswered[call.entry]
    if whole and around.mailbox.postings(whole, offered=True):
        told = _after_same_history(around, call, whole)
    else:
        told = _after_same_words(around, call, last_words) or _results_by_id(around, call)
    answers = [each.entry.answer or each.entry.line for each in told]
    texts = {answer.text for answer in answers if answer.text is not None}
    if not answers or len(texts) > 1:
        return []
    call.entry.answer = max(answers, key=lambda answer: (answer.text is not None, answer.failed))
    for each in told:
        offered_keys = {link.key for link in each.ends.told.get(each.entry, ()) if link}
        shares_key = whole and whole.key in offered_keys and not each.ends.steps_after[each.entry]
        if not shares_key:
            around.tie(call, each)
    return told


def _after_same_history(around: Neighbourhood, call: Located, link: Link) -> list[Located]:
    if around.mailbox.is_crowded(link, offered=False) or around.mailbox.is_crowded(link, offered=True):
        return []
    offers = around.mailbox.postings(link, offered=True)
    trace_ids = pairing.offers_in_turn(link, call.ends.trace_id, around.waits_beside(call, link), offers)
    return _repeats_of(call, link, around.loaded(trace_ids))


def _after_same_words(around: Neighbourhood, call: Located, link: Link) -> list[Located]:
    """The last words are weak evidence, so nobody else may be waiting after the same."""
    if {trace_id for _, trace_id in around.waits_beside(call, link)} != {call.ends.trace_id}:
        return []
    repeats = _repeats_of(call, link, around.traces_at(link, offered=True))
    told = [each for each in repeats if pairing.may_repeat(call, each)]
    # Later requests may have cleared old results from their histories.
    nearest = min((each.ends.steps_after[each.entry] for each in told), default=0)
    return [each for each in told if each.ends.steps_after[each.entry] == nearest]


def _results_by_id(around: Neighbourhood, call: Located) -> list[Located]:
    """Where the provider keeps the history, or little of it is sent, a request brings the result and not much more."""
    return [
        stray
        for stray in around.strays_of(call)
        if stray.entry.line.role == "result" or (stray.entry in stray.ends.told and pairing.may_repeat(call, stray))
    ]


def _repeats_of(call: Located, link: Link, traces: list[Ends]) -> list[Located]:
    """The call in each trace's history. Equal calls of one reply are repeated in the order that they were made."""
    if not traces:
        return []
    waiting = call.ends.entries_at(link, offered=False)
    if any(other.step != call.entry.step for other in waiting):
        return []
    equals = [other for other in waiting if other.choice == call.entry.choice]
    found: list[Located] = []
    for ends in traces:
        repeats = ends.entries_at(link, offered=True)
        if ends is not call.ends and len(repeats) == len(equals):
            found.append(Located(ends, repeats[equals.index(call.entry)]))
    return found


def continuation_after(around: Neighbourhood, told: list[Located]) -> Continuation | None:
    """The rest of the trace that brought these answers. If several did, and went different ways, there is none."""
    replies = {each.ends: _first_reply(each.ends) for each in told}
    if not replies or len(set(filter(None, replies.values()))) > 1:
        return None
    for ends in replies:
        around.find_doubles(ends)
    best = max(replies, key=lambda ends: (bool(replies[ends]), not _is_double(ends), ends.trace_id))
    if best.draft.own.has_strangers:
        return None
    entries = best.draft.timeline.entries
    answered = {each.entry for each in told}
    last = max(index for index, entry in enumerate(entries) if entry in answered)
    start = last + 1
    while start < len(entries) and _is_of_step(entries[start], entries[last]):
        start += 1
    return Continuation(best.draft, start)


def _is_of_step(entry: Entry, answered: Entry) -> bool:
    if entry.fact is not answered.fact:
        return False
    return entry.line.role == "result" or (entry.line.role == "call" and entry.step == answered.step)


def _first_reply(ends: Ends) -> tuple[tuple[str, str | None], ...]:
    reply = next((exchange.reply for exchange in ends.draft.own.exchanges if exchange.reply), ())
    return tuple((line.tool, normal_arguments(line.text) if line.role == "call" else line.text) for line in reply)


def _is_double(ends: Ends) -> bool:
    return any(calls[0] in ends.draft.moved for calls in ends.replies.values())
