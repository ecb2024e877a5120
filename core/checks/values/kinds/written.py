"""Whatever no other kind takes: queries, message bodies, code, paths, and other text that the model composes."""

from ....jsontext import Json
from ...text.words import fold
from ..arguments import Argument
from ..assessments import Assessment, match, unchecked
from ..parameters import Parameter
from ..scene import Scene
from ..sources import find_source

RANK = 100

_LONGEST_SOUGHT = 300
_COMPOSED = unchecked("The model is meant to write this itself.")
_EMPTY = unchecked("There is nothing here to compare.")


def suits(parameter: Parameter, form: type) -> bool:
    return True


def read(value: Json, parameter: Parameter) -> str:
    return fold(value.strip()) if isinstance(value, str) and len(value) <= _LONGEST_SOUGHT else ""


def check(argument: Argument, scene: Scene) -> Assessment:
    if len(argument.meaning) > 1 and (quote := find_source(scene, argument.meaning)):
        return match(quote)
    return _COMPOSED if argument.value and isinstance(argument.value, str) else _EMPTY


def differ(sent: Argument, stored: Argument) -> bool:
    return False
