from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from toolwatch.cli.demo.agents.helpdesk import HELPDESK
from toolwatch.cli.demo.story import Story
from toolwatch.cli.demo.traffic import Sender
from toolwatch.collector.worker import drain
from toolwatch.core.calls.counters import totals
from toolwatch.core.calls.listing import stream_calls
from toolwatch.core.calls.queue import enqueue
from toolwatch.core.filters import Filter


class RepliesLate(Sender):
    """Holds back the model's closing replies, without which no false success shows."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.replies = []

    def on_end(self, span):
        if '"stop"' in span.attributes.get("gen_ai.output.messages", ""):
            self.replies.append(span)
        else:
            super().on_end(span)

    def send_replies(self):
        for span in self.replies:
            super().on_end(span)
        self.send([])


def counted_flags(engine):
    with engine.connect() as connection:
        return {total.labels["kind"]: total.value for total in totals(connection, "flags")}


def test_the_checks_find_each_of_the_helpdesks_mistakes_and_nothing_else(engine, settings, product):
    now = datetime(2026, 11, 18, 14, tzinfo=UTC)
    story = takewhile(lambda one: one.ended <= now, Story(now).conversations())
    recent = (one for one in story if one.agent is HELPDESK and one.ended > now - timedelta(days=10))
    with product.running("collector"), closing(RepliesLate(product.otlp_url, "flags")) as sender:
        truth = sender.send(recent)
        drain(engine, settings)
        assert "false_success" not in counted_flags(engine)
        sender.send_replies()
    drain(engine, settings)
    calls = list(stream_calls(engine, Filter()))

    found = {(call.call_id, flag.kind) for call in calls for flag in call.flags}
    assert found == {(id, call.flag) for id, call in truth.items() if call.flag}
    assert {kind for _, kind in found} == {
        *("wrong_record", "duplicate", "false_success", "unconfirmed", "ignored_argument", "wrong_value")
    }
    assert {call.call_id: call.outcome for call in calls} == {id: call.outcome for id, call in truth.items()}

    rejected = [call for call in calls if call.outcome == "invalid"]
    assert {(error.parameter, error.rule) for call in rejected for error in call.errors} == {("voucher", "semantic")}
    assert {call.recovery for call in rejected} == {"looped", "gave_up"}

    with engine.begin() as connection:
        enqueue(connection, list({call.trace_id for call in calls}))
    drain(engine, settings)
    assert counted_flags(engine) == Counter(kind for _, kind in found)
