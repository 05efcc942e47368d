"""Credentials that are known by their shape: tokens, key blocks, URLs, headers and commands."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from keepwell.domain.text import Span
from keepwell.secrets.values import is_placeholder, looks_made_up

# The detect-secrets plugins whose patterns are exact and run in linear time.
_PLUGINS = {
    "aws": "AWSKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "mailchimp": "MailchimpDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "square_oauth": "SquareOAuthDetector",
    "telegram_token": "TelegramBotTokenDetector",
}
# The formats that it lacks, or knows at one length only.
_OTHER_TOKENS = r"""(?x:
      kw_\d{1,19}_[0-9a-f]{32}                                  # Keepwell
    | sk-(?:ant|proj|svcacct|admin|or|live|test)-[\w-]{16} | sk-[A-Za-z0-9]{20}
    | [sr]k_(?:live|test)_[A-Za-z0-9]{12} | whsec_[A-Za-z0-9+/]{20}
    | gh[pousr]_[A-Za-z0-9]{20} | github_pat_\w{22}
    | xox[a-z]-\d[\w-]{10} | xapp-\d-[\w-]{10}
    | AIza[\w-]{30} | ya29\.[\w-]{20} | GOCSPX-[\w-]{20}
    | (?:hf|npm|gsk|r8|sbp|lin_api|dop_v1|shpat|shpss|ntn)_[A-Za-z0-9]{30} | sb_secret_[\w-]{20}
    | (?:xai|pplx|tvly)-[A-Za-z0-9]{30} | dapi[0-9a-f]{32} | SK[0-9a-f]{32}
    | (?:glsa|pul|nvapi|figd|pcsk|lsv2_pt|do[or]_v1|shpca|nfp)[_-](?=\w{0,30}\d)\w{28}
    | PMAK-[0-9a-f]{24} | ATATT3[\w-]{30} | dp\.(?:pt|st|sa|ct)\.[\w.]{30} | tskey-[a-z]{3,8}-\w{10}
    | sntry[su]_[\w+/=]{30} | glc_[\w+/=]{30} | NRAK-[A-Z0-9]{27} | pscale_(?:tkn|pw)_[\w.-]{30}
    | dckr_pat_[\w-]{20} | hv[sb]\.[\w-]{24} | AGE-SECRET-KEY-1[A-Z0-9]{50}
    | eyJ[\w-]{8,1000}\.[\w-]{2,}+\.[\w-]*+                     # a JSON Web Token
)"""
_LONG_RUN = re.compile(r"(?<![\w.:+/-])[\w.:+/-]{20,}", re.ASCII)
_HAS_CAPITAL_OR_DIGIT = re.compile(r"[A-Z0-9]")

# A block that was cut short is masked as far as its base64 goes.
_KEY_BLOCK = re.compile(
    r"""-----BEGIN[ A-Z0-9]{0,30}PRIVATE[ ]KEY(?:[ ]BLOCK)?-----
    (?: (?>[^-]|-(?!----))*+ -----END[ A-Z0-9]{0,40}-----
      | (?>(?>\s|\\[rn])*+ (?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info):[^\n\\]*+))++
        (?:\n[A-Za-z0-9+/=]++$)? )""",
    re.VERBOSE | re.MULTILINE,
)

_ARGUMENT = r"""["']?(?P<value>(?<=")[^"\n]{1,200}|(?<=')[^'\n]{1,200}|[^\s"'`\\-][^\s"'`\\]*+)"""
# Each pattern runs only on a text that holds one of its cues.
_FRAMES = [
    (cues.split(), re.compile(pattern))
    for cues, pattern in {
        "://": r"://[^\s:/@\[]{0,200}+:(?P<value>[^\s/\"'`]{1,300})@(?=[\w\[/])",
        "hooks.slack.com /api/webhooks/": (
            r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/"
            r"(?P<value>[\w/-]{20,})"
        ),
        "sig= signature=": r"(?i)[?&](?:sig|x-(?:amz|goog)-signature)=(?P<value>[\w%+/=-]{16,})",
        "authorization": (
            r"(?i)authorization\\?[\"']?\]? ?[:=] ?\\?[\"']?(?:basic|bearer|token|apikey) "
            r"(?!(?:token|auth|authentication|header|scheme)s?\b)"
            r"(?P<value>[\w.~+/=:-]{5,}(?<![.:]))"
        ),
        "cookie": (
            r"(?i)\bcookie: ?(?:[\w.-]{1,80}=[^\s\"'`;]{0,7}; ?){0,10}"
            r"(?P<value>[\w.-]{1,80}=[^\s\"'`;]{8,}+(?>; ?[^\s\"'`;]++)*+)"
        ),
        ".login(": r"\.login\([\"'][^\s\"']{1,80}[\"'], ?(?=[\"'])" + _ARGUMENT,
        "curl": r"\bcurl\b[^\n]{0,300}? (?:-u ?|--user[ =])[\"']?[^\s:]{1,80}:" + _ARGUMENT,
        "mysql mariadb": r"\b(?:mysql|mariadb)(?:dump|admin)? (?:[^\n|;&]{0,200}? )?-p" + _ARGUMENT,
        "sshpass login mongo": (
            r"\b(?:sshpass|(?:docker|podman|az|oc) login|mongo(?:sh|dump|restore)) "
            r"(?:[^\n|;&,]{0,200}? )??-p ?" + _ARGUMENT
        ),
        "@tcp( @unix(": r"(?<![\w.-])[\w.-]{1,60}:(?P<value>[^\s\"'`]{1,100})@(?:tcp|unix)\(",
        ":5432: :6432:": r"(?m)^[\w.*-]{1,200}:[56]432:[\w*-]{1,64}:[\w.@*-]{1,64}:(?P<value>\S+)$",
        "sqlplus oracle:": r"\b(?:sqlplus(?: -\w)? |oracle:thin:)\w{1,60}/(?P<value>[^\s@]{1,80})",
        "securestring": r"(?i)\bConvertTo-SecureString (?:-String )?(?=[\"'])" + _ARGUMENT,
        "openssl": r" -pass(?:in|out|word)? pass:" + _ARGUMENT,
        "htpasswd": r"\bhtpasswd -\w{0,4}b\w{0,4} \S{1,200} \S{1,80} " + _ARGUMENT,
        "chpasswd": r"[\"' ][\w.-]{1,40}:(?P<value>[^\s\"']{1,100})[\"']? ?\| ?(?:sudo )?chpasswd",
        "phrase mnemonic": (
            r"(?i:(?:seed|recovery)[ _-]phrase|mnemonic)[\"']?(?: is:?| ?[:=]) ?[\"']?"
            r"(?!(?:[a-z]{3,8} ){0,11}(?:the|and|are|for|with)\b)"
            r"(?P<value>[a-z]{3,8}(?: [a-z]{3,8}\b){11,23})"
        ),
        "redis-cli": r"\bredis-cli (?:[^\n|;&]{0,200}? )?-a " + _ARGUMENT,
        "identified": r"(?i)\bidentified (?:with \w{1,40} )?by (?=[\"'])" + _ARGUMENT,
    }.items()
]
# These frames are common in plain prose too, so the value has to look the part.
_LOOSE_FRAMES = [
    (cues.split("|"), re.compile(pattern, re.IGNORECASE))
    for cues, pattern in {
        "bearer": r"\bbearer (?P<value>[\w.~+/=-]{12,}(?<!\.))",
        "password|passphrase": (
            r"(?<!\S)[\"'`]?(?P<value>[^\s\"'`]{6,80}+)[\"'`]? (?:is|as) (?:the|my|our|your) "
            r"(?:[\w-]{1,20} ){0,2}pass(?:word|phrase)(?= ?[.,;!\n]|$| (?:for|to|on|now)\b)"
        ),
        "login|log-in|log in|signin|sign-in|sign in|cred|auth |auth:|auth=": (
            r"(?=[lscba])\b(?:(?:log|sign)[ -]?in|credentials?|creds?|(?:basic[ _])?auth)"
            r"(?: (?:for|to|on)(?: [\w.-]{1,30}){1,3})?( ?[:=]| is| are| with| as| using)? ?"
            r"(?<=[ =])[\"'`]?[\w.@-]{1,60}(?: / |:|(?(1)/|:))"
            r"(?P<value>[^\s/\"'`]{5,80}(?<![.,;]))(?=[\"'`]?[.,;]?(?:\s|$))"
        ),
        "auth(|auth=(|auth = (|login(|credential(|credentials(": (
            r"(?:auth|login|credentials?)[ =]{0,3}\(\s?[\"'][^\s\"']{1,80}[\"'], ?"
            r"[\"'](?P<value>[^\s\"']{5,200})[\"']"
        ),
        "password|passwd|secret|token|api_key|apikey": (
            r"(?=[psta])(?:password|passwd|secret|token|api_?key)(?:[\"'], ?|\()"
            r"[\"'](?P<value>[^\s\"']{5,200})[\"'] ?\)"
        ),
        "-key": r"\bx-(?!idem|cache|request)[\w-]{1,40}-key: ?(?P<value>[\w+/=-]{16,})",
        "://": r"://(?P<value>[A-Za-z0-9_]{32,200})@(?=\w)",
    }.items()
]


def shaped_secrets(text: str, lowered: str) -> Iterator[Span]:
    """The spans of such credentials, in no order. `lowered` is `text` in lower case."""
    for run in _LONG_RUN.finditer(text):
        if _HAS_CAPITAL_OR_DIGIT.search(run[0]) or run[0].count("_") == 1 or "sk-" in run[0]:
            yield from (token.span() for token in _tokens().finditer(text, *run.span()))
    if "private key" in lowered:
        yield from (block.span() for block in _KEY_BLOCK.finditer(text))
    for frames, is_loose in ((_FRAMES, False), (_LOOSE_FRAMES, True)):
        for cues, frame in frames:
            if any(map(lowered.__contains__, cues)):
                for match in frame.finditer(text):
                    value = match["value"]
                    if not is_placeholder(value) and (not is_loose or looks_made_up(value)):
                        yield match.span("value")


@cache
def _tokens() -> re.Pattern[str]:
    """Built at first need, since importing detect-secrets takes a quarter of a second."""
    known = [
        getattr(import_module(f"detect_secrets.plugins.{module}"), name).denylist
        for module, name in _PLUGINS.items()
    ]
    patterns = [p.pattern for denylist in known for p in denylist if not p.flags & re.IGNORECASE]
    either = "|".join([_OTHER_TOKENS, *patterns])
    return re.compile(rf"(?:(?<![A-Za-z0-9])|(?<=/bot)|(?<=\\n))(?:{either})[\w-]*", re.ASCII)
