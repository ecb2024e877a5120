import os
import socket
from types import SimpleNamespace

import pytest

from benchmarks.stand_in_model import stand_in_model
from tests.judge.traffic import answer
from tests.support.databases import CITUS_VARIABLE, SERVER_VARIABLE
from toolwatch.core.access.actor import Actor
from toolwatch.core.llm import faults

PROVIDERS_VARIABLES = ("AWS_", "AZURE_", "ANTHROPIC_", "OPENAI_", "GOOGLE_", "GEMINI_")


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    """No SDK may look for credentials, and a test fails if one tries to reach any other host."""
    for name in [name for name in os.environ if name.startswith(PROVIDERS_VARIABLES) or "proxy" in name.lower()]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    others = []

    def fenced(function, host_of):
        def call(*arguments, **options):
            if (host := host_of(*arguments)) not in ("127.0.0.1", b"127.0.0.1"):
                others.append(host)
                raise ConnectionRefusedError("tests reach only their own stand-ins")
            return function(*arguments, **options)

        return call

    if not (os.environ.get(SERVER_VARIABLE) or os.environ.get(CITUS_VARIABLE)):  # which has a name to look up
        monkeypatch.setattr(socket, "getaddrinfo", fenced(socket.getaddrinfo, lambda host, *_: host))
    monkeypatch.setattr(socket.socket, "connect", fenced(socket.socket.connect, lambda _, address: address[0]))
    yield
    assert others == []


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses between attempts, which are noted and not made."""
    noted = []
    monkeypatch.setattr(faults, "sleep", noted.append)
    return noted


@pytest.fixture
def model():
    """A stand-in. Set its `reply` to a function of the request."""
    model = SimpleNamespace(reply=lambda request: answer())
    with stand_in_model(lambda request: model.reply(request)) as running:
        model.url, model.requests = running
        yield model


@pytest.fixture
def settings(settings, model):
    return settings.model_copy(update={"judge_model": "small", "judge_url": f"{model.url}/v1"})


@pytest.fixture
def actor(engine, settings):
    """Makes an actor. Keywords change settings."""
    return lambda role="admin", **changes: Actor(engine, settings.model_copy(update=changes), "ada", role)
