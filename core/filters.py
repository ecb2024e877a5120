"""The one filter that pages, the API, commands, alerts and reports share."""

from datetime import datetime

from msgspec import Struct

from .model import Failure, Outcome, Recovery


class Filter(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Which calls. A field left as None does not narrow."""

    start: datetime | None = None
    end: datetime | None = None  # exclusive

    # Every rollup has these.
    service: str | None = None
    environment: str | None = None
    model: str | None = None
    release: str | None = None
    tool: str | None = None  # invented names are found under `UNKNOWN_TOOL`
    version: str | None = None
    imported: bool | None = None

    # Some rollups have these.
    parameter: str | None = None  # of a validation error
    rule: str | None = None
    suspect_parameter: str | None = None
    replacement: str | None = None

    # Only the calls have these.
    outcome: Outcome | None = None
    failure: Failure | None = None
    recovery: Recovery | None = None
    accepted: bool | None = None
    replaced: bool | None = None
    suspect: bool | None = None
    agent: str | None = None
    user: str | None = None
    conversation: str | None = None
    text: str | None = None  # in the arguments or the failure's message, whatever the case
