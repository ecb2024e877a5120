"""Wordings that show that a tool did not serve: in the model's remark on its result, or in the result itself."""

from ...patterns import detector

# All read lower case.
says_it_did_not_help = detector(
    r"(?:did|does|do)(?: not|n['’]t) (?:\w+ )?"
    r"(?:provide|contain|include|return|show|give|appear|help|work|list|mention|specify|indicate|tell|support|seem)"
    r"|(?:can(?:not|['’]t)|could(?: not|n['’]t)) (?:be )?(?:read|used?|parsed?|open(?:ed)?|handled?)\b"
    r"|(?:unable|not able) to (?:read|parse|open|handle|extract)"
    r"|(?:not|n['’]t) (?:readable|useful|helpful|supported|relevant)|irrelevant|unrelated"
    r"|no (?:\w+ )?(?:information|mention|details) (?:about|on|of)|wrong (?:tool|function)|not what (?:i|we|you)"
    r"|not the (?:right|correct) (?:tool|function)|should have (?:used|called)"
)
says_it_tries_another_way = detector(
    r"(?:try|trying|use|using) (?:\w+ ){0,3}(?:a different|another|an alternative) "
    r"(?:tool|function|approach|method|way)|\b(?:try|use|using|call)\b[^.]{0,80}\binstead\b"
)

_CANNOT_SERVE = (
    r"binary (?:file|data|content|format)|(?:can(?:not|'t)|could not) decode"
    r"|too (?:large|big|long) to (?:display|read|show|return|process|open)"
    r"|^\W{0,3}(?:%pdf-|pk\x03)|\x{fffd}.{0,20}\x{fffd}"  # the bytes of a file, read as text
    # A page that needs a browser
    r"|(?:enable|requires?) javascript|\bloading\.\.\.|checking your browser"
    r"|(?:verify|confirm) (?:that )?you are (?:a )?human"
)
_UNSUPPORTED = r"unsupported|not support|only (?:supports?|covers?|handles?|accepts?|works)"
_TOOL_OR_INPUT = r"\b(?:tool|service|endpoint|api|file|format|type|content|input|url|scheme|encoding|language)s?\b"

failure_shows_it_could_not_serve = detector(rf"{_CANNOT_SERVE}|{_UNSUPPORTED}")
# A good result may say that something is not supported, so there it must be said of the tool or its input.
result_shows_it_could_not_serve = detector(
    rf"{_CANNOT_SERVE}|\"success\": ?false|^\W*(?:{_UNSUPPORTED})|{_TOOL_OR_INPUT}[^.\n]{{0,30}}(?:{_UNSUPPORTED})"
    rf"|(?:{_UNSUPPORTED})\w* (?:\w+ ){{0,2}}{_TOOL_OR_INPUT}"
)
