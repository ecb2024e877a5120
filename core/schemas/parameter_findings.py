"""Findings about which parameters are sent, which rules they break, and which tool was meant."""

import re
from collections.abc import Iterator

from .. import jsontext
from ..checks.lint.subject import list_at, properties_of
from ..model import UNDECLARED, UNKNOWN_TOOL
from ..phrases import code, percent
from .model import Finding
from .store.samples import Sampled
from .traffic import Traffic, examples_of

# For each rule, how a value breaks it and how a description would state it.
_LIMITS = {
    "minimum": ("is below its minimum of {}", "At least {}."),
    "maximum": ("is above its maximum of {}", "At most {}."),
    "exclusiveMinimum": ("is not above {}", "More than {}."),
    "exclusiveMaximum": ("is not below {}", "Less than {}."),
    "multipleOf": ("is not a multiple of {}", "A multiple of {}."),
    "minLength": ("is shorter than {} characters", "At least {} characters."),
    "maxLength": ("is longer than {} characters", "At most {} characters."),
    "minItems": ("has fewer than {} items", "At least {} items."),
    "maxItems": ("has more than {} items", "At most {} items."),
    "type": ("is not sent as a JSON {}", "Send it as a JSON {}."),
    "format": ("is not in the {} format", "Write it in the {} format."),
}
_ADVICE = {
    "pattern": "Check that the pattern allows every real value, and show an example in the description.",
    "semantic": "Put the tool's own rule into the schema, or into the description.",
    "json": "Turn on the provider's strict mode, and leave the model enough output tokens to finish.",
    "type": "Turn on the provider's strict mode, or name the type in the description.",
}
_HAVE_OWN_FINDINGS = ("required", "additionalProperties", "unevaluatedProperties")


def _share(traffic: Traffic, calls: int) -> str:
    return f"{percent(min(1, calls / traffic.figures.calls))} of calls"


def _undeclared(traffic: Traffic) -> Iterator[tuple[str, str, Sampled]]:
    """Each invented name in the sample, after the path of the object that it was put in."""
    for path, sent in traffic.sent.items():
        steps = [found.end() for found in re.finditer(r"[^.\[]+|\[\]", path)]
        first = next((end for end in steps if path[:end] not in traffic.parameters), None)
        if first is None or path in traffic.parameters or path[:first].endswith("[]"):
            continue
        parent = path[:first].rpartition(".")[0]
        schema = traffic.parameters[parent].schema if parent in traffic.parameters else {}
        is_open_on_purpose = schema.get("additionalProperties") or schema.keys() & {
            "patternProperties",
            "anyOf",
            "oneOf",
        }
        if properties_of(schema) and not is_open_on_purpose:
            yield from ((parent, path[:first], call) for call in {call.id: call for _, call in sent}.values())


def invented_parameter(traffic: Traffic) -> Iterator[Finding]:
    seen = list(_undeclared(traffic))
    unnoticed = [(parent, call) for parent, _, call in seen if call.outcome != "invalid"]
    refused = traffic.faults(UNDECLARED, *(rule for path, rule in traffic.counts.faults if path == UNDECLARED))
    calls = refused + traffic.scaled(call for _, call in unnoticed)
    if not traffic.is_often(calls):
        return
    editor = traffic.editor()
    if unnoticed:
        for parent in sorted({parent for parent, _ in unnoticed}):
            editor.set(parent, "additionalProperties", False)
    elif names := list(properties_of(traffic.parameters[""].schema)):
        editor.say("", f"It takes no parameters but {', '.join(names)}.")
    named = [(error.parameter, call) for call in traffic.failures for error in call.errors if not error.declared]
    yield Finding(
        "invented-parameter",
        "",
        calls,
        f"Models invent a parameter in {_share(traffic, calls)}" + (", and nothing tells them." if unnoticed else "."),
        "Add the parameter if the tool should have it. "
        + ('If not, set `"additionalProperties": false`.' if unnoticed else "If not, say that there is none."),
        bool(unnoticed) and traffic.is_sampled,
        {} if unnoticed else {"parameter": UNDECLARED},
        examples_of([(name, call) for _, name, call in seen] if unnoticed else named),
        editor.fix("Refuse undeclared parameters" if unnoticed else "Say which parameters there are"),
    )


def missing_parameter(traffic: Traffic) -> Iterator[Finding]:
    for (path, rule), count in traffic.counts.faults.items():
        if rule != "required" or path == UNDECLARED or not traffic.is_often(count["calls"]):
            continue
        editor, parameter = traffic.editor(), traffic.parameters.get(path)
        parent = traffic.parameters.get(path.removesuffix(parameter.name).removesuffix(".")) if parameter else None
        required = list_at(parent.schema, "required") if parent else []
        if parameter and parent and not parameter.required:
            advice, summary = "The tool needs it, so list it in `required`.", "Require it"
            editor.set(parent.path, "required", [*required, parameter.name])
        elif parameter and parent and count["accepted"] == count["calls"]:
            advice, summary = "The tool runs without it, so make it optional.", "Make it optional"
            editor.set(parent.path, "required", [name for name in required if name != parameter.name])
        else:
            advice, summary = "Say where its value comes from, or give it a default.", "Say that it is needed"
            editor.say(path, "Always send it. If it is not known, ask the user.")
        yield Finding(
            "missing-parameter",
            path,
            count["calls"],
            f"{code(path)} is left out of {_share(traffic, count['calls'])}.",
            advice,
            filter={"parameter": path, "rule": rule},
            fix=editor.fix(summary),
        )


def accepts_forbidden(traffic: Traffic) -> Iterator[Finding]:
    calls = traffic.figures.accepted
    if calls and traffic.counts.faults:
        path, rule = max(traffic.counts.faults, key=lambda fault: traffic.counts.faults[fault]["accepted"])
        most = "an undeclared parameter" if path == UNDECLARED else f"{code(path)} breaking `{rule}`"
        seen = [(error, call) for call in traffic.failures if call.accepted for error in call.errors]
        yield Finding(
            "accepts-forbidden",
            "",
            calls,
            f"The tool ran on arguments that its schema forbids, most often {most}.",
            "Validate the arguments before the tool runs. If these are fine, loosen the schema.",
            filter={"accepted": "true"},
            examples=examples_of((f"{error.parameter}: {error.value or error.rule}", call) for error, call in seen),
        )


def broken_rule(traffic: Traffic) -> Iterator[Finding]:
    for (path, rule), count in traffic.counts.faults.items():
        calls = count["calls"] - count["accepted"]
        if rule in _HAVE_OWN_FINDINGS or path == UNDECLARED or not traffic.is_often(calls):
            continue
        schema = traffic.parameters[path].schema if path in traffic.parameters else {}
        limit, editor = schema.get(rule), traffic.editor()
        what = {
            "json": "The arguments are not JSON",
            "semantic": f"The tool refuses {code(path) if path else 'the arguments'} by a rule that the schema lacks",
        }.get(rule, f"{code(path)} breaks its {code(rule)}" if path else f"The arguments break {code(rule)}")
        if path and rule in _LIMITS and isinstance(limit, str | int | float):
            broken, stated = (text.format(limit) for text in _LIMITS[rule])
            what = f"{code(path)} {broken}"
            if not re.search(rf"\b{re.escape(str(limit))}\b", str(schema.get("description"))):
                editor.say(path, stated)
        yield Finding(
            "broken-rule",
            path,
            calls,
            f"{what} in {_share(traffic, calls)}.",
            _ADVICE.get(rule, "State the limit in the description, or relax it if the tool can take more."),
            filter={"parameter": path, "rule": rule},
            examples=examples_of(traffic.offending(path, rule)),
            fix=editor.fix("State the rule in the description"),
        )


def suspect_values(traffic: Traffic) -> Iterator[Finding]:
    for path, calls in traffic.counts.suspects.items():
        if path != UNDECLARED and traffic.is_often(calls):
            seen = traffic.sent.get(path, ())
            yield Finding(
                "suspect-values",
                path,
                calls,
                f"{code(path)} is stored with a value that the user may not have meant in {_share(traffic, calls)}.",
                "Say in the description where the value must come from, and to ask the user when in doubt.",
                filter={"suspect_parameter": path},
                examples=examples_of((jsontext.dump(value), call) for value, call in seen if path in call.suspects),
            )


def confused_tool(traffic: Traffic) -> Iterator[Finding]:
    for other, calls in traffic.counts.replacements.items():
        if other != UNKNOWN_TOOL and traffic.is_often(calls):
            yield Finding(
                "confused-tool",
                "",
                calls,
                f"The model picks this tool and then switches to {code(other)} in {_share(traffic, calls)}.",
                "Say in each description when to use the other, or merge the two.",
                filter={"replacement": other},
            )
