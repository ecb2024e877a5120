"""The first format."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "accounts",
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("role", sa.Text(collation="C"), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("accounts_pkey")),
    )
    op.create_table(
        "alert_heartbeats",
        sa.Column("service", sa.Text(collation="C"), nullable=False),
        sa.Column("environment", sa.Text(collation="C"), nullable=False),
        sa.Column("heard_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("service", "environment", name=op.f("alert_heartbeats_pkey")),
    )
    op.create_table(
        "alert_rules",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("body", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("alert_rules_pkey")),
    )
    op.create_table(
        "alert_silences",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("service", sa.Text(collation="C"), nullable=True),
        sa.Column("environment", sa.Text(collation="C"), nullable=True),
        sa.Column("tool", sa.Text(collation="C"), nullable=True),
        sa.Column("until", sa.DateTime(timezone=True), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("alert_silences_pkey")),
    )
    op.create_table(
        "alert_watch",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("unbroken_since", sa.DateTime(timezone=True), nullable=False),
        sa.Column("checked_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("alert_watch_pkey")),
    )
    op.create_table(
        "alerts",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("service", sa.Text(collation="C"), nullable=False),
        sa.Column("environment", sa.Text(collation="C"), nullable=False),
        sa.Column("tool", sa.Text(collation="C"), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("resolved_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("figures", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("alerts_pkey")),
    )
    op.create_index(op.f("alerts_by_resolved_at"), "alerts", ["resolved_at"], unique=False)
    op.create_index(
        "firing_alerts",
        "alerts",
        ["service", "environment", "tool"],
        unique=True,
        postgresql_where=sa.text("resolved_at is null"),
    )
    op.create_table(
        "audit_log",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("time", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("audit_log_pkey")),
    )
    op.create_table(
        "call_counts",
        sa.Column("grain", sa.Integer(), nullable=False),
        sa.Column("bucket", sa.DateTime(timezone=True), nullable=False),
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("service", sa.Text(collation="C"), nullable=False),
        sa.Column("environment", sa.Text(collation="C"), nullable=False),
        sa.Column("model", sa.Text(collation="C"), nullable=False),
        sa.Column("release", sa.Text(collation="C"), nullable=False),
        sa.Column("tool", sa.Text(collation="C"), nullable=False),
        sa.Column("version", sa.Text(collation="C"), nullable=False),
        sa.Column("imported", sa.Boolean(), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("ok", sa.BigInteger(), nullable=False),
        sa.Column("invalid", sa.BigInteger(), nullable=False),
        sa.Column("unknown_tool", sa.BigInteger(), nullable=False),
        sa.Column("error", sa.BigInteger(), nullable=False),
        sa.Column("unknown", sa.BigInteger(), nullable=False),
        sa.Column("failure_timeout", sa.BigInteger(), nullable=False),
        sa.Column("failure_rate_limit", sa.BigInteger(), nullable=False),
        sa.Column("failure_not_found", sa.BigInteger(), nullable=False),
        sa.Column("failure_permission", sa.BigInteger(), nullable=False),
        sa.Column("failure_other", sa.BigInteger(), nullable=False),
        sa.Column("gap_arguments", sa.BigInteger(), nullable=False),
        sa.Column("gap_result", sa.BigInteger(), nullable=False),
        sa.Column("gap_schema", sa.BigInteger(), nullable=False),
        sa.Column("gap_user_text", sa.BigInteger(), nullable=False),
        sa.Column("gap_session", sa.BigInteger(), nullable=False),
        sa.Column("gap_cut", sa.BigInteger(), nullable=False),
        sa.Column("fixed", sa.BigInteger(), nullable=False),
        sa.Column("gave_up", sa.BigInteger(), nullable=False),
        sa.Column("looped", sa.BigInteger(), nullable=False),
        sa.Column("accepted", sa.BigInteger(), nullable=False),
        sa.Column("replaced", sa.BigInteger(), nullable=False),
        sa.Column("has_values", sa.BigInteger(), nullable=False),
        sa.Column("suspect", sa.BigInteger(), nullable=False),
        sa.Column("silent", sa.BigInteger(), nullable=False),
        sa.Column("slow", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("grain", "bucket", "key", name=op.f("call_counts_pkey")),
    )
    op.create_index(op.f("call_counts_by_tool_grain_bucket"), "call_counts", ["tool", "grain", "bucket"], unique=False)
    op.create_table(
        "calls",
        sa.Column("trace_id", sa.Text(collation="C"), nullable=False),
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("time", sa.DateTime(timezone=True), nullable=False),
        sa.Column("service", sa.Text(collation="C"), nullable=False),
        sa.Column("tool", sa.Text(collation="C"), nullable=False),
        sa.Column("span_id", sa.Text(collation="C"), nullable=False),
        sa.Column("call_id", sa.Text(collation="C"), nullable=True),
        sa.Column("conversation", sa.Text(collation="C"), nullable=True),
        sa.Column("environment", sa.Text(collation="C"), nullable=False),
        sa.Column("agent", sa.Text(collation="C"), nullable=False),
        sa.Column("model", sa.Text(collation="C"), nullable=True),
        sa.Column("release", sa.Text(collation="C"), nullable=False),
        sa.Column("user_id", sa.Text(collation="C"), nullable=True),
        sa.Column("version", sa.Text(collation="C"), nullable=False),
        sa.Column("arguments", sa.Text(), nullable=True),
        sa.Column("duration_ms", sa.Double(), nullable=True),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("imported", sa.Boolean(), nullable=False),
        sa.Column("gaps", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("outcome", sa.Text(collation="C"), nullable=False),
        sa.Column("accepted", sa.Boolean(), nullable=False),
        sa.Column("errors", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("failure", sa.Text(collation="C"), nullable=True),
        sa.Column("message", sa.Text(), nullable=True),
        sa.Column("suggestion", sa.Text(collation="C"), nullable=True),
        sa.Column("recovery", sa.Text(collation="C"), nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=True),
        sa.Column("replaced_by", sa.Text(collation="C"), nullable=True),
        sa.Column("replacement", sa.Text(collation="C"), nullable=True),
        sa.Column("retry_reason", sa.Text(), nullable=True),
        sa.Column("retry_confidence", sa.Double(), nullable=True),
        sa.Column("wasted_ms", sa.Double(), nullable=True),
        sa.Column("values", sa.Text(), nullable=False),
        sa.Column("tool_group", sa.Text(collation="C"), nullable=False),
        sa.Column("faults", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("suspects", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("has_values", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("trace_id", "id", name=op.f("calls_pkey")),
        info={"shard_key": "trace_id"},
    )
    op.create_index(
        op.f("calls_by_call_id"), "calls", ["call_id"], unique=False, postgresql_where=sa.text("call_id is not null")
    )
    op.create_index(
        op.f("calls_by_conversation"),
        "calls",
        ["conversation"],
        unique=False,
        postgresql_where=sa.text("conversation is not null"),
    )
    op.create_index(op.f("calls_by_time"), "calls", ["time"], unique=False)
    op.create_index(op.f("calls_by_tool_group_time"), "calls", ["tool_group", "time"], unique=False)
    op.create_index("failed_calls", "calls", ["time"], unique=False, postgresql_where=sa.text("outcome <> 'ok'"))
    op.create_index(
        "failed_calls_by_tool",
        "calls",
        ["tool_group", "time"],
        unique=False,
        postgresql_where=sa.text("outcome <> 'ok'"),
    )
    op.create_index(
        "replaced_calls", "calls", ["time"], unique=False, postgresql_where=sa.text("replaced_by is not null")
    )
    op.create_index("suspect_calls", "calls", ["time"], unique=False, postgresql_where=sa.text("suspects <> '{}'"))
    op.create_index(
        "suspect_calls_by_tool",
        "calls",
        ["tool_group", "time"],
        unique=False,
        postgresql_where=sa.text("suspects <> '{}'"),
    )
    op.create_table(
        "counters",
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("labels", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("value", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("name", "labels", name=op.f("counters_pkey")),
    )
    op.create_table(
        "definitions",
        sa.Column("service", sa.Text(collation="C"), nullable=False),
        sa.Column("version", sa.Text(collation="C"), nullable=False),
        sa.Column("tool", sa.Text(collation="C"), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("first_received_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("registered_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("service", "version", name=op.f("definitions_pkey")),
    )
    op.create_index(op.f("definitions_by_tool"), "definitions", ["tool"], unique=False)
    op.create_table(
        "disk_samples",
        sa.Column("time", sa.DateTime(timezone=True), nullable=False),
        sa.Column("bytes", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("time", name=op.f("disk_samples_pkey")),
    )
    op.create_table(
        "erasures",
        sa.Column("digest", sa.Text(collation="C"), nullable=False),
        sa.Column("erased_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("erasures_pkey")),
    )
    op.create_table(
        "error_counts",
        sa.Column("grain", sa.Integer(), nullable=False),
        sa.Column("bucket", sa.DateTime(timezone=True), nullable=False),
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("service", sa.Text(collation="C"), nullable=False),
        sa.Column("environment", sa.Text(collation="C"), nullable=False),
        sa.Column("model", sa.Text(collation="C"), nullable=False),
        sa.Column("release", sa.Text(collation="C"), nullable=False),
        sa.Column("tool", sa.Text(collation="C"), nullable=False),
        sa.Column("version", sa.Text(collation="C"), nullable=False),
        sa.Column("imported", sa.Boolean(), nullable=False),
        sa.Column("parameter", sa.Text(collation="C"), nullable=False),
        sa.Column("rule", sa.Text(collation="C"), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("accepted", sa.BigInteger(), nullable=False),
        sa.Column("fixed", sa.BigInteger(), nullable=False),
        sa.Column("gave_up", sa.BigInteger(), nullable=False),
        sa.Column("looped", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("grain", "bucket", "key", name=op.f("error_counts_pkey")),
    )
    op.create_index(
        op.f("error_counts_by_tool_grain_bucket"), "error_counts", ["tool", "grain", "bucket"], unique=False
    )
    op.create_table(
        "expected_pairs",
        sa.Column("service", sa.Text(collation="C"), nullable=False),
        sa.Column("tool", sa.Text(collation="C"), nullable=False),
        sa.Column("replacement", sa.Text(collation="C"), nullable=False),
        sa.PrimaryKeyConstraint("service", "tool", "replacement", name=op.f("expected_pairs_pkey")),
    )
    op.create_table(
        "facts",
        sa.Column("trace_id", sa.Text(collation="C"), nullable=False),
        sa.Column("digest", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("received_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("trace_id", "digest", name=op.f("facts_pkey")),
        info={"shard_key": "trace_id"},
    )
    op.create_table(
        "inspections",
        sa.Column("service", sa.Text(collation="C"), nullable=False),
        sa.Column("tool", sa.Text(collation="C"), nullable=False),
        sa.Column("version", sa.Text(collation="C"), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("inspected_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("service", "tool", name=op.f("inspections_pkey")),
    )
    op.create_table(
        "invitations",
        sa.Column("digest", sa.Text(collation="C"), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("invitations_pkey")),
    )
    op.create_table(
        "jobs",
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("ran_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("jobs_pkey")),
    )
    op.create_table(
        "latency_counts",
        sa.Column("grain", sa.Integer(), nullable=False),
        sa.Column("bucket", sa.DateTime(timezone=True), nullable=False),
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("service", sa.Text(collation="C"), nullable=False),
        sa.Column("environment", sa.Text(collation="C"), nullable=False),
        sa.Column("model", sa.Text(collation="C"), nullable=False),
        sa.Column("release", sa.Text(collation="C"), nullable=False),
        sa.Column("tool", sa.Text(collation="C"), nullable=False),
        sa.Column("version", sa.Text(collation="C"), nullable=False),
        sa.Column("imported", sa.Boolean(), nullable=False),
        sa.Column("band", sa.Integer(), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("grain", "bucket", "key", name=op.f("latency_counts_pkey")),
    )
    op.create_index(
        op.f("latency_counts_by_tool_grain_bucket"), "latency_counts", ["tool", "grain", "bucket"], unique=False
    )
    op.create_table(
        "links",
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("offered", sa.Boolean(), nullable=False),
        sa.Column("time_ns", sa.BigInteger(), nullable=False),
        sa.Column("trace_id", sa.Text(collation="C"), nullable=False),
        sa.PrimaryKeyConstraint("key", "offered", "time_ns", "trace_id", name=op.f("links_pkey")),
        info={"shard_key": "key"},
    )
    op.create_table(
        "mask_keys",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("mask_keys_pkey")),
    )
    op.create_table(
        "metric_series",
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("labels", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.PrimaryKeyConstraint("name", "labels", name=op.f("metric_series_pkey")),
    )
    op.create_table(
        "queue",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("trace_id", sa.Text(collation="C"), nullable=False),
        sa.Column("queued_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("new_facts", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("queue_pkey")),
    )
    op.create_index(op.f("queue_by_trace_id"), "queue", ["trace_id"], unique=False)
    op.create_table(
        "reports",
        sa.Column("week", sa.Text(collation="C"), nullable=False),
        sa.Column("service", sa.Text(collation="C"), nullable=False),
        sa.Column("made_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("headline", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("send_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("delivery", sa.Text(), server_default="{}", nullable=False),
        sa.PrimaryKeyConstraint("week", "service", name=op.f("reports_pkey")),
    )
    op.create_table(
        "retry_counts",
        sa.Column("grain", sa.Integer(), nullable=False),
        sa.Column("bucket", sa.DateTime(timezone=True), nullable=False),
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("service", sa.Text(collation="C"), nullable=False),
        sa.Column("environment", sa.Text(collation="C"), nullable=False),
        sa.Column("model", sa.Text(collation="C"), nullable=False),
        sa.Column("release", sa.Text(collation="C"), nullable=False),
        sa.Column("tool", sa.Text(collation="C"), nullable=False),
        sa.Column("version", sa.Text(collation="C"), nullable=False),
        sa.Column("imported", sa.Boolean(), nullable=False),
        sa.Column("replacement", sa.Text(collation="C"), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("wasted_ms", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("grain", "bucket", "key", name=op.f("retry_counts_pkey")),
    )
    op.create_index(
        op.f("retry_counts_by_tool_grain_bucket"), "retry_counts", ["tool", "grain", "bucket"], unique=False
    )
    op.create_table(
        "review_items",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("queue", sa.Text(collation="C"), nullable=False),
        sa.Column("trace_id", sa.Text(collation="C"), nullable=False),
        sa.Column("call", sa.Text(collation="C"), nullable=False),
        sa.Column("time", sa.DateTime(timezone=True), nullable=False),
        sa.Column("received_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("service", sa.Text(collation="C"), nullable=False),
        sa.Column("environment", sa.Text(collation="C"), nullable=False),
        sa.Column("model", sa.Text(collation="C"), nullable=False),
        sa.Column("tool", sa.Text(collation="C"), nullable=False),
        sa.Column("conversation", sa.Text(collation="C"), nullable=True),
        sa.Column("flagged", sa.Boolean(), nullable=False),
        sa.Column("replacement", sa.Text(collation="C"), nullable=True),
        sa.Column("parameters", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("snapshot", sa.LargeBinary(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("picked_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("wanted", sa.Integer(), nullable=False),
        sa.Column("open", sa.Boolean(), server_default=sa.text("true"), nullable=False),
        sa.Column("disputed", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("labelled_by", postgresql.ARRAY(sa.Text()), server_default="{}", nullable=False),
        sa.Column("skipped_by", postgresql.ARRAY(sa.Text()), server_default="{}", nullable=False),
        sa.Column("held_by", sa.Text(collation="C"), nullable=True),
        sa.Column("held_until", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("review_items_pkey")),
        sa.UniqueConstraint("trace_id", "call", "queue", name=op.f("review_items_unique_trace_id_call_queue")),
    )
    op.create_index(
        "review_items_held", "review_items", ["held_by"], unique=False, postgresql_where=sa.text("held_by is not null")
    )
    op.create_index("review_items_open", "review_items", ["queue"], unique=False, postgresql_where=sa.text("open"))
    op.create_index(
        "review_items_with_text",
        "review_items",
        ["created_at"],
        unique=False,
        postgresql_where=sa.text("snapshot is not null"),
    )
    op.create_table(
        "review_samples",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("queue", sa.Text(collation="C"), nullable=False),
        sa.Column("unit", sa.Text(collation="C"), nullable=False),
        sa.Column("origin", sa.Text(collation="C"), nullable=False),
        sa.Column("week", sa.Text(collation="C"), nullable=True),
        sa.Column("scope", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("seed", sa.BigInteger(), nullable=False),
        sa.Column("drawn_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("arrived_before", sa.DateTime(timezone=True), nullable=False),
        sa.Column("chances", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("even_chance", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("review_samples_pkey")),
        sa.UniqueConstraint("queue", "week", name=op.f("review_samples_unique_queue_week")),
    )
    op.create_table(
        "sign_in_attempts",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("name_digest", sa.Text(collation="C"), nullable=False),
        sa.Column("address", sa.Text(collation="C"), nullable=False),
        sa.Column("time", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("sign_in_attempts_pkey")),
    )
    op.create_table(
        "suspect_counts",
        sa.Column("grain", sa.Integer(), nullable=False),
        sa.Column("bucket", sa.DateTime(timezone=True), nullable=False),
        sa.Column("key", sa.Uuid(), nullable=False),
        sa.Column("service", sa.Text(collation="C"), nullable=False),
        sa.Column("environment", sa.Text(collation="C"), nullable=False),
        sa.Column("model", sa.Text(collation="C"), nullable=False),
        sa.Column("release", sa.Text(collation="C"), nullable=False),
        sa.Column("tool", sa.Text(collation="C"), nullable=False),
        sa.Column("version", sa.Text(collation="C"), nullable=False),
        sa.Column("imported", sa.Boolean(), nullable=False),
        sa.Column("parameter", sa.Text(collation="C"), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("grain", "bucket", "key", name=op.f("suspect_counts_pkey")),
    )
    op.create_index(
        op.f("suspect_counts_by_tool_grain_bucket"), "suspect_counts", ["tool", "grain", "bucket"], unique=False
    )
    op.create_table(
        "tokens",
        sa.Column("digest", sa.Text(collation="C"), nullable=False),
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("role", sa.Text(collation="C"), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("revoked_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("digest", name=op.f("tokens_pkey")),
    )
    op.create_index("live_tokens", "tokens", ["name"], unique=True, postgresql_where=sa.text("revoked_at is null"))
    op.create_table(
        "toolsets",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("versions", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("toolsets_pkey")),
    )
    op.create_table(
        "traces",
        sa.Column("trace_id", sa.Text(collation="C"), nullable=False),
        sa.Column("conversation", sa.Text(collation="C"), nullable=True),
        sa.Column("user_id", sa.Text(collation="C"), nullable=True),
        sa.Column("received_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expired", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("continued_in", sa.Text(collation="C"), nullable=True),
        sa.Column("body", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("trace_id", name=op.f("traces_pkey")),
        info={"shard_key": "trace_id"},
    )
    op.create_index(
        op.f("traces_by_conversation"),
        "traces",
        ["conversation"],
        unique=False,
        postgresql_where=sa.text("conversation is not null"),
    )
    op.create_index(
        op.f("traces_by_user_id"), "traces", ["user_id"], unique=False, postgresql_where=sa.text("user_id is not null")
    )
    op.create_index(
        "traces_with_content", "traces", ["received_at"], unique=False, postgresql_where=sa.text("not expired")
    )
    op.create_table(
        "alert_deliveries",
        sa.Column("alert_id", sa.BigInteger(), nullable=False),
        sa.Column("channel", sa.Text(collation="C"), nullable=False),
        sa.Column("event", sa.Text(collation="C"), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("sent_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("tried_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("failures", sa.Integer(), server_default="0", nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("incident", sa.Text(collation="C"), nullable=True),
        sa.ForeignKeyConstraint(
            ["alert_id"], ["alerts.id"], name=op.f("alert_deliveries_alert_id_fkey"), ondelete="cascade"
        ),
        sa.PrimaryKeyConstraint("alert_id", "channel", "event", name=op.f("alert_deliveries_pkey")),
    )
    op.create_index(
        op.f("alert_deliveries_by_channel_tried_at"), "alert_deliveries", ["channel", "tried_at"], unique=False
    )
    op.create_index(
        "due_deliveries", "alert_deliveries", ["channel"], unique=False, postgresql_where=sa.text("due_at is not null")
    )
    op.create_table(
        "review_draws",
        sa.Column("sample", sa.BigInteger(), nullable=False),
        sa.Column("item", sa.BigInteger(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("cluster", sa.Integer(), nullable=False),
        sa.Column("chance", sa.Double(), nullable=False),
        sa.Column("served_under", postgresql.JSONB(none_as_null=True, astext_type=sa.Text()), nullable=True),
        sa.ForeignKeyConstraint(["item"], ["review_items.id"], name=op.f("review_draws_item_fkey"), ondelete="cascade"),
        sa.ForeignKeyConstraint(["sample"], ["review_samples.id"], name=op.f("review_draws_sample_fkey")),
        sa.PrimaryKeyConstraint("sample", "item", name=op.f("review_draws_pkey")),
    )
    op.create_index(op.f("review_draws_by_item"), "review_draws", ["item"], unique=False)
    op.create_table(
        "review_labels",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("item", sa.BigInteger(), nullable=False),
        sa.Column("token", sa.Text(collation="C"), nullable=True),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(collation="C"), nullable=False),
        sa.Column("settles", sa.Boolean(), nullable=False),
        sa.Column("stands", sa.Boolean(), nullable=False),
        sa.Column("rows", postgresql.ARRAY(sa.Integer()), nullable=False),
        sa.Column("right_values", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["item"], ["review_items.id"], name=op.f("review_labels_item_fkey"), ondelete="cascade"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("review_labels_pkey")),
        sa.UniqueConstraint("token", name=op.f("review_labels_unique_token")),
    )
    op.create_index(op.f("review_labels_by_item"), "review_labels", ["item"], unique=False)
    op.create_table(
        "sign_ins",
        sa.Column("digest", sa.Text(collation="C"), nullable=False),
        sa.Column("account", sa.Text(collation="C"), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["account"], ["accounts.name"], name=op.f("sign_ins_account_fkey"), ondelete="cascade"),
        sa.PrimaryKeyConstraint("digest", name=op.f("sign_ins_pkey")),
    )
