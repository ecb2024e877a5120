"""Sort failures by their words: a tool that does not exist, or a kind of error."""

import re

from ...model import Failure
from ...patterns import detector

_URL = re.compile(r"://\S+")
_STATUS = re.compile(r"(?:^|http\S{0,4}|status|code|error|returned|with|response)[\W_]{0,4}([45]\d\d)\b")
_STATUSES: dict[str, Failure] = {
    **dict.fromkeys(("408", "504", "524"), "timeout"),
    **dict.fromkeys(("401", "403"), "permission"),
    **dict.fromkeys(("404", "410"), "not_found"),
    "429": "rate_limit",
}
# Looked for in lower case, with spaces for underscores. The first kind that fits wins.
_PHRASES: dict[Failure, tuple[str, ...]] = {
    "rate_limit": (
        *("rate limit", "ratelimit", "rate-limit", "too many requests", "toomanyrequests", "throttl", "quota"),
        *("resource exhausted", "resourceexhausted", "too quickly", "slow down", "频繁"),
    ),
    "timeout": ("timeout", "timed out", "timedout", "deadline exceeded", "deadlineexceeded", "took too long", "超时"),
    "permission": (
        *("permission denied", "permissiondenied", "permissionerror", "have permission", "insufficient permission"),
        *("access denied", "accessdenied", "access is denied", "forbidden", "unauthori", "not authori", "eacces"),
        *("operation not permitted", "authenticat", "credentials", "api key", "token expired", "token has expired"),
        *("invalid token", "expired token", "invalid auth", "missing scope", "not allowed to", "login required"),
        *("have access", "权限"),
    ),
    "not_found": (
        *("not found", "notfound", "no such", "nosuch", "not exist", "n't exist", "doesnotexist", "enoent", "不存在"),
        *("not find", "n't find", "unable to find", "not be found", "no match", "no results", "未找到", "找不到"),
        *("no se encontr", "no encontrad", "não encontrad", "nicht gefunden", "introuvable", "non trovat"),
    ),
}
_has_a_phrase = detector("|".join(phrase for phrases in _PHRASES.values() for phrase in phrases))
_has_a_status = detector(r"[45][0-9][0-9]")
_NOTHING = re.compile(
    r"""(?:^|: |["'])no (?:(?!remaining |left )\w+ ){1,3}(?:found|exists?|with|for|named|called|match|["'#])"""
)
_UNKNOWN_THING = re.compile(r"""[uU]nknown (?!error)\w+(?: \w+)?(?::? ['"]|: )""")
_OUTAGE = ("enotfound", "no such host", "no such table", "no such column", "command not found", "modulenotfound")

_may_deny_a_tool = detector(
    r"(?:unknown|unavailable|invalid|unrecogni.ed|unsupported|such|undefined|no|find(?: a| the)?"
    r"|valid|known|registered|available).?(?:tool|function)|(?:tool|function).*(?:not|n't|unknown)|unsupported call"
)
# "@" stands for the name of the tool that was called.
_NO_SUCH_TOOL = re.compile(
    r"(?!invalid \w+ call\W*$)"  # which may be invalid in any way
    r"(?:unknown|unavailable|invalid|unrecogni[sz]ed|unsupported|no such|undefined) (?:tool|function)"
    r"(?: name| available| call)?(?:\W{0,4}@|\W*$)"
    r"|(?:^|: )(?:requested )?(?:tool|function) (?:is |was )?(?:not found|not registered|does ?n[o']t exist)"
    r"(?:.{0,30}@|\W*$)"
    r"|(?:tool|function)(?: named| with name)?\W{0,3}@\W{0,3}(?:is |was )?"
    r"(?:not (?:found|registered|defined|recogni)|does ?n[o']t exist|unknown)"
    r"|@\W{0,3}is not an? (?:valid|known|registered|available) (?:tool|function)"
    r"|(?:no|not find(?: a| the)?) (?:tool|function)(?:callback)? "
    r"(?:with that name|(?:named|called|with|found)[^@]{0,24}@|\W?@)"
    r"|nosuchtool|toolnotfound|unknowntool|tool_not_found|unknown_tool\b"
    r"|call tool\W{0,3}@\W{0,3}which was not in request"
    r"|@\W{0,3}is not (?:part|one) of the (?:provided|available) (?:tools|functions)|^unsupported call: @"
)


def without_tool_name(text: str, tool: str) -> str:
    """The text with "@" for a tool's name such as `set_timeout`, which says nothing of the failure."""
    is_ordinary_word = tool.isalpha() and tool.islower()
    if not tool or is_ordinary_word:
        return text
    return re.sub(re.escape(tool), "@", text, flags=re.IGNORECASE) if tool.lower() in text.lower() else text


def kind_of(text: str, tool: str) -> Failure:
    """The kind of error that a failure's status code or words show."""
    text = _URL.sub(" ", without_tool_name(text, tool).lower()).replace("_", " ")
    text = text.replace("not allowed to be", "cannot be")  # said of a record, not of the caller
    if _has_a_status(text) and (status := _STATUS.search(text)) and status[1] in _STATUSES:
        return _STATUSES[status[1]]
    for kind, phrases in _PHRASES.items() if _has_a_phrase(text) else ():
        for phrase in phrases:
            if phrase in text:
                return "other" if kind == "not_found" and any(word in text for word in _OUTAGE) else kind
    if "within" in text and re.search(r"(?:answer|respon|repl|finish|complet)\w* within \d", text):
        return "timeout"
    return "not_found" if "no " in text and _NOTHING.search(text) else "other"


def kind_once_cleared(kind: Failure, text: str) -> Failure:
    """With no argument at fault, an "unknown order 'O-7'" is one that was not found."""
    return "not_found" if kind == "other" and _UNKNOWN_THING.search(text) else kind


def says_no_such_tool(text: str, tool: str) -> bool:
    """Whether a failure says that the called tool itself does not exist."""
    text = text[:500].lower()
    if not _may_deny_a_tool(text):
        return False
    text, name = text.replace("@", " "), tool.lower()
    text = text if name in "tool function" else text.replace(name, "@")
    return any(_NO_SUCH_TOOL.search(line) for line in text.split("\n", 4)[:4])
