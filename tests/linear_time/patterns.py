"""Finding every regular expression in the package, and how it is applied."""

import ast
import gc
import re
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

import keepwell

PACKAGE = Path(keepwell.__file__).parent
_ANCHORED = {"match", "fullmatch"}
_FLAGS_AT = {"compile": 1, "split": 3, "sub": 4, "subn": 4}
_CALLS = {*_ANCHORED, *_FLAGS_AT, "search", "findall", "finditer"}


@dataclass(frozen=True)
class Use:
    """A pattern, and the method that applies it. When in doubt that is `findall`, the dearest."""

    where: str
    pattern: re.Pattern
    method: str


def files():
    """The modules that import `re`, and the lists of phrases that become patterns."""
    imports_re = re.compile(r"^ *(?:import|from) re\b", re.MULTILINE)
    modules = [path for path in PACKAGE.rglob("*.py") if imports_re.search(path.read_text("utf-8"))]
    return sorted([*modules, *PACKAGE.glob("language/data/*.toml")])


def uses(path):
    found = _phrases(path.stem) if path.suffix == ".toml" else _in_module(path)
    return list({(use.pattern, use.method): use for use in found}.values())


def _phrases(name):
    lexicon = import_module("keepwell.language.lexicon")
    value = lexicon.entry(name)
    if isinstance(value, dict):
        for key in value:
            yield from _phrases(f"{name}.{key}") if "." not in key else ()
    elif isinstance(value, list) and all(isinstance(phrase, str) for phrase in value):
        yield from (Use(name, form, "findall") for form in lexicon.forms(name))


def _in_module(path):
    name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    names = vars(import_module(name.removesuffix(".__init__")))
    tree = ast.parse(path.read_text("utf-8"))
    imported = {a.name for n in ast.walk(tree) if isinstance(n, ast.ImportFrom) for a in n.names}
    for name, value in names.items():
        if not name.startswith("__") and name not in imported:
            methods = _methods(name, tree) if isinstance(value, re.Pattern) else {"findall"}
            yield from (Use(name, found, m) for found in _held_by(value) for m in methods)
    for function in ast.walk(tree):
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            yield from _in_function(function, names)


def _in_function(function, names):
    gives_a_pattern = (
        ast.unparse(getattr(function, "returns", None) or function) == "re.Pattern[str]"
    )
    if gives_a_pattern and function.name in names and not function.args.args:
        yield Use(function.name, names[function.name](), "findall")
    for call in ast.walk(function):
        match call:
            case ast.Call(ast.Attribute(ast.Name("re"), method), [source, *_]) if method in _CALLS:
                flags = call.args[_FLAGS_AT.get(method, 2) :]
                flags += [word.value for word in call.keywords if word.arg == "flags"]
                flag = _evaluated(flags[0], names, 0) if flags else 0
                pattern = re.compile(_evaluated(source, names, "word"), flag)
                yield Use(f"line {call.lineno}", pattern, _applied(method))


def _evaluated(node, names, stand_in):
    """The value of an expression, with `stand_in` for each part that is known only in a call."""
    match node:
        case ast.JoinedStr(parts):
            return "".join(str(_evaluated(part, names, stand_in)) for part in parts)
        case ast.FormattedValue(value):
            return _evaluated(value, names, stand_in)
        case ast.BinOp(left, ast.Add(), right):
            return _evaluated(left, names, stand_in) + _evaluated(right, names, stand_in)
    try:
        return eval(ast.unparse(node), dict(names))
    except NameError:
        return stand_in


def _held_by(value, depth=4):
    """The patterns in a constant, which may be a table of them, or of their methods."""
    if isinstance(value, re.Pattern):
        yield value
    elif isinstance(getattr(value, "__self__", None), re.Pattern):
        yield value.__self__
    elif depth and (
        isinstance(value, dict | list | tuple | set | frozenset)
        or type(value).__module__.startswith("keepwell")
    ):
        for part in gc.get_referents(value):
            yield from _held_by(part, depth - 1)


def _methods(name, tree):
    """How a named pattern is applied: in its own module if it is private, else in any."""
    trees = [tree] if name.startswith("_") else [_tree(p) for p, text in _sources() if name in text]
    return {
        _applied(getattr(parent, "attr", None))
        for one in trees
        for parent in ast.walk(one)
        for node in ast.iter_child_nodes(parent)
        if name in (getattr(node, "id", None), getattr(node, "attr", None))
        if isinstance(node.ctx, ast.Load)
    } or {"findall"}


def _applied(method):
    return method if method in _ANCHORED else "findall"


@cache
def _sources():
    return [(path, path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")]


@cache
def _tree(path):
    return ast.parse(path.read_text("utf-8"))
