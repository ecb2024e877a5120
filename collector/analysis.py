"""Analyse a batch of traces, and replace their calls in one transaction."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import partial
from hashlib import blake2b

from sqlalchemy import Connection, Engine

from ..core.calls.counters import CounterKey, increment
from ..core.calls.facts import StoredFacts, delete_facts, load_facts, move_facts
from ..core.calls.queue import enqueue
from ..core.calls.traces import Analysed, continue_in, forget_traces, replace_traces, states_of
from ..core.checks.analysis import run_checks
from ..core.model import Trace
from ..core.privacy.content import without_content
from ..core.privacy.erasures import Subject, anything_erased, erased_among
from ..core.privacy.names import NameFolder
from ..core.settings import Settings
from .assembly.calls import finish
from .assembly.draft import Draft
from .bundles import from_bytes, to_bytes
from .catalogue import StoredDefinitions
from .facts import Labels
from .neighbours import LoadedTrace, join_neighbours

logger = logging.getLogger(__name__)

MOST_FACTS = 20_000  # past this a trace is continued under another id, so that no assembly takes over a few seconds
MOST_BATCH_BYTES = 8 << 20  # as stored; unpacked and checked, facts take many times as much memory
_MOST_ROWS = 8  # past this a trace's rows are merged, and their histories stored once
_MERGED = 0  # the digest of a merged row


class BatchTooLarge(Exception):
    """The worker halves a batch that fails."""


def _nanoseconds(time: datetime) -> int:
    return round(time.timestamp() * 10**6) * 1000


def _subjects(draft: Draft) -> set[Subject]:
    found: set[Subject] = {("trace", draft.trace_id)}
    for conversation, user in {(fact.labels.conversation, fact.labels.user) for fact in draft.bundle.facts}:
        found |= {("conversation", conversation), ("user", user)}
    return found


class Analyst:
    def __init__(self, engine: Engine, settings: Settings) -> None:
        self._engine = engine
        self._settings = settings
        self._definitions = StoredDefinitions()
        self._names = NameFolder(engine)

    def analyse(self, connection: Connection, queued: dict[str, bool]) -> dict[str, int]:
        """`queued` says which traces have new facts, and the caller holds their locks. Returns their sizes in facts."""
        self._definitions.use(connection)
        states = states_of(connection, queued)
        stored = load_facts(connection, queued)
        if len(queued) > 1 and sum(len(row.body) for rows in stored.values() for row in rows) > MOST_BATCH_BYTES:
            raise BatchTooLarge
        unwanted = {trace_id for trace_id, state in states.items() if state.expired}
        for trace_id, state in states.items():
            if state.continued_in and trace_id in stored:
                self._forward(connection, trace_id, stored[trace_id], state.continued_in)
                if queued[trace_id]:
                    del stored[trace_id]
        drafts = {
            trace_id: Draft(trace_id, from_bytes(row.body for row in rows), _nanoseconds(rows[0].received_at))
            for trace_id, rows in stored.items()
            if trace_id not in unwanted
        }
        erased = self._erased(connection, drafts.values())
        delete_facts(connection, unwanted | erased)
        drafts = {trace_id: draft for trace_id, draft in drafts.items() if trace_id not in erased}

        changed = {trace_id for trace_id, new in queued.items() if new}
        waiting = join_neighbours(self._engine, drafts, changed, partial(self._load_others, connection, stored, erased))
        traces = [finish(draft, self._definitions) for draft in drafts.values()]
        crashes: Counter[CounterKey] = Counter()
        for trace, crash in run_checks(traces, self._settings.date_order_of):
            logger.error("a check crashed on trace %s", trace.id, exc_info=crash)
            crashes["refusals", (trace.calls[0].service, "a check crashed")] += 1
        self._names.fold(traces)
        analysed = [self._to_store(trace, drafts[trace.id].own.labels, stored[trace.id]) for trace in traces]

        enqueue(connection, waiting)
        full = [trace_id for trace_id, draft in drafts.items() if self._tidy(connection, draft, stored[trace_id])]
        forget_traces(connection, erased & states.keys())
        replace_traces(
            connection, analysed, [trace_id for trace_id in states if trace_id in drafts or trace_id in erased]
        )
        for trace_id in full:
            continue_in(connection, trace_id, blake2b(trace_id.encode(), digest_size=16).hexdigest())
        increment(connection, crashes)
        return {trace_id: len(draft.bundle.facts) for trace_id, draft in drafts.items()}

    def _erased(self, connection: Connection, drafts: Collection[Draft]) -> set[str]:
        if not anything_erased(connection):
            return set()
        subjects = {draft.trace_id: _subjects(draft) for draft in drafts}
        erased = erased_among(connection, set[Subject]().union(*subjects.values()))
        return {trace_id for trace_id, own in subjects.items() if not erased.isdisjoint(own)}

    def _load_others(
        self, connection: Connection, stored: dict[str, list[StoredFacts]], erased: set[str], trace_ids: Collection[str]
    ) -> Iterator[LoadedTrace]:
        """The facts of those traces that still have any, in the order asked for."""
        missing = set(trace_ids) - stored.keys()
        stored |= {trace_id: [] for trace_id in missing} | load_facts(connection, missing)
        for trace_id in trace_ids:
            if (rows := stored[trace_id]) and trace_id not in erased:
                yield LoadedTrace(trace_id, from_bytes(row.body for row in rows), _nanoseconds(rows[0].received_at))

    def _to_store(self, trace: Trace, labels: Labels, rows: list[StoredFacts]) -> Analysed:
        trace.calls = [call for call in trace.calls if call.trace_id == trace.id]
        if not self._settings.keep_content:
            trace.messages, trace.calls = [], [without_content(call) for call in trace.calls]
        return Analysed(trace, labels.conversation or None, labels.user or None, rows[-1].received_at)

    def _tidy(self, connection: Connection, draft: Draft, rows: list[StoredFacts]) -> bool:
        """Merge a long trace's rows. True if it has outgrown the limit."""
        full = len(draft.bundle.facts) > MOST_FACTS
        if len(rows) > _MOST_ROWS or (full and [row.digest for row in rows] != [_MERGED]):
            merged = StoredFacts(_MERGED, rows[-1].received_at, to_bytes(from_bytes(row.body for row in rows)))
            move_facts(connection, draft.trace_id, rows, draft.trace_id, [merged])
            return full
        return False

    def _forward(self, connection: Connection, trace_id: str, rows: list[StoredFacts], successor: str) -> None:
        """Pass a full trace's new facts on."""
        if new := [row for row in rows if row.digest != _MERGED]:
            while (state := states_of(connection, [successor]).get(successor)) and state.continued_in:
                successor = state.continued_in
            move_facts(connection, trace_id, new, successor, new)
            continue_in(connection, trace_id, successor)
            enqueue(connection, [successor], new_facts=True)
            rows[:] = [row for row in rows if row.digest == _MERGED]
