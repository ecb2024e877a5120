import random
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from tests.support.calls import make_trace, store
from tests.support.servers import serving
from toolwatch.core.db.engine import engine_for
from toolwatch.core.model import ArgumentError, Value
from toolwatch.core.settings import Settings
from toolwatch.dashboard.server import create_app

SECRET = "4 Privet Drive"


def _varied_trace(chance, now):
    fields = {
        "time": now - timedelta(hours=chance.randrange(1, 100)),  # many share a time
        "service": chance.choice(["shop", "clinic"]),
        "tool": chance.choice(["book", "search"]),
        "model": chance.choice(["small", "large", None]),
        "arguments": f'{{"address": "{SECRET}"}}',
        "duration_ms": chance.uniform(1, 1000),
        "user_id": SECRET,
    }
    broken = [
        ArgumentError("date", "format", f"{SECRET} is no date", f'"{SECRET}"'),
        ArgumentError("date", "maxLength", f"{SECRET} is too long", f'"{SECRET}"'),
        ArgumentError(SECRET, "additionalProperties", "not allowed", "1", declared=False),
    ]
    endings = [
        {},
        {},
        {"outcome": "invalid", "errors": chance.sample(broken, 2), "message": SECRET, "recovery": "fixed"},
        {"outcome": "invalid", "errors": broken[:1], "accepted": True},
        {"outcome": "error", "failure": "timeout", "message": SECRET},
        {"outcome": "unknown_tool", "tool": "boook", "suggestion": "book"},
        {"replaced_by": "0" * 40, "replacement": "find", "retry_reason": SECRET, "wasted_ms": 100},
        {"values": [Value("address", SECRET, "mismatch", SECRET, SECRET, "user", (0, 0, 5), "tool", SECRET)]},
    ]
    return make_trace(SECRET, **fields | chance.choice(endings))


@pytest.fixture(scope="session")
def varied(new_database):
    """A client of one dashboard on calls of every kind, which tests only read. Each text in them holds `secret`."""
    settings = Settings(database_url=new_database(), trace_url="https://tracer.example/{trace_id}")
    engine = engine_for(settings.database_url)
    chance, now = random.Random(3), datetime.now(UTC)
    calls = store(engine, (_varied_trace(chance, now) for _ in range(300)))
    with (
        serving(create_app(settings, engine)) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
    ):
        client.calls, client.engine, client.settings, client.secret = calls, engine, settings, SECRET
        yield client
    engine.dispose()
