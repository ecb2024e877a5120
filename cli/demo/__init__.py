"""Four weeks in the life of four made-up agents, sent as ordinary OpenTelemetry."""

from .traffic import send_history

__all__ = ["send_history"]
