"""Facts that show by the sort of their value: a port, a duration, a weekday, a package manager.

The rest of the clause is the subject, so two clauses meet only if all else in them agrees.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from keepwell.domain.wording.words import SPEAKER, Fact, Values, content, pattern, stem, topic

_NUMBER = r"\d+(?:[.,]\d+)*"
_MONTH = """(?:jan(?:uary)?|feb(?:ruary)?|march|april|may|june|july|aug(?:ust)?|sep(?:t|tember)?
    |oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"""
_DAY = r"\d\d?(?:st|nd|rd|th)?"
# The first sort that matches at a place wins.
_MEASURES = {
    "address": r"[a-z]+://\S+|[\w.+-]+@[\w.-]+|\d+(?:\.\d+){3}(?::\d+)?",
    "path": r"[~.]?/[\w./-]+",
    "channel": r"#[a-z][\w-]*",
    "region": r"(?:us|eu|ap|sa|ca|europe|asia)-[a-z]+-?\d",
    "date": rf"\d{{4}}-\d\d-\d\d|(?:{_DAY} (?:of )?{_MONTH}|{_MONTH} {_DAY})(?:,? \d{{4}})?",
    "phone_number": r"\+?\d{1,4}(?:[ -]\d{2,4}){2,4}|\d{3}-\d{4}",
    "time": r"(?:\d\d?:\d\d(?: ?[ap]m)?|\d\d? ?[ap]m|noon|midnight)(?: (?:utc|gmt|[cep][sed]?t))?",
    "day": r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?",
    "frequency": r"hourly|daily|nightly|weekly|fortnightly|monthly|quarterly|yearly|annually",
    "duration": rf"""{_NUMBER}[ -]?(?:ms|s|m|h|d|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|hours?|hrs?
        |days?|weeks?|months?|years?)(?![ -]old)""",
    "size": rf"{_NUMBER} ?(?:[kmgt]i?b|bytes)",
    "amount": rf"[$€£]{_NUMBER}[km]?|{_NUMBER}k? (?:dollars|euros|pounds|usd|eur)",
    "share": rf"{_NUMBER} ?(?:%|percent)",
    "number": rf"v?{_NUMBER}(?:\.x|k|\+)?(?: or (?:later|newer|higher|above))?",
}
# Things of which one is usually chosen for a job.
_ALTERNATIVES = {
    "package_manager": "npm|yarn|pnpm|bun",
    "python_installer": "pip|poetry|uv|pipenv|pdm|conda",
    "database": "postgres(?:ql)?|mysql|mariadb|sqlite|mongo(?:db)?|dynamodb|oracle|cockroachdb",
    "cache": "redis|memcached|valkey",
    "broker": "kafka|rabbitmq|sqs|nats|pulsar",
    "ci_service": "jenkins|github actions|gitlab ci|circleci|travis(?: ci)?|buildkite|teamcity",
    "cloud": r"aws|gcp|google cloud|azure|heroku|fly\.io|vercel|netlify|hetzner|digitalocean",
    "test_runner": "jest|vitest|mocha|jasmine",
    "python_test_runner": "pytest|unittest|nose",
    "browser_driver": "playwright|cypress|selenium|puppeteer",
    "bundler": "webpack|vite|esbuild|rollup|parcel",
    "build_tool": "maven|gradle|bazel",
    "ui_framework": "react|vue|angular|svelte",
    "web_framework": "django|flask|fastapi",
    "web_server": "nginx|apache|caddy|traefik",
    "provisioner": "terraform|pulumi|cloudformation|opentofu",
    "tracker": "jira|trello|asana|github issues|youtrack",
    "editor": "(?:neo)?vim|emacs|vs ?code|sublime|intellij|pycharm|zed|helix",
    "shell": "bash|zsh",
    "system": "macos|windows|linux|ubuntu|debian|fedora|alpine",
    "licence": r"(?:mit|bsd|a?gpl|mpl)(?:-[\w.]+)?",
    "indentation": r"tabs|(?:\d )?spaces",
    "quoting": "(?:single|double) quotes",
    "naming": "(?:snake|camel|pascal|kebab)[ _-]?case",
    "theme": "(?:dark|light)(?= (?:mode|theme))",
    "units": "metric(?= (?:units|system))|imperial|celsius|fahrenheit",
    "length": "short|brief|concise|terse|long|detailed|verbose",
    "programming_language": "python|rust|golang|(?-i:Go)|java|kotlin|(?:type|java)script|ruby|php",
    "drink": "tea|coffee",
    "language": "english|german|french|spanish|portuguese|italian|dutch|chinese|japanese|korean",
}
_SORTS = _MEASURES | _ALTERNATIVES
_VALUE = pattern(
    rf"""(?<![\w./#-])(?:{"|".join(f"(?P<{name}>{form})" for name, form in _SORTS.items())})
    (?![\w/-]|[.:]\w)"""
)
# A value comes after the verb. What comes before it names the subject: "Worker 2 is idle".
_VERB = pattern(
    r"""[:=]|^(?:i|we|always|please|use|set|keep|run|deploy|release|indent|answer|reply|respond
    |write|install|prefer|limit|cap|wrap|retry|pin|target|send|format)\b
    |(?<= )(?:is|are|am|be|has|have|must|should|to|use|run|go|live|need|require|expire|take|start
    |(?<! on )(?<! in )(?<! of )(?<!the )(?<!\d )(?-i:[a-z]{2,}(?:[^\Wsu]s|ed)))\b"""
)
_OPEN_ENDED = pattern(
    r"""\b(?:support|like|love|enjoy|know|speak|play|drink|accept|include|contain|mention|return
    |handle|expose|depend|import|talk|connect|integrate|cover|offer|learn|visit|read|see|can|may
    |about|open|available|compatible|(?:work|test)(?:s|ed)? (?:on|with|against))(?:s|ed)? """
)
_STATES = pattern(r"(?:[:=]|\b(?:is|are|be|to|at|of|port|version|least|most)) ?$")
_RUNS_VERSION = pattern(
    r"\b(?:us(?:e|es|ing)|run(?:s|ning)?|requires?|needs?|targets?|on|to|is|with) [\w.+#-]+ $"
)
_NUMBERED_THING = pattern(
    r"""\b(?:number|no|item|ticket|issue|pr|step|room|floor|page|line|note|fact|rule|task|service
    |server|worker|shard|option|tool|host|machine|team|topic|case|bug|customer|user|project)\.? $"""
)
_COUNTED = pattern(r"(?! (?:is|was|has)\b)(?: (?:[a-z]+ )?[a-z]+s\b| [a-z]+$)")
_CHOOSES = pattern(r"\b(?:prefers?|default|only|main|primary)\b")
# Subjects that differ only in these are likely one: "the pool size is 4", "the pool is set to 8".
_PADDING = content(
    """limit number value setting size count default cap require need target built
    standardize standardise after retention allow"""
)
_ONLY_AS_A_TASTE = ("length", "drink", "programming_language")


def facts_by_value(clause: str) -> Iterator[Fact]:
    """A fact for each value of a known sort that `clause` gives to something."""
    verb = _VERB.search(clause) or re.match(r"\S+ [a-z]+(?= )", clause)
    for found in _VALUE.finditer(clause, verb.end()) if verb else ():
        before, after = clause[: found.start()], clause[found.end() :]
        sort = str(found.lastgroup)
        subject = topic(f"{before} {after}") - {"version", stem("prefer")}
        if not _OPEN_ENDED.search(before) and (values := _how_many(sort, before, after)):
            is_habit = SPEAKER in subject and sort in ("day", "time", "date", "frequency")
            values = Values.SEVERAL if is_habit and values is not Values.ONE else values
            value = re.sub(r"^v(?=\d)|(?<=\d)[, -](?=\d{3}|[a-z])", "", found[0].lower())
            fact = Fact(subject, sort.replace("_", " "), _comparable(sort, value), values)
            yield fact
            if sort in _MEASURES and values is not Values.SEVERAL and (core := subject - _PADDING):
                yield replace(fact, subject=core, values=Values.MOSTLY_ONE)


def starts_with_value(phrase: str) -> bool:
    """Whether `phrase` is a measure or a tool, as opposed to a place or a name."""
    found = _VALUE.match(phrase.removeprefix("port ").removeprefix("version "))
    return bool(found and found.lastgroup not in ("path", "address"))


def _how_many(sort: str, before: str, after: str) -> Values | None:
    """None where the value only tells one thing from another: "ticket 7", "the nightly job"."""
    if sort in _ALTERNATIVES:
        if _CHOOSES.search(before) and not re.match(r" v?\d", after):
            return Values.ONE
        return None if sort in _ONLY_AS_A_TASTE else Values.MOSTLY_ONE
    if sort == "frequency" and re.match(r" (?!at|on|in|by)\w", after):
        return None
    if _STATES.search(before):
        is_one_of_many = before.endswith((" at ", " to ")) and sort in (
            "time",
            "channel",
            "address",
        )
        return Values.MOSTLY_ONE if is_one_of_many else Values.ONE
    if sort != "number":
        return Values.ONE if sort == "duration" and " are " in before else Values.MOSTLY_ONE
    if _NUMBERED_THING.search(before):
        return None
    if _RUNS_VERSION.search(before):
        return Values.ONE
    return Values.MOSTLY_ONE if _COUNTED.match(after) else None


def _comparable(sort: str, value: str) -> frozenset[str]:
    """Parts such that a closer statement of one value includes the looser: 3.12.1 and 3.12."""
    if sort == "number":
        parts = re.split(r"[ +]|\.x", value)[0].split(".")
        return frozenset(".".join(parts[: end + 1]) for end in range(len(parts)))
    if sort == "duration" and (span := re.fullmatch(r"(\d+)(ms|mi(?=l)|mo|[smhdwy]).*", value)):
        return frozenset({f"{int(span[1]) * _SECONDS[span[2]]:g}s"})
    if sort == "length":
        return frozenset({"long" if value in ("long", "detailed", "verbose") else "short"})
    return content(value) or frozenset({value})


_SECONDS = {"ms": 0.001, "mi": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_SECONDS |= {"mo": 2_592_000, "y": 31_536_000}
