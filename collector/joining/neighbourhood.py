"""The traces of a batch and those around them, each loaded once, and the requests that two of them recorded."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from ..assembly.draft import Draft
from . import pairing
from .ends import STEPS_AHEAD, Ends
from .links import Link
from .mailbox import Mailbox
from .pairing import Located, Posting

MOST_INSTRUMENTATIONS = 3  # an id that more traces have requested is not unique, however it looks


class Neighbourhood:
    def __init__(self, mailbox: Mailbox, batch: list[Ends], load: Callable[[Collection[str]], Iterable[Draft]]) -> None:
        self.mailbox = mailbox
        self.partners: defaultdict[str, set[str]] = defaultdict(set)  # traces tied together without a shared key
        self._load = load
        self._traces: dict[str, Ends | None] = {ends.trace_id: ends for ends in batch}
        self._doubles: dict[str, set[str]] = {}  # for each trace, those that gave up a request to it

    def loaded(self, trace_ids: Iterable[str]) -> list[Ends]:
        """Those of the traces that still have their facts."""
        wanted = list(dict.fromkeys(trace_ids))
        if missing := [trace_id for trace_id in wanted if trace_id not in self._traces]:
            self._traces.update(dict.fromkeys(missing))
            self._traces.update({draft.trace_id: Ends(draft) for draft in self._load(missing)})
        return [ends for trace_id in wanted if (ends := self._traces[trace_id])]

    def load_ahead(self, traces: list[Ends]) -> None:
        """Load the traces that are likely to continue these, with their links: a few queries in all, not for each."""
        for _ in range(STEPS_AHEAD + 1):
            waits = (links.whole for ends in traces for links in ends.unanswered.values() if links.whole)
            offers = (self.mailbox.postings(link, offered=True) for link in waits)
            traces = self.loaded(only[0][1] for only in offers if len(only) == 1 and only[0][1] not in self._traces)
            self.mailbox.read(link for ends in traces for link in (*ends.id_links(), *ends.open_links()))
            self.mailbox.read(link for ends in traces for link in self.request_links(ends))

    def traces_at(self, link: Link, *, offered: bool) -> list[Ends]:
        """The traces on one side of a link; none if it is crowded."""
        if self.mailbox.is_crowded(link, offered=offered):
            return []
        return self.loaded(trace_id for _, trace_id in self.mailbox.postings(link, offered=offered))

    def entries_at(self, link: Link, *, offered: bool) -> list[Located]:
        traces = self.traces_at(link, offered=offered)
        return [Located(ends, entry) for ends in traces for entry in ends.entries_at(link, offered=offered)]

    def calls_at(self, link: Link, *, offered: bool) -> list[Located]:
        """The requested calls on one side of a link, without those that double another."""
        calls = self.entries_at(link, offered=offered)
        for call in calls:
            self.find_doubles(call.ends)
        return [call for call in calls if call.entry not in call.ends.draft.moved]

    def waits_beside(self, call: Located, link: Link) -> list[Posting]:
        """Who waits where this call does, itself included. Its doubles may not have left yet, and do not count."""
        doubles = self._doubles[call.ends.trace_id]
        return [(time, other) for time, other in self.mailbox.postings(link, offered=False) if other not in doubles]

    def strays_of(self, call: Located) -> list[Located]:
        """The runs and results that other traces have under the call's id, if nobody else requested that id."""
        link = call.ends.requested.get(call.entry)
        if link is None or not self.mailbox.postings(link, offered=False):
            return []
        if self.calls_at(link, offered=True) != [call]:
            return []
        return [stray for stray in self.entries_at(link, offered=False) if pairing.may_be_related(call, stray)]

    def tie(self, own: Located, other: Located) -> None:
        self.partners[own.ends.trace_id].add(other.ends.trace_id)

    def request_links(self, ends: Ends) -> list[Link]:
        """One for each reply whose first call has no id to go by. The trace's id links must have been read."""
        first_calls = (Located(ends, calls[0]) for calls in ends.replies.values())
        return [ends.request_links[call.entry] for call in first_calls if not self._has_unique_id(call)]

    def find_doubles(self, ends: Ends) -> None:
        """Give up the calls that another trace recorded too, and has the better claim to."""
        if ends.trace_id in self._doubles:
            return
        self._doubles[ends.trace_id] = set()
        self.mailbox.read(ends.id_links())
        self.mailbox.read(self.request_links(ends))
        for calls in ends.replies.values():
            own = Located(ends, calls[0])
            unique = self._has_unique_id(own)
            candidates = self._like_requests(own, has_unique_id=unique)
            doubles = [other for other in candidates if pairing.are_one_request(own, other, has_unique_id=unique)]
            if doubles:
                self._share_request(own, doubles, is_certain=unique or len(doubles) == 1)

    def _has_unique_id(self, call: Located) -> bool:
        link = call.ends.requested.get(call.entry)
        if link is None:
            return False
        return len({trace_id for _, trace_id in self.mailbox.postings(link, offered=True)}) <= MOST_INSTRUMENTATIONS

    def _like_requests(self, own: Located, *, has_unique_id: bool) -> list[Located]:
        """The first calls of other traces' replies that have the same id or, without one, the same arguments."""
        link = own.ends.requested[own.entry] if has_unique_id else own.ends.request_links[own.entry]
        if all(trace_id == own.ends.trace_id for _, trace_id in self.mailbox.postings(link, offered=True)):
            return []
        found: list[Located] = []
        for ends in self.traces_at(link, offered=True):
            if ends is not own.ends:
                calls = ends.entries_at(link, offered=True) if has_unique_id else ends.requests_at(link)
                found += (Located(ends, call) for call in calls if call.step in ends.replies)
        return found

    def _share_request(self, own: Located, doubles: list[Located], *, is_certain: bool) -> None:
        owner = max([own, *doubles], key=pairing.claim_of)
        if owner is not own:
            owners_calls = owner.ends.replies[owner.entry.step]
            for index, call in enumerate(own.ends.replies[own.entry.step]):
                is_known = is_certain and index < len(owners_calls)
                own.ends.draft.moved[call] = owner.ends.ids[owners_calls[index]] if is_known else ""
        for double in doubles:
            own.entry.fact.tools = own.entry.fact.tools or double.entry.fact.tools
            if owner is own:
                self._doubles[own.ends.trace_id].add(double.ends.trace_id)
            if is_certain:
                self.tie(own, double)
