"""What an admin can do about alerts, from the page or the API."""

from datetime import UTC, datetime

from ...core.alerts import NewSilence, Rule, Silence
from ...core.errors import UserError
from ...core.store import alert_rules, audit
from ..context import Context, Missing, current
from .channels import Channel, channels_of
from .delivery import send_test


def _admin() -> Context:
    context = current()
    context.require("admin")
    return context


def save_rule(rule_id: str | None, rule: Rule) -> str:
    """Without an id it is a new rule."""
    context = _admin()
    with context.engine.begin() as connection:
        if rule_id is not None:
            old = alert_rules.load_rules(connection).get(rule_id)
            if old is None:
                raise Missing("There is no such rule.")
            if old.kind != rule.kind:
                raise UserError("A rule keeps its kind. Add a new rule instead.")
        return alert_rules.save_rule(connection, rule_id, rule, by=context.user)


def delete_rule(rule_id: str) -> None:
    context = _admin()
    with context.engine.begin() as connection:
        if rule_id not in alert_rules.load_rules(connection):
            raise Missing("There is no such rule.")
        alert_rules.delete_rule(connection, rule_id, by=context.user)


def add_silence(silence: NewSilence) -> Silence:
    context = _admin()
    with context.engine.begin() as connection:
        return alert_rules.add_silence(connection, silence, datetime.now(UTC), by=context.user)


def end_silence(silence_id: int) -> None:
    context = _admin()
    with context.engine.begin() as connection:
        if not alert_rules.end_silence(connection, silence_id, by=context.user):
            raise Missing("There is no such silence.")


def try_channel(channel_id: str) -> Channel:
    """Send a test, or raise `Undelivered`."""
    context = _admin()
    channel = next((channel for channel in channels_of(context.settings) if channel.id == channel_id), None)
    if channel is None:
        raise Missing("There is no such channel.")
    with context.engine.begin() as connection:
        audit.record(connection, context.user, "test channel", channel.name)
    send_test(context.settings, channel, datetime.now(UTC))
    return channel
