"""What a tool does, going by its hints, its name and its description."""

import re
from functools import lru_cache
from typing import Literal

from ..model import Definition
from .text.splitting import split_words
from .text.words import stem, vocabulary

Action = Literal["get", "search", "create", "book", "update", "delete", "send", "run"]

_VERBS: dict[Action, str] = {
    "get": "get fetch read retrieve load show view describe check inspect open download extract lookup look obtain "
    "count convert",
    "search": "search find query list browse grep scan locate filter",
    "create": "create add insert make new generate write save store register upload append put",
    "book": "book reserve schedule buy purchase",
    "update": "update edit modify change set patch rename move replace reschedule upsert assign",
    "delete": "delete remove cancel drop clear close archive revoke destroy",
    "send": "send post notify reply forward publish share invite submit pay transfer refund",
    "run": "run execute exec invoke start launch",
}
ACTIONS: dict[str, Action] = {verb: action for action, verbs in _VERBS.items() for verb in verbs.split()}

# These tell what a tool does, but do not mean the same as the verbs beside them: to suspend is not to rename.
# Each row ends with Spanish, Portuguese, French and German.
_NARROWER_VERBS: dict[Action, str] = {
    "get": """analyse analyze calculate classify compare compute diff estimate explain forecast geocode identify parse
        peek ping poll predict preview recommend suggest summarise summarize think track translate validate verify
        whois calcular consultar identificar leer mostrar obtener verificar obter afficher lire obtenir abrufen""",
    "search": "discover enumerate buscar listar pesquisar chercher lister rechercher suchen",
    "create": """attach clone copy enrol enroll file grant import issue log provision record recharge refill refuel
        reorder request subscribe top topup agregar crear registrar adicionar criar ajouter créer anlegen erstellen""",
    "book": "order place prescribe rent agendar comprar reservar acheter réserver buchen",
    "update": """accept activate adjust amend apply approve block configure deactivate decline decrease deploy disable
        downgrade enable escalate exchange extend freeze increase install link lock mark merge migrate mute pause
        promote reactivate reassign reject renew reopen reset resize resolve restore resume return revert rollback
        rotate scale suspend swap switch unblock unfreeze unlock unmute upgrade waive
        disconnect reconnect reinstate unsuspend
        actualizar cambiar modificar alterar atualizar changer modifier aktualisieren ändern""",
    "delete": """deprovision detach discard discontinue dismiss erase kill purge terminate unassign uninstall unlink
        unsubscribe void wipe anular borrar cancelar eliminar excluir annuler supprimer löschen stornieren""",
    "send": """charge credit debit deposit dispatch email emit reimburse resend sell ship wire withdraw
        enviar pagar transferir envoyer payer senden überweisen""",
    "run": "click navigate press reboot restart retry scroll toggle trigger wait",
}
_ALL_VERBS: dict[str, Action] = {verb: action for action, verbs in _NARROWER_VERBS.items() for verb in verbs.split()}
_ALL_VERBS |= ACTIONS
# `refund_order` changes something, and `refund_status` does not.
_ALSO_NOUNS = vocabulary(
    """block book change charge check copy count credit debit deposit dispatch email exchange file filter import issue
    link lock log mark merge open order patch pay place post purchase record refund rent request return scale
    schedule share ship store switch top track transfer upgrade wire"""
)
_VERBS_WHEN_LAST = ("charge", "merge")  # as in `git_merge`
_MAY_STORE_NOTHING = ("generate", "new")  # `generate_chart` only makes output, and `new_releases` lists things
_THINGS_READ = vocabulary(
    "balance detail details eligibility history info information options policy rate rates stats status summary"
)
_SAYS_IT_ONLY_READS = re.compile(r"\b(?:is read.only|read.only (?:tool|operation)|no side.effects|dry.run only)\b")
_IRREGULAR = {"sent": "send", "paid": "pay", "made": "make", "frozen": "freeze", "written": "write", "bought": "buy"}
_LONGEST_NAME = 200
_LONGEST_DESCRIPTION = 300  # the characters that are read


def _opening_verb(description: str) -> str | None:
    """The verb that a description begins with, as in "Cancels an order"."""
    for word in split_words(description[:40])[:1]:
        for form in (word, word.removesuffix("s"), word.removesuffix("es"), word.removesuffix("ies") + "y"):
            if form in _ALL_VERBS:
                return form
    return None


@lru_cache(maxsize=4096)
def _verb(name: str, description: str) -> str | None:
    words = split_words(name)
    named = [word for word in words if word in _ALL_VERBS]
    described = _opening_verb(description)
    plain_verbs = [word for word in named if word not in _ALSO_NOUNS and word not in _MAY_STORE_NOTHING]
    if named and named[0] in plain_verbs:
        return named[0]  # the first verb decides: `add_to_list` writes, and `list_updates` reads
    if described == "return" and (words[:1] != ["return"] or description.startswith("Returns")):
        described = "get"  # "Returns the forecast" speaks of the result
    if not named:
        return described
    if plain_verbs:
        return described or plain_verbs[0]  # `order_create`
    if described:
        return described
    if words[-1] in _THINGS_READ:
        return "get"
    if words[-1] in _VERBS_WHEN_LAST:
        return words[-1]
    return named[0] if named[0] in ACTIONS or named[0] == words[0] else None


def verb_of(tool: str, definition: Definition | None) -> str | None:
    """The verb that says what the tool does, from its name or else from the start of its description."""
    return _verb(tool[:_LONGEST_NAME], definition.description[:_LONGEST_DESCRIPTION] if definition else "")


def is_form_of(word: str, verb: str) -> bool:
    """As "cancelled" is of "cancel", and "sent" of "send"."""
    return bool(verb) and stem(_IRREGULAR.get(word, word)).rstrip("lr") == stem(verb).rstrip("lr")


def action_of(tool: str, definition: Definition | None) -> Action | None:
    """The kind of verb that the tool has."""
    verb = verb_of(tool, definition)
    return _ALL_VERBS[verb] if verb else None


@lru_cache(maxsize=4096)
def _described_as_reading(description: str) -> bool:
    return _SAYS_IT_ONLY_READS.search(description.lower()) is not None


def only_reads(tool: str, definition: Definition | None) -> bool | None:
    """True for a tool that looks things up, False for one that changes them, and None where nothing says."""
    hints = definition.annotations if definition else None
    if isinstance(hints, dict) and isinstance(hints.get("readOnlyHint"), bool):
        return hints["readOnlyHint"]
    if isinstance(hints, dict) and hints.get("destructiveHint") is True:
        return False
    action = action_of(tool, definition)
    if action is None or action == "run" or verb_of(tool, definition) in _MAY_STORE_NOTHING:
        return True if definition and _described_as_reading(definition.description[:_LONGEST_DESCRIPTION]) else None
    return action in ("get", "search")
