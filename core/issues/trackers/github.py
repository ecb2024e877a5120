"""The few requests that tickets need of GitHub's REST API: https://docs.github.com/rest/issues"""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Annotated, Literal, TypeVar

import httpx
import msgspec

from ...settings import Settings
from .model import TIMEOUT_SECONDS, RequestRefused, TrackerError

T = TypeVar("T")

_API_VERSION = "2022-11-28"
_MOST_REDIRECTS = 3
_MOST_PAGES = 30
_SECONDS_BETWEEN_WRITES = 1  # GitHub asks for this, and for a minute's wait after a limit that names no time
_SHORTEST_PAUSE_SECONDS = 60
_LONGEST_PAUSE_SECONDS = 3600  # its limits are by the hour
_BAD_TOKEN_PAUSE_SECONDS = 300
_REFUSALS = {
    403: "The token may not do this. It needs to read and write the repository's issues.",
    404: "GitHub finds no such repository or ticket, or the token may not see it.",
    410: "The repository has its issues switched off.",
}


class GitHubIssue(msgspec.Struct):
    number: Annotated[int, msgspec.Meta(ge=1, lt=2**31)]
    html_url: Annotated[str, msgspec.Meta(pattern=r"^https?://[!-~]+$")]
    state: Literal["open", "closed"]
    state_reason: str | None = None
    body: str | None = None


class _Comment(msgspec.Struct):
    body: str | None = None


class Gone(RequestRefused):
    """The ticket was deleted, or the repository has no issues."""


def _rate_limit_pause(answer: httpx.Response) -> float | None:
    """The seconds to wait, if the answer is that of a rate limit."""
    retry_after, reset = answer.headers.get("retry-after", ""), answer.headers.get("x-ratelimit-reset", "")
    if answer.status_code not in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
        return None
    if retry_after.isdecimal():
        return float(retry_after)
    if answer.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return float(reset) - time.time()
    is_limit = answer.status_code == HTTPStatus.TOO_MANY_REQUESTS or "rate limit" in answer.text.lower()
    return _SHORTEST_PAUSE_SECONDS if is_limit else None


def _failure(answer: httpx.Response) -> TrackerError:
    status = answer.status_code
    if (seconds := _rate_limit_pause(answer)) is not None:
        seconds = min(max(seconds, _SHORTEST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
        return RequestRefused("GitHub's rate limit is reached.", pause_seconds=seconds)
    if status == HTTPStatus.UNAUTHORIZED:
        reason = "GitHub refuses the token. Check TOOLWATCH_GITHUB_TOKEN."
        return RequestRefused(reason, pause_seconds=_BAD_TOKEN_PAUSE_SECONDS)
    reason = _REFUSALS.get(status, f"GitHub answered {status}.")
    if status == HTTPStatus.GONE:
        return Gone(reason)
    return RequestRefused(reason) if answer.is_client_error else TrackerError(reason)


def _read(answer: httpx.Response, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(answer.content, type=shape)
    except msgspec.DecodeError:
        raise TrackerError("The answer is not that of GitHub's API. Check TOOLWATCH_GITHUB_URL.") from None


def _timestamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


class GitHub:
    """Each method raises `TrackerError` if it fails."""

    def __init__(self, settings: Settings) -> None:
        headers = {
            "accept": "application/vnd.github+json",
            "authorization": f"Bearer {settings.github_token}",
            "user-agent": "Toolwatch",
            "x-github-api-version": _API_VERSION,
        }
        self._client = httpx.Client(base_url=settings.github_url, headers=headers, timeout=TIMEOUT_SECONDS)
        self._next_write_at = 0.0

    def close(self) -> None:
        self._client.close()

    def _own_address(self, answer: httpx.Response, address: str) -> str:
        """An address that an answer names. The token goes to no other host than the configured one."""
        url, base = answer.url.join(address), self._client.base_url
        if (url.scheme, url.netloc) != (base.scheme, base.netloc):
            raise TrackerError("GitHub points to another host. Check TOOLWATCH_GITHUB_URL.")
        return str(url)

    def _request(self, method: str, address: str, body: object = None, etag: str | None = None) -> httpx.Response:
        if method != "GET":
            time.sleep(max(0, self._next_write_at - time.monotonic()))
            self._next_write_at = time.monotonic() + _SECONDS_BETWEEN_WRITES
        headers = {"if-none-match": etag} if etag else {}
        try:
            answer = self._client.request(method, address, json=body, headers=headers)
            # A moved repository or ticket redirects. httpx would turn a POST into a GET on the way.
            for _ in range(_MOST_REDIRECTS):
                if answer.has_redirect_location:
                    moved_to = self._own_address(answer, answer.headers["location"])
                    answer = self._client.request(method, moved_to, json=body, headers=headers)
        except (httpx.HTTPError, httpx.InvalidURL):
            raise TrackerError("GitHub did not answer.", pause_seconds=_SHORTEST_PAUSE_SECONDS) from None
        if not answer.is_success and answer.status_code != HTTPStatus.NOT_MODIFIED:
            raise _failure(answer)
        return answer

    def _pages(self, address: str) -> Iterator[httpx.Response]:
        for _ in range(_MOST_PAGES):
            answer = self._request("GET", address)
            yield answer
            if "next" not in answer.links:
                return
            address = self._own_address(answer, answer.links["next"]["url"])
        raise TrackerError("The repository has too much new activity to check for an earlier attempt.")

    def create_issue(self, repository: str, title: str, body: str) -> GitHubIssue:
        return _read(self._request("POST", f"/repos/{repository}/issues", {"title": title, "body": body}), GitHubIssue)

    def find_issue(self, repository: str, text: str, since: datetime) -> GitHubIssue | None:
        """The issue, changed since then, whose body has this text. Unlike a search, the list has no index to await."""
        query = f"state=all&sort=created&direction=asc&per_page=100&since={_timestamp(since)}"
        for page in self._pages(f"/repos/{repository}/issues?{query}"):
            for issue in _read(page, list[GitHubIssue]):
                if text in (issue.body or ""):
                    return issue
        return None

    def changed_issue(self, repository: str, number: int, etag: str | None) -> tuple[GitHubIssue, str | None] | None:
        """The issue and its new ETag, or None if it has not changed. That answer costs nothing of the rate limit."""
        answer = self._request("GET", f"/repos/{repository}/issues/{number}", etag=etag)
        if answer.status_code == HTTPStatus.NOT_MODIFIED:
            return None
        return _read(answer, GitHubIssue), answer.headers.get("etag")

    def reopen_issue(self, repository: str, number: int) -> None:
        self._request("PATCH", f"/repos/{repository}/issues/{number}", {"state": "open", "state_reason": "reopened"})

    def has_comment(self, repository: str, number: int, text: str, since: datetime) -> bool:
        pages = self._pages(f"/repos/{repository}/issues/{number}/comments?per_page=100&since={_timestamp(since)}")
        return any(text in (comment.body or "") for page in pages for comment in _read(page, list[_Comment]))

    def add_comment(self, repository: str, number: int, body: str) -> None:
        self._request("POST", f"/repos/{repository}/issues/{number}/comments", {"body": body})
