"""The names that credentials go by, and what each name lets its value be."""

import re
from enum import Enum, auto

from keepwell.secrets.values import (
    FUNCTION_WORDS,
    describes,
    is_placeholder,
    looks_made_up,
    looks_random,
)


class Sort(Enum):
    """What a name lets its value be."""

    PASSWORD = auto()  # Any word.
    CREDENTIAL = auto()  # Any word in a setting; in prose, a made-up one.
    AMBIGUOUS = auto()  # A made-up word, since "token" and "secret" have other meanings.
    KEY = auto()  # Only what is long and random.
    PIN = auto()  # Digits.


_FOREIGN = ["passwort", "kennwort", "contraseña", "senha", "пароль", "密码", "パスワード"]
CUE = re.compile("|".join(["pass|pw|psk|secret|token|key|pin|code|auth|cred|cv", *_FOREIGN]))
NAME = re.compile(
    rf"""(?: (?P<PASSWORD> pass[ _-]?(?:word|phrase|code) | passwd | (?<![a-z])(?:pwd?|psk)
                         | (?<=_)pass | (?:db|pg|sql|smtp|mail|ftp|root|admin|user|redis|ldap|vpn
                                          |wifi|store|key|bind|require|proxy)[.-]?(?:pass|pwd?) )
           | (?P<CREDENTIAL> (?:api|access|secret|private|account|signing|encryption|master|license
                               |subscription|consumer|preshared)[ _-]?key
                           | (?<=\w[_-])secret | clientsecret
                           | (?:access|auth|api|refresh|bearer|session|bot)[ _-]?token )
           | (?P<AMBIGUOUS> (?<!\[)secret | token | credential | mot[ ]de[ ]passe
                          | (?:app|client|service|admin|auth|deploy|hmac|jwt|webhook)[_-]?key
                          | (?<![a-z])(?:pass|auth|authorization) | {"|".join(_FOREIGN)} )
           | (?P<KEY> key )
           | (?P<PIN> (?<![a-z])(?:pin(?:[ _-]?(?:code|number))?|cv[vc]
                      | (?:door|gate|alarm|access|security|unlock|recovery|safe)[ _-]code) )
        )(?:(?<=credential)s)?
        (?: (?:[_-](?:prod|production|staging|dev|test|live|value|base|old|new|admin)|_?\d)?
            (?![a-z_]|[.-][\w.-]{{1,40}}\\?["']?[ ]?[:=])
          | (?P<suffix> s
              | s?(?:[_.-][a-z0-9]{{1,20}}+|(?-i:(?<=[a-z])[A-Z][a-z0-9]{{1,20}}+)){{1,3}} )
            (?=\\?["']?[ ]{{0,8}}(?:=|:(?!\d{{1,6}}:))|$) )""",
    re.VERBOSE | re.IGNORECASE,
)
DIGITS = re.compile(r"\d{3,12}(?:[ -]\d{2,6}){0,3}#?")
_NOT_SECRET = re.compile(
    r"(?:public|pub|primary|foreign|cache|sort|partition|idempotency|object|s3|page|next|max|eos|bos"
    r"|pad|unk|continuation|first|second|host|gpg|ssh|publishable)[ _-]?$",
    re.IGNORECASE,
)
# PASSWORD_FILE and TOKEN_TTL say something about a credential, and PASSWORD_REPLICA holds one.
_ABOUT_IT = re.compile(
    r"(?:file|path|dir|ur[il]|endpoint|host|port|id|arn|ref|name|type|kind|format|prefix|header|env"
    r"|var|field|param|label|alg|algorithm|hash|hasher|digest|fingerprint|encod|scheme|method|mode"
    r"|provider|store|backend|manager|service|server|domain|issuer|audience|scope|region|version"
    r"|polic|pattern|regex|length|len|size|count|limit|max|min|ttl|expir|timeout|lifetime|age|at"
    r"|days|rotation|reset|user|username|email|model|class|source|location|vault|address|strategy"
    r"|usage|used|rate|event|code|pair|ring|binding|column|table|error|message|hint|client|tenant)"
    r"(?:s|y|ies|e|es|ed|er|ing|ation)?",
    re.IGNORECASE,
)
_SUFFIX_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_IN_ENVIRONMENT = re.compile(r"[A-Z0-9]_[A-Z][A-Z0-9_]*")


def sort_of(name: re.Match[str]) -> Sort | None:
    """What this match of `NAME` may hold. None if it names no credential after all."""
    sort = next(one for one in Sort if name[one.name])
    if sort in (Sort.AMBIGUOUS, Sort.KEY):
        if _NOT_SECRET.search(before(name)):
            return None
        if name.start() > 1 and _IN_ENVIRONMENT.fullmatch(
            name.string, name.start() - 2, name.end()
        ):
            is_vague = name[sort.name].endswith(("KEY", "AUTH"))
            sort = Sort.AMBIGUOUS if is_vague else Sort.CREDENTIAL
    if suffix := name["suffix"]:
        if sort is Sort.PIN or any(map(_ABOUT_IT.fullmatch, _SUFFIX_WORD.findall(suffix))):
            return None
        if suffix.lower() == "s":  # Tokens are mostly counted, and keys listed.
            return Sort.KEY if name["AMBIGUOUS"] or name["KEY"] else sort
        return sort if sort is Sort.KEY else Sort.AMBIGUOUS
    return sort


def before(name: re.Match[str]) -> str:
    return name.string[max(0, name.start() - 50) : name.start()]


def is_secret_entry(key: str, value: str) -> bool:
    """Whether a mapping's `key` says that its `value` is a credential."""
    key = key[-60:]
    for name in NAME.finditer(key) if CUE.search(key.lower()) else ():
        if name.end() == len(key) and (sort := sort_of(name)):
            if name[0].lower() == "authorization":
                value = value.partition(" ")[2] if value.count(" ") == 1 else value
            return is_literal(sort, value)
    return key.lower() in ("cookie", "set-cookie") and "=" in value


def is_literal(sort: Sort, value: str) -> bool:
    """Whether a string that was given whole, in quotes or in a mapping, is a credential."""
    words = value[:200].split()
    if not words or is_placeholder(value.strip()):
        return False
    if len(words) == 1:
        return fits(sort, words[0])
    is_remark = describes(words[0]) and any(word.lower() in FUNCTION_WORDS for word in words)
    return sort in (Sort.PASSWORD, Sort.CREDENTIAL) and not is_remark


def fits(sort: Sort, value: str) -> bool:
    match sort:
        case Sort.PIN:
            return bool(DIGITS.fullmatch(value))
        case Sort.KEY:
            return looks_random(value) and value not in (value.lower(), value.upper())
        case Sort.AMBIGUOUS:
            return looks_made_up(value)
    return len(value) > 2 and any(map(str.isalnum, value)) and not describes(value)
