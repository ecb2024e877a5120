"""What an admin can do about alerts, from the page or the API."""

from datetime import UTC, datetime

from ..access import audit
from ..access.actor import Actor
from ..errors import Missing, UserError
from .channels import Channel, channels_of
from .delivery import send_test
from .model import NewSilence, Rule, Silence
from .store import rules as alert_rules


def save_rule(actor: Actor, rule_id: str | None, rule: Rule) -> str:
    """Without an id it is a new rule."""
    actor.require("admin")
    with actor.engine.begin() as connection:
        if rule_id is not None:
            old = alert_rules.load_rules(connection).get(rule_id)
            if old is None:
                raise Missing("There is no such rule.")
            if old.kind != rule.kind:
                raise UserError("A rule keeps its kind. Add a new rule instead.")
        return alert_rules.save_rule(connection, rule_id, rule, by=actor.user)


def delete_rule(actor: Actor, rule_id: str) -> None:
    actor.require("admin")
    with actor.engine.begin() as connection:
        if rule_id not in alert_rules.load_rules(connection):
            raise Missing("There is no such rule.")
        alert_rules.delete_rule(connection, rule_id, by=actor.user)


def add_silence(actor: Actor, silence: NewSilence) -> Silence:
    actor.require("admin")
    with actor.engine.begin() as connection:
        return alert_rules.add_silence(connection, silence, datetime.now(UTC), by=actor.user)


def end_silence(actor: Actor, silence_id: int) -> None:
    actor.require("admin")
    with actor.engine.begin() as connection:
        if not alert_rules.end_silence(connection, silence_id, by=actor.user):
            raise Missing("There is no such silence.")


def try_channel(actor: Actor, channel_id: str) -> Channel:
    """Send a test, or raise `Undelivered`."""
    actor.require("admin")
    channel = next((channel for channel in channels_of(actor.settings) if channel.id == channel_id), None)
    if channel is None:
        raise Missing("There is no such channel.")
    with actor.engine.begin() as connection:
        audit.record(connection, actor.user, "test channel", channel.name)
    send_test(actor.settings, channel, datetime.now(UTC))
    return channel
