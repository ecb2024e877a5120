"""How an application dresses its messages, arguments and results must not raise a flag, nor cost many."""

import json
from copy import deepcopy
from functools import cache
from pathlib import Path

import pytest

from benchmarks.offline import analyse_transcript, json_lines
from tests.support.transcripts import Called, checked
from toolwatch.core.jsontext import parse_or_text

TRANSCRIPTS = [each for name in ("actions", "values") for each in json_lines(Path(__file__).with_name(f"{name}.jsonl"))]
POLICY = "Our desk is open on Fridays until 5:35pm. Since March 3, changes cost $27."


def rewriting(role, rewrite):
    def dress(transcript):
        for message in transcript["messages"]:
            if message["role"] == role and isinstance(message.get("content"), str):
                message["content"] = rewrite(message["content"])

    return dress


def rewriting_data(rewrite):
    return rewriting("tool", lambda text: text if isinstance(data := parse_or_text(text), str) else rewrite(data))


def rewriting_arguments(rewrite, rewrite_schema):
    def dress(transcript):
        calls = [call["function"] for message in transcript["messages"] for call in message.get("tool_calls") or ()]
        for number, call in enumerate(calls):
            if isinstance(arguments := parse_or_text(call["arguments"]), dict):
                call["arguments"] = json.dumps(rewrite(arguments, number))
        for tool in transcript.get("tools", ()):
            function = tool.get("function", tool)
            for key in function.keys() & {"parameters", "input_schema", "inputSchema"}:
                function[key] = rewrite_schema(function[key])

    return dress


DRESSES = {
    "a stamp and a speaker": rewriting("user", lambda text: f"[Thu 2031-07-17 08:23 UTC] Ana Ruiz: {text}"),
    "a bare stamp": rewriting("user", lambda text: f"2031-07-17T08:23:47Z | {text}"),
    "a note of sending": rewriting("user", lambda text: f"{text} (sent 7/17/2031, 8:23:47 AM)"),
    "mail headers": rewriting("user", lambda text: f"Date: Thu, 17 Jul 2031 08:23:47\nSubject: Re: help\n\n{text}"),
    "tags": rewriting("user", lambda text: f"<user_message>\n{text}\n</user_message>"),
    "context in tags": rewriting("user", lambda text: f"<context>\n{POLICY}\n</context>\n{text}"),
    "context under a heading": rewriting("user", lambda text: f"Context:\n{POLICY}\n\nQuestion: {text}"),
    "a signature": rewriting("user", lambda text: f"{text}\n\nKind regards,\nana\n{POLICY}"),
    "a quoted mail": rewriting("user", lambda text: f"{text}\n\nOn 14 May at 10:12, we wrote:\n> {POLICY}"),
    "thinking aloud": rewriting("assistant", lambda text: f"<think>Is it on Friday at 4:20pm?</think>{text}"),
    "a stamp on replies": rewriting("assistant", lambda text: f"[2031-07-17 08:23] {text}"),
    "results encoded twice": rewriting("tool", json.dumps),
    "results in Markdown": rewriting_data(lambda data: f"```json\n{json.dumps(data)}\n```"),
    "results as a string": rewriting_data(lambda data: json.dumps({"result": json.dumps(data)})),
    "arguments in one object": rewriting_arguments(
        lambda arguments, _: {"params": arguments}, lambda schema: {"type": "object", "properties": {"params": schema}}
    ),
    "an explanation of each call": rewriting_arguments(
        lambda arguments, number: arguments | {"explanation": "To serve the request" + ", as before" * number},
        lambda schema: schema | {"properties": schema.get("properties", {}) | {"explanation": {"type": "string"}}},
    ),
}


@cache
def flagged(dress=None):
    """Each call that has a flag, with the reasons."""
    found = {}
    for transcript in deepcopy(TRANSCRIPTS):
        if dress:
            dress(transcript)
        for call in analyse_transcript(transcript).calls:
            if call.flags:
                found[transcript["id"], call.call_id] = [flag.reason for flag in call.flags]
    return found


@pytest.mark.parametrize("name", DRESSES)
def test_no_further_call_is_flagged_and_nearly_all_still_are(name):
    plain, dressed = flagged(), flagged(DRESSES[name])
    assert {call: reasons for call, reasons in dressed.items() if call not in plain} == {}
    assert len(dressed) > 0.9 * len(plain) > 100


def flags_on_the_last_call(*lines):
    return [flag.kind for flag in checked(*lines).calls[-1].flags]


@pytest.mark.parametrize(
    "framed",
    [
        "Today is 15 May 2031. {}",
        "{}\n\nCurrent time: Thursday, May 15, 2031 3:04 PM",
        "<current_time>2031-05-15 15:04</current_time>{}",
        '{{"timestamp": "2031-05-15T15:04:47Z", "text": "{}"}}',
        "{} ~ via WhatsApp, 15.05.2031 at 15:04",
    ],
)
def test_the_time_of_sending_asks_for_nothing_but_what_stands_beside_it_does(framed):
    def flags_after(reply):
        talk = "S: Today is 2031-05-15.", "U: A table on 20 May at 7pm, please.", "A: Under which name?"
        booking = Called("book_table", {"date": "2031-05-20", "time": "19:00", "name": "Ana"})
        return flags_on_the_last_call(*talk, f"U: {framed.format(reply)}", booking)

    assert flags_after("Ana.") == []
    assert flags_after("Ana. Sorry, make it 21 May.") == ["wrong_value"]


def test_the_time_of_sending_may_be_a_values_source():
    search = Called("search_logs", {"since": "2031-05-15T15:04:47"})
    [value] = checked("U: [2031-05-15 15:04:47] ERROR db timeout. What came after this?", search).calls[0].values
    assert (value.verdict, value.source) == ("match", "user")


def test_words_that_escapes_hide_prove_no_invention():
    find = Called("find_customer", {"first_name": "Mia", "last_name": "Kim"})
    assert (
        flags_on_the_last_call("U: " + json.dumps({"text": "Hello, could you find me? Thanks,\nMia Kim"}), find) == []
    )


def test_a_yes_counts_though_another_message_follows_it():
    def flags_after(*reply):
        talk = "S: Always ask for confirmation before any change.", "U: I need a room.", "A: Shall I pick and book one?"
        rooms = Called("list_rooms", {}, [{"room_id": "R-305"}])
        return flags_on_the_last_call(*talk, *reply, rooms, Called("book_room", {"room_id": "R-305"}))

    assert flags_after("U: Yes please.", "U: I am in a hurry.") == []
    assert flags_after("U: I am in a hurry.") == ["unconfirmed"]


@pytest.mark.parametrize("seat_name", ["seat_count", "seatCount"])
def test_a_record_is_unchanged_whatever_its_spelling_and_the_results_own_stamps(seat_name):
    def plan(request):
        return {"plan_id": "P-17", seat_name: 5, "request_id": f"req_{request}", "timestamp": request}

    read = Called("get_plan", {"plan_id": "P-17"}, plan(1))
    change = Called("update_plan", {"plan_id": "P-17", "seat_count": 5}, plan(2))
    assert flags_on_the_last_call("U: Set plan P-17 to 5 seats.", read, change) == ["no_effect"]


def test_an_explanation_is_no_part_of_a_change_only_where_other_tools_take_one_too():
    def flags_after(looking_up):
        first, second = (Called("add_hint", {"quiz_id": "Q-17", "explanation": text}) for text in ("Carry", "Borrow"))
        return flags_on_the_last_call("U: Add hints to Q-17.", Called("get_quiz", looking_up), first, second)

    assert flags_after({"quiz_id": "Q-17"}) == []
    assert flags_after({"quiz_id": "Q-17", "explanation": "To see it"}) == ["duplicate"]
