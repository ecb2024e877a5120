"""The traces of a batch share work, which must change no finding and leave no text behind."""

import gc
from pathlib import Path

from msgspec import structs

from benchmarks.offline import analyse_transcript, json_lines
from toolwatch.core.checks.analysis import run_checks
from toolwatch.core.checks.values.passages import Passage
from toolwatch.core.model import Message, Trace

REGRESSION = Path(__file__).parent / "regression"


def turns_of(trace, preamble=()):
    """A trace for each turn, each with the history before it, and with no findings yet."""
    starts = [index for index, message in enumerate(trace.messages) if message.role == "user"]
    for start, end in zip(starts, [*starts[1:], len(trace.messages)], strict=True):
        calls = [
            structs.replace(call, flags=[], values=[], position=call.position + len(preamble))
            for call in trace.calls
            if start < call.position < end
        ]
        own = {call.id for call in calls}
        messages = [structs.replace(each, call=each.call if each.call in own else "") for each in trace.messages[:end]]
        yield Trace(id=trace.id, messages=[*preamble, *messages], calls=calls, dated=trace.dated)


def all_turns(traces):
    """Each conversation twice, with the same texts at other places."""
    preambles = [], [Message("system", "Be brief.")]
    return [turn for trace in traces for preamble in preambles for turn in turns_of(trace, preamble)]


def regression_traces(name):
    return [analyse_transcript(transcript) for transcript in json_lines(REGRESSION / name)]


def test_traces_checked_together_get_what_each_gets_alone():
    traces = regression_traces("actions.jsonl") + regression_traces("values.jsonl")
    together, alone = all_turns(traces), all_turns(traces)

    assert run_checks(together, lambda service: None) == []
    for trace in alone:
        assert run_checks([trace], lambda service: None) == []

    assert any(call.flags for trace in alone for call in trace.calls)
    assert together == alone


def test_no_passage_outlives_its_batch():
    turns = list(turns_of(regression_traces("actions.jsonl")[0], [Message("user", "I am Odile Varga.")]))
    run_checks(turns, lambda service: None)

    gc.collect()
    assert not [each for each in gc.get_objects() if type(each) is Passage and "Odile Varga" in each.text]
