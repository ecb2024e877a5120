"""Give each suspect value a flag."""

from ..model import SUSPECT_VERDICTS, Call, Flag, Value
from .check import FlagKind

WRONG_VALUE = FlagKind(
    "wrong_value",
    "model",
    "Wrong value",
    "The value contradicts the user's words, or the unit or form that the description asks for.",
    "State the unit and the form in the parameter's description, with an example.",
)
AMBIGUOUS = FlagKind(
    "ambiguous",
    "model",
    "Ambiguous value",
    "The user's words had two readings, and the model did not ask.",
    "Tell the model to ask when a value has two readings, or say in the prompt how your users write it.",
)
INVENTED = FlagKind(
    "invented",
    "model",
    "Invented value",
    "The value was the user's to give and has no source, or it is a placeholder.",
    "Make the parameter optional, or say in its description that the model must ask for it.",
)
CHANGED_VALUE = FlagKind(
    "changed_value",
    "tool",
    "Changed value",
    "The result shows some other value than the one that was sent.",
    "Fix the tool's code: it should store what it is sent, or refuse it with an error.",
)
VALUE_KINDS = (WRONG_VALUE, AMBIGUOUS, INVENTED, CHANGED_VALUE)

_KIND_OF_VERDICT = {"mismatch": WRONG_VALUE, "ambiguous": AMBIGUOUS, "unsupported": INVENTED}


def _flag_of(value: Value) -> Flag:
    kind = CHANGED_VALUE if value.changed_by == "tool" else _KIND_OF_VERDICT[value.verdict]
    flag = kind.flag(value.parameter, value.reason, [value.place] if value.place else [])
    flag.declared = value.declared
    return flag


def flag_suspect_values(call: Call) -> None:
    """Add a flag for each parameter that has a suspect value, unless a check has already flagged it more exactly."""
    flagged = {(flag.parameter, flag.by) for flag in call.flags}
    for value in call.values:
        if value.verdict in SUSPECT_VERDICTS:
            flag = _flag_of(value)
            if (flag.parameter, flag.by) not in flagged:
                flagged.add((flag.parameter, flag.by))
                call.flags.append(flag)
