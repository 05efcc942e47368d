"""What a shell command does."""

import re
from collections.abc import Iterator

from keepwell.language.lexicon import entry, word_list
from keepwell.language.rules import (
    Verb,
)
from keepwell.language.shell import shell_commands
from keepwell.language.tools import DATABASE, TOOLS, identifiers, tools_among
from keepwell.precedents.effects import Effect, code_effects, effect, file_effects, query_verbs

_READERS, _LOOKERS = word_list("shell.readers"), word_list("shell.lookers")
_INSTALLING = word_list("shell.installing")
_MAX_NESTING = 3

PROGRAMS = _READERS.union(
    _LOOKERS, entry("shell.wrappers"), word_list("shell.shells"), word_list("shell.others")
)


def shell_effects(script: str) -> Iterator[Effect]:
    """The effects of each command in `script`."""
    for command in shell_commands(script):
        copies = command.words[1:] if command.program == "tee" else ()
        for path in (*command.outputs, *copies):
            yield from file_effects(path, command.printed)
        if wrappers := [word for word in command.prefix if word in entry("shell.wrappers")]:
            yield effect(" ".join(wrappers), Verb.RUN, Verb.USE)
        if command.words:
            given = command.stdin or " ".join(f"load {path}" for path in command.inputs)
            yield from _command_effects([*command.words], given, " ".join(command.prefix), 0)


def _command_effects(command: list[str], given: str, prefix: str, depth: int) -> Iterator[Effect]:
    program, arguments = command[0].rpartition("/")[2], command[1:]
    if program == "git":
        arguments = _git_arguments(arguments)
    paths = [argument for argument in arguments if not argument.startswith("-")]
    if program.startswith("python") and arguments[:1] == ["-m"] and paths and depth < _MAX_NESTING:
        yield from _command_effects(arguments[1:], given, prefix, depth + 1)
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
        yield from _program_effects(program, arguments, f"{prefix} {given}", depth)


def _only_looks(program: str, arguments: list[str]) -> bool:
    flags = [argument for argument in arguments if argument.startswith("-")]
    steps = [argument.rpartition(":")[2] for argument in arguments if argument not in flags]
    return not word_list("shell.looking").isdisjoint(
        [*flags, *steps[: 1 if program == "git" else 4]]
    )


def _program_effects(
    program: str, arguments: list[str], extra: str, depth: int
) -> Iterator[Effect]:
    arguments = [
        argument
        for before, argument in zip(["", *arguments], arguments, strict=False)
        if before not in word_list("shell.with_message")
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
    elif not word_list("shell.removing").isdisjoint(plain[:3]) or " delete" in text:
        verbs.append(Verb.DELETE)
    elif program != "git" and not _INSTALLING.isdisjoint(plain[:2]):
        packages = [name for name in plain[1:] if name not in _INSTALLING | {"pip", "."}]
        if packages and not {"-r", "-e"} & set(arguments):
            verbs.append(Verb.ADD)
            text += " install dependency package library"
            tools |= tools_among(
                [name for package in packages for name in identifiers(package)[:1]]
            )
    elif not word_list("shell.running").isdisjoint(plain[:2]) and depth < _MAX_NESTING:
        # What a runner or a container is told to run is a command too.
        inner = [at for at, word in enumerate(arguments) if word.partition(":")[0] in TOOLS]
        if inner and program in ("docker", "podman") and "run" in plain[:2]:
            tools |= tools_among(identifiers(arguments[inner[-1]])[:1])
        elif inner:
            yield from _command_effects(arguments[inner[-1] :], extra, "", depth + 1)
    if program in ("kubectl", "helm", "terraform") and {"apply", "upgrade"} & set(plain):
        text += " deploy"
    if not word_list("shell.changing").isdisjoint(identifiers(text)):
        verbs.append(Verb.EDIT)
    yield effect(text, *verbs, tools=tools)


def _git_arguments(arguments: list[str]) -> list[str]:
    """From the subcommand on, with `-fu` as `-f -u`."""
    while arguments[:1] in (["-C"], ["-c"], ["--no-pager"]):
        arguments = arguments[1 if arguments[0] == "--no-pager" else 2 :]
    return [
        part
        for word in arguments
        for part in (
            [f"-{one}" for one in word[1:]] if re.fullmatch("-[a-zA-Z]+", word) else [word]
        )
    ]


def _git_meanings(arguments: list[str]) -> Iterator[str]:
    for pair, meaning in entry("shell.git").items():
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
            [
                text,
                DATABASE,
                *sorted(word_list("rules.environments") & {*re.split(r"[\W_]", text.lower())}),
            ]
        ),
        *(Verb.RUN, Verb.USE, Verb.READ, *verbs),
        tools=tools_among([program] if verbs else []),
        databases=frozenset(name.rpartition("/")[2].lower() for name in databases),
    )
