"""Keys and tokens that are known by their form."""

import re

from .spans import Found

# Prefixes that are followed by a random tail of letters, digits, hyphens and underscores.
_PREFIXES = {
    "OpenAI, Anthropic, OpenRouter": r"sk-",
    "other model providers": r"hf_|api_org_|gsk_|xai-|pplx-|r8_|nvapi-|csk-|tvly-|pcsk_|lsv2_[a-z]{2}_",
    "payments": r"[sr]k_(?:live|test|prod)_|whsec_|sq0(?:atp|csp)-|FLWSECK(?:_TEST)?-|shp(?:at|ss|ca|pa)_",
    "GitHub": r"gh[pousr]_|github_pat_",
    "GitLab": r"gl(?:pat|ptt|rt|dt|ft|cbt|imt|oas|soat|ffct|agent)-|GR1348941",
    "Slack": r"xox[abeoprs]-|xapp-",
    "package registries": r"npm_|pypi-|rubygems_|CLOJARS_|dckr_pat_|AKCp",
    "clouds": r"AIza|GOCSPX-|do[opr]_v1_|LTAI|HRKU-|fo1_|tk-us-|sha256~|pul-|dapi|sbp_|sb_secret_|tskey-",
    "databases and vaults": r"pscale_(?:tkn|oauth|pw)_|hv[sbr]\.|dp\.(?:pt|st|sa|ct)\.|AGE-SECRET-KEY-",
    "monitoring": r"glsa_|sntryu_|NRAK-|pnu_",
    "workplace tools": r"lin_api_|ntn_|PMAK-|rdme_|figd_|fio-u-|p8e-|xkeysib-|ATATT3",
    "shipping and travel": r"shippo_(?:live|test)_|duffel_(?:live|test)_|EZ[AT]K",
}
_PREFIX = "|".join(_PREFIXES.values())
_OTHER_FORMS = {
    "AWS": r"(?:A[KS]IA|ABIA|ACCA)[A-Z0-9]{16}\b",
    "Bedrock, Grafana, Sentry, 1Password, Fly": r"(?:ABSK|glc_|sntrys_|ops_eyJ|fm2_|eyJrIjoi)[\w+/]{32,}=*",
    "Google OAuth": r"ya29\.[\w-]{20,}(?:\.[\w-]+)*",
    "SendGrid": r"SG\.[\w-]{16,}\.[\w-]{16,}",
    "Meta, Square": r"EAA[ACM][\w-]{56,}",
    "Twilio": r"SK[0-9a-f]{32}\b",
    "Airtable": r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}",
    "Dynatrace": r"dt0c01\.\w{24}\.\w{64}",
    "Terraform": r"\w{14}\.atlasv1\.[\w=-]{60,}",
    "Microsoft Entra": r"[\w~.]{3}\dQ~[\w~.-]{31,34}",
    "Telegram": r"\d{8,10}:AA[\w-]{32,}",
    "JSON web tokens": r"eyJ[\w-]{8,}(?:\.eyJ[\w-]*|(?:\.[\w-]*){3})\.[\w-]*",
}
SIGN = (
    rf"(?:{_PREFIX})[\w-]{{8}}|A[KSB]IA|ACCA|ABSK|glc_|sntrys_|fm2_|eyJ|ya29\.|SG\.|EAA[ACM]|SK[0-9a-f]{{8}}"
    r"|\.[0-9a-f]{20}|dt0c01|\.atlasv1|\dQ~|\d:AA|PRIVATE KEY|(?i:bearer)"
)

# A key begins a run of key characters, or follows an escape. Trying only there keeps the search linear.
_KEY = re.compile(
    r"(?<![\w.~-])(?:(?<=\\)(?:[nrt]|u\w{4})|(?<=%)\w\w|\.++|-++|(?<=/)bot)?"
    rf"((?:{_PREFIX})(?P<tail>[\w-]{{16,}})|{'|'.join(_OTHER_FORMS.values())})",
    re.ASCII,
)
# Unlike the words of `hf_hub_download_with_retries`, a key's tail has a long run with a digit or a capital.
_LONG_RUN = re.compile(r"[A-Za-z0-9]{12,}")
_WORDS = re.compile(r"[a-z]{1,19}|[a-z]*(?:[A-Z][a-z]{2,})+")
_MIXED = re.compile(r"[A-Z][a-z]?\d|\d[a-z]?[A-Z]")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[\w+/=\s:,.]|\\+[nr/]|-(?!----))*+(?:-----END [A-Z ]+-----)?"
)
_BEARER = re.compile(r"(?i:bearer)(?: +|%20)((?=[\w.~+/-]*(?:\d|[a-z][A-Z]))[\w.~+/-]{7,}[\w~+/-]=*)", re.ASCII)


def _is_random(tail: str) -> bool:
    return bool(_MIXED.search(tail)) or any(not _WORDS.fullmatch(run) for run in _LONG_RUN.findall(tail))


def keys_in(text: str) -> list[Found]:
    keys = (key for key in _KEY.finditer(text) if key["tail"] is None or _is_random(key["tail"]))
    found = [Found(*key.span(1), by_form=True) for key in keys]
    found += [Found(*key.span(), by_form=True) for key in _PRIVATE_KEY.finditer(text)]
    return found + [Found(*token.span(1)) for token in _BEARER.finditer(text)]
