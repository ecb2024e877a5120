"""The steps of a trace, and the words said around its calls."""

from bisect import bisect_left

from ..model import Call, Trace
from .similarity import content_words

_LONGEST_REQUEST = 2000
_LONGEST_REMARK = 400
_MOST_REMARKS = 20


def steps_of(trace: Trace) -> list[list[Call]]:
    """Group the calls that the model made together, in order."""
    steps: list[list[Call]] = []
    for call in trace.calls:
        if steps and steps[-1][0].step == call.step:
            steps[-1].append(call)
        else:
            steps.append([call])
    return steps


class Talk:
    """The words around the calls of a trace."""

    def __init__(self, trace: Trace) -> None:
        self.messages = trace.messages
        self.user_turns = [at for at, message in enumerate(trace.messages) if message.role == "user"]
        self._words: dict[int, frozenset[str]] = {}

    def turn_of(self, call: Call) -> int:
        """Count the times that the user had spoken before the call."""
        return bisect_left(self.user_turns, call.position)

    def request(self, call: Call) -> str:
        """Return what the user last said before the call, in lower case."""
        turn = self.turn_of(call)
        if turn == 0:
            return ""
        message = self.messages[self.user_turns[turn - 1]]
        return message.text[:_LONGEST_REQUEST].lower()

    def request_words(self, call: Call) -> frozenset[str]:
        """Return the stems of what the user last said before the call."""
        if (turn := self.turn_of(call)) not in self._words:
            self._words[turn] = content_words(self.request(call))
        return self._words[turn]

    def remark(self, first: Call, second: Call) -> str:
        """Return what the assistant said between the two calls, in lower case."""
        between = self.messages[max(first.position, second.position - _MOST_REMARKS) : second.position]
        return " ".join(message.text[:_LONGEST_REMARK] for message in between if message.role == "assistant").lower()
