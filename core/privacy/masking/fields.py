"""A field that is chosen beside its value, as in {"selector": "#password", "value": ...}."""

import re
from collections.abc import Callable, Iterable

from .names import Kind, holds_secret, words_of

_CHOOSERS = frozenset(
    {"selector", "locator", "xpath", "css", "element", "target", "label", "placeholder", "field", "name", "key", "id"}
    | {"type", "autocomplete", "description", "ref", "header", "variable", "parameter", "setting"}
)
_VALUES = frozenset({"value", "values", "val", "text", "keys", "input", "content"})
# Words for the control or its place, which may follow the field's name.
_CONTROL_WORDS = frozenset(
    {"field", "input", "box", "textbox", "text", "entry", "element", "nth", "child", "first", "visible", "required"}
)
_PLACE_WORDS = frozenset({"on", "in", "for"})
# With one of these it is a link, a button or an article about passwords.
_OTHER_THINGS = frozenset({"forgot", "forgotten", "how", "button", "link", "show", "hide", "toggle"})
_TOPICS = frozenset({"reset", "change", "lost", "update"})
# In a CSS or XPath selector, the field's name may stand anywhere.
_SELECTOR = re.compile(r"^[#.]\w|\w[#\[]|^\[| > ")
_PASSWORD_WORDS = frozenset({"password", "passwd", "pwd", "passphrase", "passcode"})
_AROUND_THE_FIELD = frozenset(
    {"hint", "error", "label", "strength", "policy", "length", "email", "user", "username", "search", "md", "html"}
)
_LONGEST_CHOOSER = 200


def _last_word(key: str) -> str:
    words = words_of(key[-_LONGEST_CHOOSER:])
    return words[-1] if words else ""


def is_value_key(key: str) -> bool:
    return _last_word(key) in _VALUES or key.startswith("text_to")


def _kind_chosen_by(chooser: str, kind_of: Callable[[str], Kind]) -> Kind:
    words = words_of(chooser)
    if not _OTHER_THINGS.isdisjoint(words) or (" " in chooser and words[:1] and words[0] in _TOPICS):
        return ""
    if kind := kind_of(chooser):
        return kind
    if _SELECTOR.search(chooser) and _PASSWORD_WORDS.intersection(words) and _AROUND_THE_FIELD.isdisjoint(words):
        return "password"
    for index, word in enumerate(words):
        if word in _PLACE_WORDS and index and words[index - 1] in _CONTROL_WORDS:  # "password field on the login page"
            del words[index:]
            break
    while words and words[-1] in _CONTROL_WORDS:
        words.pop()
    return "pass" if words[-1:] == ["pass"] and "#" in chooser else kind_of(" ".join(words))


def is_document(key: str, value: str) -> bool:
    """Whether a value is the text of a page or a file that is merely named "Passwords"."""
    return "\n" in value.strip() or (key == "content" and " " in value)


def kind_of_field(members: Iterable[tuple[str, str]], kind_of: Callable[[str], Kind]) -> Kind:
    """The kind of secret, or card, that an object's text members say its value is."""
    for key, chooser in members:
        if _last_word(key) in _CHOOSERS and len(chooser) <= _LONGEST_CHOOSER:
            kind = _kind_chosen_by(chooser, kind_of)
            if holds_secret(kind) or kind == "card":
                return kind
    return ""
