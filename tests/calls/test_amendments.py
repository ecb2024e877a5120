from datetime import UTC, datetime

from tests.support.calls import make_trace, store
from tests.support.stored import assert_rollups_equal_a_recount
from toolwatch.core.calls.amending import Amendment
from toolwatch.core.calls.amendments import AmendmentKey, amend, amend_analysed
from toolwatch.core.calls.leases import dequeue
from toolwatch.core.calls.listing import stream_calls
from toolwatch.core.calls.traces import Analysed, replace_traces
from toolwatch.core.filters import Filter
from toolwatch.core.model import Flag, Trace

FORBIDDEN = Flag("against_policy", "", "model", "Not allowed.", basis="judge", confidence=0.9)


def analyse(engine, trace):
    with engine.begin() as connection:
        amend_analysed(connection, [trace])
        replace_traces(connection, [Analysed(trace, None, None, datetime.now(UTC))], [trace.id])


def test_an_amendment_follows_its_call_to_another_trace_which_is_queued(engine):
    owner = make_trace()
    run, request = store(engine, [make_trace(), owner])
    with engine.begin() as connection:
        amend(connection, {AmendmentKey(run.id, "judge of call"): Amendment(added=(FORBIDDEN,))})
    analyse(engine, Trace(id=run.trace_id, aliases={run.id: request.id}))
    with engine.begin() as connection:
        assert list(dequeue(connection, [run.trace_id, owner.id])) == [owner.id]
    for _ in range(2):
        analyse(engine, owner)
        assert [(call.id, call.flags) for call in stream_calls(engine, Filter())] == [(request.id, [FORBIDDEN])]
    assert_rollups_equal_a_recount(engine)
