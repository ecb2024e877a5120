"""What the model could see when it made a call."""

from datetime import date
from functools import cached_property

from ...model import MASK_PREFIX, Call, DateOrder, Trace
from .arguments import Argument, arguments_of
from .language import is_english
from .lines import MOST_PARSED, MOST_SEARCHED, Line
from .replies import accepts
from .today import possible_todays
from .words import find_phrase

# These bounds keep the cost of a call the same however long the conversation is.
_MOST_MESSAGES = 120
_MOST_CHARACTERS = 500_000
_MOST_NEIGHBOURS = 10

_REDACTED = "__REDACTED__"


class Conversation:
    """What the calls of one trace share, so that nothing is read twice."""

    def __init__(self, trace: Trace, date_order: DateOrder | None) -> None:
        self.trace = trace
        self.date_order: DateOrder | None = date_order
        self._lines: dict[int, Line] = {}
        self._arguments: dict[int, list[Argument]] = {}

    def line(self, index: int) -> Line:
        line = self._lines.get(index)
        if line is None:
            line = self._lines[index] = Line(index, self.trace.messages[index])
        return line

    def arguments(self, number: int) -> list[Argument]:
        if number not in self._arguments:
            self._arguments[number] = arguments_of(self.trace.calls[number])
        return self._arguments[number]


class Scene:
    def __init__(self, conversation: Conversation, number: int) -> None:
        self.conversation = conversation
        self.call: Call = conversation.trace.calls[number]
        self.arguments = conversation.arguments(number)
        self._number = number
        self._messages = conversation.trace.messages
        self._position = min(self.call.position, len(self._messages))
        self.lines, self._out_of_sight = self._look_back()  # newest first
        self.request = next((line for line in self.lines if line.role == "user"), None)
        self.asked_at = self.request.index if self.request else -1

    def _look_back(self) -> tuple[list[Line], bool]:
        lines: list[Line] = []
        messages, line_at, room = self._messages, self.conversation.line, _MOST_CHARACTERS
        index = self._position
        while index and room > 0 and self._position - index < _MOST_MESSAGES:
            index -= 1
            message = messages[index]
            if message.role != "call" and message.text:
                lines.append(line_at(index))
                room -= min(len(message.text), MOST_SEARCHED)
        # The opening sets the task, and stays in sight.
        lines += [line_at(at) for at in (2, 1, 0) if at < index and messages[at].role in ("system", "user")]
        return lines, index > 0

    @property
    def has_request(self) -> bool:
        return self.request is not None and self.request.text != _REDACTED

    @cached_property
    def whole(self) -> bool:
        """Whether everything that the model saw was read here."""
        if self._out_of_sight or not self.conversation.trace.whole:
            return False
        return not any(
            len(line.text) > (MOST_PARSED if line.role == "user" else MOST_SEARCHED) or _REDACTED in line.text
            for line in self.lines
        )

    @cached_property
    def masked(self) -> bool:
        return any(MASK_PREFIX in line.text for line in self.lines)

    @cached_property
    def user_lines(self) -> list[Line]:
        return [line for line in self.lines if line.role == "user"]

    @cached_property
    def spoken(self) -> list[Line]:
        """The latest of what the user wrote, and of what the assistant wrote and the user has answered."""
        return [line for line in self.lines if line.role in ("user", "assistant") and line.index <= self.asked_at][:30]

    @cached_property
    def english(self) -> bool:
        return is_english(self.user_lines[:6])

    @cached_property
    def todays(self) -> list[date]:
        """Empty where the day of the conversation is unknown."""
        return possible_todays(self.lines, self.call.time) if self.conversation.trace.dated else []

    @cached_property
    def research(self) -> list[Line]:
        """The results since the user last spoke, from which the model may have worked a value out."""
        return [line for line in self.lines if line.role == "result" and line.index > self.asked_at]

    @cached_property
    def peers(self) -> list[Argument]:
        """The arguments of every call that serves the same request. Between them they use up what the user said."""
        calls, messages = self.conversation.trace.calls, self._messages
        ahead = range(self._position, min(len(messages), self._position + _MOST_MESSAGES))
        next_request = next((index for index in ahead if messages[index].role == "user"), ahead.stop + 1)
        near = range(max(0, self._number - _MOST_NEIGHBOURS), min(len(calls), self._number + _MOST_NEIGHBOURS + 1))
        return self.arguments + [
            argument
            for number in near
            if number != self._number and calls[number].ran and self.asked_at < calls[number].position < next_request
            for argument in self.conversation.arguments(number)[:_MOST_NEIGHBOURS]
        ]

    def binds(self, line: Line) -> bool:
        """Whether the line says what the user wants: their own words, or a proposal that they agreed to."""
        if line.role != "assistant":
            return line.role == "user"
        reply = self.reply_to(line)
        return reply is not None and accepts(reply, line)

    def reply_to(self, line: Line) -> Line | None:
        """The user's answer to what the assistant said."""
        after = line.index + 1
        answered = line.role == "assistant" and after < self._position and self._messages[after].role == "user"
        return self.conversation.line(after) if answered else None

    def question_before(self, line: Line) -> str:
        """What the assistant had just asked, folded."""
        if line.role != "user" or not line.index or self._messages[line.index - 1].role != "assistant":
            return ""
        return self.conversation.line(line.index - 1).folded[-300:]

    def echoes(self, result: Line, text: str) -> bool:
        """Whether a result only repeats what the model had sent, which makes it no source."""
        for message in reversed(self._messages[max(0, result.index - _MOST_NEIGHBOURS) : result.index]):
            if message.role == "call" and message.call == result.message.call:
                return find_phrase(message.text[:MOST_PARSED].lower(), text) >= 0
        return False
