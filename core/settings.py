"""Every setting, with its default and its help. Each is read from a TOOLWATCH_* variable."""

import os
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from .errors import UserError
from .model import DateOrder

_PREFIX = "TOOLWATCH_"

_WEBHOOK_SECRET = re.compile(r"(whsec_)?([A-Za-z0-9+/]{4}){8,}([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")


def _split_on(separator: str) -> BeforeValidator:
    def split(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return [part.strip() for part in re.split(separator, value) if part.strip()]

    return BeforeValidator(split)


def _by_service(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    pairs = (part.rpartition("=") for part in value.split(",") if part.strip())
    return {service.strip(): order.strip().lower() for service, _, order in pairs}


ModelProvider = Literal["openai", "anthropic", "azure", "bedrock", "gemini"]
Port = Annotated[int, Field(ge=1, le=65535)]
Names = Annotated[list[str], NoDecode, _split_on(r"[,\s]+")]
Addresses = Annotated[list[str], NoDecode, _split_on(r"\s+|,(?=\s*[A-Za-z0-9]+://)")]
Patterns = Annotated[list[re.Pattern[str]], NoDecode, _split_on(r"\n")]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, use_attribute_docstrings=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("toolwatch"))
    """Where the embedded database lives."""
    database_url: str | None = Field(default=None, repr=False)
    """A Postgres 15 or later to use. Unset, an embedded one is started."""
    host: str = "127.0.0.1"
    """The address that every listener binds."""
    port: Port = 8050
    """The port of the dashboard and the API, or of the probes of `toolwatch worker` and `toolwatch jobs`."""
    otlp_http_port: Port = 4318
    """The port for OTLP over HTTP."""
    otlp_grpc_port: Port = 4317
    """The port for OTLP over gRPC."""
    public_url: str | None = None
    """The dashboard's address behind a proxy, for links. Setting it turns sign-in and ingest tokens on."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """How much is logged."""

    collectors: int | None = Field(default=None, ge=1)
    """Collector processes under `serve`. Unset, it follows the number of cores."""
    workers: int | None = Field(default=None, ge=1)
    """Worker processes under `serve`, and in a large `import` or `reanalyse`. Unset, it follows the number of cores."""
    max_request_mb: int = Field(default=512, ge=1, le=2047)
    """The largest OTLP request, in MiB after decompression. A stock batch of 512 spans fits at 1 MB a span."""
    max_backlog: int = Field(default=500_000, ge=1)
    """Traces that may wait for analysis before exporters are asked to retry later."""
    query_timeout_seconds: float = Field(default=15, gt=0)
    """The longest that a query behind a page or an API route may run."""

    time_zone: ZoneInfo = ZoneInfo("UTC")
    """The zone whose weeks the reports and the review samples follow."""
    date_order: Annotated[dict[str, DateOrder], NoDecode, BeforeValidator(_by_service)] = {}
    """How users write 03/04: `dmy` or `mdy`, or by service, as in `london=dmy,boston=mdy`."""
    trace_url: str | None = None
    """A link to your own tracer, with `{trace_id}` and `{span_id}` in it."""
    lint_ignore: Names = []
    """Lint rules to switch off, separated by commas."""

    review_sample_size: int = Field(default=100, ge=1)
    """Items in each queue's weekly sample."""
    review_double_share: float = Field(default=0.1, ge=0, le=1)
    """The share of sampled items that go to two reviewers."""
    review_reservation_minutes: float = Field(default=10, gt=0)
    """How long an item stays with a reviewer who has not labelled it."""

    judge_model: str | None = None
    """The model that judges calls. Setting it turns [the judge](judge.md) on, which sends it conversations."""
    judge_provider: ModelProvider | None = None
    """`openai`, `anthropic`, `azure`, `bedrock` or `gemini`. Unset, the judge's URL is an OpenAI-compatible one."""
    judge_url: str | None = Field(default=None, repr=False)
    """The model's endpoint, such as `http://localhost:11434/v1`. Unset, it is the provider's own."""
    judge_key: str | None = Field(default=None, repr=False)
    """The API key for the judge's model."""
    judge_region: str | None = None
    """The AWS region, for Bedrock."""
    judge_services: Names = []
    """The services whose calls may be sent to the judge or in a rerun, separated by commas. Unset, all may."""
    judge_daily_calls: int = Field(default=1000, ge=0, le=10**9)
    """The most requests of the judge and of reruns in a UTC day, over all replicas and commands."""
    judge_daily_tokens: int = Field(default=10_000_000, ge=0, le=10**15)
    """The most tokens, sent and received, that the judge and reruns use in a UTC day."""
    judge_concurrency: int = Field(default=4, ge=1, le=64)
    """The requests that a job or a command has open at once."""
    judge_timeout_seconds: float = Field(default=120, gt=0, le=3600)
    """How long the judge waits for one answer."""
    judge_confidence: float | None = Field(default=None, ge=0, le=1)
    """The confidence from which a `wrong` verdict is a flag. Unset, it starts at 0.8 and follows reviewers' labels."""
    judge_prompt_characters: int = Field(default=80_000, ge=20_000)
    """The most that the judge is sent about one call. Longer conversations keep what bears on the call."""

    rerun_model: str | None = None
    """The model that [a rerun](rerun.md) asks. Unset, it is the one recorded on the calls."""
    rerun_provider: ModelProvider | None = None
    """Whose model that is, from the same choices as the judge's. With no URL either, the judge's endpoint is used."""
    rerun_url: str | None = Field(default=None, repr=False)
    """The endpoint for reruns. Without a provider, it is an OpenAI-compatible one."""
    rerun_key: str | None = Field(default=None, repr=False)
    """The API key for that provider or URL."""

    notify_urls: Addresses = Field(default=[], repr=False)
    """Apprise URLs that receive alerts and weekly reports, separated by spaces."""
    alertmanager_urls: Addresses = Field(default=[], repr=False)
    """Alertmanagers that receive alerts, separated by spaces."""

    github_repository: str | None = None
    """The repository in which reviewers can [file issues](issues.md#trackers), as `owner/name`."""
    github_token: str | None = Field(default=None, repr=False, validate_default=True)
    """A token that can read and write that repository's issues."""
    github_url: str = "https://api.github.com"
    """GitHub's API. For GitHub Enterprise Server it is `https://HOST/api/v3`."""
    issue_webhook_url: str | None = Field(default=None, repr=False)
    """Where issues that are filed by webhook, and their later states, are posted."""
    issue_webhook_secret: str | None = Field(default=None, repr=False, validate_default=True)
    """The key that signs those posts: 24 bytes or more in base64, as from `openssl rand -base64 32`."""

    oidc_issuer: str | None = None
    """The OpenID provider for [single sign-on](sign-in.md). Setting it turns sign-in on."""
    oidc_client_id: str | None = None
    """Toolwatch's client id at that provider."""
    oidc_client_secret: str | None = Field(default=None, repr=False)
    """That client's secret."""
    oidc_roles: str | None = None
    """Who gets in, as in `admin if groups=platform; reviewer in shop if groups=support`. Unset, nobody does."""
    oidc_scopes: Names = []
    """Scopes to ask for besides `openid`, `email` and `profile`, separated by commas."""
    oidc_ca_file: Path | None = None
    """The PEM certificates by which to trust the provider. Unset, the system's are used."""
    password_sign_in: bool = True
    """If false, no password signs anybody in. `toolwatch users link` still does."""

    require_ingest_token: bool | None = None
    """Whether exporters need a token on loopback. Unset, they do behind a proxy. Elsewhere they always do."""
    mask_patterns: Patterns = []
    """More regular expressions whose matches are masked, one a line."""
    mask_parameters: Names = []
    """More parameter names whose values are masked, separated by commas."""
    keep_content: bool = True
    """If false, conversation text and values are deleted as soon as they are analysed."""
    retention_days: float | None = Field(default=None, gt=0)
    """Days after its arrival that content is deleted. Unset, nothing is."""
    review_retention_days: float | None = Field(default=None, gt=0)
    """Days after it was sampled that a review item's text is deleted. Unset, nothing is."""

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @field_validator("database_url")
    @classmethod
    def _postgres_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        scheme = re.match(r"postgres(?:ql)?(?:\+\w+)?://", url.strip())
        if not scheme:
            raise ValueError("should begin with postgresql://")
        return "postgresql+psycopg://" + url.strip()[scheme.end() :]

    @field_validator("public_url", "trace_url", "judge_url", "rerun_url", "github_url", "issue_webhook_url")
    @classmethod
    def _web_url(cls, url: str | None) -> str | None:
        if url is not None and not re.match(r"https?://[^/]", url):
            raise ValueError("should begin with http:// or https://")
        return url

    @field_validator("github_repository")
    @classmethod
    def _owner_and_name(cls, repository: str | None) -> str | None:
        if repository is not None and not re.fullmatch(r"[\w-]+/(?!\.+$)[\w.-]+", repository, re.ASCII):
            raise ValueError("should be written as owner/name")
        return repository

    @field_validator("github_token")
    @classmethod
    def _token_for_repository(cls, token: str | None, info: ValidationInfo) -> str | None:
        token = token and token.strip()
        if info.data.get("github_repository") and not re.fullmatch(r"[!-~]+", token or ""):
            raise ValueError("should be a token, since TOOLWATCH_GITHUB_REPOSITORY is set")
        return token

    @field_validator("issue_webhook_secret")
    @classmethod
    def _secret_for_webhook(cls, secret: str | None, info: ValidationInfo) -> str | None:
        secret = secret and secret.strip()
        if info.data.get("issue_webhook_url") and not _WEBHOOK_SECRET.fullmatch(secret or ""):
            raise ValueError("should be 24 bytes or more in base64, since TOOLWATCH_ISSUE_WEBHOOK_URL is set")
        return secret

    @property
    def url(self) -> str:
        """The dashboard's address for links, without a closing slash."""
        return (self.public_url or f"http://{self.reachable_host}:{self.port}").rstrip("/")

    @property
    def reachable_host(self) -> str:
        """`host` as a program on this machine would write it in a URL."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"[{host}]" if ":" in host else host

    def date_order_of(self, service: str) -> DateOrder | None:
        return self.date_order.get(service) or self.date_order.get("")


def unknown_variables() -> list[str]:
    """The `TOOLWATCH_*` variables that are set, and are no setting."""
    given = {name.upper() for name, value in os.environ.items() if value and name.upper().startswith(_PREFIX)}
    return sorted(given - {_PREFIX + field.upper() for field in Settings.model_fields})


def _refuse_misspelt_variables() -> None:
    """A setting that is silently missed can mean the wrong database, or conversations sent that were to be kept."""
    for name in unknown_variables():
        for near in get_close_matches(name.removeprefix(_PREFIX).lower(), Settings.model_fields, n=1, cutoff=0.85):
            raise UserError(f"{name} is not a setting. Did you mean {_PREFIX}{near.upper()}?")


def load_settings(**flags: Any) -> Settings:
    """Settings from the environment, overridden by those flags that were given."""
    _refuse_misspelt_variables()
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as failure:
        error = failure.errors()[0]
        problem = error["msg"].removeprefix("Value error, ")
        raise UserError(f"TOOLWATCH_{str(error['loc'][0]).upper()}: {problem}") from None
