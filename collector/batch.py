"""The facts that one analysis works on: those of the queued traces, made ready, and those of their neighbours."""

from collections.abc import Collection, Iterator
from datetime import datetime

from sqlalchemy import Connection, Engine

from ..core.calls.facts import load_facts, unpacked_sizes
from ..core.calls.queue import enqueue
from ..core.calls.rows import load_calls, unpacked_calls
from ..core.calls.traces import TraceState, states_of
from ..core.model import Call
from ..core.privacy.erasures import anything_erased
from . import erased_facts, resuming
from .assembly.draft import Draft
from .bundles import Bundle
from .neighbours import LoadedTrace
from .stored_traces import BatchTooLarge, StoredTrace, forward, load_batch, unseen

MOST_NEIGHBOUR_BYTES = 48 << 20  # unpacked


def _nanoseconds(time: datetime) -> int:
    return round(time.timestamp() * 10**6) * 1000


def _settled_calls(connection: Connection, states: dict[str, TraceState]) -> dict[str, list[Call]]:
    """For each trace whose content has expired, now or before, the calls that it had then."""
    settled = {key: unpacked_calls(state.settled_calls) for key, state in states.items() if state.settled_calls}
    expired: dict[str, list[Call]] = {trace_id: [] for trace_id, state in states.items() if state.expired}
    for call in load_calls(connection, expired):
        expired[call.trace_id].append(call)
    return settled | expired


class Batch:
    def __init__(self, engine: Engine, connection: Connection, queued: dict[str, bool]) -> None:
        """`queued` says which traces have new facts, and the caller holds their locks."""
        self._connection = connection
        self._is_single = len(queued) == 1
        self._neighbour_bytes = 0
        self._has_erasures = anything_erased(connection)

        self.states = states_of(connection, queued)
        self.traces = load_batch(connection, queued)
        enqueue(connection, [trace.id for trace in self.traces.values() if trace.has_more], new_facts=True)
        self._drop_sent_before(engine, queued)
        self.settled = _settled_calls(connection, self.states)

        divided = erased_facts.divide(connection, self.traces.values()) if self._has_erasures else []
        self.undecided = erased_facts.delete_erased(engine, divided) if divided else set[str]()
        self.rechecked = {trace_id for trace_id, state in self.states.items() if state.recheck_at}
        self.rechecked.update(each.trace.id for each in divided)
        # Nothing is left of these, not even calls from before they expired.
        self.erased = [each.trace.id for each in divided if not each.trace.rows and each.trace.id not in self.settled]
        self.traces = {trace_id: trace for trace_id, trace in self.traces.items() if trace.bundle.facts}

    def _drop_sent_before(self, engine: Engine, queued: dict[str, bool]) -> None:
        """Pass on what came for full traces, and drop what expired traces had already."""
        for trace_id, state in list(self.states.items()):
            trace = self.traces.get(trace_id)
            if trace is None or not (state.continued_in or state.seen_spans):
                continue
            # Committed at once, like erasure, which may rewrite the same rows next.
            with engine.begin() as connection:
                if state.continued_in:
                    forward(connection, trace, state)
                elif len(facts := unseen(trace.bundle.facts, state.seen_spans)) < len(trace.bundle.facts):
                    trace.rewrite(connection, facts)
            has_changed = state.recheck_at or any(row.received_at > state.received_at for row in trace.rows)
            if state.continued_in and queued[trace_id] and not has_changed:
                del self.traces[trace_id], self.states[trace_id]
            elif not trace.rows:
                del self.traces[trace_id]

    def drafts(self) -> dict[str, Draft]:
        """A draft of each trace that has facts, or has expired with calls that another trace may answer."""
        bundles: dict[str, Bundle | None] = {trace_id: trace.bundle for trace_id, trace in self.traces.items()}
        for trace_id, calls in self.settled.items():
            bundles[trace_id] = resuming.with_stand_ins(trace_id, calls, bundles.get(trace_id))
        return {
            trace_id: Draft(trace_id, bundle, _nanoseconds(self.arrivals(trace_id)[0]))
            for trace_id, bundle in bundles.items()
            if bundle
        }

    def growing(self) -> list[StoredTrace]:
        """The traces that still take new facts, and in which erasure has nothing left to decide."""
        full = {trace_id for trace_id, state in self.states.items() if state.continued_in}
        return [trace for key, trace in self.traces.items() if key not in full and key not in self.undecided]

    def arrivals(self, trace_id: str) -> tuple[datetime, datetime]:
        """When a trace's first and last facts came."""
        if trace := self.traces.get(trace_id):
            return trace.first_arrival, trace.rows[-1].received_at
        return self.states[trace_id].received_at, self.states[trace_id].received_at

    def load_neighbours(self, trace_ids: Collection[str]) -> Iterator[LoadedTrace]:
        """The facts of those of the traces that have any, and that fit in memory."""
        sizes = unpacked_sizes(self._connection, trace_ids)
        fitting = [trace_id for trace_id, rows in sizes.items() if self._make_room(sum(rows.values()))]
        loaded = {key: StoredTrace(key, rows) for key, rows in load_facts(self._connection, fitting).items()}
        if self._has_erasures and loaded:  # their own analysis may be still to come
            for divided in erased_facts.divide(self._connection, loaded.values()):
                erased_facts.hide(divided)
        # An expired trace still owns the calls that it requested, wherever they come to be run.
        states = states_of(self._connection, set(trace_ids) - sizes.keys())
        settled = _settled_calls(self._connection, states)
        for trace_id in trace_ids:
            if (trace := loaded.get(trace_id)) and trace.bundle.facts:
                yield LoadedTrace(trace_id, trace.bundle, _nanoseconds(trace.first_arrival))
            elif bundle := resuming.with_stand_ins(trace_id, settled.get(trace_id, []), None):
                yield LoadedTrace(trace_id, bundle, _nanoseconds(states[trace_id].received_at))

    def _make_room(self, size: int) -> bool:
        """A lone trace does without the neighbours that do not fit. A batch is refused, to be halved."""
        if self._neighbour_bytes + size <= MOST_NEIGHBOUR_BYTES:
            self._neighbour_bytes += size
            return True
        if self._is_single:
            return False
        raise BatchTooLarge
