"""Store facts so that a secret found anywhere in a conversation is masked everywhere in it.

A request that shows a new secret commits its fingerprint, and then masks the facts that are stored already. Every
request looks for fingerprints before it stores its facts, and again afterwards. So of two requests at once, at least
one sees the other.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace
from sqlalchemy import Engine

from ..core.calls.blocks import sweep
from ..core.calls.facts import Arrival, append_facts
from ..core.privacy import masking_store as store
from ..core.privacy.erasures import Subject
from ..core.privacy.masking import Masker
from ..core.privacy.masking.repeats import MOST_SECRETS, Repeats, can_spread, fingerprints_of
from .bundles import Bundle, pack_bundle
from .facts import AnyFact
from .scrubbing import mask_repeats, scrub_traces
from .stored_masking import mask_stored_traces
from .stretches import Cutter

MOST_TRACES = 1000  # a session id with more traces than this is a label on everybody's traffic, not a conversation

FactType = TypeVar("FactType", bound=AnyFact)
Stored = Mapping[Subject, list[store.Fingerprint]]


@dataclass(slots=True)
class Known:
    """The secrets of a trace or a conversation: those in the request at hand, and the fingerprints of all."""

    secrets: set[str] = field(default_factory=set)
    fingerprints: set[str] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.secrets or self.fingerprints)

    def add(self, other: "Known") -> None:
        self.secrets |= other.secrets
        self.fingerprints |= other.fingerprints


class _Part(NamedTuple):
    """What one request holds of one trace."""

    trace_id: str
    bundle: Bundle
    subjects: set[Subject]  # the trace, and the conversations that these facts name
    secrets: set[str]  # those that these facts showed


def _conversations_of(bundle: Bundle) -> set[Subject]:
    return {("conversation", name) for name in bundle.session_ids}


def _fingerprints(stored: Stored, subjects: Iterable[Subject]) -> set[str]:
    return {fingerprint.text for subject in subjects for fingerprint in stored.get(subject, ())}


def _applied(stored: Stored, subject: Subject) -> set[str]:
    return {fingerprint.text for fingerprint in stored.get(subject, ()) if fingerprint.applied}


class MaskingWriter:
    def __init__(self, engine: Engine, masker: Masker) -> None:
        self._engine = engine
        self._autocommit = engine.execution_options(isolation_level="AUTOCOMMIT")
        self._masker = masker

    def write(self, bundles: Sequence[tuple[str, Bundle]]) -> None:
        """Mask and commit the facts of these traces, and mask their new secrets in what was stored before."""
        if due := self._commit(self._scrub(bundles)):
            self._mask_stored(due)

    def _scrub(self, bundles: Sequence[tuple[str, Bundle]]) -> list[_Part]:
        """Mask each text by itself."""
        found = scrub_traces(self._masker, (bundle.facts for _, bundle in bundles))
        return [
            _Part(trace_id, bundle, {("trace", trace_id), *_conversations_of(bundle)}, set(filter(can_spread, secrets)))
            for (trace_id, bundle), secrets in zip(bundles, found, strict=True)
        ]

    def _commit(self, parts: Sequence[_Part]) -> dict[Subject, Known]:
        """Store the facts without the secrets known so far, and return what stored facts must still be masked for."""
        subjects: defaultdict[str, set[Subject]] = defaultdict(set)
        for part in parts:
            subjects[part.trace_id] |= part.subjects
        shown: defaultdict[Subject, set[str]] = defaultdict(set)
        for part in parts:
            for subject in subjects[part.trace_id] if part.secrets else ():
                shown[subject] |= part.secrets
        everything = set[Subject]().union(*subjects.values())

        with self._autocommit.connect() as connection:
            known = self._known(subjects, shown, store.load_fingerprints(connection, everything))
            arrivals: list[Arrival] = []
            cutter = Cutter()
            for trace_id, bundle, _, _ in parts:
                if trace_id in known:
                    mask_repeats(bundle.facts, self._repeats(known[trace_id]))
                arrivals.append(Arrival(trace_id, pack_bundle(bundle, cutter), bundle.session_ids))
            append_facts(connection, arrivals)
            after = store.load_fingerprints(connection, everything)

        due: defaultdict[Subject, Known] = defaultdict(Known)
        for trace_id, own in self._known(subjects, shown, after).items():
            came_meanwhile = own.fingerprints - known.get(trace_id, Known()).fingerprints
            for subject in subjects[trace_id]:
                if own.fingerprints - _applied(after, subject) or (came_meanwhile and subject[0] == "trace"):
                    due[subject].add(own)
        return due

    def _known(
        self, subjects: Mapping[str, set[Subject]], shown: Mapping[Subject, set[str]], stored: Stored
    ) -> dict[str, Known]:
        """What is known of each trace that has secrets, itself or in its conversation."""
        known: dict[str, Known] = {}
        for trace_id, own in subjects.items() if shown or stored else ():
            secrets = set(shown.get(("trace", trace_id), ()))
            for subject in own:
                if len(secrets | shown.get(subject, set())) <= MOST_SECRETS:
                    secrets |= shown.get(subject, set())
            secrets = set(sorted(secrets)[:MOST_SECRETS])
            if found := Known(secrets, fingerprints_of(self._masker, secrets) | _fingerprints(stored, own)):
                known[trace_id] = found
        return known

    def _repeats(self, known: Known) -> Repeats:
        return Repeats(self._masker, known.secrets, known.fingerprints)

    def _mask_stored(self, due: Mapping[Subject, Known]) -> None:
        """Mask these subjects' stored facts. If it is cut short, the sender's retry finishes it."""
        done: defaultdict[Subject, Known] = defaultdict(Known)
        traces = {name: known for (kind, name), known in due.items() if kind == "trace"}
        conversations = defaultdict(Known, {subject: due[subject] for subject in due if subject[0] == "conversation"})
        # A span that came earlier may be the only one to name the trace's conversation.
        for trace_id, session_ids in self._mask_traces(traces, done).items():
            for session_id in session_ids:
                conversations["conversation", session_id].add(traces[trace_id])

        others: defaultdict[str, Known] = defaultdict(Known)
        for subject, members in self._announce(conversations).items():
            known = conversations[subject]
            done[subject].add(known)
            for trace_id in members:
                if not known.fingerprints <= traces.get(trace_id, Known()).fingerprints:
                    others[trace_id].add(known)
        self._mask_traces(others, done)
        sweep(self._engine)
        with self._autocommit.connect() as connection:
            applied = {subject: known.fingerprints for subject, known in done.items()}
            store.save_fingerprints(connection, applied, applied=True)

    def _announce(self, conversations: Mapping[Subject, Known]) -> dict[Subject, set[str]]:
        """Commit the fingerprints that are still to be applied, and then find the traces of their conversations."""
        with self._autocommit.connect() as connection:
            stored = store.load_fingerprints(connection, conversations)
            unapplied = {
                subject: known.fingerprints
                for subject, known in conversations.items()
                if not known.fingerprints <= _applied(stored, subject)
            }
            store.save_fingerprints(connection, unapplied, applied=False)
            members = store.traces_to_mask(connection, unapplied, MOST_TRACES)
            if shared_by_all := unapplied.keys() - members.keys():
                store.delete_fingerprints(connection, shared_by_all)
        return members

    def _mask_traces(self, traces: Mapping[str, Known], done: defaultdict[Subject, Known]) -> dict[str, set[str]]:
        """Mask these traces' stored facts, add them to `done`, and return the session ids that each names."""
        new: dict[Subject, set[str]] = {("trace", trace_id): known.fingerprints for trace_id, known in traces.items()}
        with self._autocommit.connect() as connection:
            store.save_fingerprints(connection, new, applied=False)
        session_ids = mask_stored_traces(self._engine, traces, lambda trace_id: self._repeats(traces[trace_id]))
        for trace_id, known in traces.items():
            done["trace", trace_id].add(known)
        return session_ids


def masked_copy(masker: Masker, fact: FactType) -> FactType:
    """The fact as it would be stored by itself. Make ids from this, or guesses can be tested against them."""
    copy = replace(fact)
    [found] = scrub_traces(masker, [[copy]])
    if secrets := sorted(filter(can_spread, found))[:MOST_SECRETS]:
        mask_repeats([copy], Repeats(masker, secrets, []))
    return copy


def content_id(value: object) -> str:
    """An id as long as a trace's, made from a masked copy or a part of one."""
    return blake2b(msgspec.msgpack.encode(value), digest_size=16).hexdigest()
