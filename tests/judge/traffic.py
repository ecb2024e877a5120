"""Answers, and ways to run the judge."""

import json

from sqlalchemy import select

from toolwatch.core.filters import Filter
from toolwatch.core.judge import service
from toolwatch.core.judge.tables import verdicts


def answer(verdict="right", kind=None, parameter=None, confidence=0.9, reason="As asked.", **more):
    fields = {"verdict": verdict, "kind": kind, "parameter": parameter, "confidence": confidence, "reason": reason}
    return json.dumps(fields | more)


def judge_all(actor, limit=None, **where):
    outcomes = []
    service.judge_calls(actor, Filter(**where), limit, outcomes.append)
    return outcomes


def rows(engine):
    with engine.connect() as connection:
        return connection.execute(select(verdicts)).all()
