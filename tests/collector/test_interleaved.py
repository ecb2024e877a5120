"""Similar conversations are interleaved and sent in any order, and what is stored is compared with the truth."""

import json
import random
import re

import pytest

from tests.collector.traffic import Habits, conversation, settled

PEOPLE, STEPS = 5, 2
WORLDS_AT_ONCE = 6


def summary(stored, service):
    own = (each for each in stored if each.call.service == service)
    return sorted((each.call.agent, each.call.arguments, each.result or "", each.conversation) for each in own)


@pytest.mark.parametrize("seed", range(6))
def test_every_call_is_stored_once_and_never_with_another_persons_result(pipeline, seed):
    chance = random.Random(seed)
    worlds = {f"world-{number}": Habits.drawn(chance) for number in range(WORLDS_AT_ONCE)}
    shuffled = []
    for service, habits in worlds.items():
        spans = [span for person in range(PEOPLE) for span in conversation(person, habits, chance, STEPS)]
        pipeline.send(*spans, service=service)
        for span in spans:
            span.trace_id = b"\xff" + span.trace_id[:15]  # other traces, which sort in the same order
            shuffled.append((f"shuffled {service}", span))
    chance.shuffle(shuffled)
    for number, (service, span) in enumerate(shuffled):
        pipeline.send(span, service=service)
        if number % 25 == 0:
            pipeline.calls()
    stored = settled(pipeline)

    for service, habits in worlds.items():
        calls = [each for each in stored if each.call.service == service]
        made = sorted((each.call.agent, json.loads(each.call.arguments)["step"]) for each in calls)
        assert made == [(f"person-{person}", step) for person in range(PEOPLE) for step in range(STEPS)], habits
        for call, result, shown in calls:
            assert set(re.findall(r"person-\d+", " ".join(shown))) <= {call.agent}, habits
            if result is None:
                assert (call.outcome, habits.are_enough) == ("unknown", False), habits
            else:
                assert json.loads(result) == {"for": call.agent, "step": json.loads(call.arguments)["step"]}, habits
        assert summary(stored, f"shuffled {service}") == summary(stored, service), habits
