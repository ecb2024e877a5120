import pytest
from apprise import URLBase

from tests.support.alerts import Timeline, inbox


@pytest.fixture
def timeline(engine, settings):
    return Timeline(engine, settings)


@pytest.fixture
def webhook(settings, monkeypatch):
    monkeypatch.setattr(URLBase, "throttle", lambda *_, **__: None)
    with inbox() as server:
        settings.notify_urls = [f"json://{server.address}/hook-secret"]
        yield server
