"""Traffic on a clock that the test turns, and a server that takes notifications."""

import json
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.calls import make_trace, store
from tests.support.stand_ins import standing_in
from toolwatch.core.alerts.delivery import deliver
from toolwatch.core.alerts.rules import NewSilence
from toolwatch.core.alerts.store import rules, silences
from toolwatch.core.alerts.store.alerts import list_alerts
from toolwatch.core.alerts.watch import check
from toolwatch.core.model import ArgumentError

HOUR, DAY, WEEK = 60, 24 * 60, 7 * 24 * 60
SECRET_VALUE = "AB-12-typed-by-a-customer"


class Timeline:
    """Times are minutes from `zero`."""

    def __init__(self, engine, settings, zero=datetime(2026, 11, 18, 12, tzinfo=UTC)):
        self.engine, self.settings, self.zero = engine, settings, zero

    def at(self, minutes):
        return self.zero + timedelta(minutes=minutes)

    def calls(self, start, end, total, failing=0.0, parameter="code", **fields):
        """Calls spread evenly, and their failures too. Without a parameter they are timeouts."""
        failure = {"outcome": "error", "failure": "timeout"}
        if parameter:
            error = ArgumentError(parameter, "pattern", f"{SECRET_VALUE} does not match", SECRET_VALUE)
            failure = {"outcome": "invalid", "errors": [error], "message": error.message}
        made = []
        for index in range(total):
            fails = int((index + 1) * failing) > int(index * failing)
            when = self.at(start + (end - start) * index / total)
            made.append(make_trace(**{"time": when, "tool": "track", **(failure if fails else {}), **fields}))
        return store(self.engine, made)

    def history(self, failing=0.02, **fields):
        self.calls(-2 * DAY, -2 * DAY + HOUR, 200, failing, **fields)

    def incident(self, **fields):
        self.history(**fields)
        self.calls(-30, 0, 60, 0.6, **fields)

    def save_rule(self, rule_id, rule):
        with self.engine.begin() as connection:
            rules.save_rule(connection, rule_id, rule)

    def delete_rule(self, rule_id):
        with self.engine.begin() as connection:
            rules.delete_rule(connection, rule_id)

    def silence(self, minute, **fields):
        with self.engine.begin() as connection:
            silences.add_silence(connection, NewSilence(**fields), self.at(minute), by="ada")

    def alerts(self, firing=None):
        with self.engine.connect() as connection:
            return list_alerts(connection, firing=firing)

    def check(self, *minutes):
        """Check and deliver at each time, and return what is firing after the last."""
        for minute in minutes:
            check(self.engine, self.settings, self.at(minute))
            deliver(self.engine, self.settings, self.at(minute))
        return self.alerts(firing=True)


def titles(webhook):
    return [message["title"] for message in webhook.taken]


@contextmanager
def inbox(accepts=lambda body: True):
    """A server whose `taken` lists the JSON that it accepted. Set `status` to make it refuse, `delay` to slow it."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers["content-length"]))
            body = json.loads(sent)
            server.requests.append((self.headers, sent))
            server.attempts += 1
            status = server.status if accepts(body) else 400
            if status == 200:
                server.taken.append(body)
            time.sleep(server.delay)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b"ok")

        def log_message(self, *_):
            pass

    with standing_in(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as server:
        server.status, server.attempts, server.requests = 200, 0, []
        yield server
