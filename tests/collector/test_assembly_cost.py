"""Assembly's work grows in step with a trace's spans. Function calls are counted, since time is noisy."""

import cProfile
import pstats

import pytest

from tests.collector.offline import InlineDefinitions, read_facts
from tests.collector.traffic import during
from tests.support.telemetry import START, asks, chat, execution, new_trace, user
from toolwatch.collector.assembly.calls import finish
from toolwatch.collector.assembly.draft import Draft
from toolwatch.collector.bundles import Bundle

MCP = {"mcp.method.name": "tools/call"}


def plain(trace, n):
    return [execution(trace, "poll", {"n": n}, **during(n / 10, 0.05))]


def mcp_server(trace, n):
    return [execution(trace, "poll", {"n": n}, more=MCP, kind=2, **during(n / 10, 0.05))]


def agent_and_some_of_the_server(trace, n):
    return plain(trace, n) + (mcp_server(trace, n) if n % 2 else [])


def requests_and_some_runs(trace, n):
    asked = chat(trace, [user(f"Poll {n}")], asks(("call_0", "poll", {"n": n})), **during(n / 10 - 0.04, 0.03))
    return [asked, *(execution(trace, "poll", None, **during(n / 10, 0.05)) for _ in range(n % 2))]


def work_for(shape, size):
    trace = new_trace()
    facts = read_facts([span for n in range(size) for span in shape(trace, n)])
    facts.sort(key=lambda fact: fact.start)
    with cProfile.Profile() as profile:
        calls = finish(Draft(trace.hex(), Bundle("", False, facts), START), InlineDefinitions()).calls
    assert len(calls) == size
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("shape", [plain, mcp_server, agent_and_some_of_the_server, requests_and_some_runs])
def test_four_times_the_spans_are_about_four_times_the_work(shape):
    assert work_for(shape, 2000) < 6 * work_for(shape, 500)
