"""Choose calls at random, so that each one's chance is known."""

from collections.abc import Mapping
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from ..filters import Filter
from ..model import trace_id_of
from ..store.review.frame import Frame
from ..store.review.items import Candidate
from .allocation import Stratum, allocate
from .snapshots import candidates_for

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
    thinned = frame.name == "retries"
    if thinned:
        unflagged = {stratum: count for stratum, count in counts.items() if not stratum.flagged}
        room = size - min(size // 2, sum(quota.calls for stratum, quota in quotas.items() if stratum.flagged))
        quotas |= allocate(room * _SURPLUS, unflagged, labelled, random)
    call_ids = []
    for stratum, quota in sorted(quotas.items()):
        ranks = random.sample(range(counts[stratum]), quota.calls)
        call_ids += frame.at_ranks(replace(scope, tool=stratum.tool), stratum.flagged, ranks)
    chosen = _reviewable(frame, call_ids)
    random.shuffle(chosen)

    kept = 1.0
    if thinned:
        others = [each for each in chosen if not each.snapshot.call.replaced_by]
        chosen = [each for each in chosen if each.snapshot.call.replaced_by]
        room = max(size - len(chosen), size // 2, 1) + sum(n for stratum, n in labelled.items() if not stratum.flagged)
        kept = min(1.0, room / max(1, len(others)))
        chosen += others[:room]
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
            place = members.index(call_id)
            if place % _RUN == 0 and (run := _reviewable(frame, members[place : place + _RUN])):
                runs.append(run)
    random.shuffle(runs)
    return Selection(runs, {}, tried / calls)
