"""Session ids that name no conversation."""

import re

_PLACEHOLDER = re.compile(
    r"(?:default|session|conversation|thread|chat|main|global|shared|common|test|demo|dev|prod|production|anonymous|"
    r"guest|unknown|undefined|unset|none|null|nil|n/a|id|[\W_0])+1?",
    re.IGNORECASE,
)


def is_placeholder(session_id: str) -> bool:
    """Whether it is a word such as "default", which a program gives to all its traffic."""
    return _PLACEHOLDER.fullmatch(session_id) is not None
