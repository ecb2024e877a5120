"""Where notifications go: any service that Apprise knows, and Alertmanager."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, NamedTuple
from urllib.parse import urlencode

import httpx

from ..access.secrets import digest_of
from ..settings import Settings

TIMEOUT_SECONDS = 30

# A service that takes one of these arguments opens incidents, and closes them by that key.
_INCIDENT_KEYS = ("dedup", "alias", "entity_id")
# Mentions (@here, <!channel>, <@U1>), Slack's <address|label> links and HTML tags all hang on their first character.
_MARKUP = re.compile(r"@|<(?=[!@#/A-Za-z])")

log = logging.getLogger(__name__)
logging.getLogger("apprise").propagate = False  # it logs URLs, with their secrets


class Undelivered(Exception):
    """The text says why, and holds no part of the channel's URL."""


class Notice(NamedTuple):
    title: str
    body: str
    tone: Literal["info", "success", "warning", "failure"]
    incident: str = ""  # a `success` closes the incident that an earlier notice opened with this key
    markdown: bool = False


@dataclass(frozen=True)
class Channel:
    id: str  # stays the same for as long as the URL does
    name: str  # safe to show: URLs hold secrets
    kind: Literal["messages", "pager", "alertmanager"]
    url: str = field(repr=False)


def inert(text: str) -> str:
    """The same to the eye, but unable to mention anyone."""
    return _MARKUP.sub(lambda match: match[0] + "\N{ZERO WIDTH SPACE}", text)


def _plugin(url: str) -> Any:
    import apprise  # its plugins take a second to load, and most installations have no channel

    return apprise.Apprise.instantiate(url)


def is_readable(url: str) -> bool:
    return _plugin(url) is not None


def _incident_argument(plugin: Any) -> str:
    return next((name for name in _INCIDENT_KEYS if name in plugin.template_args), "")


@cache
def _apprise_channel(url: str, number: int) -> Channel:
    plugin = _plugin(url)
    name = plugin.service_name if plugin else "Unreadable URL"
    kind = "pager" if plugin and _incident_argument(plugin) else "messages"
    return Channel(digest_of(url)[:16], f"{name} (URL {number})", kind, url)


def channels_of(settings: Settings) -> list[Channel]:
    return [
        *(_apprise_channel(url, number) for number, url in enumerate(dict.fromkeys(settings.notify_urls), 1)),
        *(
            Channel(digest_of(url)[:16], f"Alertmanager (URL {number})", "alertmanager", url)
            for number, url in enumerate(dict.fromkeys(settings.alertmanager_urls), 1)
        ),
    ]


def keyed_url(channel: Channel, incident: str) -> str:
    """The URL with what makes a pager close the incident on `success`, rather than page again."""
    if channel.kind != "pager":
        return channel.url
    arguments = urlencode({"action": "map", _incident_argument(_plugin(channel.url)): incident})
    return f"{channel.url}{'&' if '?' in channel.url else '?'}{arguments}"


def send(channel: Channel, notice: Notice) -> None:
    import apprise

    sender = apprise.Apprise()
    if not sender.add(keyed_url(channel, notice.incident)):
        raise Undelivered("Apprise cannot read this URL. Check TOOLWATCH_NOTIFY_URLS.")
    result = sender.notify(
        title=inert(notice.title),
        body=inert(notice.body),
        notify_type=notice.tone,
        body_format="markdown" if notice.markdown else "text",
        timeout=TIMEOUT_SECONDS,
    )
    if not result:
        raise Undelivered(_reason(" ".join(entry.message for entry in result.logs())) or "The service did not take it.")


def _reason(complaints: str) -> str | None:
    """Apprise's own words can quote the URL, so only the kind of failure is passed on."""
    if status := re.search(r"error=(\d{3})\b", complaints):
        return f"The service answered {status[1]}."
    if re.search(r"connection|socket|timed? ?out", complaints, re.IGNORECASE):
        return "The service could not be reached."
    return None


def post_alerts(channel: Channel, alerts: Sequence[dict[str, Any]]) -> None:
    address = channel.url.rstrip("/").removesuffix("/api/v2/alerts") + "/api/v2/alerts"
    try:
        answer = httpx.post(address, json=alerts, timeout=TIMEOUT_SECONDS)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol):
        raise Undelivered("This is not an http:// or https:// URL. Check TOOLWATCH_ALERTMANAGER_URLS.") from None
    except httpx.HTTPError:
        raise Undelivered("Alertmanager could not be reached.") from None
    if not answer.is_success:
        raise Undelivered(f"Alertmanager answered {answer.status_code}.")


def send_report(settings: Settings, title: str, markdown: str, link: str) -> dict[str, str]:
    """Send it to every channel but the pagers. Returns, by name, why each channel that failed did so."""
    failures = {}
    for channel in channels_of(settings):
        if channel.kind == "messages":
            try:
                send(channel, Notice(title, f"[Open the report]({link})\n\n{markdown}", "info", markdown=True))
            except Undelivered as failure:
                log.warning("the report did not reach %s: %s", channel.name, str(failure))
                failures[channel.name] = str(failure)
    return failures
