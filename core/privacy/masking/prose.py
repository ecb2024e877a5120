"""The value that follows a secret's name in anything but whole JSON: sentences, headers, reprs, URLs and cut JSON."""

import re

from .names import Kind, holds_secret, is_secret, kind_of
from .spans import QUOTE, Found

Span = tuple[int, int]

_LONGEST_NAME = 64

_NAME_END = re.compile(rf"[\w-]{{0,{_LONGEST_NAME}}}")
# Both are matched on the reversed text, from a name's end.
_NAME_BACKWARDS = re.compile(r"(?:[\w-](?!\\))*+(?: (?:[^\W_](?!\\))++)?")
_LABEL_BACKWARDS = re.compile(r"""[\s"'\\:=#\[]*(?:(?:si|saw) )?""")

_LINK = re.compile(
    rf"""(?P<key_quote>{QUOTE})?
    (?: (?P<assigned> \]?[ ]{{0,8}}(?:=>|:=|=(?!=)) | ,\s{{0,40}}{QUOTE}value{QUOTE}: )
      | (?P<colon> [ ]for[ ][^\s:]{{1,60}}:(?=[ ]) | (?:\*\*|\])?[ ]{{0,8}}:(?:\*\*(?=[ ]))? )
      | (?P<echo> (?:\n|\\+n)[ ][ ][^\n\[]{{1,200}}\[type=\w+,[ ]input_value=(?!\{{) )  # Pydantic repeats the input
      | (?P<tag> > )
      | (?P<said> (?:[ ](?:for|on|of|to)(?:[ ]\S{{1,40}}){{1,3}}?)?[ ](?:is|was|ist|lautet|est|es)
          (?:[ ]now)?\b:? | [ ]to\b )
      | (?=[ ])
    )
    (?:(?<=\]:)\n)?[ \t]{{0,8}}(?P<list>\[\s{{0,40}}(?={QUOTE}))?(?:(?:SecretStr\(|[bNE])(?=['"]))?""",
    re.VERBOSE,
)
_OPENING = re.compile(rf"{QUOTE}|[`“‘]")
_CLOSING = {"“": "”", "‘": "’"}
_NEXT_ITEM = re.compile(rf"{QUOTE},\s{{0,40}}(?={QUOTE})")
_SCHEME = re.compile(r"(?:bearer|basic|token) +", re.IGNORECASE)
_BARE = re.compile(r"""(?![\[{(])(?:[^\s"'`\\<,;&]|[,;&](?![\s"'\\]|[\w-]{1,40}=|$))++""")
_COOKIES = re.compile(r"""[^\r\n"'\\]++""")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_NOT_A_WORD = re.compile(r"\d|[a-z][A-Z]|[!@#$%^&*+~]")
_LENGTH_RULE = re.compile(r"\d{1,2}-(?:\d{1,3}$|char|digit)")
_CLAUSE_END = re.compile(r"""[.,;!]?(?:\s*$|\n|\\n|["'])|[.,;!]\s| and\b""")
_DESCRIBES = re.compile(
    r"\w+(?:ed|ing|ly|ble|ive|ous|ful|less|ent|ory|ary)|wrong|correct|right|weak|strong|short|long|empty|blank|valid"
    r"|fine|good|okay|safe|secure|secret|private|lost|gone|stolen|broken|forgotten|unknown|reset|here|there|below"
    r"|above|ready|optional|same|different|something|that|this|what|mine|yours|string|number|integer|login|access"
    r"|case-sensitive|falsch",
    re.IGNORECASE,
)
# What source code assigns to a secret's name: a call, a look-up or a type.
_EXPRESSION = re.compile(
    r"[a-z_][A-Za-z_.]*\w?[(\[](?:\d?|[A-Za-z_.]+)$|[A-Z][A-Za-z]+[(\[][A-Za-z]*$|(?:self|this|os|process|var|args)\.[\w.]+$"
    r"|(?:str|string|String|SecretStr|bytes|int|bool|boolean|any|await|new|lambda)$"
)
_SPACED_EXPRESSION = re.compile(r"[A-Za-z_][\w.]*[(\[]|[a-z_]+(?:\.[A-Za-z_]+)+$|(?:value|data|input)$")
_IDENTIFIER = re.compile(r"[A-Za-z_.]+")
_LONG = 200  # a longer value is not searched again for names, which keeps the work linear


def name_around(text: str, position: int) -> tuple[str, int]:
    """The name that this position lies in, with the word before it, and where it ends."""
    end = _NAME_END.match(text, position).end()  # pyright: ignore[reportOptionalMemberAccess]
    return _name_ending(text[max(0, end - _LONGEST_NAME) : end][::-1], 0), end


def _name_ending(backwards: str, start: int) -> str:
    match = _NAME_BACKWARDS.match(backwards, start)
    return match[0][::-1] if match else ""


def label_before(text: str, position: int) -> str:
    """What the value at this position is called, as in `order_id=`, `"card": ` or `my card number is`."""
    backwards = text[max(0, position - _LONGEST_NAME) : position][::-1]
    gap = _LABEL_BACKWARDS.match(backwards)
    return _name_ending(backwards, gap.end() if gap else 0)


def without_scheme(text: str, start: int) -> int:
    """Where the token of `Bearer token` begins, so that it gets the mask that it has elsewhere."""
    scheme = _SCHEME.match(text, start)
    return scheme.end() if scheme else start


def _quoted(text: str, opening: re.Match[str]) -> Span:
    """Up to the closing quote at the same depth of escaping, or to where the line or the text was cut."""
    mark = opening[0][-1]
    escapes = len(opening[0]) - 1
    for end in re.compile(rf"(?<!\\)(\\*+){_CLOSING.get(mark, mark)}|\n").finditer(text, opening.end()):
        if end[1] is None:
            return opening.end(), end.start()
        if len(end[1]) % (2 * escapes + 2) == escapes:
            return opening.end(), end.end() - escapes - 1
    return opening.end(), len(text)


def _bare(text: str, start: int, kind: Kind) -> Span:
    match = (_COOKIES if kind == "cookie" else _BARE).match(text, start)
    value = match[0].rstrip(".,:?)]}") if match else ""
    return start, start + len(value)


def _is_code(text: str, span: Span) -> bool:
    """Whether a bare value is source code, as in `password=args.password` or `password = getpass()`."""
    value = text[slice(*span)]
    is_spaced = text.endswith(" = ", 0, span[0])
    if _EXPRESSION.match(value) or (is_spaced and _SPACED_EXPRESSION.match(value)):
        return True
    if not (_IDENTIFIER.fullmatch(value) and holds_secret(kind_of(value))):
        return False
    is_one_word = value.isalpha() and value.islower()  # as in PASSWORD=secret
    return not is_one_word or text.startswith((",", ")"), span[1]) or is_spaced


def _reads_as_secret(text: str, span: Span, kind: Kind, link: re.Match[str]) -> bool:
    """In a sentence, what follows "password is" is more often "wrong" than the password."""
    value = text[slice(*span)]
    if value.startswith(("/", "http://", "https://")) or "](" in value:
        return False  # PWD=/home/ann, or a link to reset a password
    if _is_code(text, span):
        return False
    if link["assigned"] or link["echo"] or link["key_quote"] or kind in ("token", "cookie", "code"):
        return True
    if link["tag"]:
        return text.startswith("</", span[1])
    if kind == "pass" and not (
        link["colon"] and _NOT_A_WORD.search(value) and not text.endswith("PASS", 0, link.start())
    ):
        return False  # a verb, or a test runner's verdict
    if not (link["colon"] or link["said"]):
        return len(value) >= 6 and any(map(str.isdigit, value)) and not _LENGTH_RULE.match(value)
    if _NOT_A_WORD.search(value.rstrip("!*")) and not _LENGTH_RULE.match(value):
        return len(value) >= {"key": 8}.get(kind, 4)
    introduced = link["colon"] or not link["said"].endswith("to")
    is_plain_word = len(value) >= 4 and not _DESCRIBES.fullmatch(value.rstrip("!"))
    return bool(kind != "key" and introduced and is_plain_word and _CLAUSE_END.match(text, span[1]))


def values_after(text: str, name_end: int, kind: Kind) -> tuple[list[Found], int]:
    """The secrets that follow a name, and the position from which to look for the next name."""
    link = _LINK.match(text, name_end)
    if link is None:
        return [], name_end
    found: list[Found] = []
    position = link.end()
    bound = link["assigned"] or link["colon"] or link["echo"]
    if (link["key_quote"] or kind == "pass") and not bound:
        return [], name_end  # as in "'password' is a required property", or "do not pass `id`"
    while opening := _OPENING.match(text, position):
        start, end = _quoted(text, opening)
        start = min(without_scheme(text, start), end)
        if text[start : start + 1] not in (",", "}", "]", ")", " ") and is_secret(kind, text[start:end]):
            found.append(Found(start, end))
        if not (link["list"] and (following := _NEXT_ITEM.match(text, end))):
            return found, end if found or end - name_end > _LONG else name_end
        position = following.end()
    start, end = span = _bare(text, without_scheme(text, position), kind)
    if is_secret(kind, text[start:end]) and _reads_as_secret(text, span, kind, link):
        return [Found(start, end, (link["key_quote"] or "") if _NUMBER.fullmatch(text, start, end) else "")], end
    return [], end if end - start > _LONG else name_end


def quote_for_number(text: str, span: Found) -> str:
    """The quotes that keep a repr or a cut JSON text well formed when this number becomes a string."""
    before, after = text[max(0, span.start - 24) : span.start].rstrip(), text[span.end : span.end + 1]
    if key := re.search(rf"({QUOTE}):$", before):
        return key[1]
    in_a_list = before.endswith(("[", ",")) and after in ("]", ",") and text[0] in "[{("
    return "'" if in_a_list and text[span.start : span.end].isdigit() else ""
