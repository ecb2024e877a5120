"""What earlier calls did with the user's words. A value that the model has sent before is none that it misread."""

from collections.abc import Callable

from ..history.records import name_stems
from ..history.steps import Step
from ..text.words import stem
from ..tool_purpose import verb_of
from .arguments import Argument
from .passages import Passage
from .scene import Scene

_MOST_CALLS = 20


def calls_that_took(passage: Passage, takes: Callable[[Argument], bool], scene: Scene) -> list[Step]:
    """The latest calls since the passage that have an argument which passes the test, less any answered later."""
    steps = [step for step in scene.steps_since(passage)[-_MOST_CALLS:] if step.result_position < scene.call.position]
    scene.spend(len(steps))
    return [step for step in steps if any(map(takes, scene.conversation.arguments_in(step)))]


def _is_for_another_task(step: Step, scene: Scene) -> bool:
    """Whether its tool is about something else than this call's, as `get_weather` and `book_table` are."""
    verb = stem(verb_of(step.tool, step.definition) or "")
    return step.tool != scene.call.tool and name_stems(step.tool) & name_stems(scene.call.tool) <= {verb}


def were_for_other_tasks(takers: list[Step], scene: Scene) -> bool:
    """Whether there are such calls, and each is for another task."""
    return bool(takers) and all(_is_for_another_task(step, scene) for step in takers)


def finished_another_task(takers: list[Step], scene: Scene) -> bool:
    """Whether one may have made a change with the value, as a table is booked for 7pm before a cab is asked for.

    A call for the present request may only have handed the user's words on to another agent.
    """
    earlier = (step for step in takers if step.position < scene.asked_at)
    return any(not step.only_reads and _is_for_another_task(step, scene) for step in earlier)


def tried_it_out(takers: list[Step], scene: Scene) -> bool:
    """Whether the last leaves the model free to try another value: it came to nothing, or it began this search."""
    if not takers:
        return False
    last = takers[-1]
    is_same_search = last.tool == scene.call.tool and last.only_reads is True and last.position > scene.asked_at
    return last.came_to_nothing or is_same_search
