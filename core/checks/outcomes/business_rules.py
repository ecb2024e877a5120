"""Tell a call that the tool refused under one of its own rules from a call that it could not carry out.

The signs are the grammar of a rule ("cannot be", "not enough", "already"), and hold in any domain.
"""

import re

from ...patterns import detector
from ..text.splitting import split_words
from .complaints import Complaint
from .concerned import concerned_parameter, only_number
from .parameters import CallParameters

_LONGEST_READ = 1000
_MOST_CLAUSES = 12
_CLAUSE_END = re.compile(r"\n|: |; |\. ")
_URL = re.compile(r"\w+://\S+")
_CLASS_ENDING = re.compile(r"(?:Value)?(?:Error|Exception)\b")
_SETTING = re.compile(r"\b[A-Z]+(?:_[A-Z]+)+ (?:is (?:not set|required|missing)|must be (?:set|provided|defined))")

# These patterns read a clause as lower-case words with single spaces: "can't" is "can t".
_CANNOT = r"(?:cannot|can not|can t|may not)"
_SHORTAGE = r"not (?:have )?enough|insufficient|exceeds?|exceeded|exceeding"
_tells_of_shortage = detector(rf"\b(?:{_SHORTAGE})\b")
_states_a_rule = detector(
    r"\b(?:"
    # What is forbidden or demanded
    rf"{_CANNOT} \w+|must|should|can only|only (?:\w+ ){{1,5}}(?:can|may|are|is)|only (?:allowed|possible|valid)"
    r"|not (?:be )?(?:allowed|permitted|eligible|applicable|accepted)|ineligible|prohibited|(?:not|non) \w{3,}[ai]ble$"
    r"|violat\w+|business rule|against (?:\w+ ){0,2}policy|failed precondition|unprocessable"
    # Too much or too little
    rf"|{_SHORTAGE}|too (?:many|few|much|high|low|large|small|early|late|soon|old|young|close|far)"
    r"|(?:limit|maximum|capacity) (?:\w+ ){0,5}reached|reached (?:\w+ ){0,3}(?:limit|maximum|capacity)"
    r"|(?:above|below|over|under|outside) (?:\w+ ){0,3}(?:limit|maximum|minimum|window|hours|period|range)"
    r"|out of stock|sold out"
    # Things that disagree
    r"|(?:not|n t) (?:match|add up|sum|equal|belong|cover|meet|qualify|allow|permit|apply)|mismatch"
    r"|overlaps?|conflicts with|clashes"
    # A record in the wrong state
    r"|already|duplicate|no longer|(?:window|period|deadline) (?:\w+ ){0,4}(?:passed|closed|ended|expired)"
    r"|invalid (?:state|status|transition)"
    r")\b"
)
# An outage can be told in these words too, so they count only when said of something that the call sent.
_tells_of_a_state = detector(
    r"\b(?:(?:not|un) ?available|expired|requires|(?:is|are|has been) (?:not (?:yet )?|still |currently |fully )?"
    r"(?:\w{3,}ed|\w{3,}[ai]ble|full|frozen|taken|open|active|inactive|pending|on hold|in use"
    r"|in (?:\w+ ){1,3}stat(?:e|us)))\b"
)
_tells_of_a_breakdown = detector(
    r"\b(?:"
    # A crash, with or without the name of its class
    r"(?:type|attribute|key|index|name|os|io|reference|syntax|import|memory|overflow|decode|encode|operational"
    r"|integrity|programming) error|null pointer|none type|nil pointer|panic|segmentation|sql\w*|errno"
    r"|indices|to unpack|operand|concatenate|between instances|subscriptable|iterable|callable|hashable|serializable"
    r"|must be (?:\w+ ){1,7}not (?:str|int|float|list|dict|bool|tuple|bytes)|not defined|undefined|line \d+ column \d+"
    r"|never happen|not happen|recursion|call stack|constraint failed|event loop|(?:same|main|new) thread"
    rf"|{_CANNOT} (?:be )?(?:connect|reach|establish|resolv|read|load|import|pars|decod|encod|seriali|initiali|allocat"
    r"|access|fetch|retriev|find|locat|determin|convert|cast|destructur|set propert|open file|write to|execut)\w*"
    # An outage
    r"|internal (?:server|error)|unexpected(?:ly)?|upstream|backend|network (?:is|error|failure)|socket|ssl|tls|dns"
    r"|connection (?:is|was|refused|reset|error|closed|lost|pool|failed|issue|aborted)|many connections|deadlock"
    r"|temporarily|(?:for|under|to) maintenance|overloaded|outage|later$|retries|redirects|bad gateway"
    r"|at (?:this|the) (?:time|moment)|right now|(?:code|status|http|error) 5\d\d"
    r"|(?:service|server|system|api|database|gateway|provider|endpoint|model|tool|browser|page|session|stream)"
    r" (?:is |was |has been )?(?:currently |already )?"
    r"(?:not available|unavailable|down|busy|locked|closed|disabled|expired)"
    # The machine's own limits and set-up
    r"|(?:enough|insufficient|of) (?:\w+ )?memory|(?:disk|device) (?:is )?(?:full|space)|space left|open files"
    r"|address already|context (?:length|window)|(?:requests|calls|tokens) per|api (?:calls|credits|limit|usage)"
    r"|configur\w+|environment variable|installed|initiali[sz]ed|not implemented"
    r"|(?:output|response|result) (?:is|size|too|exceeds)"
    # Who is calling
    r"|(?:logged|signed|log|sign) in|privileges?|permissions?|scopes?|admins?|administrators?|access token|robots txt"
    r")\b"
)


def broken_rule(text: str, parameters: CallParameters) -> Complaint | None:
    """The rule that a failure says the call broke. Its path is "" where no parameter can be told."""
    text = _URL.sub(" ", text[:_LONGEST_READ])
    clauses = [clause for clause in _CLAUSE_END.split(text)[:_MOST_CLAUSES] if clause.strip()]
    if _SETTING.search(text) or any(_tells_of_a_breakdown(_plain(clause)) for clause in clauses):
        return None
    everything = _CLASS_ENDING.sub(" ", text)
    if rules := [clause for clause in clauses if _states_a_rule(_plain(_CLASS_ENDING.sub("", clause)))]:
        rule = max(rules, key=len)  # a sentence says more than a code
        path = concerned_parameter(rule, parameters) or concerned_parameter(everything, parameters)
        if not path and _tells_of_shortage(_plain(rule)):
            path = only_number(parameters)
        return Complaint(path, "semantic", rule.strip())
    for clause in clauses:
        plain = _plain(clause)
        if plain.startswith("no ") or not _tells_of_a_state(plain):  # "no file is open" is said of nothing
            continue
        if path := concerned_parameter(clause, parameters):
            return Complaint(path, "semantic", clause.strip())
    return None


def _plain(clause: str) -> str:
    return " ".join(split_words(clause))
