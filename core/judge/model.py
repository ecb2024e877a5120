"""What the judge is asked about, and what it answers."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from ..model import Call, Definition, Trace

Question = Literal["call", "retry"]  # is the call a mistake; was it a wrong tool that the next call replaced
Ruling = Literal["right", "wrong", "unclear"]


class Case(NamedTuple):
    """One question about one call, with the masked records that bear on it."""

    question: Question
    call: Call
    trace: Trace
    definitions: Mapping[str, Definition]  # by version
    guidance: Sequence[str] = ()

    @property
    def definition(self) -> Definition | None:
        return self.definitions.get(self.call.version)

    @property
    def replacement(self) -> Call | None:
        """The call that replaced this one, if it is in the same trace."""
        return next((call for call in self.trace.calls if call.id == self.call.replaced_by), None)
