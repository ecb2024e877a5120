"""What a problem is called, what happens, and what to do about it. Names stand in backticks."""

from ..model import UNDECLARED, Side
from ..phrases import code, percent, shown
from ..statistics import Share
from .flags import flag_kind
from .problems import Problem
from .rollouts import Rollout

ACCEPTED_ADVICE = "Validate the arguments before the tool runs. If these are fine, loosen the schema."
UNDECLARED_RULES = ("additionalProperties", "unevaluatedProperties")

_TITLES = {
    "invalid": "Invalid arguments",
    "error": "Other errors",
    "unknown_tool": "Unknown tool",
    "replaced": "Wrong-tool retry",
}
_MEANINGS = {
    "invalid": "The model sends arguments that break the tool's schema, or a rule that only the tool knows.",
    "error": "The tool, or something behind it, fails on arguments that were not found to be invalid.",
    "unknown_tool": "The model calls a name that is not among the tools on offer.",
    "replaced": "The model tries this tool first, and then does the same job with the other.",
}
_ADVICE = {
    "invalid": "State the limit in the description, or relax it if the tool can take more.",
    "error": "See by its commonest messages whether the tool is broken, or refuses what the model should not ask.",
    "unknown_tool": "Look for the name in the prompt and in other tools' descriptions, or offer such a tool.",
    "replaced": "Say in each description when to use the other, or merge the two.",
}
_ADVICE_FOR_RULE = {
    "required": "Say where its value comes from, or give it a default.",
    "enum": "Name the choices in the description, and say which one each usual wording means.",
    "format": "Show the format in the description, with an example.",
    "pattern": "Check that the pattern allows every real value, and show an example in the description.",
    "type": "Turn on the provider's strict mode, or show a value of the right type in the description.",
    "json": "Turn on the provider's strict mode, and leave the model enough output tokens to finish.",
    "text": "Check that the server's chat template and tool-call parser fit this model, or use native tool calling.",
    "definition": "Correct the tool's definition as the provider's error says. `toolwatch lint` can check it first.",
    "hosted": (
        "The provider runs this tool. Read its error in the examples, and check the tool's configuration, "
        "credentials and limits there."
    ),
    "semantic": (
        "Tell the model the rule before it calls, and have the error say what would be accepted. "
        "If the model must work the value out, let the tool do that."
    ),
    **dict.fromkeys(UNDECLARED_RULES, "Add the parameter if the tool should have it. If not, say that there is none."),
}
_ADVICE_FOR_FAILURE = {
    "timeout": "Find what is slow behind the tool. Retry in its code, or have long work return a handle to poll.",
    "rate_limit": "Back off and retry in the tool's code, cache its answers, or raise the quota.",
    "permission": "Check the tool's credentials and scopes. Offer it only to users who may use it.",
    "not_found": (
        "Check that the tool reads the right data. If it does, the model sends ids that do not exist: "
        "say which tool gives them, and have the error list the valid ones."
    ),
}
_FAILURE_WORDS = {
    "timeout": "times out",
    "rate_limit": "is rate-limited",
    "permission": "is denied permission",
    "not_found": "answers “not found”",
}
_LENIENT_JSON_ADVICE = (
    "The tool can read these, but a stricter parser will not. Turn on the provider's strict mode, "
    "or, if your instrumentation rewrites the arguments, have it record them as JSON."
)


def title_of(problem: Problem) -> str:
    """A few words, for a badge or a heading."""
    if problem.is_flag:
        return flag_kind(problem.kind).title
    if problem.is_mostly_accepted:
        return "Invalid but accepted"
    return "Business rule" if problem.rule == "semantic" else _TITLES[problem.kind]


def meaning_of(problem: Problem) -> str:
    """What this kind of problem is, in a sentence."""
    return flag_kind(problem.kind).meaning if problem.is_flag else _MEANINGS[problem.kind]


def blamed_side(problem: Problem) -> Side:
    if problem.is_flag:
        return flag_kind(problem.kind).by
    return "tool" if problem.kind == "error" else "model"


def advice_for(problem: Problem) -> str:
    if problem.is_flag:
        return flag_kind(problem.kind).advice
    if problem.is_mostly_accepted:
        return _LENIENT_JSON_ADVICE if problem.rule == "json" else ACCEPTED_ADVICE
    by_rule = _ADVICE_FOR_FAILURE if problem.kind == "error" else _ADVICE_FOR_RULE
    return by_rule.get(problem.rule or "", _ADVICE[problem.kind])


def parameter_words(parameter: str | None) -> str:
    if parameter == UNDECLARED:
        return "an undeclared parameter"
    return code(parameter) if parameter else "its arguments"


def broken_rule_words(problem: Problem) -> str:
    """What happens in an `invalid` problem, whether or not the tool then runs."""
    parameter, rule = problem.parameter, problem.rule or ""
    named = parameter_words(parameter)
    if rule == "json":
        return "gets arguments that are not JSON"
    if rule == "text":
        return "is called in plain text and so never runs"
    if rule == "definition":
        return "has a definition that the provider refuses"
    if rule == "hosted":
        return "fails at the provider that hosts it"
    if rule == "semantic":
        return f"refuses {named if parameter else 'the call'} by a rule of its own"
    if rule in UNDECLARED_RULES:
        unnamed = parameter in ("", UNDECLARED)
        return "is sent a parameter that it does not have" if unnamed else f"is sent a stray {named}"
    if rule == "required":
        return f"is called without {named if parameter not in ('', UNDECLARED) else 'a parameter that it needs'}"
    if parameter in ("", UNDECLARED):
        return f"gets invalid arguments ({code(rule)})"
    return f"gets an invalid {named} ({code(rule)})"


def what_happens(problem: Problem) -> str:
    """The rest of a sentence that begins with the tool: "is called without `date`"."""
    if problem.is_flag:
        place = f" on {parameter_words(problem.parameter)}" if problem.parameter else ""
        return f"is flagged “{title_of(problem)}”{place}"
    if problem.kind == "invalid":
        words = broken_rule_words(problem)
        return f"{words} and runs anyway" if problem.accepted == problem.calls else words
    if problem.kind == "replaced":
        return f"is given up for {code(problem.replacement or '')}"
    if problem.kind == "error":
        return _FAILURE_WORDS.get(problem.rule or "", "fails")
    return "is asked for a tool that does not exist"


def statement_of(problem: Problem) -> str:
    """The tool and what happens to it, without a rate."""
    subject = problem.service if problem.kind == "unknown_tool" else problem.tool
    return f"{code(subject)} {what_happens(problem)}"


def describe(problem: Problem, share: Share | None = None) -> str:
    """The problem and its rate, or its `share` of some other period, as a sentence without its full stop."""
    return f"{statement_of(problem)} in {percent((share or problem.share).rate)} of calls"


def rollout_words(rollout: Rollout) -> str:
    """What follows "since"."""
    if rollout.release is None:
        return "it went back to an earlier schema" if rollout.version_restored else "its schema changed"
    words = f"release {shown(rollout.release, 40).replace('`', 'ˋ')}"
    if rollout.release_restored:
        words = f"the return to {words}"
    return f"{words} changed its schema" if rollout.version else words
