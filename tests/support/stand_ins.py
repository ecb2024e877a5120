"""Stand-ins for the services that get notifications, and a fence that keeps Apprise from reaching any other."""

import email
import email.policy
import smtplib
import threading
import time
from contextlib import contextmanager
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

import requests


def reach_only_stand_ins(monkeypatch):
    """Apprise sends through `requests` and `smtplib`. Have both refuse any host but 127.0.0.1, and use no proxy."""
    send, connect = requests.adapters.HTTPAdapter.send, smtplib.SMTP.connect

    def send_to_loopback(adapter, request, **options):
        if urlsplit(request.url).hostname != "127.0.0.1":
            raise requests.ConnectionError("tests reach only their own stand-ins")
        return send(adapter, request, **options | {"proxies": {}})

    def connect_to_loopback(client, host, *arguments):
        if host != "127.0.0.1":
            raise ConnectionRefusedError("tests reach only their own stand-ins")
        return connect(client, host, *arguments)

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", send_to_loopback)
    monkeypatch.setattr(smtplib.SMTP, "connect", connect_to_loopback)


@contextmanager
def standing_in(server):
    """Run a socket server in a thread. It lists what it accepts in `taken`, and answers after `delay` seconds."""
    with server:
        server.taken, server.delay, server.address = [], 0, f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _SmtpSession(StreamRequestHandler):
    def handle(self):
        self.reply("220 ready")
        for line in self.rfile:
            command = line.upper()
            if command.startswith(b"QUIT"):
                return self.reply("221 bye")
            if command.startswith(b"DATA"):
                self.take_message()
            elif command.startswith(b"RCPT") and b"NOBODY@" in command:
                self.reply("550 no such user")
            else:
                self.reply("250 ok")
        return None

    def take_message(self):
        self.reply("354 go on")
        lines = list(iter(self.rfile.readline, b".\r\n"))
        if max(map(len, lines)) > 1000:  # RFC 5321, 4.5.3.1.6
            return self.reply("500 line too long")
        self.server.taken.append(email.message_from_bytes(b"".join(lines), policy=email.policy.default))
        time.sleep(self.server.delay)
        return self.reply("250 queued")

    def reply(self, line):
        self.wfile.write(f"{line}\r\n".encode())


def mail_server():
    """An SMTP server that takes mail for anyone but `nobody`."""
    return standing_in(ThreadingTCPServer(("127.0.0.1", 0), _SmtpSession))
