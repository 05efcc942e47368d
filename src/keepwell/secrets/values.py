"""Whether what follows a word like "password" is the credential, or only something about it."""

import re

MASK = "[secret]"

_PLACEHOLDER = re.compile(
    r"""
      \$\{.* | \$\(.* | \$[A-Z_][A-Z0-9_]* | \$[a-z_]+ | \$env:\w+ | \$\d     # a variable
    | \{\{.* | \{[\w.\[\]'"]*\}? | %\(?\w*\)?[s%] | <[^<>]*>? | \[[A-Za-z _-]*\]?  # a slot
    | [A-Z]+(?:_[A-Z]+)+                                                      # a variable's name
    | (?i: (?:[a-z]{2,6}[_-])? (?:x{3,}|[*•#._…?-]+) | [\w-]{0,12}(?:\.\.\.|…|\*{3,})\w{0,4}
         | (?:your|insert|enter|replace)[ _-].* | .*[ _-]here | placeholder | redacted | todo | tbd
         | (?:op|vault|keyring|file|env|arn|ssm|secretsmanager):.* | https?://[^@]* )
    | (?:~|\.{1,2})?(?:/[a-z._][\w.-]*)+/? | (?:/(?:Users|Volumes)|~)/.* | [A-Z]:\\.*   # a file
    | (?:[a-z][a-z0-9_-]*/){2,}[a-z0-9_.-]+ | \.env[\w.]*
    | [\w/-]+\.(?:txt|json|ya?ml|toml|pem|key|env|md|kdbx|gpg)
    """,
    re.VERBOSE,
)
_CODE = re.compile(
    r"""
      [A-Za-z_][A-Za-z_.:]*[(\[](?:["'].*|[A-Za-z_.,()\[\]]*)      # a call or a look-up
    | [A-Za-z_]+\([a-z_]+=.*                                       # with keyword arguments
    | (?=\w+[._][A-Za-z])(?>[A-Za-z]\w*(?:\.[A-Za-z]\w*)*)\(.*
    | (?:self|this|os|process|env|config|cfg|settings|args|opts|options|request|req|var|secrets
        |data|form|user|params|props)\.[A-Za-z_][\w.]*
    | (?:[A-Za-z_]+\.)+[A-Za-z_]*(?i:password|token|key|secret)
    | (?:db|new|old|user|hashed|api|access|auth|client)_?(?i:password|token|key|secret)
    """,
    re.VERBOSE,
)
_STANDARD = re.compile(
    r"""(?: sha | aes | rsa | [hrep]s | md | utf | base | oauth | oidc | saml | jw[tes] | argon
          | pbkdf | [bs]crypt | ed | x\.? | pkcs\#? | uuid | m?tls | ssl | ntlm | krb | fido | wpa
          | x?chacha | poly | blake | secp | curve | ecdsa | hmac | crc | rfc | iso | sig | paseto
          | http | u?int | ipv | ldap | web | fips
        ) v? \d{1,5} (?:\.\d{1,2}[a-z]?)? (?:id|url|[abdikrs]\d?|gcm|cbc|hex|safe|bit)?
      | 1password | [23]fa | u2f | k[38]s | auth0 | s3 | ec2 | e2ee? | [ab]2[abc] | m2m
      | p(?:256|384)
      | v?\d+(?:\.\d+)+ | \d+\+?(?:bits?|bytes?|chars?|characters?|digits?|days?|hours?|min|[smhd])
    """,
    re.VERBOSE,
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_COUNTED = re.compile(r"\d+\+?-(?:bit|byte|char|character|digit|day|hour|minute)s?(?>-[a-z]+)*+")
_NUMBERED = re.compile(r"\b(sha|aes|rsa|utf|base|pkcs|rfc|iso|fips|oauth|tls|saml|p)-(?=\d)")
_INFLECTED = re.compile(r".{2,}(?:[^e]ed|ly|ing|able|ible|less|ous|['’]s|n['’]t)")
_SYMBOL_INSIDE = re.compile(r"[@#$%^&+=~]|[!?*]\w")


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


FUNCTION_WORDS = _words(
    """a an the this that these those my our your his her their its it i we you he she they me us
    them in on at of to for from with within without by via per under inside behind into over up
    out off as like about between after before until during since through and or but so if when
    because though unless than then not no never always only also too very quite rather is are was
    were be been being has have had do does will would can could should must may what whatever which
    where who how there here somewhere elsewhere nowhere something anything nothing everything
    each every all any some both either one more less most now still again please thanks see ask
    use await today yesterday tomorrow"""
)
_DESCRIPTIONS = _words(
    """wrong right correct incorrect invalid valid weak strong long short longer shorter good bad
    fine ok okay safe unsafe secure insecure secret private public confidential sensitive empty
    blank null none nil undefined true false yes unknown known unset set reset kept held sent given
    taken hidden written shown forgotten lost stolen gone read put made chosen broken found built
    same different new old fresh stale current due ready present absent optional mandatory necessary
    unique random identical similar simple complex easy hard difficult important enough down part
    case plain plaintext cleartext text default temporary permanent obsolete dead active inactive
    str string int integer bool boolean bytes number varchar secretstr object required minimum
    password passphrase token key value example test n/a above below outside often sometimes already
    vault bitwarden lastpass keepass keychain keyring doppler env bcrypt scrypt sso ldap mine yours
    ours his hers theirs two three four six eight ten twelve sixteen twenty characters chars digits
    days hours minutes months weeks years seconds words tokens bits inherit include omit write"""
)


def is_placeholder(value: str) -> bool:
    """Whether it stands for a credential, or says where one is."""
    return MASK[:-1] in value[: len(MASK)] or bool(_PLACEHOLDER.fullmatch(value[:300]))


def is_code(value: str) -> bool:
    """Whether it is an expression that fetches a credential."""
    return bool(_CODE.fullmatch(value))


def describes(word: str) -> bool:
    """Whether a sentence about a credential might use this word: "rotated", "weak", "SHA-256"."""
    word = word.lower()
    if word in FUNCTION_WORDS or word in _DESCRIPTIONS or _is_technical(word):
        return True
    if not word.isascii() and not re.search("[a-z0-9]", word):
        return True
    last = word.rpartition("-")[2]
    is_wordlike = not re.search(r"[\d_]", word) and not _SYMBOL_INSIDE.search(word)
    return is_wordlike and (last in _DESCRIPTIONS or bool(_INFLECTED.fullmatch(last)))


def looks_made_up(value: str) -> bool:
    """Whether it is no word of any language: it mixes letters with digits or symbols."""
    has_letter = bool(re.search("[A-Za-z]", value))
    is_mixed = bool(re.search(r"\d", value) or _SYMBOL_INSIDE.search(value))
    is_jumble = len(value) >= 16 and len(re.findall("[a-z][A-Z]", value)) >= 4
    return len(value) >= 5 and has_letter and (is_mixed or is_jumble) and not describes(value)


def looks_random(value: str) -> bool:
    """Whether it is long, and changes between digits and letters as only a generator does."""
    return len(value) >= 16 and len(re.findall(r"\d[A-Za-z]|[A-Za-z]\d", value[:200])) >= 4


def _is_technical(word: str) -> bool:
    """Whether it is made of standards and plain words: "OAuth2.1", "SCRAM-SHA-256", "90-day"."""
    if len(word) > 60:
        return False
    if _DATE.fullmatch(word) or _COUNTED.fullmatch(word) or _STANDARD.fullmatch(word):
        return True
    parts = re.split("[-/+_,]", _NUMBERED.sub(r"\1", word))
    odd = [part for part in parts if not part.isalpha()]
    return bool(odd) and all(map(_STANDARD.fullmatch, odd))
