"""Secrets that are known by what surrounds them: in SQL, URLs, browser scripts, markup and configuration."""

import re
from typing import NamedTuple

from .names import is_secret
from .spans import QUOTE, VALUE, Found, value_of


class Snippet(NamedTuple):
    sign: str  # for the quick scan; whatever the pattern finds also matches this
    pattern: re.Pattern[str]  # its last group is the secret

    def secrets_in(self, text: str) -> list[Found]:
        values = map(value_of, self.pattern.finditer(text))
        return [value for value in values if is_secret("password", text[value.start : value.end])]


def _snippet(sign: str, pattern: str) -> Snippet:
    return Snippet(sign, re.compile(pattern, re.ASCII))


_QUOTED = rf"(?={QUOTE}){VALUE}"
_FIELD = r"(?i:passw(?:or)?d|passphrase|passcode|pwd|cv[vc]|[#'\"=_-]pass\b|\bpin\b)"
_FIELD_END = rf"{_FIELD}(?: (?:field|input|box))?[\]\"'\\]{{1,8}}"
_FILLS = r"(?:fill|type|[sS]et_?[vV]alue)"
_TYPES_INTO = r"(?:(?:fill|type|send_?[kK]eys|press_?[sS]equentially)\(|value ?= ?)"
_INTO_PASSWORD = r"(?i:(?:in|into|as) (?:the |my )?password)"
_IS = rf"(?:{QUOTE})?(?:=|: ?)"  # between an attribute's name and its value
_NEXT = rf",? ?(?:{QUOTE})?"  # before the next attribute's name
_NOT_ITS_INPUT = r"(?!(?i:[ _-]?(?:hint|error|label|reset|strength|policy)))"
_RANDOM_IN_URL = r"(?=[\w%+=.~-]{0,200}\d)(?=[\w%+=.~-]{0,200}[A-Za-z])(?![A-Z]+-\d+\b)([\w%+=~-]{10,})(?![\w/.-]\w)"

SNIPPETS = (
    # SQL
    _snippet(
        r"(?i:identified\s+(?:by|with))",
        rf"(?i:identified\s+(?:with\s+\w+\s+)?(?:by|as)\s+(?:password\s+)?)"
        rf"(?:(?={QUOTE})|(?<=BY )|(?=\w{{1,64}};)){VALUE}",
    ),
    _snippet(r"(?i:set password for)", rf"(?i:set password for) \S{{1,200}} ?= ?(?i:password\()?{_QUOTED}"),
    _snippet(r"PASSWORD\(", rf"\bPASSWORD\({_QUOTED}"),
    # URLs and connection strings
    _snippet(
        r"://[^ :/@]*:[^ /]+@",
        r"""://[^\s:/@"'\\]{0,128}:(?![$<{*\[]|\d{1,5}[?#,;])([^\s/"'\\]{1,256})@[\w\[]""",
    ),
    _snippet(r"://\w{16}\w*@", r"https?://((?=[A-Za-z_]{0,255}\d)\w{20,256})@"),
    _snippet(r"@tcp\(", r""":([^\s:"'\\]{1,256})@tcp\("""),
    _snippet(r"jdbc:oracle", r"jdbc:oracle:\w{1,8}:\w{1,128}/([^\s@]{1,256})@"),
    _snippet(
        r"[?&;](?i:key|sig|appid|code|(?:x-amz-|x-goog-)?signature)=",
        rf"(?:[?&]|&amp;)(?:(?i:key|sig|appid|(?:x-amz-|x-goog-)?signature)=|code=(?=[\w%=-]{{20}})){_RANDOM_IN_URL}",
    ),
    # Webhooks, whose path is their password
    _snippet(
        r"hooks\.(?:slack|zapier)\.com|/api/webhooks/|webhook\.office\.com",
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|hooks\.zapier\.com/hooks/catch"
        r"|discord(?:app)?\.com/api/webhooks|webhook\.office\.com/webhookb2)/([\w/@-]{12,})",
    ),
    # Browser scripts: fill("#password", "x"), getByLabel("Password").fill("x"), querySelector("#pwd").value = "x"
    _snippet(
        rf"{_FILLS}\w*\([^\n,()]*{_FIELD}",
        rf"{_FILLS}\w{{0,12}}\([^\n,()]{{0,100}}?{_FIELD}{_NOT_ITS_INPUT}[^\n,()]{{0,60}}, ?{_QUOTED}",
    ),
    _snippet(
        rf"{_FIELD}[^\n()]*\)\.{_TYPES_INTO}",
        rf"{_FIELD}{_NOT_ITS_INPUT}[^\n()]{{0,60}}\)\.{_TYPES_INTO}{_QUOTED}",
    ),
    # Instructions: type "x" into the password field
    _snippet(
        _INTO_PASSWORD,
        rf"(?i:type|typed|enter|entered|input|use) (?:(?={QUOTE})|(?=\S{{0,64}}\d)){VALUE} {_INTO_PASSWORD}",
    ),
    # A field beside its value in markup, YAML, a repr or an accessibility tree
    _snippet(
        rf"{_FIELD_END}[^\n]*(?:value|text)",
        rf"\b(?i:selector|locator|element|label|field|name|key|type|id){_IS}{QUOTE}[^\n,<>]{{0,60}}?{_FIELD_END}"
        rf"(?:{_NEXT}\w{{1,20}}{_IS}{QUOTE}[\w -]{{0,40}}{QUOTE}){{0,4}}?{_NEXT}(?:value|text){_IS}{_QUOTED}",
    ),
    _snippet(
        r"(?:PASSWORD|PASS|SECRET|TOKEN|KEY)\"?\s+value: ",
        rf"name: \"?\w{{0,64}}(?:PASSWORD|_PASS|SECRET|_TOKEN|(?:API|SECRET|ACCESS)_KEY)\"?\s{{1,40}}value: {VALUE}",
    ),
    _snippet(
        rf"textbox [^\n]*{_FIELD}",
        rf"textbox \"[^\"\n]{{0,40}}?{_FIELD}\W{{0,3}}\"(?: \[[\w=]{{1,20}}\]){{0,4}}: ([^\n]{{1,256}})",
    ),
    # Credentials in code and in .netrc
    _snippet(
        r"(?:auth ?= ?|Auth|\.login)\(",
        rf"(?:auth ?= ?|(?:Basic|Digest)Auth|\.login)\([^\n,()]{{1,100}}, ?{_QUOTED}\)",
    ),
    _snippet(r"login \S+\s+password ", r"machine \S{1,200}\s{1,20}login \S{1,200}\s{1,20}password (\S{1,256})"),
)
