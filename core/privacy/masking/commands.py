"""Passwords on the command lines of common clients. Options such as `--password` are found by their name."""

import re
from collections.abc import Iterator
from itertools import pairwise

from .names import is_secret
from .spans import QUOTE, VALUE, Found, value_of

_LONGEST_COMMAND = 2000


def _after_user(mark: str) -> str:
    """A pattern for the password in `user:password`, with or without quotes around both."""
    user = rf"""[^\s:%"']{{0,128}}{mark}"""
    return rf"""(?:{QUOTE}{user}([^"'\n]{{1,256}}?){QUOTE}|{user}{VALUE})"""


# A client, and the option that gives it a password.
_OPTIONS = {
    r"mysql(?:dump|admin|import|check|sh)?|mariadb(?:-dump|-admin)?": rf" -p(?!\d+:\d){VALUE}",
    r"7z[ar]?|unrar": rf" -p{VALUE}",
    r"sshpass": rf"\A(?: -[ve])? -p ?{VALUE}",
    r"curl": rf" (?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =]){_after_user(':')}",
    r"https?|xh": rf" (?:-a |--auth[ =]){_after_user(':')}",
    r"lftp": rf" -u [^\s,]{{1,128}},{VALUE}",
    r"(?:redis|valkey)-cli": rf" (?:-a|--pass|AUTH|auth) {VALUE}",
    r"mongo(?:sh|dump|restore|export|import)?|cqlsh": rf" -p ?(?!\d+:\d){VALUE}",
    r"(?:docker|podman|registry|az|oc|cf|skopeo) login": rf" -p[ =]?{VALUE}",
    r"sqlcmd|bcp|ipmitool|mosquitto_[ps]ub|(?:un)?zip": rf" -P ?{VALUE}",
    r"ldap(?:search|add|modify|delete|whoami|passwd)": rf" -w ?{VALUE}",
    r"smbclient|rpcclient": rf" (?:-U ?|--user[ =]){_after_user('%')}",
    r"sqlplus|expdp|impdp": r"\A(?: -\w+)? \w{1,128}/([^\s@\"']{1,128})",
    r"openssl": rf" (?:-k |-pass(?:in|out|word)? pass:){VALUE}",
    r"keytool|jarsigner": rf" -(?:src|dest)?(?:store|key)pass {VALUE}",
    r"ssh-keygen": rf" -[NP] {VALUE}",
    r"htpasswd": rf"\A -[a-zA-Z]{{0,4}}b[a-zA-Z]{{0,4}} (?:-\w )*\S+ \S+ {VALUE}",
    r"rabbitmqctl": rf" (?:add_user|change_password) \S+ {VALUE}",
    r"net user": rf"\A \S+ (?![/*]){VALUE}",
    r"net use": rf" /user:\S+ (?![/*]){VALUE}",
    r"vault login": rf"\A (?!\w+=){VALUE}",
    r"ConvertTo-SecureString": rf"\A(?: -String)? {VALUE} -AsPlainText",
    r"aws configure set": rf" \S{{0,64}}(?:secret_access_key|session_token) {VALUE}",
}
_CLIENTS = [(re.compile(rf"(?:{client})(?:\.exe)?(?= )"), re.compile(option)) for client, option in _OPTIONS.items()]
_PIPED = re.compile(
    rf"echo (?:-n )?(?:{QUOTE}?\w{{1,64}}:([^\s\"'|]{{1,256}}?){QUOTE}? ?\| ?(?:sudo )?chpasswd"
    rf"|{VALUE} ?\| ?(?:sudo -S|passwd --stdin|[^\n|]{{1,200}}--password-stdin))"
)
_QUOTED_OR_END = re.compile(r"""'[^'\n]{0,256}'|"[^"\n]{0,256}"|(?P<end>(?<!\\)\n|&&|[|;] )""")

# A client with an option, or one that needs none.
SIGN = (
    rf"(?:\b|\\n)(?:{'|'.join(_OPTIONS)})(?:\.exe)?(?:\\*[\"'],)?(?:[ \"'](?:.|\\\n)*)?[ \"']--?[a-zA-Z]"
    r"|-cli |sqlplus |..pdp |rabbitmqctl |net use|vault login|aws configure|chpasswd|sudo -S|-stdin"
)


def _arguments(text: str, start: int, limit: int) -> str:
    """The rest of the command that begins here."""
    rest = text[start : min(limit, start + _LONGEST_COMMAND)]
    end = next((part.start() for part in _QUOTED_OR_END.finditer(rest) if part["end"]), None)
    return rest[:end]


def _starts_a_word(text: str, position: int) -> bool:
    return not text[position - 1 : position].isalnum() or text.endswith("\\n", 0, position)


def _option_values(text: str) -> Iterator[Found]:
    for client, option in _CLIENTS:
        uses = [use.end() for use in client.finditer(text) if _starts_a_word(text, use.start())]
        for start, limit in pairwise([*uses, len(text)]):
            for match in option.finditer(_arguments(text, start, limit)):
                value = value_of(match)
                if not match.string.startswith("-", value.start):
                    yield Found(start + value.start, start + value.end)


def passwords_in(text: str) -> list[Found]:
    values = [*_option_values(text), *map(value_of, _PIPED.finditer(text))]
    return [value for value in values if is_secret("password", text[value.start : value.end])]
