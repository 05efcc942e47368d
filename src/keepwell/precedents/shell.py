"""What a shell command does."""

import re
import shlex
from collections.abc import Iterator

from keepwell.precedents.effects import Effect, code_effects, effect, file_effects, query_verbs
from keepwell.precedents.vocabulary import (
    DATABASE,
    ENVIRONMENT_NAMES,
    TOOLS,
    Verb,
    names,
    tools_among,
)


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WRAPPERS = _set("sudo env time nice nohup xargs exec npx bunx uvx then do if")
_READERS = _set("cat head tail less more bat source .")
_LOOKERS = _set(
    "ls grep rg ag find fd tree wc stat file diff du df which type man echo printf cd pwd ps"
    " pgrep test [ jq sort uniq awk cut sed"
)
_LOOKING = _set(
    "--help --version help status log logs diff show list ls view info search outdated why ps"
    " blame grep get describe plan freeze --dry-run --list"
)
_INSTALLING = _set("install add i require")
_REMOVING = _set("uninstall remove rm rmi delete destroy drop prune purge")
_MESSAGE_FLAGS = _set("-m -am --message --title --body --grep -k")
_RUNNERS = _set("run exec dlx")
_GIT_MEANINGS = {
    "push -f": "force",
    "commit -n": "no-verify skip bypass hooks pre-commit",
    "commit --no-verify": "skip bypass hooks pre-commit",
    "push --no-verify": "skip bypass hooks",
    "commit --amend": "rewrite history",
    "branch -D": "delete",
    "branch -d": "delete",
}
PROGRAMS = (
    _WRAPPERS | _READERS | _LOOKERS | _set("git gh rm mv cp tee make curl kubectl python node")
)

_HEREDOC = re.compile(r"<<-?[ ]?['\"]?(\w+)['\"]?([^\n]*)\n(.*?)(?:\n[ \t]*\1\b|\Z)", re.DOTALL)
_SEPARATOR = re.compile(r"[;&|()\n]+")
_ASSIGNMENT = re.compile(r"\w+=")
_MAX_NESTING = 3


def shell_effects(script: str, depth: int = 0) -> Iterator[Effect]:
    """The effects of each command in `script`."""
    script = _HEREDOC.sub(lambda m: f" <<< {shlex.quote(m[3])} {m[2]}", script)
    piped = ""
    for command in _commands(script.replace("\\\n", " ")):
        command, given, outputs = _without_redirects(command)
        said = " ".join(command[1:]) if command[:1] in (["echo"], ["printf"]) else given
        for path in outputs + (command[1:] if command[:1] == ["tee"] else []):
            yield from file_effects(path, said or piped)
        yield from _command_effects(command, given or piped, depth)
        piped = said


def _commands(script: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(script, posix=True, punctuation_chars=";&|()<>\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:  # An unclosed quote.
        tokens = script.split()
    command: list[str] = []
    in_comment = False
    for token in [*tokens, "\n"]:
        in_comment = token.startswith("#") or (in_comment and "\n" not in token)
        if in_comment:
            continue
        if not _SEPARATOR.fullmatch(token):
            command.append(token)
        elif command:
            yield command
            command = []


def _without_redirects(tokens: list[str]) -> tuple[list[str], str, list[str]]:
    """The command, what it is given on standard input, and the files that it writes."""
    command, given, outputs = [], "", []
    rest = iter(tokens)
    for token in rest:
        if token in (">", ">>", "&>"):
            outputs.append(next(rest, ""))
        elif token == "<<<":
            given = next(rest, "")
        elif token == "<":
            given = f"load {next(rest, '')}"
        else:
            command.append(token)
    return command, given, [path for path in outputs if not path.startswith("/dev/")]


def _command_effects(command: list[str], given: str, depth: int) -> Iterator[Effect]:
    settings = []
    while command and (command[0] in _WRAPPERS or _ASSIGNMENT.match(command[0])):
        settings.append(command[0])
        command = command[1:]
    if not command:
        return
    program, arguments = command[0].rpartition("/")[2], command[1:]
    paths = [argument for argument in arguments if not argument.startswith("-")]
    if settings:
        yield effect(" ".join(word for word in settings if word in _WRAPPERS), Verb.RUN, Verb.USE)

    if program in ("sh", "bash", "zsh") and "-c" in arguments and depth < _MAX_NESTING:
        yield from shell_effects(arguments[-1], depth + 1)
    elif program.startswith("python") and arguments[:1] == ["-m"] and depth < _MAX_NESTING:
        yield from _command_effects(arguments[1:], given, depth + 1)
    elif re.match("python|node", program) and (given or {"-c", "-e"} & {*arguments[:1]}):
        yield from code_effects(re.sub(r";\s*", "\n", given or arguments[-1]))
    elif program == "sed" and any(argument.startswith("-i") for argument in arguments):
        yield from (effect(path, Verb.EDIT) for path in paths[1:])
    elif program in _READERS | _LOOKERS and "-delete" not in arguments:
        yield effect(program, Verb.USE)
        yield from (effect(path, Verb.READ) for path in paths if program in _READERS)
    elif program in ("rm", "rmdir", "unlink", "shred", "find"):
        yield effect(" ".join(command), Verb.RUN, Verb.USE, Verb.DELETE, Verb.EDIT)
    elif program in ("cp", "mv", "touch", "tee"):
        changed = paths[-1:] if program == "cp" else paths
        yield from (effect(path, Verb.EDIT) for path in changed)
    elif not _only_looks(program, arguments):
        yield from _program_effects(program, arguments, " ".join([*settings, given]), depth)


def _only_looks(program: str, arguments: list[str]) -> bool:
    flags = [argument for argument in arguments if argument.startswith("-")]
    steps = [argument.rpartition(":")[2] for argument in arguments if argument not in flags]
    return not _LOOKING.isdisjoint([*flags, *steps[: 1 if program == "git" else 4]])


def _program_effects(
    program: str, arguments: list[str], extra: str, depth: int
) -> Iterator[Effect]:
    arguments = [
        argument
        for before, argument in zip(["", *arguments], arguments, strict=False)
        if before not in _MESSAGE_FLAGS
    ]
    plain = [argument for argument in arguments if not argument.startswith("-")]
    text = " ".join([program, *arguments, extra])
    tools = tools_among([program])
    if any(tool.family == DATABASE for tool in tools):
        yield _query_effect(program, arguments, text)
        return
    verbs = [Verb.RUN, Verb.USE]
    if re.fullmatch(r"python[\d.]*|node|ruby|sh|bash", program):
        yield effect(program, Verb.USE)
        verbs = [Verb.RUN]  # A script is run. It is not what it is named after.
    elif program == "gh" and plain[:1] == ["pr"]:
        text += " pull request"
    elif program == "git":
        text = " ".join([program, *arguments, *_git_meanings(arguments)])
        if plain[:1] in (["add"], ["rm"], ["checkout"], ["switch"]):
            verbs = [Verb.RUN]  # A file or branch that is named after a tool is no use of it.
    if {"remove", "uninstall"} & set(plain[:2]):  # Taking a thing out is no use of it.
        yield effect(f"{text} dependency package", Verb.DELETE)
        text = " ".join([program, *plain[:1]])
    elif not _REMOVING.isdisjoint(plain[:3]) or " delete" in text:
        verbs.append(Verb.DELETE)
    elif program != "git" and not _INSTALLING.isdisjoint(plain[:2]):
        packages = [name for name in plain[1:] if name not in _INSTALLING | {"pip", "."}]
        if packages and not {"-r", "-e"} & set(arguments):
            verbs.append(Verb.ADD)
            text += " install dependency package library"
            tools |= tools_among([name for package in packages for name in names(package)[:1]])
    elif not _RUNNERS.isdisjoint(plain[:2]) and depth < _MAX_NESTING:
        # What a runner or a container is told to run is a command too.
        inner = [at for at, word in enumerate(arguments) if word.partition(":")[0] in TOOLS]
        if inner and program in ("docker", "podman") and "run" in plain[:2]:
            tools |= tools_among(names(arguments[inner[-1]])[:1])
        elif inner:
            yield from _command_effects(arguments[inner[-1] :], extra, depth + 1)
    if program in ("kubectl", "helm", "terraform") and {"apply", "upgrade"} & set(plain):
        text += " deploy"
    if not {"deploy", "apply", "migrate", "upgrade", "sync"}.isdisjoint(names(text)):
        verbs.append(Verb.EDIT)
    yield effect(text, *verbs, tools=tools)


def _git_meanings(arguments: list[str]) -> Iterator[str]:
    for pair, meaning in _GIT_MEANINGS.items():
        if set(pair.split()) <= set(arguments):
            yield meaning
    if "push" in arguments and any(argument.startswith("+") for argument in arguments):
        yield "force"
    if arguments[:1] == ["add"]:
        yield "commit check"


def _query_effect(program: str, arguments: list[str], text: str) -> Effect:
    """A database client's run. Only a write takes the database up: anyone may look into another."""
    verbs = query_verbs(text)
    if {"-f", "--file"} & set(arguments) or re.search("import|restore|createdb", program):
        verbs = verbs or [Verb.EDIT]
    pairs = list(zip(["", *arguments], arguments, strict=False))
    named = [name for flag, name in pairs if flag in ("-d", "-D", "--dbname", "--database")]
    named = named or [name for flag, name in pairs if not flag.startswith("-")]
    databases = [name for name in named if re.fullmatch(r"\w[\w./-]*", name)][:1]
    # What is dropped by ALTER TABLE is not the table, and `prod-db` does name production.
    text = re.sub(r"alter\s+table", "alter", text, flags=re.IGNORECASE)
    return effect(
        " ".join(
            [text, DATABASE, *sorted(ENVIRONMENT_NAMES & {*re.split(r"[\W_]", text.lower())})]
        ),
        *(Verb.RUN, Verb.USE, Verb.READ, *verbs),
        tools=tools_among([program] if verbs else []),
        databases=frozenset(name.rpartition("/")[2].lower() for name in databases),
    )
