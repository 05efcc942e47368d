"""Every environment variable that Keepwell reads. The manual's reference is made from this."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple


class Setting(NamedTuple):
    name: str
    meaning: str
    default: str = ""


# fmt: off
SETTINGS = {
    "The store": [
        Setting("KEEPWELL_HOME", "The embedded store's folder.",
                "your user data folder; for root, /var/lib/keepwell"),
        Setting("KEEPWELL_URL", "A PostgreSQL or a Keepwell server to use instead."),
        Setting("KEEPWELL_API_KEY", "The key to act with.", "the embedded store's admin key"),
        Setting("KEEPWELL_USER", "The user that commands act for.", "your login name"),
        Setting("KEEPWELL_OWNER_URL", "The database owner's URL, for set-up, export and import."),
        Setting("KEEPWELL_PG_BIN", "The bin folder of an installed PostgreSQL with pgvector."),
        Setting("KEEPWELL_CACHE", "Where PostgreSQL's programs are installed.",
                "your user cache folder; for root, /var/cache/keepwell"),
    ],
    "Recall": [
        Setting("KEEPWELL_ENCODER", "The embedding model: a name, a folder or URL#MODEL.",
                "Xenova/all-MiniLM-L6-v2"),
        Setting("KEEPWELL_ENCODER_API_KEY", "The key of an encoder's endpoint."),
        Setting("KEEPWELL_CACHE_MB", "Megabytes of search indexes that a process keeps.", "512"),
    ],
    "Agents": [
        Setting("KEEPWELL_HOOK_WAIT", "Seconds that a hook waits for the service.", "0.7"),
        Setting("KEEPWELL_IDLE_SECONDS", "Seconds until an unused service exits.", "3600"),
        Setting("KEEPWELL_TEMPORARY", "With 1, nothing is kept from an agent's conversations."),
        Setting("KEEPWELL_EXTRACTING", "Silences the hooks. Keepwell sets it for its own judge."),
    ],
    "The judge": [
        Setting("KEEPWELL_JUDGE", "claude-code, codex, a URL, command:LINE or none.",
                "what `keepwell judge` saved"),
        Setting("KEEPWELL_JUDGE_MODEL", "Its model."),
        Setting("KEEPWELL_JUDGE_KEY", "Its endpoint's key."),
        Setting("KEEPWELL_JUDGE_DAILY_TOKENS", "Tokens that it may use in a day.", "300000"),
        Setting("KEEPWELL_LLM_TIMEOUT", "Seconds that a request to any model may take.", "120"),
    ],
    "An LLM extractor": [
        Setting("KEEPWELL_LLM_URL", "An OpenAI-compatible endpoint."),
        Setting("KEEPWELL_LLM_MODEL", "Its model."),
        Setting("KEEPWELL_LLM_KEY", "Its key."),
        Setting("KEEPWELL_LLM_COMMAND", "A command to use instead of an endpoint."),
    ],
    "The server": [
        Setting("KEEPWELL_ALLOW_ORIGINS", "Sites whose pages may call the API."),
        Setting("KEEPWELL_ALERT_WEBHOOK", "A URL to post alerts to."),
        Setting("KEEPWELL_CONSOLE_SECRET", "Signs the console's cookies.",
                "derived from the server's key"),
        Setting("KEEPWELL_JWT_ISSUER", "The `iss` that a signed token must have."),
        Setting("KEEPWELL_JWT_AUDIENCE", "The `aud` that it must have."),
        Setting("KEEPWELL_JWT_JWKS_URL", "The issuer's RSA, ECDSA or EdDSA keys, over HTTPS."),
        Setting("KEEPWELL_JWT_SECRET", "An HMAC secret of 32 bytes or more, instead of those."),
        Setting("KEEPWELL_JWT_ROLE", "Every token's role. A `role` claim is ignored.", "app"),
    ],
}
# fmt: on
NAMES = [setting.name for section in SETTINGS.values() for setting in section]


def misspelt(variables: Iterable[str]) -> dict[str, str]:
    """Those that nothing reads but that nearly name a setting, each with that setting."""
    prefix = "KEEPWELL_"
    known = [name.removeprefix(prefix) for name in NAMES]
    return {
        variable: prefix + near
        for variable in variables
        if variable.startswith(prefix) and variable not in NAMES
        for near in get_close_matches(variable.removeprefix(prefix), known, n=1, cutoff=0.8)
    }
