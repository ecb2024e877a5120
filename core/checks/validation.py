"""Check arguments against a tool's schema."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import jsonschema_rs
from jsonschema_rs import ValidationError

from .. import jsontext
from ..jsontext import Json, Verbatim
from ..model import ArgumentError, Definition
from .by_version import by_version
from .dialects import fits_format_somewhere, fits_pattern_somewhere
from .pattern_cost import PatternCost, pattern_cost
from .schema_bounds import bounded, compile_schema
from .schema_paths import parameters_of, path_of, referred_to, schema_at
from .stand_ins import Shapes, is_undecided, with_stand_ins

MOST_ERRORS = 20
LONGEST_VALUE = 100
LONGEST_MESSAGE = 200
LONGEST_PATH = 200
_MOST_READ = 200
_LARGE = 100_000  # characters of arguments past which only the first error is sought; each costs 7 µs

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]{1,30})?")
_BOOLEANS = {"true": True, "false": False, "True": True, "False": False}
_RULES = {"falseSchema": "not"}

Steps = list[str | int]


class Differences(NamedTuple):
    errors: list[ArgumentError]
    harmless: list[ArgumentError]  # errors only if the tool's rejection names them


def validate(definition: Definition, arguments: Json) -> list[ArgumentError]:
    """How the arguments break the schema, once for each parameter and rule. A broken schema blames nobody."""
    return differences(definition, arguments).errors


def differences(definition: Definition, arguments: Json) -> Differences:
    found = Differences([], [])
    checked, shapes = with_stand_ins(arguments)
    validator = _affordable_validator(definition, checked)
    if validator is None:
        return found
    with suppress(ValueError):
        if validator.is_valid(checked):
            return found
    if jsontext.nests_deeper_than(arguments):
        return found
    problems = _problems(validator, _rebuilt(checked, [], set()), shapes)
    spelled = [problem for problem in problems if _is_own_text(problem)]
    if spelled:  # "90" is harmless for an integer, but must still be in range
        _add(found.harmless, (error for problem in spelled for error in _errors(definition, problem, arguments)))
        problems = _problems(validator, _rebuilt(checked, [], {tuple(one.instance_path) for one in spelled}), shapes)
    for problem in sorted(problems, key=lambda problem: problem.kind.name == "pattern"):
        harmless = _is_harmless(definition, problem)
        _add(found.harmless if harmless else found.errors, _errors(definition, problem, arguments))
    return found


def schema_problem(definition: Definition) -> str | None:
    """Why the schema is not sound JSON Schema, in a line; None if it is, or if there is none."""
    schema = definition.parameters
    if schema is None:
        return None
    if not isinstance(schema, dict):
        return f"the parameters are not a schema object: {value_text(schema)}"
    try:
        compile_schema(schema)
    except ValidationError as problem:
        place = "/".join(map(str, problem.instance_path))
        if problem.kind.name == "$ref" and "registry" in problem.message:
            return "a $ref or $schema points outside the schema, and is never fetched"
        return shorten(f"at {place}: {problem.message}" if place else problem.message, LONGEST_MESSAGE)
    except (ValueError, jsonschema_rs.ReferencingError) as problem:
        return shorten(str(problem), LONGEST_MESSAGE)
    return _empty_cycle(schema)


def is_declared(definition: Definition, path: str) -> bool:
    return not path or path in declared_paths(definition) or schema_at(definition.parameters, path) is not None


@by_version
def declared_paths(definition: Definition) -> dict[str, dict[str, Json]]:
    """The resolved schema of each parameter, by path."""
    return {parameter.path: parameter.schema for parameter in parameters_of(definition.parameters)}


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def value_text(value: Json) -> str:
    return shorten(jsontext.dump(value[: LONGEST_VALUE + 1] if isinstance(value, str) else value), LONGEST_VALUE)


def _affordable_validator(definition: Definition, arguments: Json) -> jsonschema_rs.Validator | None:
    """The whole schema's validator, or one without patterns where they could be slow on these arguments."""
    validator, cost = _whole_validator(definition)
    with suppress(RecursionError):  # too deep to measure
        if cost.is_affordable(arguments):
            return validator
    return _validator_without_patterns(definition)


@by_version
def _whole_validator(definition: Definition) -> tuple[jsonschema_rs.Validator | None, PatternCost]:
    schema = bounded(definition.parameters)
    return _compiled(schema), pattern_cost(schema)


@by_version
def _validator_without_patterns(definition: Definition) -> jsonschema_rs.Validator | None:
    return _compiled(bounded(definition.parameters, with_patterns=False))


def _compiled(schema: Json) -> jsonschema_rs.Validator | None:
    if isinstance(schema, dict):
        with suppress(ValueError):
            return compile_schema(schema)
    return None


def _empty_cycle(root: Json) -> str | None:
    """A `$ref` that comes back to itself before reaching any property or item describes nothing."""
    finished: set[int] = set()

    def find(schema: Json, trail: tuple[int, ...], reference: Json) -> str | None:
        if not isinstance(schema, dict) or id(schema) in finished or len(trail) > jsontext.MAX_DEPTH:
            return None
        if id(schema) in trail:
            return f"the $ref {value_text(reference)} leads back to itself"
        onward = [(referred_to(root, schema.get("$ref")), schema.get("$ref"))]
        for keyword in ("allOf", "anyOf", "oneOf"):
            onward += [(one, reference) for one in schema[keyword]] if isinstance(schema.get(keyword), list) else []
        found = next(filter(None, (find(inner, (*trail, id(schema)), via) for inner, via in onward)), None)
        finished.add(id(schema))
        return found

    everything = [root]
    for node in everything:
        everything += node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return next(filter(None, (find(node, (), "") for node in everything)), None)


def _rebuilt(value: Json, steps: Steps, spelled: set[tuple[str | int, ...]]) -> Json:
    """The value as the validator can take it, with the texts at the given places read as what they spell."""
    if isinstance(value, dict):
        return {key: _rebuilt(item, [*steps, key], spelled) for key, item in value.items()}
    if isinstance(value, list):
        return [_rebuilt(item, [*steps, index], spelled) for index, item in enumerate(value)]
    if isinstance(value, Verbatim):
        return 0
    return _spelled(value) if spelled and tuple(steps) in spelled else value


def _problems(validator: jsonschema_rs.Validator, arguments: Json, shapes: Shapes) -> list[ValidationError]:
    if len(jsontext.dump(arguments)) < _LARGE:
        return list(islice(_innermost(validator.iter_errors(arguments), shapes), _MOST_READ))
    try:
        validator.validate(arguments)
    except ValidationError as problem:
        return list(islice(_innermost([problem], shapes), _MOST_READ))
    return []


def _innermost(problems: Iterable[ValidationError], shapes: Shapes) -> Iterator[ValidationError]:
    """Report a union by the member that the value was plainly meant for, if there is one."""
    for problem in problems:
        members: list[list[ValidationError]] = getattr(problem.kind, "context", [])
        if not members or not all(members):
            if not (problem.message.startswith("Error executing regex") or is_undecided(problem, shapes)):
                yield problem
            continue
        depth = len(problem.instance_path)
        members = [list(_innermost(member, shapes)) for member in members]
        fitting = [member for member in members if not any(_is_wrong_type(one, depth) for one in member)]
        if len(fitting) > 1:  # a tagged union
            fitting = [member for member in fitting if not any(_is_wrong_tag(one, depth) for one in member)] or fitting
        taken = [member for member in fitting if member and all(map(_fits_another_dialect, member))]
        fitting = taken[:1] or fitting
        if len(fitting) == 1:
            yield from fitting[0]
        elif fitting and all(fitting):
            yield problem
        elif not fitting:
            typed = [member for member in members if not any(one.kind.value == ["null"] for one in member)] or members
            yield from next((member for member in typed if any(map(_is_own_text, member))), typed[0])


def _is_wrong_type(problem: ValidationError, depth: int) -> bool:
    return problem.kind.name == "type" and len(problem.instance_path) == depth


def _is_wrong_tag(problem: ValidationError, depth: int) -> bool:
    name = problem.kind.name
    return len(problem.instance_path) == depth + 1 and (
        name == "const" or (name == "enum" and len(problem.kind.value) == 1)
    )


def _spelled(text: Json) -> Json:
    if not isinstance(text, str):
        return None
    return jsontext.parse(text) if _NUMBER.fullmatch(text) else _BOOLEANS.get(text)


def _is_own_text(problem: ValidationError) -> bool:
    """A number or boolean that the schema wants, sent as text."""
    rule = problem.kind.name
    if rule not in ("type", "enum", "const") or (meant := _spelled(problem.instance)) is None:
        return False
    wanted = problem.kind.value
    if rule != "type":
        return any(type(one) is type(meant) and one == meant for one in (wanted if rule == "enum" else [wanted]))
    if isinstance(meant, bool):
        return "boolean" in wanted
    return "number" in wanted or ("integer" in wanted and meant == int(meant))


def _fits_another_dialect(problem: ValidationError) -> bool:
    rule, value = problem.kind.name, problem.instance
    if rule == "propertyNames":
        return _fits_another_dialect(problem.kind.value)
    if rule == "format" and isinstance(value, str):
        return fits_format_somewhere(problem.kind.value, value)
    if rule == "pattern" and isinstance(value, str):
        return fits_pattern_somewhere(problem.kind.value, value)
    return False


def _is_harmless(definition: Definition, problem: ValidationError) -> bool:
    rule, value = problem.kind.name, problem.instance
    if rule == "required":
        schema = declared_paths(definition).get(path_of([*problem.instance_path, problem.kind.value]), {})
        return "default" in schema or schema.get("nullable") is True
    if _fits_another_dialect(problem):
        return True
    schema = declared_paths(definition).get(path_of(problem.instance_path), {})
    return "default" in schema and type(schema["default"]) is type(value) and schema["default"] == value


def _errors(definition: Definition, problem: ValidationError, arguments: Json) -> Iterator[ArgumentError]:
    steps, rule, value = problem.instance_path, problem.kind.name, arguments
    for step in steps:
        value = value[step]
    if isinstance(value, Verbatim):
        return
    if rule == "required":
        name = problem.kind.value
        yield ArgumentError(
            shorten(path_of([*steps, name]), LONGEST_PATH), rule, shorten(problem.message, LONGEST_MESSAGE)
        )
    elif rule in ("additionalProperties", "unevaluatedProperties"):
        for name in problem.kind.value[:MOST_ERRORS]:
            path = shorten(path_of([*steps, name]), LONGEST_PATH)
            message = f"{value_text(name)} is not an allowed property"
            yield ArgumentError(path, rule, message, value_text(value[name]), is_declared(definition, path))
    else:
        path, text, message = shorten(path_of(steps), LONGEST_PATH), value_text(value), problem.message
        if value != problem.instance:  # show the mask, not its stand-in
            message = message.replace(jsontext.dump(problem.instance), text, 1)
        if len(message) > LONGEST_MESSAGE:  # it begins with the value, and ends with what matters
            message = f"{message[: LONGEST_MESSAGE // 2]}…{message[1 - LONGEST_MESSAGE // 2 :]}"
        yield ArgumentError(path, _RULES.get(rule, rule), message, text, is_declared(definition, path))


def _add(known: list[ArgumentError], errors: Iterable[ArgumentError]) -> None:
    for error in errors:
        if len(known) < MOST_ERRORS and not any(_says_as_much(one, error) for one in known):
            known.append(error)


def _says_as_much(known: ArgumentError, error: ArgumentError) -> bool:
    """zod writes a date as both a format and a pattern, and it is one fault."""
    repeated = known.rule == error.rule or (known.rule, error.rule) == ("format", "pattern")
    return repeated and known.parameter == error.parameter
