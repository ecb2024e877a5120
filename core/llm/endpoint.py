"""Which model to call, and where."""

from dataclasses import dataclass, field
from importlib.util import find_spec
from urllib.parse import urlsplit

from ..errors import UserError
from ..settings import Provider, Settings

_OWN_URLS: dict[Provider, str] = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
    "bedrock": "https://bedrock-runtime.{region}.amazonaws.com",
    "gemini": "https://generativelanguage.googleapis.com",
}


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    model: str
    url: str = field(repr=False)
    key: str | None = field(repr=False)
    region: str | None
    timeout_seconds: float

    @property
    def host(self) -> str:
        """Where requests go, without any password that the URL holds."""
        return urlsplit(self.url).netloc.rpartition("@")[2]


def endpoint_of(settings: Settings) -> Endpoint:
    """The endpoint that the settings name, or a `UserError` that says what is missing."""
    provider, url = settings.judge_provider or "openai", settings.judge_url
    key = (settings.judge_key or "").strip() or None
    if not settings.judge_model:
        raise UserError("the judge is off: set TOOLWATCH_JUDGE_MODEL")
    if not (settings.judge_provider or url):  # a guess could send conversations and the key to the wrong company
        raise UserError("say where the judge's model is: set TOOLWATCH_JUDGE_PROVIDER or TOOLWATCH_JUDGE_URL")
    if provider == "azure" and not url:
        raise UserError("Azure needs TOOLWATCH_JUDGE_URL, such as https://NAME.openai.azure.com")
    if provider == "bedrock" and not settings.judge_region:
        raise UserError("Bedrock needs TOOLWATCH_JUDGE_REGION, such as us-east-1")
    may_have_no_key = provider == "bedrock" or (provider == "openai" and url)
    if not (key or may_have_no_key):
        raise UserError(f"the provider {provider} needs TOOLWATCH_JUDGE_KEY")
    if key and not (key.isascii() and key.isprintable()):
        raise UserError("TOOLWATCH_JUDGE_KEY holds a character that no API key has")
    if find_spec("pydantic_ai") is None:
        raise UserError("the judge needs its extra: pip install 'toolwatch[judge]'")
    url = url or _OWN_URLS[provider].format(region=settings.judge_region)
    return Endpoint(
        provider, settings.judge_model, url.rstrip("/"), key, settings.judge_region, settings.judge_timeout_seconds
    )
