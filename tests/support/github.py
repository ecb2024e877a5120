"""A stand-in for the part of GitHub's REST API that tickets use, at the path of a GitHub Enterprise Server."""

import json
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.stand_ins import standing_in

TOKEN = "example-github-token"
REPOSITORY = "example/shop"
_ROUTE = re.compile(rf"/api/v3/repos/{REPOSITORY}/issues(?:/(\d+)(/comments)?)?")
_PAGE = 2


class _Handler(BaseHTTPRequestHandler):
    def handle_request(self):
        github = self.server
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
        github.requests.append((self.command, self.path, body))
        status, headers, answer = github.refusals.pop(0) if github.refusals else self.answer(body)
        github.statuses.append(status)
        if self.command == "POST" and github.loses_answers:
            return
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if status != 304:
            self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST = do_PATCH = handle_request

    def answer(self, body):
        github, url = self.server, urlsplit(self.path)
        if self.headers["authorization"] != f"Bearer {TOKEN}":
            return 401, {}, {"message": "Bad credentials"}
        if "/example/old-name/" in url.path:
            return 301, {"location": self.path.replace("old-name", "shop")}, {}
        route = _ROUTE.fullmatch(url.path)
        if not route:
            return 404, {}, {"message": "Not Found"}
        if not route[1]:
            return (201, {}, github.add(**body)) if self.command == "POST" else self.page(github.issues)
        issue = github.issues[int(route[1]) - 1]
        if issue.get("deleted"):
            return 410, {}, {"message": "This issue was deleted"}
        if route[2] and self.command == "POST":
            github.comments.append(body)
            return 201, {}, body
        if route[2]:
            return self.page(github.comments)
        issue.update(body or {})
        etag = f'"{hash(json.dumps(issue))}"'
        return 304 if self.headers["if-none-match"] == etag else 200, {"etag": etag}, issue

    def page(self, entries):
        query = dict(parse_qsl(urlsplit(self.path).query))
        if query.get("state", "open") == "open":
            entries = [entry for entry in entries if entry.get("state") != "closed"]
        page = int(query.get("page", 1))
        link = {"link": f'<http://{self.server.address}{self.path}&page={page + 1}>; rel="next"'}
        return 200, link if len(entries) > page * _PAGE else {}, entries[(page - 1) * _PAGE : page * _PAGE]

    def log_message(self, *_):
        pass


class _GitHub(ThreadingHTTPServer):
    """`refusals` are the next answers, as status, headers and body. With `loses_answers`, a POST gets none."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.issues, self.comments, self.requests, self.statuses, self.refusals = [], [], [], [], []
        self.loses_answers = False

    def add(self, title, body=None):
        number = len(self.issues) + 1
        address = f"http://127.0.0.1/{REPOSITORY}/issues/{number}"
        self.issues.append({"number": number, "html_url": address, "state": "open", "title": title, "body": body})
        return self.issues[-1]


@contextmanager
def github_stand_in(settings):
    with standing_in(_GitHub()) as server:
        settings.github_url = f"http://{server.address}/api/v3"
        settings.github_repository, settings.github_token = REPOSITORY, TOKEN
        yield server
