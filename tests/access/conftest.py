from contextlib import ExitStack

import httpx
import pytest

from tests.support.servers import serving
from toolwatch.dashboard.server import create_app


@pytest.fixture
def client(dashboard):
    with httpx.Client(base_url=dashboard, timeout=60) as client:
        yield client


@pytest.fixture
def client_with(settings, engine):
    """A client of a dashboard with other settings. Whatever they say, it listens on loopback."""
    with ExitStack() as stack:

        def start(with_collector=False, **changes):
            app = create_app(settings.model_copy(update=changes), engine, with_collector=with_collector)
            url = stack.enter_context(serving(app))
            return stack.enter_context(httpx.Client(base_url=url, timeout=60))

        yield start
