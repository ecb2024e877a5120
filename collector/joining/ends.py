"""A draft's loose ends: what it lacks, and what it has that another trace may lack."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from ..assembly.draft import Draft
from ..assembly.entries import Entry
from ..assembly.ids import ids_of
from ..facts import Exchange
from .links import (
    Link,
    has_distinctive_id,
    id_link,
    last_words_link,
    process_links,
    request_link,
    run_link,
    whole_history_links,
)

STEPS_AHEAD = 4  # how many later traces a call can see: enough for a chain of retries, and a bound on the work


class HistoryLinks(NamedTuple):
    whole: Link | None
    last_words: Link
    without_id: Link | None  # as `whole`, for a request that was recorded without the call's id


class Ends:
    """They are noted before any evidence from other traces is added, so they depend on the trace's own facts alone."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.trace_id = draft.trace_id
        requested = [] if draft.own.transcripts else draft.timeline.calls
        self.replies = _by_step([call for call in requested if isinstance(call.fact, Exchange)])
        self.requested = {call: id_link(draft, call, offered=True) for call in requested if has_distinctive_id(call)}
        self.unrun = {call: run_link(draft, call, offered=False) for call in requested if _is_unrun(call)}
        self.unanswered = {call: self._history_links(call, offered=False) for call in requested if not call.answer}
        self.runs = {call: run_link(draft, call, offered=True) for call in draft.unrequested}
        self.told: dict[Entry, HistoryLinks] = {}  # answered calls in the history, which an earlier trace made
        self.steps_after: dict[Entry, int] = {}  # for each of those, how many more steps the history has
        for depth, calls in enumerate(reversed(_last_turn(draft)[-STEPS_AHEAD - 1 :])):
            for call in calls:
                if call.answer:
                    self.told[call] = self._history_links(call, offered=True, depth=depth)
                    self.steps_after[call] = depth
        # What only an id can tie to its request: runs, lone results, and histories without any of the user's words.
        results = [entry for entry in draft.timeline.entries if entry.line.role == "result"]
        wordless = [call for call in self.told if not call.words and not self.steps_after[call]]
        strays = [] if draft.own.transcripts else [*draft.unrequested, *results, *wordless]
        self.strays = {entry: id_link(draft, entry, offered=False) for entry in strays if has_distinctive_id(entry)}
        self.process = process_links(draft) if draft.is_bare else ()

    def _history_links(self, call: Entry, *, offered: bool, depth: int = 0) -> HistoryLinks:
        whole, without_id = whole_history_links(self.draft, call, offered=offered)
        return HistoryLinks(
            None if depth and has_distinctive_id(call) else whole,
            last_words_link(self.draft, call, offered=offered),
            without_id if offered and call.line.call_id else None,
        )

    @cached_property
    def ids(self) -> dict[Entry, str]:
        return ids_of(self.draft)

    @cached_property
    def request_links(self) -> dict[Entry, Link]:
        """For the first call of each reply."""
        return {calls[0]: request_link(self.draft, calls[0]) for calls in self.replies.values()}

    def entries_at(self, link: Link, *, offered: bool) -> list[Entry]:
        """The entries that this trace has on one side of a link. A stored link that no longer holds has none."""
        return [entry for key in link.keys_in_view for entry in self._entries_by_key.get((key, offered), ())]

    def requests_at(self, link: Link) -> list[Entry]:
        return [call for key in link.keys_in_view for call in self._requests_by_key.get(key, ())]

    @cached_property
    def _entries_by_key(self) -> dict[tuple[int, bool], list[Entry]]:
        linked = [*self.requested.items(), *self.unrun.items(), *self.runs.items(), *self.strays.items()]
        linked += ((call, link) for call, links in (self.told | self.unanswered).items() for link in links if link)
        found: defaultdict[tuple[int, bool], list[Entry]] = defaultdict(list)
        for entry, link in linked:
            found[link.key, link.offered].append(entry)
        return found

    @cached_property
    def _requests_by_key(self) -> dict[int, list[Entry]]:
        found: defaultdict[int, list[Entry]] = defaultdict(list)
        for call, link in self.request_links.items():
            found[link.key].append(call)
        return found

    def id_links(self) -> list[Link]:
        return [*self.requested.values(), *self.strays.values()]

    def backward_links(self) -> list[Link]:
        """The links to the traces that this one may continue."""
        return [*self.strays.values(), *(link for both in self.told.values() for link in both if link)]

    def open_links(self) -> set[Link]:
        """The links by which evidence is sought and given. A call that another trace owns seeks nothing."""
        moved = self.draft.moved
        links = {*self.runs.values(), *self.process}
        links.update(link for call, link in self.unrun.items() if call not in moved)
        links.update(link for call, both in self.unanswered.items() if call not in moved for link in both if link)
        for call, told in self.told.items():
            links.update([told.last_words] if self.steps_after[call] else filter(None, told))
        return links

    def earlier_steps(self) -> set[Link]:
        """The links of traces further back, which see this one through those between."""
        earlier = (told for call, told in self.told.items() if self.steps_after[call])
        return {link for told in earlier for link in (told.whole, told.without_id) if link}


def _is_unrun(call: Entry) -> bool:
    """A run that failed and was never reported to the model may have been paused, to be run again elsewhere."""
    if call.execution is None:
        return not call.was_refused
    return call.execution.failed and call.answer is None and has_distinctive_id(call)


def _by_step(calls: list[Entry]) -> dict[int, list[Entry]]:
    steps: dict[int, list[Entry]] = {}
    for call in calls:
        steps.setdefault(call.step, []).append(call)
    return steps


def _last_turn(draft: Draft) -> list[list[Entry]]:
    """The steps in the history that other traces requested, since the user last replied to the assistant."""
    if draft.own.transcripts:
        return []
    resumed = set(draft.unrequested)
    calls: list[Entry] = []
    assistant_spoke = False
    for entry in draft.timeline.entries:
        role = entry.line.role
        if role == "user" and assistant_spoke:
            calls.clear()
        elif role == "call" and isinstance(entry.fact, Exchange) and (not entry.owner or entry in resumed):
            calls.append(entry)
        assistant_spoke = role == "assistant"
    return list(_by_step(calls).values())
