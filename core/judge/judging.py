"""Put questions to the model, within the budget. No transaction is open while it answers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from sqlalchemy import Engine

from ..errors import UserError
from ..llm.endpoint import Endpoint, endpoint_of
from ..llm.faults import LONGEST_WAIT_SECONDS, MOST_ATTEMPTS, ModelFault, with_retries
from ..settings import Settings
from . import ledger, verdicts
from .amendments import apply_verdicts
from .answers import SCHEMA, read_answer
from .cases import lock_case
from .guidance import load_guidance
from .ledger import BudgetSpent, Spending
from .model import Answer, CallQuestion, Chosen, JudgeCase
from .prompt import Prompt, write_prompt

if TYPE_CHECKING:
    from ..llm.client import Client

MOST_OUTPUT_TOKENS = 4096  # an answer takes about 100, and the rest is for a model that reasons first
USUAL_OUTPUT_TOKENS = 150
_MOST_FAULTS_IN_A_ROW = 3  # questions that the endpoint did not answer at all; then it is taken to be down

Task = TypeVar("Task")


class AskResult(NamedTuple):
    """What came of one question. With neither an answer nor an error, it did not need asking or could not be asked."""

    answer: Answer | None = None
    error: ModelFault | BudgetSpent | None = None
    tokens: int = 0

    @property
    def was_asked(self) -> bool:
        return self.answer is not None or isinstance(self.error, ModelFault)

    @property
    def stops_the_judge(self) -> bool:
        return isinstance(self.error, BudgetSpent) or (self.error is not None and self.error.cause == "settings")


class Judge:
    """One run of the judge. Once `stopped_by` is set, it asks nothing more."""

    def __init__(self, engine: Engine, settings: Settings, endpoint: Endpoint, client: "Client") -> None:
        self.engine = engine
        self.settings = settings
        self.model = endpoint.model
        self.stopped_by: UserError | None = None
        self._client = client
        self._has_answered = False
        self._faults_in_a_row = 0
        # An attempt may be two requests, with and without the schema.
        self._claim_lasts = timedelta(seconds=MOST_ATTEMPTS * (2 * endpoint.timeout_seconds + LONGEST_WAIT_SECONDS))
        with engine.connect() as connection:
            self.guidance = load_guidance(connection)

    def ask(self, case: JudgeCase) -> AskResult:
        """Get an answer, and store only what it cost."""
        prompt = write_prompt(case, self.settings.judge_prompt_characters)
        bills: list[Spending] = []
        try:
            outcome = AskResult(with_retries(partial(self._attempt, case, prompt, bills)))
        except (ModelFault, BudgetSpent) as error:
            outcome = AskResult(error=error)
        return outcome._replace(tokens=sum(bill.tokens for bill in bills))

    def _attempt(self, case: JudgeCase, prompt: Prompt, bills: list[Spending]) -> Answer:
        with self.engine.begin() as connection:
            reservation = ledger.reserve(connection, self.settings, prompt.estimated_tokens + MOST_OUTPUT_TOKENS)
        bill = Spending(1, prompt.estimated_tokens + USUAL_OUTPUT_TOKENS)
        try:
            reply = self._client.ask(*prompt, SCHEMA, MOST_OUTPUT_TOKENS)
            if reply.input_tokens:
                bill = Spending(1, reply.input_tokens + reply.output_tokens)
            if reply.refused:
                raise ModelFault("refusal")
            return read_answer(reply.text, case)
        except ModelFault as fault:
            if fault.kind not in ("timeout", "refusal", "bad_answer"):  # the model did no work
                bill = Spending()
            with self.engine.begin() as connection:
                ledger.record_fault(connection, fault)
            raise
        finally:
            bills.append(bill)
            with self.engine.begin() as connection:
                ledger.settle(connection, reservation, bill)

    def _judge(self, chosen: Chosen, subject: CallQuestion) -> AskResult:
        with self.engine.begin() as connection:
            case = lock_case(connection, self.settings, subject, self.guidance)
            token = case and verdicts.claim(connection, case, chosen, self.model, self._claim_lasts)
        if not case or not token:
            return AskResult()
        outcome = self.ask(case)
        with self.engine.begin() as connection:
            if outcome.answer:
                verdicts.save(connection, subject, token, outcome.answer)
            elif outcome.error:
                verdicts.fail(connection, subject, token, outcome.error)
        if outcome.answer:
            with self.engine.begin() as connection:
                apply_verdicts(connection, self.settings, [case.trace.id])
        return outcome

    def judge(
        self, subjects: Iterable[CallQuestion], chosen: Chosen, limit: int | None = None
    ) -> Iterator[tuple[CallQuestion, AskResult]]:
        """Get and store a verdict for each subject that has none, until `limit` have been asked about."""
        return self.in_order(partial(self._judge, chosen), subjects, limit)

    def in_order(
        self, work: Callable[[Task], AskResult], tasks: Iterable[Task], limit: int | None = None
    ) -> Iterator[tuple[Task, AskResult]]:
        """Do several tasks at once, and yield their outcomes in the tasks' order."""
        waiting = iter(tasks)
        running: deque[tuple[Task, Future[AskResult]]] = deque()
        asked = 0
        with ThreadPoolExecutor(self.settings.judge_concurrency) as pool:
            while True:
                # One request goes ahead alone. It finds out a bad key, and fills the provider's cache.
                room = self.settings.judge_concurrency if self._has_answered else 1
                if limit is not None:
                    room = min(room, limit - asked)
                while len(running) < room and not self.stopped_by and (task := next(waiting, None)) is not None:
                    running.append((task, pool.submit(work, task)))
                if not running:
                    return
                task, future = running.popleft()
                outcome = future.result()
                asked += outcome.was_asked
                self._note(outcome)
                yield task, outcome

    def _note(self, outcome: AskResult) -> None:
        error = outcome.error
        if outcome.stops_the_judge:
            self.stopped_by = error if isinstance(error, BudgetSpent) else UserError(str(error))
        elif isinstance(error, ModelFault) and (error.cause == "passing" or error.kind == "rejected"):
            self._faults_in_a_row += 1
            if self._faults_in_a_row >= _MOST_FAULTS_IN_A_ROW:
                self.stopped_by = UserError(f"the judge stopped after {self._faults_in_a_row} faults in a row: {error}")
        elif outcome.was_asked:
            self._has_answered = True
            self._faults_in_a_row = 0


@contextmanager
def open_judge(engine: Engine, settings: Settings) -> Iterator[Judge]:
    """Raises `UserError` if the judge is off, or its settings are incomplete."""
    endpoint = endpoint_of(settings)

    from ..llm.client import connect

    with connect(endpoint) as client:
        yield Judge(engine, settings, endpoint, client)
