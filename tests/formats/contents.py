"""What a user can get out of a database, read through the product's own queries."""

import json

import msgspec
from sqlalchemy import text

from toolwatch.core.export import encode, record_of
from toolwatch.core.filters import Filter
from toolwatch.core.masking import Masker
from toolwatch.core.settings import Settings
from toolwatch.core.store import accounts, alert_rules, alerts, audit, reports, tokens
from toolwatch.core.store.calls import load_traces
from toolwatch.core.store.definitions import load_definitions
from toolwatch.core.store.listing import stream_calls
from toolwatch.core.store.review import export_labels
from toolwatch.core.store.review.labels import load_items
from toolwatch.dashboard.reports.archive import Report

PASSWORD = "an example passphrase"


def contents(engine):
    calls = list(stream_calls(engine, Filter()))
    with engine.connect() as connection:
        traces = load_traces(connection, [call.trace_id for call in calls])
        items = load_items(connection, connection.scalars(text("select id from review_items")).all())
        weeks = [listed.week for listed in reports.list_reports(connection, "", 100)]
        found = {
            "calls": {call.id: record_of(call) for call in calls},
            "conversations": {
                trace_id: [[m.role, m.text] for m in trace.messages] for trace_id, trace in traces.items()
            },
            "definitions": load_definitions(connection, {call.version for call in calls}),
            "labels": list(export_labels(engine, Filter())),
            "review_items": {str(item.id): item.snapshot and item.snapshot.call.arguments for item in items},
            "reports": {
                week: msgspec.json.decode(reports.load_report(connection, week, ""), type=Report) for week in weeks
            },
            "alerts": {str(alert.id): alert.started_at for alert in alerts.list_alerts(connection)},
            "own_rule": alert_rules.load_rules(connection)["own"].model_dump(),
            "accounts": {account.name: account.role for account in accounts.list_accounts(connection)},
            "tokens": {token.name: token.role for token in tokens.list_tokens(connection)},
            "audit": {str(entry.id): entry.action for entry in audit.entries(connection)},
            "mask": Masker.load(engine, Settings()).mask("4111 1111 1111 1111"),
        }
    return json.loads(encode(found))
