"""The few things that words show for certain. The classifier judges the rest."""

import re

_FLAGS = re.IGNORECASE | re.VERBOSE

_AUTOMATED = re.compile(
    r"""(?-i:HEARTBEAT(?:_OK|\.md|\b))
    | \A\W{0,3}heartbeat(?:\W*\Z|[:\]]|\ (?:poll|check|ping|tick|prompt)\b)
    | \A\s*\[(?:cron|system|scheduled|automated|openclaw|request\ interrupted)\b
    | \A\s*(?:this\ session\ is\ being\ continued|caveat:\ the\ messages\ below
        |base\ directory\ for\ this\ skill|stop\ hook\ feedback|implement\ the\ following\ plan
        |\#\ AGENTS\.md\ instructions|system:|you\ are\ an?\ [\w\ -]{0,40}(?:assistant|agent)\b
        |(?:conversation\ |session\ )?summary(?:\ of\ [\w\ ]{0,40}|\ so\ far)?:)
    """,
    _FLAGS,
)
_QUESTION = re.compile(
    r"""\?[!?)\ ]*$
    | ^(?:why|how|wh(?:at|ere|o|ich)(?:['’]?s)?|is|are|does|did|should|shall|can|could
        |would|any\ idea
        |(?:do|have|will|when\ (?:do|did|should|will))\ (?:you|we|i|they)|when\ (?:is|does))\b
    """,
    _FLAGS,
)
_POLITE_RULE = re.compile(
    r"(?:can|could|would|will) (?:you|u) (?:please |pls )?(?:always|never|stop \w+ing)\b", re.I
)
_MACHINE_TEXT = re.compile(
    r"""^(?:[#$/|{}<\[+@%]|\w+[(=]|\d{4}-\d\d-\d\d|at\ \S+[(:]|file\ "|traceback\b
        |(?:\w*(?:error|exception)|warn(?:ing)?|info|debug|fatal|hint|todo|npm\ err)[:!\]]
        |(?-i:ERROR|WARN|INFO|DEBUG|FAILED|PASSED)\b)
    | [{};]$ | \ (?:==|=>|&&|\|\||:=|=)\  | \[redacted
    """,
    _FLAGS,
)
_UNSURE = re.compile(
    r"""\b(?:maybe|perhaps|probably|possibly|might|i\ (?:guess|suspect|wonder|assume|bet
        |think|believe)
    |not\ sure|no\ idea|dunno|idk|iirc|afaik|could\ be|seems?\ (?:like|to)|apparently|looks\ like
    |(?:['’]m|am|['’]re|are)\ (?:\w+\ )?(?:considering|debating|wondering)
    |thinking\ (?:about|of)|just\ kidding|jk|(?<=\ /)s$)\b""",
    _FLAGS,
)
_NOT_THEIR_VIEW = re.compile(
    r"""\b(?:(?:we|i)\ used\ to|imagine|pretend|suppose|hypothetically|what\ if
        |let['’]?s\ say|role-?play|according\ to
    |(?:my|our)\ (?:old|previous|former|last)\ (?:team|company|job|employer)
    |(?:^(?:translate|proofread|rephrase|reword|paraphrase)(?:\ (?!and\b|btw\b|but\b)\w+){0,4}
        |(?:starts|begins|ends)\ with|the\ (?:sentence|phrase|words))\ (?:i|we|my)
    |if\ we\ [^,]{1,60},?\ (?:we|it)
    |(?:was|were|been)\ told|i\ (?:heard|read\ that)|recommends|(?:docs|they)\ (?:say|recommend)
    |(?<!\bi\ )(?<!\bwe\ )(?<!\bi\ just\ )(?<!\bi\ already\ )
     (?:said|says|wrote|told\ (?:me|us)|thinks|claims|reckons|suggested|insists))\b""",
    _FLAGS,
)
_FOR_NOW = re.compile(
    r"""\b(?:for\ now|right\ now|for\ the\ (?:moment|time\ being)|today|tonight|temporarily|yet
    |this\ (?:time|once|morning|afternoon|week|session|chat|conversation|task|pr
        |pull\ request|ticket
        |change|commit|run|one|fix|refactor|branch|draft|round|spike|demo|migration|bug|reply|email
        |evening|weekend|sprint)
    |for\ the\ (?:next\ (?:\w+\ ){0,2}(?:min(?:ute)?|hour|day|week)s?
        |rest\ of\ the\ (?:day|week|session|sprint))
    |(?:until|till?)\ (?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|next\ week|tomorrow
        |further\ notice)
    |until\ (?:i|we|the|it|tomorrow)|while\ (?:i|we|you)['’ ]|in\ the\ meantime
    |while\ \w+ing\ (?:this|that|it))\b""",
    _FLAGS,
)
_FOR_GOOD = re.compile(
    r"""\b(?:from\ (?:now|here|today)\ on|from\ today|going\ forward|in\ (?:the\ )?future|henceforth
    |as\ a\ rule|by\ default|in\ general|(?:ever|never)\ again)\b""",
    _FLAGS,
)
_LASTING = re.compile(
    r"""\b(?:always|never(?!\ ?mind)|ever|whenever|every\ ?(?:time|day|week|morning|pr|commit)
    |any\ ?time|each\ time|(?:house|ground|new|general|standing)\ rule|rule:|the\ rule
    |convention|policy
    |(?:in|for|across)\ (?:this|our|all|any|every|my|all\ (?:my|our))\ (?:repo|project
        |code\ ?base|team|monorepo)s?
    |when(?:\ (?:i|you)\ (?:ask|say|write|give|send|add|make|open|commit|review|draft|book)
        |\ \w+ing)
    |stop\ \w+ing|anymore|no\ more|remember\ to|call\ me|(?:we|i)\ (?:don['’]?t|do\ not
        |only|prefer|use)
    |^deci(?:sion|ded):|that['’]?s\ (?:final|settled)
    |we(?:['’]ve|\ have)?\ (?:decided|agreed|settled)
    |next\ time|everywhere|no\ exceptions|^(?:all|every|each)\ .{1,50}\ (?:should|needs?
        |ha(?:s|ve)\ to)
    |(?:all|every|any)\ (?:new|future)|(?:i\ want|before|after)\ (?:every|each)|must
        |without\ (?:asking|checking))\b""",
    _FLAGS,
)
_LEANS = re.compile(
    r"""^(?:it|its|that|thats|this(?!\ (?:repo|project|code\ ?base|team|app|service))|these
        |those|they
        |he|she|his|her|their|there|same|which|both)\b
    | \b(?:do|use|like|prefer|want|with|love|hate|did|touch|change|say)\ (?:it|that|this|them|those)
      (?:\ (?:again|way|one|instead|better|more|please|from\ now\ on|going\ forward))*\W*$
    | \b(?:option\ \w|the\ (?:first|second|third|other|last)\ (?:one|option)|the\ (?:above
        |former|latter)
        |(?:that|this)\ (?:one|way|file|function|approach|line|folder)|line\ \d+)\b
    """,
    _FLAGS,
)
_DECLARED = re.compile(r"(?:\w+ )?(?:decision|decided|rule): \S+ \S+", re.IGNORECASE)
_MAX_CHARS = 400


def is_automated(turn: str) -> bool:
    """Whether a harness wrote this turn in the user's name: a heartbeat, a cron job, a recap."""
    return bool(_AUTOMATED.search(turn[:600]))


def is_no_statement(clause: str) -> bool:
    """A question, a heading, a fragment, code or a log line."""
    if len(clause) > _MAX_CHARS or len(clause.split()) < 2 or _MACHINE_TEXT.search(clause):
        return True
    if sum(char.isalpha() or char == " " for char in clause) < 0.6 * len(clause):
        return True
    return bool(_QUESTION.search(clause)) and not _POLITE_RULE.match(clause)


def is_unsure(clause: str) -> bool:
    return bool(_UNSURE.search(clause))


def not_their_view_from(sentence: str) -> int | None:
    """Where a supposition, a former habit or someone else's opinion starts."""
    found = _NOT_THEIR_VIEW.search(sentence)
    return found.start() if found else None


def is_for_now(clause: str) -> bool:
    return bool(_FOR_NOW.search(clause)) and not is_for_good(clause)


def is_declared(clause: str) -> bool:
    """Whether the user has labelled it as a decision or a rule."""
    return bool(_DECLARED.match(clause))


def is_for_good(clause: str) -> bool:
    return bool(_FOR_GOOD.search(clause))


def is_meant_to_last(clause: str) -> bool:
    return is_for_good(clause) or bool(_LASTING.search(clause))


def leans_on_context(clause: str) -> bool:
    """Whether it would make no sense without the turns around it."""
    return bool(_LEANS.search(clause))
