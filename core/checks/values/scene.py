"""What the model could see when it made a call."""

from collections.abc import Iterator
from datetime import date

from ...model import MASK_PREFIX, Call, DateOrder
from ..check import Context
from ..history.steps import History, Step
from ..lazy import lazy
from ..text.words import find_phrase
from ..tool_purpose import only_reads
from .arguments import Argument, arguments_of
from .assessments import Quote
from .framing import is_footer, is_framing, own_words
from .language import is_english, is_foreign
from .passages import MOST_PARSED, MOST_SEARCHED, REDACTED, Passage, Passages, TooLong, is_legible, passage_of
from .replies import accepts
from .today import possible_todays

# These bounds keep the cost of a call the same however long the conversation is.
_MOST_MESSAGES = 120
_MOST_CHARACTERS = 500_000
_MOST_NEIGHBOURS = 10
_CHARACTERS_A_MENTION = 100  # which take about as long to search
_MOST_MENTIONS = 4500  # of numbers, dates and the like, weighed for all of its arguments together

_NO_REQUEST = passage_of("")


class ConversationReading:
    """What the calls of one trace share, so that nothing is read twice."""

    def __init__(self, context: Context) -> None:
        self.trace = trace = context.trace
        self.date_order: DateOrder | None = context.date_order
        self.memo = context.memo
        self.passages = context.view(Passages)
        self._arguments: list[list[Argument] | None] = [None] * len(trace.calls)
        self._earlier_arguments: dict[int, list[Argument]] = {}
        # For each position, the index of the user's last message before it, or -1.
        self.last_requests = [-1]
        for index, message in enumerate(trace.messages):
            self.last_requests.append(index if message.role == "user" and message.text else self.last_requests[-1])
        self._context = context

    @property
    def history(self) -> History:
        """With a trace for each turn, earlier calls are found only here."""
        return self._context.view(History)

    def arguments(self, number: int) -> list[Argument]:
        found = self._arguments[number]
        if found is None:
            call = self.trace.calls[number]
            found = self._arguments[number] = arguments_of(call.tool, call.evidence.arguments, call.evidence.definition)
        return found

    def arguments_in(self, step: Step) -> list[Argument]:
        """Those of an earlier call, which another trace may own."""
        if step.position not in self._earlier_arguments:
            self._earlier_arguments[step.position] = arguments_of(step.tool, step.arguments, step.definition)
        return self._earlier_arguments[step.position]


class Scene:
    """One call and the conversation before it. `request` is the user's last message, and `asked_at` is its index.

    Most values are in the request, so nothing before it is read until a check asks.
    """

    def __init__(self, conversation: ConversationReading, number: int) -> None:
        self.conversation = conversation
        self.call: Call = conversation.trace.calls[number]
        self.arguments = conversation.arguments(number)
        self._number = number
        self._messages = messages = conversation.trace.messages
        self._position = min(self.call.position, len(messages))
        self._effort = _MOST_MENTIONS
        self._out_of_sight = False
        self.asked_at = conversation.last_requests[self._position]
        self.request = conversation.passages[self.asked_at] if self.asked_at >= 0 else _NO_REQUEST
        self.has_request = self.asked_at >= 0 and self.request.text != REDACTED

    def spend(self, mentions: int = 0, *, reading: Passage | None = None) -> None:
        """Count work that is done anew for each argument, and raise `TooLong` once the call has had its share."""
        self._effort -= mentions
        if reading:
            self._effort -= min(len(reading.text), MOST_PARSED) // _CHARACTERS_A_MENTION
        if self._effort < 0:
            raise TooLong

    @lazy
    def passages(self) -> list[Passage]:
        """The messages in sight of the call, newest first, less the assistant's that no user has answered."""
        passages: list[Passage] = []
        messages, passage_at, room = self._messages, self.conversation.passages, _MOST_CHARACTERS
        index = self._position
        while index and room > 0 and self._position - index < _MOST_MESSAGES:
            index -= 1
            message = messages[index]
            is_unanswered = message.role == "assistant" and index > self.asked_at
            if message.role != "call" and message.text and not is_unanswered:
                passages.append(passage_at[index])
                room -= min(len(message.text), MOST_SEARCHED)
        if index:
            # The request and the opening set the task, and stay in sight.
            self._out_of_sight = True
            kept = sorted({self.asked_at, 2, 1, 0}, reverse=True)
            passages += [passage_at[at] for at in kept if 0 <= at < index and messages[at].role in ("system", "user")]
        return passages

    @lazy
    def whole(self) -> bool:
        """Whether everything that the model saw was read here."""
        if not self.passages or self._out_of_sight or not self.conversation.trace.whole:
            return False
        return all(is_legible(each, MOST_PARSED if each.role == "user" else MOST_SEARCHED) for each in self.passages)

    @lazy
    def masked(self) -> bool:
        return any(MASK_PREFIX in passage.text for passage in self.passages)

    @lazy
    def user_passages(self) -> list[Passage]:
        return [passage for passage in self.passages if passage.role == "user"]

    @lazy
    def spoken(self) -> list[Passage]:
        """The latest of what the user wrote, and of what the assistant wrote and the user has answered."""
        return [passage for passage in self.passages if passage.role in ("user", "assistant")][:30]

    @lazy
    def english(self) -> bool:
        """Whether the user writes in English. "Oak, please" is in no language, but the assistant answers in theirs."""
        latest = self.user_passages[:6]
        return is_english(latest) or (not is_foreign(latest) and is_english(self.spoken[:6]))

    @lazy
    def todays(self) -> list[date]:
        """The dates that may be today for the user; empty where the day of the conversation is unknown."""
        return possible_todays(self.passages, self.call.time if self.conversation.trace.dated else None)

    @lazy
    def research(self) -> list[Passage]:
        """The results since the user last spoke, from which the model may have worked a value out."""
        return [passage for passage in self.passages if passage.role == "result" and passage.index > self.asked_at]

    @lazy
    def peers(self) -> list[Argument]:
        """The arguments of every call that serves the same request. Between them they use up what the user said."""
        calls, messages = self.conversation.trace.calls, self._messages
        if len(calls) == 1:
            return self.arguments
        ahead = range(self._position, min(len(messages), self._position + _MOST_MESSAGES))
        next_request = next((index for index in ahead if messages[index].role == "user"), ahead.stop + 1)
        near = range(max(0, self._number - _MOST_NEIGHBOURS), min(len(calls), self._number + _MOST_NEIGHBOURS + 1))
        return self.arguments + [
            argument
            for number in near
            if number != self._number and calls[number].ran and self.asked_at < calls[number].position < next_request
            for argument in self.conversation.arguments(number)[:_MOST_NEIGHBOURS]
        ]

    @lazy
    def has_twin(self) -> bool:
        """Whether another call of the same tool serves the same request."""
        own = self.arguments[0].parameter.tool_words
        return any(peer.parameter.tool_words == own for peer in self.peers[len(self.arguments) :])

    def is_in_parallel_result(self, text: str) -> bool:
        """Whether another call of this step returned the text without being sent it.

        The model cannot have made up such a value: the recording has merged calls that were made one after another.
        """
        near = self._messages[max(0, self._position - _MOST_NEIGHBOURS) : self._position + 2 * _MOST_NEIGHBOURS]
        calls = self.conversation.trace.calls[max(0, self._number - _MOST_NEIGHBOURS) : self._number]
        earlier = {call.id for call in calls if call.step == self.call.step and text not in (call.arguments or "")}
        return any(
            message.role == "result" and message.call in earlier and text in message.text[:MOST_SEARCHED]
            for message in near
        )

    def binds(self, passage: Passage) -> bool:
        """Whether the passage says what the user wants: their own words, or a proposal that they agreed to."""
        if passage.role != "assistant":
            return passage.role == "user"
        after = passage.index + 1
        is_answered = after < self._position and self._messages[after].role == "user"
        return is_answered and accepts(self.conversation.passages[after], passage)

    def is_framing(self, passage: Passage, position: int) -> bool:
        """Whether what stands here may not be the speaker's own, so that it contradicts no value."""
        return is_framing(passage, position, self.todays) or is_footer(passage, position, self.spoken)

    def steps_since(self, passage: Passage) -> list[Step]:
        """The calls between the passage and this one."""
        return self.conversation.history.steps_between(passage.index, self._position)

    def _done_for(self, passage: Passage) -> Iterator[Step]:
        """The calls that went through after the passage, and before the user's last message."""
        if passage.index < self.asked_at:  # most values need no history at all
            steps = self.conversation.history.steps_between(passage.index, self.asked_at)
            yield from (step for step in steps if not step.failed)

    def was_answered(self, passage: Passage) -> bool:
        """Whether this tool has been called since the passage, and the user has then asked for something else."""
        return any(step.tool == self.call.tool for step in self._done_for(passage))

    def was_acted_on(self, passage: Passage) -> bool:
        """Whether the passage was answered by a call that changes something."""
        return self.was_answered(passage) and not only_reads(self.call.tool, self.call.evidence.definition)

    def has_changed_something_since(self, passage: Passage) -> bool:
        """Whether any tool changed something for the passage, and the user has spoken again since."""
        return any(step.only_reads is False for step in self._done_for(passage))

    def is_report_of_a_change(self, passage: Passage) -> bool:
        """Whether the assistant wrote the passage just after this tool had run, and asked nothing."""
        steps = self.conversation.history.steps_between(self.conversation.last_requests[passage.index], passage.index)
        return "?" not in passage.text and any(step.tool == self.call.tool and not step.failed for step in steps)

    def question_before(self, passage: Passage) -> str:
        """What the assistant had just asked, folded."""
        if passage.role != "user" or not passage.index or self._messages[passage.index - 1].role != "assistant":
            return ""
        return self.conversation.passages[passage.index - 1].read(own_words)[-300:]

    def is_echo(self, quote: Quote) -> bool:
        """Whether the quote is of a result that only repeats what the model had sent, which makes it no source."""
        result = quote.passage
        if result.role != "result":
            return False
        for message in reversed(self._messages[max(0, result.index - _MOST_NEIGHBOURS) : result.index]):
            if message.role == "call" and message.call == self._messages[result.index].call:
                return find_phrase(message.text[:MOST_PARSED].lower(), quote.text.lower()) >= 0
        return False
