"""What admins decide about alerts: rules and silences."""

from datetime import datetime, timedelta
from secrets import token_hex

from sqlalchemy import Connection, delete, select
from sqlalchemy.dialects.postgresql import insert

from ...access import audit
from ..model import DEFAULT_RULES, NewSilence, Rule, Silence
from ..tables import alert_rules, alert_silences


def load_rules(connection: Connection) -> dict[str, Rule]:
    """The default rules, as edited, and then the users' own."""
    rows = connection.execute(select(alert_rules).order_by(alert_rules.c.body["name"], alert_rules.c.id))
    return DEFAULT_RULES | {rule_id: Rule.model_validate(body) for rule_id, body in rows}


def save_rule(connection: Connection, rule_id: str | None, rule: Rule, *, by: str) -> str:
    rule_id, body = rule_id or token_hex(4), rule.model_dump()
    statement = insert(alert_rules).values(id=rule_id, body=body)
    connection.execute(statement.on_conflict_do_update(index_elements=["id"], set_={"body": body}))
    audit.record(connection, by, "save alert rule", {"id": rule_id, **rule.model_dump(exclude_defaults=True)})
    return rule_id


def delete_rule(connection: Connection, rule_id: str, *, by: str) -> None:
    """A default rule goes back to how it was shipped."""
    name = connection.scalar(
        delete(alert_rules).where(alert_rules.c.id == rule_id).returning(alert_rules.c.body["name"])
    )
    if name is not None:
        audit.record(connection, by, "reset alert rule" if rule_id in DEFAULT_RULES else "delete alert rule", name)


def load_silences(connection: Connection, now: datetime) -> list[Silence]:
    query = select(alert_silences).where(alert_silences.c.until > now).order_by(alert_silences.c.until.desc())
    return [Silence(**row) for row in connection.execute(query).mappings()]


def add_silence(connection: Connection, silence: NewSilence, now: datetime, *, by: str) -> Silence:
    connection.execute(delete(alert_silences).where(alert_silences.c.until <= now))
    row = {**silence.model_dump(exclude={"hours"}), "until": now + timedelta(hours=silence.hours), "created_by": by}
    audit.record(connection, by, "silence alerts", silence.model_dump(exclude_defaults=True))
    return Silence(**connection.execute(insert(alert_silences).values(row).returning(alert_silences)).mappings().one())


def end_silence(connection: Connection, silence_id: int, *, by: str) -> bool:
    scope = (alert_silences.c[name] for name in ("service", "environment", "tool"))
    row = connection.execute(delete(alert_silences).where(alert_silences.c.id == silence_id).returning(*scope)).first()
    if row is not None:
        audit.record(connection, by, "end silence", row._asdict())
    return row is not None
