"""Turns of conversations, for tests of scores."""

from tests.support.telemetry import execution, new_trace


def turn(conversation=None, user=None, tool="refund", **fields):
    """A trace with one call."""
    labels = {"gen_ai.conversation.id": conversation, "user.id": user}
    return execution(new_trace(), tool, {"order": 7}, more=labels, **fields)
