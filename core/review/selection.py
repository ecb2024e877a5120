"""Choose calls at random, so that each one's chance is known."""

from collections.abc import Mapping
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from ..filters import Filter
from ..model import trace_id_of
from .allocation import allocate
from .model import Stratum
from .snapshots import candidates_for
from .store.frame import Frame
from .store.items import Candidate

_SURPLUS = 4  # most unflagged calls are followed by no other tool, and so are no question for the retry queue
_RUN = 50  # calls; a longer conversation is sampled in runs of this length
_MOST_TRIES = 600  # calls looked at to find conversations, which keeps a draw within seconds


class Selection(NamedTuple):
    clusters: list[list[Candidate]]  # in random order
    chances: dict[str, tuple[float, float]]
    even_chance: float = 0


def _reviewable(frame: Frame, call_ids: list[str]) -> list[Candidate]:
    found = candidates_for(frame.connection, call_ids)
    candidates = [found[call_id] for call_id in call_ids if call_id in found]
    if frame.name == "retries":
        return [each for each in candidates if each.snapshot.successor or each.snapshot.call.replaced_by]
    return candidates


def _thinned(chosen: list[Candidate], room: int, random: Random) -> tuple[list[Candidate], float]:
    """Keep every flagged retry and at most `room` other calls. Also return the share of those that was kept."""
    others = [each for each in chosen if not each.snapshot.call.replaced_by]
    flagged = [each for each in chosen if each.snapshot.call.replaced_by]
    if len(others) <= room:
        return chosen, 1
    return flagged + random.sample(others, room), room / len(others)


def select_calls(
    frame: Frame,
    scope: Filter,
    counts: Mapping[Stratum, int],
    labelled: Mapping[Stratum, int],
    size: int,
    random: Random,
) -> Selection:
    """A simple random sample from each stratum."""
    quotas = allocate(size, counts, labelled, random)
    room = sum(quota.calls for stratum, quota in quotas.items() if not stratum.flagged)
    if frame.name == "retries":
        unflagged = {stratum: count for stratum, count in counts.items() if not stratum.flagged}
        quotas |= allocate(room * _SURPLUS, unflagged, labelled, random)
    call_ids = []
    for stratum, quota in sorted(quotas.items()):
        ranks = random.sample(range(counts[stratum]), quota.calls)
        call_ids += frame.at_ranks(replace(scope, tool=stratum.tool), stratum.flagged, ranks)
    chosen = _reviewable(frame, call_ids)
    chosen, kept = _thinned(chosen, room, random) if frame.name == "retries" else (chosen, 1)
    random.shuffle(chosen)
    chance = {stratum: quota.chance * (1 if stratum.flagged else kept) for stratum, quota in quotas.items()}
    chances = {tool: (chance.get(Stratum(tool, False), 0), chance.get(Stratum(tool, True), 0)) for tool, _ in chance}
    return Selection([[each] for each in chosen], chances)


def select_conversations(frame: Frame, scope: Filter, calls: int, size: int, random: Random) -> Selection:
    """Draw calls, and take each conversation whose first call is drawn. Long or short, all have one chance."""
    ranks = random.sample(range(calls), min(calls, max(_MOST_TRIES, size)))
    runs: list[list[Candidate]] = []
    tried = 0
    while len(runs) < size and tried < len(ranks):
        batch = ranks[tried : tried + size - len(runs)]
        tried += len(batch)
        for call_id in frame.at_ranks(scope, None, batch):
            members = frame.conversation_of(call_id, trace_id_of(call_id), scope)
            starting = {members[place]: members[place : place + _RUN] for place in range(0, len(members), _RUN)}
            if call_id in starting and (run := _reviewable(frame, starting[call_id])):
                runs.append(run)
    random.shuffle(runs)
    return Selection(runs, {}, tried / calls)
