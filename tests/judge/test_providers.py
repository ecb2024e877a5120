"""Each provider's protocol, and its way of reporting each fault, against a stand-in."""

import json
import subprocess
import sys
from threading import Event

import pytest

from benchmarks.stand_in_model import INPUT_TOKENS, OUTPUT_TOKENS, Response, answering
from tests.support.servers import free_port
from toolwatch.core.errors import UserError
from toolwatch.core.judge.answers import SCHEMA
from toolwatch.core.llm.client import Reply, connect
from toolwatch.core.llm.endpoint import endpoint_of
from toolwatch.core.llm.faults import ModelFault
from toolwatch.core.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore:Model .* is deprecated")

BEDROCK_MODEL = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
# The model, the path, the header with the key, and words in the body that ask for the schema and for caching.
PROTOCOLS = {
    "openai": ("gpt-5", "/chat/completions", ("authorization", "Bearer zqkey"), ["response_format"]),
    "azure": ("gpt-5", "/openai/v1/chat/completions", ("authorization", "Bearer zqkey"), ["response_format"]),
    "anthropic": (
        "claude-sonnet-4-6",
        "/v1/messages",
        ("authorization", "Bearer zqkey"),
        ["json_schema", *["cache_control"] * 2],
    ),
    "bedrock": (BEDROCK_MODEL, "/model/us.anthropic", ("authorization", "Bearer zqkey"), ["cachePoint"] * 2),
    "gemini": ("gemini-2.5-pro", "/v1beta/models/gemini-2.5-pro:", ("x-goog-api-key", "zqkey"), ["responseJsonSchema"]),
}


def error(status, /, **fields):
    return Response(status, {"type": "error", "error": {"message": "zqkey", **fields}})


def aws_error(status, name):
    return Response(status, {"message": "zqkey"}, (("x-amzn-errortype", name),))


INVALID_KEY = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}
FAULTS = [
    ("openai", error(401, code="invalid_api_key"), "bad_key"),
    ("openai", error(429, code="rate_limit_exceeded"), "rate_limit"),
    ("openai", error(429, code="insufficient_quota", type="insufficient_quota"), "no_credit"),
    ("openai", error(404, code="model_not_found"), "no_model"),
    ("openai", Response(404, b"Not found"), "no_model"),
    ("openai", error(400, code="context_length_exceeded"), "too_long"),
    ("openai", error(503), "unavailable"),
    ("openai", Response(200, b"<html>", (("content-type", "text/html"),)), "bad_answer"),
    ("openai", Response(200, b"{"), "unavailable"),
    ("openai", Response(200, {"choices": []}), "bad_answer"),
    ("azure", error(401, code="401"), "bad_key"),
    ("azure", error(429, code="429"), "rate_limit"),
    ("anthropic", error(401, type="authentication_error"), "bad_key"),
    ("anthropic", error(429, type="rate_limit_error"), "rate_limit"),
    ("anthropic", error(529, type="overloaded_error"), "unavailable"),
    ("bedrock", aws_error(403, "AccessDeniedException"), "bad_key"),
    ("bedrock", aws_error(429, "ThrottlingException"), "rate_limit"),
    ("bedrock", aws_error(503, "ServiceUnavailableException"), "unavailable"),
    ("gemini", error(400, code=400, status="INVALID_ARGUMENT", details=[INVALID_KEY]), "bad_key"),
    ("gemini", error(429, code=429, status="RESOURCE_EXHAUSTED"), "rate_limit"),
    ("gemini", error(503, code=503, status="UNAVAILABLE"), "unavailable"),
]


def client_for(provider, url, **changes):
    given = {"judge_model": PROTOCOLS[provider][0], "judge_key": "zqkey", "judge_region": "us-east-1"} | changes
    return connect(endpoint_of(Settings(judge_provider=provider, judge_url=url, **given)))


def ask(client):
    return client.ask("The instructions.", "Shared.", "Particular.", SCHEMA, 100)


@pytest.mark.parametrize("provider", PROTOCOLS)
def test_a_request_has_the_providers_path_key_schema_and_cache_marks(provider, model):
    _, path, (header, value), words = PROTOCOLS[provider]
    model.reply = lambda request: "{}"
    with client_for(provider, model.url) as client:
        assert ask(client) == Reply("{}", False, INPUT_TOKENS, OUTPUT_TOKENS)
        model.reply = lambda request: answering(request, "No.", refused=True)
        assert ask(client).refused
    request, _ = model.requests
    assert request.path.startswith(path)
    assert request.headers[header] == value
    assert request.question == "Shared.\nParticular."
    body = json.dumps(request.body)
    assert "The instructions." in body
    assert [word for word in words if body.count(word) < words.count(word)] == []
    assert not _caches_the_conversation(request)


def _caches_the_conversation(request):
    """Whether the part that differs for each call is marked for the cache, which would cost more and save nothing."""
    message = (request.body.get("messages") or request.body["contents"])[-1]
    return "cache" in json.dumps((message.get("content") or message["parts"])[-1]) or "cache_control" in request.body


@pytest.mark.parametrize("provider", PROTOCOLS)
def test_each_fault_is_named_after_one_request_and_quotes_nothing(provider, model):
    with client_for(provider, model.url) as client:
        for response, kind in [fault[1:] for fault in FAULTS if fault[0] == provider]:
            model.requests.clear()
            model.reply = lambda request, response=response: response
            with pytest.raises(ModelFault) as raised:
                ask(client)
            assert (raised.value.kind, len(model.requests)) == (kind, 1), response
            assert "zq" not in str(raised.value)


@pytest.mark.parametrize("provider", PROTOCOLS)
def test_a_silent_endpoint_is_a_timeout_and_an_absent_one_is_unavailable(provider, model):
    done = Event()
    model.reply = lambda request: done.wait(30) and "{}"
    with client_for(provider, model.url, judge_timeout_seconds=0.1) as client, pytest.raises(ModelFault) as raised:
        ask(client)
    done.set()
    assert raised.value.kind == "timeout"
    with client_for(provider, f"http://127.0.0.1:{free_port()}") as client, pytest.raises(ModelFault) as raised:
        ask(client)
    assert raised.value.kind == "unavailable"


@pytest.mark.parametrize("status", [400, 422, 500, 501])
def test_an_endpoint_without_structured_output_is_soon_asked_without_it(model, status):
    model.reply = lambda request: error(status) if "response_format" in request.body else "{}"
    with client_for("openai", model.url, judge_model="local") as client:
        assert [ask(client).text for _ in range(3)] == ["{}"] * 3
    assert ["response_format" in request.body for request in model.requests] == [True, False, False, False]


def test_a_key_that_was_set_for_something_else_is_not_sent(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "zqother")
    with client_for("openai", model.url, judge_key=None) as client:
        ask(client)
    assert "zqother" not in str(model.requests)


def test_bedrock_without_a_key_signs_with_aws_credentials(model, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "made-up")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up")
    with client_for("bedrock", model.url, judge_key=None) as client:
        ask(client)
    assert model.requests[0].headers["authorization"].startswith("AWS4-HMAC-SHA256 Credential=made-up/")


@pytest.mark.parametrize(
    ("given", "missing"),
    [
        ({"judge_model": None}, "MODEL"),
        ({"judge_key": "k"}, "PROVIDER"),
        ({"judge_provider": "anthropic"}, "KEY"),
        ({"judge_provider": "anthropic", "judge_key": "k\ney"}, "KEY"),
        ({"judge_provider": "azure", "judge_key": "k"}, "URL"),
        ({"judge_provider": "bedrock"}, "REGION"),
    ],
)
def test_incomplete_settings_name_what_is_missing(given, missing):
    with pytest.raises(UserError, match=f"TOOLWATCH_JUDGE_{missing}"):
        endpoint_of(Settings(**{"judge_model": "m"} | given))


def test_the_library_is_not_imported_until_a_model_is_called():
    script = "import sys, toolwatch.cli.judging, toolwatch.core.judge.jobs; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pydantic_ai", "openai", "anthropic", "botocore"} & set(imported)
