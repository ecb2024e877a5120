import io
import json

import pytest

from toolwatch.collector.files.importer import Importer
from toolwatch.core.calls.scores import scores_of_calls
from toolwatch.core.scores.model import checked_score
from toolwatch.core.scores.recording import record_scores


@pytest.fixture
def record(engine):
    def record(name, value, **target):
        with engine.begin() as connection:
            return record_scores(connection, [checked_score(name, value, **target)])

    return record


@pytest.fixture
def shown(pipeline):
    """The scores of every call, oldest first."""

    def shown():
        calls = pipeline.calls()
        with pipeline.engine.connect() as connection:
            return list(scores_of_calls(connection, calls).values())

    return shown


@pytest.fixture
def import_documents(engine, settings):
    """Import, and return the causes of the faults."""

    def run(*documents, service=None):
        file = io.BufferedReader(io.BytesIO("\n".join(map(json.dumps, documents)).encode()))
        return [fault.cause for fault in Importer(engine, settings, service).read(file) if fault]

    return run
