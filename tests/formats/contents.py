"""What a user can get out of a database, read through the product's own queries."""

import json

import msgspec
from sqlalchemy import text

from toolwatch.core.access import accounts, audit, tokens
from toolwatch.core.alerts.store import alerts
from toolwatch.core.alerts.store import rules as alert_rules
from toolwatch.core.calls.definitions import load_definitions
from toolwatch.core.calls.export import encode, record_of
from toolwatch.core.calls.listing import stream_calls
from toolwatch.core.calls.rows import load_traces
from toolwatch.core.filters import Filter
from toolwatch.core.masks import write_mask
from toolwatch.core.privacy.masking import Masker
from toolwatch.core.reports import store as reports
from toolwatch.core.reports.archive import Report
from toolwatch.core.review.estimates import item_weights
from toolwatch.core.review.store import export_labels
from toolwatch.core.review.store.labels import load_items
from toolwatch.core.settings import Settings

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
            "labels": list(export_labels(engine, Filter(), item_weights(connection, Filter()))),
            "review_items": {str(item.id): item.snapshot and item.snapshot.call.arguments for item in items},
            "reports": {
                week: msgspec.json.decode(reports.load_report(connection, week, ""), type=Report) for week in weeks
            },
            "alerts": {str(alert.id): alert.started_at for alert in alerts.list_alerts(connection)},
            "own_rule": alert_rules.load_rules(connection)["own"].model_dump(),
            "accounts": {account.name: account.role for account in accounts.list_accounts(connection)},
            "tokens": {token.name: token.role for token in tokens.list_tokens(connection)},
            "audit": {str(entry.id): entry.action for entry in audit.entries(connection)},
            "mask": write_mask(Masker.load(engine, Settings()).digest("4111111111111111")),
        }
    return json.loads(encode(found))
