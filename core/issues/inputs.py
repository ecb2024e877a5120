"""Check what people type into issues and teams."""

import re
from dataclasses import replace
from urllib.parse import parse_qs

from ..alerts.channels import Channel, channels_of, is_readable
from ..errors import UserError
from ..filters import checked_text
from ..jsontext import storable
from ..settings import Settings
from .model import OwnershipRule, StateChange

LONGEST_COMMENT = 5000
LONGEST_NAME = 100
_LONGEST_MUTE_HOURS = 365 * 24
_MOST_RULES = 100
_READS_A_FILE = re.compile(r"template$|file$|^pgp", re.IGNORECASE)  # arguments of Apprise's URLs


def checked_name(what: str, text: str) -> str:
    """A short line, without the spaces around it. It may be empty."""
    name = text.strip()
    if len(name) > LONGEST_NAME or not name.isprintable():
        raise UserError(f"The {what} should be one line of at most {LONGEST_NAME} characters.")
    return name


def checked_comment(text: str) -> str:
    comment = storable(text).strip()
    if not comment:
        raise UserError("Write a comment first.")
    if len(comment) > LONGEST_COMMENT:
        raise UserError(f"A comment can have at most {LONGEST_COMMENT:,} characters.")
    return comment


def checked_change(change: StateChange) -> StateChange:
    if change.state == "regressed":
        raise UserError("Only later calls can make an issue regress. Reopen it instead.")
    if change.release is not None and change.state != "resolved":
        raise UserError("A release goes with the state resolved.")
    if change.hours is not None and change.state != "muted":
        raise UserError("Hours go with the state muted.")
    if change.hours is not None and not 0 < change.hours <= _LONGEST_MUTE_HOURS:
        raise UserError(f"The hours should be more than 0, and at most {_LONGEST_MUTE_HOURS:,}.")
    return replace(change, release=checked_name("release", change.release or "") or None)


def checked_rules(rules: list[OwnershipRule]) -> list[OwnershipRule]:
    """An empty pattern matches anything."""
    if len(rules) > _MOST_RULES:
        raise UserError(f"A team can have at most {_MOST_RULES} rules.")
    return [
        OwnershipRule(checked_name("service", rule.service) or "*", checked_name("tool", rule.tool) or "*")
        for rule in rules
    ]


def checked_channel(settings: Settings, url: str) -> Channel:
    """The channel at an Apprise URL. No error repeats the URL, which is a secret."""
    url = checked_text("The channel's URL", url.strip())
    if any(_READS_A_FILE.search(argument.strip()) for argument in parse_qs(url.partition("?")[2].replace(";", "&"))):
        raise UserError("A team's channel cannot use a template or a key file.")
    if len(url.split()) != 1 or url.count("://") != 1 or not is_readable(url):
        raise UserError("This is not one URL that Apprise can read, such as slack://TOKEN/#channel.")
    [channel] = channels_of(settings.model_copy(update={"notify_urls": [url], "alertmanager_urls": []}))
    if channel.kind != "messages":
        raise UserError("A team's channel takes messages, so it cannot be a pager.")
    return replace(channel, name=channel.name.removesuffix(" (URL 1)"))
