import pytest

from tests.support.telemetry import Pipeline


@pytest.fixture
def pipeline(engine, settings):
    return Pipeline(engine, settings)
