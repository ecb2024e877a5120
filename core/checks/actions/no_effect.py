"""The call writes what the record already holds."""

from ...jsontext import Json
from ...model import MASK_PREFIX, Flag
from ..check import Check, FlagKind
from ..history.records import ShownRecord, as_id, is_about_the_answer, is_state, name_stems, names_an_id, plain_value
from ..outcomes.returned import plain_key
from ..text.words import stem, stems
from ..tool_purpose import is_form_of
from ..values.assessments import shown
from .writes import Sent, Write, on_writes

NO_EFFECT = FlagKind(
    "no_effect",
    "model",
    "No effect",
    "The call writes what the record already holds.",
    "Have the tool answer that nothing changed, so that the model notices a wrong record or a wrong tool.",
)

_NEW = stems("new")
_OLD = stems("old current")
_STATE_NAMES = stems("status state")
_SWITCH_NAMES = stems("is enabled active on")
_BARE_VALUES = ("enabled", "value")
_SWITCHES = {"enable": True, "activate": True, "disable": False, "deactivate": False}
_RESULTING_STATES = {"resume": "active", "reactivate": "active", "activate": "active", "reopen": "open"}
_RELATIVE_VERBS = ("increase", "decrease", "extend", "adjust", "renew")  # their arguments are differences
_WRITTEN_BESIDE = stems("reason")
_BOOKKEEPING = stems("updated modified version etag")


def _holds(stored: Json, sent: Json) -> bool:
    """Whether what is stored has all that was sent. A stored object may have more fields."""
    if isinstance(sent, dict):
        return isinstance(stored, dict) and all(_holds(stored.get(name), value) for name, value in sent.items())
    if isinstance(sent, list):
        return isinstance(stored, list) and len(stored) == len(sent) and all(map(_holds, stored, sent))
    if isinstance(sent, str) and isinstance(stored, str):
        return sent == stored and MASK_PREFIX not in sent  # a change of case is a change
    return plain_value(stored) == plain_value(sent)


def _field_for(parameter: str, record: ShownRecord, write: Write) -> str | None:
    """The field that a parameter sets. `enabled` of `set_paperless` sets `paperless`."""
    fields = record.attributes | record.fields
    names = [parameter, parameter.removeprefix("new_")]
    if parameter in _BARE_VALUES:
        subject = name_stems(write.call.tool) - {stem(write.verb)} - name_stems(record.id_name)
        names = (
            [name for name in record.attributes if name_stems(name) - _SWITCH_NAMES == subject] if subject else names
        )
    # A tool may take `check_in` and show `checkIn`.
    respelled = [field for name in names for field in fields if plain_key(field) == plain_key(name)]
    return next((name for name in [*names, *respelled] if name in fields), None)


def _same_values(write: Write) -> Flag | None:
    """Flag an update if the record already holds every value that was sent."""
    if write.step.action != "update" or write.verb in _RELATIVE_VERBS:
        return None
    record = write.target
    if record is None:
        return None
    fields = record.attributes | record.fields
    unchanged: list[str] = []
    for name, value in write.step.fields.items():
        field = _field_for(name, record, write)
        if as_id(value) == record.id or value is None:
            continue
        if field is not None and _holds(fields[field], value):
            if not names_an_id(name) or _is_the_subject(name, write):
                unchanged.append(field)
        elif field is not None or not _is_incidental(name, write):
            return None
    if not unchanged or not _result_agrees(write, record):
        return None
    held = f"{unchanged[0]} {shown(fields[unchanged[0]])}"
    others = " and every other value sent" if len(unchanged) > 1 else ""
    reason = f"An earlier result showed that {shown(record.id)} already had {held}{others}."
    return write.flag(NO_EFFECT, None, reason, [write.history.place_in(record, fields[unchanged[0]])])


def _is_the_subject(parameter: str, write: Write) -> bool:
    """As `plan_id` is of `change_plan`, where `customer_id` only helps to find the record."""
    return not name_stems(parameter).isdisjoint(name_stems(write.call.tool) | _NEW)


def _is_a_remark(parameter: str, write: Write) -> bool:
    return parameter in write.commentary or name_stems(parameter) == _WRITTEN_BESIDE


def _is_incidental(parameter: str, write: Write) -> bool:
    """Whether an argument that the record has no field for only goes with the change, as who pays for it does."""
    if _is_a_remark(parameter, write):
        return True
    after = write.target and write.step.record(write.target.id)
    return names_an_id(parameter) and after is not None and not _is_the_subject(parameter, write)


def _result_agrees(write: Write, record: ShownRecord) -> bool:
    """False where the call's own result shows that something did change."""
    after = write.step.record(record.id)
    if after is None:
        return True
    shared = after.fields.keys() & record.fields.keys()
    compared = [name for name in shared if not name_stems(name) & _BOOKKEEPING and not is_about_the_answer(name)]
    return all(after.fields[name] == record.fields[name] for name in compared)


def _is_already_so(name: str, value: Json, record: ShownRecord, write: Write) -> bool:
    """Whether a field shows the state that the tool's name promises."""
    subject = name_stems(write.call.tool) - {stem(write.verb)} - name_stems(record.id_name)
    if isinstance(value, bool):
        about = name_stems(name) - _SWITCH_NAMES
        return bool(about) and about == subject and value is _SWITCHES.get(write.verb)
    state = str(value).lower()
    reached = is_form_of(state, write.verb) or state == _RESULTING_STATES.get(write.verb)
    return reached and is_state(name) and name_stems(name) - _STATE_NAMES == subject - name_stems(record.holder)


def _same_state(write: Write) -> Flag | None:
    """`enable_backups` where backups are enabled, or `suspend_account` where it is suspended."""
    if write.step.action not in ("update", "delete"):
        return None
    # Where the tool itself answers "already enabled", no call in between can have changed that.
    record = write.last_shown if write.step.shows("already") else write.target
    if record is None:
        return None
    ids = {argument.path for argument in write.ids}
    if any(write.step.prefix + name not in ids and not _is_a_remark(name, write) for name in write.step.fields):
        return None
    for name, value in record.attributes.items():
        if _is_already_so(name, value, record, write) and _result_agrees(write, record):
            reason = f"An earlier result showed that {shown(record.id)} already had {name} {shown(value)}."
            return write.flag(NO_EFFECT, None, reason, [write.history.place_in(record, name)])
    return None


def _replaced_by_itself(write: Write) -> Flag | None:
    """Flag a call whose `new_slot_id` equals its `old_slot_id`."""
    if write.verb in ("exchange", "replace"):
        return None  # a faulty thing may be exchanged for a sound one of the same kind
    arguments = write.step.fields
    for new_name, new in arguments.items():
        if not name_stems(new_name) & _NEW or not names_an_id(new_name) or not new:
            continue
        for old_name, old in arguments.items():
            is_its_pair = old_name != new_name and name_stems(old_name) - _OLD == name_stems(new_name) - _NEW
            if is_its_pair and old == new and MASK_PREFIX not in str(new):
                path = write.step.prefix + new_name
                argument = Sent(f"{path}[]", new[0]) if isinstance(new, list) else Sent(path, new)
                reason = f"{new_name} is the same as {old_name}, so {shown(argument.value)} is replaced by itself."
                place = write.history.place_of(write.call.position, str(argument.value), after=new_name)
                return write.flag(NO_EFFECT, argument, reason, [place])
    return None


def _changes_nothing(write: Write) -> Flag | None:
    if any(flag.kind == "duplicate" for flag in write.call.flags):
        return None
    return _replaced_by_itself(write) or _same_values(write) or _same_state(write)


CHECK = Check((NO_EFFECT,), on_writes(_changes_nothing))
