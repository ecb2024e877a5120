import pytest

from tests.support.issues import Desk


@pytest.fixture
def desk(engine, settings):
    return Desk(engine, settings)
