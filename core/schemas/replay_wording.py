"""A replay's result in sentences, for the command and the page alike."""

from ..phrases import code, percent, plural
from .changes import DefinitionChange
from .replay import Reason, Replay


def headline(result: Replay) -> str:
    if not result.replayed:
        return "No stored call has arguments to replay." if result.skipped else "There are no stored calls to replay."
    rejected = f"{result.newly_rejected:,} ({percent(result.rejected_share)})" if result.newly_rejected else "none"
    accepted = f"{result.newly_accepted:,}" if result.newly_accepted else "none"
    return f"Of {plural(result.replayed, 'call')}, it would newly reject {rejected} and newly accept {accepted}."


def _is_about_a_description(change: DefinitionChange) -> bool:
    after_the_name = change.text.rpartition("`")[2]
    return "description" in after_the_name


def remarks(result: Replay) -> list[str]:
    sentences = {
        "{} of the newly rejected had a suspect value.": result.suspect,
        "{} that the tool already refuses would now be refused by the schema too.": result.caught_earlier,
        "{} made under an older version would be rejected, as the current version rejects them.": result.superseded,
        "{} could not be replayed: their arguments are missing, cut or expired.": result.skipped,
        "Only the newest {} were read.": result.replayed + result.skipped if result.limited else 0,
    }
    said = [sentence.format(f"{count:,}") for sentence, count in sentences.items() if count]
    if result.changes and all(map(_is_about_a_description, result.changes)):
        said.append("Only the wording changed. Its effect will show in the tool's versions once it ships.")
    return said


def cause(reason: Reason) -> str:
    return f"{code(reason.parameter) if reason.parameter else 'The whole call'}: {code(reason.rule)}"
