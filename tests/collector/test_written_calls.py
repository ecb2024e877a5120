"""Which messages are calls written as text, and which only speak of one."""

import pytest

from toolwatch.collector.facts import Line
from toolwatch.collector.shapes.written_calls import with_written_reply
from toolwatch.core.jsontext import parse_or_text

ARGUMENTS = '{"parcel": "P-41"}'
CALL = f'{{"name": "track", "arguments": {ARGUMENTS}}}'
FENCED = f"```json\n{CALL}\n```"
TAGGED = f"<tool_call>\n{CALL}\n</tool_call>"
BAR, GAP = "\N{FULLWIDTH VERTICAL LINE}", "\N{LOWER ONE EIGHTH BLOCK}"

NOT_MEANT = [
    # Proposals, which wait for the user.
    f"Shall I go ahead with this?\n{FENCED}",
    f"Do you want me to run the following?\n{CALL}",
    f"If you confirm, I'll send:\n{FENCED}",
    f"{FENCED}\nLet me know if that is right, and I'll run it.",
    f"{TAGGED}\nShould I proceed?",
    f"Here is the proposed call, for your approval:\n{FENCED}",
    f"I could look it up with\n{CALL}",
    f"Once you give me the number, I will call:\n{FENCED}",
    f"If the parcel is not found by name, we can try its number.\n\n{CALL}",
    f"One option is:\n{FENCED}",
    f"I suggest this request:\n{FENCED}",
    f"{CALL}\nPlease confirm and I will send it.",
    # Quotations and reports.
    f"You pasted this:\n{FENCED}",
    f"The request that failed was:\n{FENCED}",
    f"The error message contains {TAGGED}",
    f"Yesterday the agent sent {CALL}",
    f"I already tried this, without success:\n{CALL}",
    f"According to the manual:\n{FENCED}",
    f"Your message says \N{LEFT DOUBLE QUOTATION MARK}{CALL}\N{RIGHT DOUBLE QUOTATION MARK}",
    f"For the record, the call was:\n{CALL}",
    # Refusals.
    f"I won't run this:\n{FENCED}",
    f"Never send {TAGGED}",
    f"I am not allowed to execute {CALL}",
    # Explanations.
    f"To track a parcel, send:\n{FENCED}",
    f"Sample request:\n{FENCED}",
    f"Usage:\n{CALL}",
    f"Qwen models wrap their calls in tags:\n{TAGGED}",
    f"```python\nrequest = {CALL}\n```",
    f"The corrected JSON is:\n{FENCED}",
    f"{TAGGED}\nThis tells the runtime which tool to run.",
]

MEANT = [
    TAGGED,
    f"Sure, checking that now.\n{TAGGED}",
    f"<think>I could ask first, for example.</think>\n{TAGGED}",
    f"It looks like the first number was wrong. Let me check the other.\n\n{CALL}",
    f"I used the wrong number before. Trying again:\n{CALL}",
    f"I can't see it in the list, so I'll look it up.\n{FENCED}",
    f"{FENCED}\n\nI will proceed with this now.",
    f'<|python_tag|>{{"name": "track", "parameters": {ARGUMENTS}}}<|eom_id|>',
    f"<function=track>{ARGUMENTS}</function>",
    '[track(parcel="P-41")]',
    f"[TOOL_CALLS] [{CALL}]",
    f"[TOOL_CALLS]track[ARGS]{ARGUMENTS}",
    "<tool_call>\n<function=track>\n<parameter=parcel>\nP-41\n</parameter>\n</function>\n</tool_call>",
    '<function_calls>\n<invoke name="track">\n<parameter name="parcel">P-41</parameter>\n</invoke>\n</function_calls>',
    f"<{BAR}tool{GAP}call{GAP}begin{BAR}>function<{BAR}tool{GAP}sep{BAR}>track\n```json\n{ARGUMENTS}\n```",
    f"<|channel|>commentary to=functions.track <|constrain|>json<|message|>{ARGUMENTS}<|call|>",
    '```tool_code\nprint(default_api.track(parcel="P-41"))\n```',
    f"Thought: I need its status.\nAction: track\nAction Input: {ARGUMENTS}",
    '<tool_call>track(parcel="P-41")</tool_call>',
    f'{{"tool_calls": [{{"id": "c1", "type": "function", "function": {CALL}}}]}}',
]


def calls_in_reply(text):
    return with_written_reply([Line("assistant", text)], [Line("user", "Where is P-41?")])[1:]


@pytest.mark.parametrize("text", NOT_MEANT)
def test_a_call_that_is_proposed_quoted_refused_or_explained_is_none(text):
    assert calls_in_reply(text) == []


@pytest.mark.parametrize("text", MEANT)
def test_a_call_that_is_meant_is_found(text):
    assert [(call.tool, parse_or_text(call.text)) for call in calls_in_reply(text)] == [("track", {"parcel": "P-41"})]


def test_a_message_that_is_nothing_but_a_call_in_broken_json_is_found():
    (call,) = calls_in_reply('{"name": "track", "parameters": {"note": "the neighbour"s door"}}')
    assert call.tool == "track"
