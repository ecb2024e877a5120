"""Give calls flags, and count them by kind and parameter. Each suspect value becomes a flag."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0002"
down_revision = "0001"

_NAME = sa.Text(collation="C")
_KIND_OF_VERDICT = {"mismatch": "wrong_value", "ambiguous": "ambiguous", "unsupported": "invented"}
_BATCH = 2000

_SUSPECT_CALLS = """
    select trace_id, id, "values" from calls
    where suspects <> '{}' and (trace_id, id) > (:trace_id, :id) order by trace_id, id limit :most
"""
_SET_FLAGS = "update calls set flags = :flags, flag_keys = cast(:keys as jsonb) where trace_id = :trace_id and id = :id"
_COUNT_FLAGS = """
    insert into flag_counts
    select grain, bucket,
        cast(md5(cast(row(service, environment, model, release, tool, version, imported, kind, parameter, basis)
            as text)) as uuid),
        service, environment, model, release, tool, version, imported, kind, parameter, basis,
        count(*), count(*) filter (where first_of_kind), count(*) filter (where first_of_parameter)
    from (
        select grain, date_bin(grain * interval '1 second', time, timestamptz '2001-01-01 00:00+00') as bucket,
            service, environment, coalesce(model, '') as model, release, tool_group as tool, version, imported,
            flag ->> 0 as kind, flag ->> 1 as parameter, flag ->> 4 as basis,
            cast(flag ->> 2 as boolean) as first_of_kind, cast(flag ->> 3 as boolean) as first_of_parameter
        from calls, jsonb_array_elements(flag_keys) as flag, unnest(array[300, 3600, 86400]) as grain
        where flag_keys <> '[]'
    ) as flags
    group by grain, bucket, service, environment, model, release, tool, version, imported, kind, parameter, basis
"""


def _flags_of(values: list[dict[str, Any]]) -> list[dict[str, Any]]:
    flags: dict[tuple[str, str], dict[str, Any]] = {}
    for value in values:
        if value["verdict"] in _KIND_OF_VERDICT:
            by = value.get("changed_by") or "model"
            flag = {
                "kind": "changed_value" if by == "tool" else _KIND_OF_VERDICT[value["verdict"]],
                "parameter": value["parameter"],
                "by": by,
                "reason": value.get("reason", ""),
                "places": [value["place"]] if value.get("place") else [],
                "declared": value.get("declared", True) and value["parameter"] != "",
            }
            flags.setdefault((value["parameter"], by), flag)
    return list(flags.values())


def _keys_of(flags: list[dict[str, Any]]) -> list[list[Any]]:
    pairs = {(flag["kind"], flag["parameter"] if flag["declared"] else "(undeclared)") for flag in flags}
    keys: list[list[Any]] = []
    for kind, parameter in sorted(pairs):
        first_of_kind = all(key[0] != kind for key in keys)
        first_of_parameter = all(key[1] != parameter for key in keys)
        keys.append([kind, parameter, first_of_kind, first_of_parameter, "rule", None])
    return keys


def _flag_suspect_calls() -> None:
    connection, after = op.get_bind(), {"trace_id": "", "id": ""}
    while rows := connection.execute(sa.text(_SUSPECT_CALLS), {**after, "most": _BATCH}).all():
        changes = []
        for trace_id, call_id, values in rows:
            flags = _flags_of(json.loads(values))
            after = {"trace_id": trace_id, "id": call_id}
            changes.append({**after, "flags": json.dumps(flags), "keys": json.dumps(_keys_of(flags))})
        connection.execute(sa.text(_SET_FLAGS), changes)


def upgrade() -> None:
    op.add_column("calls", sa.Column("flags", sa.Text(), server_default="[]", nullable=False))
    op.add_column("calls", sa.Column("flag_keys", postgresql.JSONB(), server_default="[]", nullable=False))
    _flag_suspect_calls()
    op.drop_index("suspect_calls", "calls")
    op.drop_index("suspect_calls_by_tool", "calls")
    op.drop_column("calls", "suspects")
    flagged = sa.text("flag_keys <> '[]'")
    op.create_index("flagged_calls", "calls", ["time"], postgresql_where=flagged)
    op.create_index("flagged_calls_by_tool", "calls", ["tool_group", "time"], postgresql_where=flagged)

    op.add_column("call_counts", sa.Column("flagged", sa.BigInteger(), server_default="0", nullable=False))
    op.execute("update call_counts set flagged = suspect where suspect <> 0")
    op.alter_column("call_counts", "flagged", server_default=None)

    op.drop_table("suspect_counts")
    op.create_table(
        "flag_counts",
        sa.Column("grain", sa.Integer(), nullable=False),
        sa.Column("bucket", sa.DateTime(timezone=True), nullable=False),
        sa.Column("key", sa.Uuid(), nullable=False),
        *(sa.Column(name, _NAME, nullable=False) for name in ("service", "environment", "model", "release")),
        *(sa.Column(name, _NAME, nullable=False) for name in ("tool", "version")),
        sa.Column("imported", sa.Boolean(), nullable=False),
        *(sa.Column(name, _NAME, nullable=False) for name in ("kind", "parameter", "basis")),
        *(
            sa.Column(name, sa.BigInteger(), nullable=False)
            for name in ("calls", "calls_of_kind", "calls_of_parameter")
        ),
        sa.PrimaryKeyConstraint("grain", "bucket", "key", name=op.f("flag_counts_pkey")),
    )
    op.create_index(op.f("flag_counts_by_tool_grain_bucket"), "flag_counts", ["tool", "grain", "bucket"])
    op.execute(_COUNT_FLAGS)
