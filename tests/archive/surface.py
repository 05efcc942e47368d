"""The public surface as flat facts, so that an addition leaves every earlier fact true.

`offers` are what a caller may rely on, and none may go. `demands` are what a caller has to give:
a call that existed may not gain one.
"""

import dataclasses
import enum
import inspect
from importlib import import_module

import typer.main

import keepwell
from keepwell.cli.app import build_app
from keepwell.http.app import create_app

ADAPTERS = ("adk", "autogen", "langgraph", "letta", "mem0", "openai_agents")


class Surface:
    def __init__(self):
        self.offers, self.demands = set(), set()

    def facts(self):
        return {"offers": sorted(self.offers), "demands": sorted(self.demands)}

    def add_module(self, module):
        own = [n for n, v in vars(module).items() if getattr(v, "__module__", 0) == module.__name__]
        for name in getattr(module, "__all__", own):
            if not name.startswith("_"):
                self.add_object(f"{module.__name__}.{name}", getattr(module, name))

    def add_object(self, path, value):
        self.offers.add(path)
        if inspect.isclass(value):
            self._add_class(path, value)
        elif isinstance(value, property):
            # The sub-handles, such as `store.keys`, are reached this way and have no public name.
            gives = inspect.signature(value.fget).return_annotation
            if inspect.isclass(gives) and hasattr(gives, "_begin"):
                self._add_class(path, gives)
        elif inspect.isroutine(value) and callable(value):
            self._add_call(path, value)
        elif isinstance(value, str):
            self.offers.add(f"{path} = {value}")

    def _add_class(self, path, cls):
        self.offers |= {
            f"{path} is a {b.__name__}" for b in cls.__mro__ if issubclass(b, Exception)
        }
        if issubclass(cls, enum.Enum):
            self.offers |= {f"{path}.{member.name} = {member.value}" for member in cls}
            return
        fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
        names = [*(field.name for field in fields), *getattr(cls, "model_fields", ())]
        self.offers |= {f"{path}.{name}" for name in names}
        for base in cls.__mro__:
            for name in vars(base) if base.__module__.startswith("keepwell") else ():
                is_made_by_callers = name == "__init__" and ".adapters." in path
                if is_made_by_callers or not name.startswith(("_", "model_")):
                    self.add_object(f"{path}.{name}", getattr(cls, name))

    def _add_call(self, path, call):
        self.offers.add(f"{path}: {'awaited' if inspect.iscoroutinefunction(call) else 'called'}")
        for place, one in enumerate(inspect.signature(call).parameters.values()):
            if one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
                self.offers.add(f"{path}: takes any {one.kind.description}")
                continue
            if one.kind is not one.KEYWORD_ONLY:
                self.offers.add(f"{path}: argument {place} is {one.name}")
            if one.kind is not one.POSITIONAL_ONLY:
                self.offers.add(f"{path}: takes {one.name}=")
            if one.default is one.empty:
                self.demands.add(f"{path}: needs {one.name}")
            elif isinstance(one.default, str | int | float | tuple | None):
                self.offers.add(f"{path}: {one.name} defaults to {one.default!r}")

    def add_command(self, path, command):
        self.offers.add(path)
        for name, inner in getattr(command, "commands", {}).items():
            self.add_command(f"{path} {name}", inner)
        place = 0
        for one in command.params:
            if one.param_type_name == "argument":
                spellings, place = [f"argument {place}"], place + 1
            else:
                value = "" if one.is_flag else " VALUE"
                spellings = [flag + value for flag in (*one.opts, *one.secondary_opts)]
            self.offers |= {f"{path}: takes {spelling}" for spelling in spellings}
            if one.required:
                self.demands.add(f"{path}: needs {spellings[0]}")

    def add_routes(self, app):
        document = app.openapi()
        for route in app.routes:
            if getattr(route, "path", None) in ("/metrics", "/openapi.json"):
                self.offers.add(f"GET {route.path}")
        for path, methods in document["paths"].items():
            for method, operation in methods.items():
                route = f"{method.upper()} {path}"
                self.offers.add(route)
                request = _fields(operation.get("requestBody"), document)
                self.offers |= {f"{route}: takes {name}" for name in request}
                self.demands |= {f"{route}: needs {name}" for name in request if request[name]}
                answer = _fields(operation["responses"]["200"], document)
                self.offers |= {f"{route}: gives {name}" for name in answer}


def _fields(body, document):
    """The fields of a JSON body, and whether each is required."""
    schema = body["content"]["application/json"]["schema"] if body else {}
    if "$ref" in schema:
        schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    return {name: name in schema.get("required", ()) for name in schema.get("properties", ())}


def present(store):
    surface = Surface()
    surface.add_module(keepwell)
    for name in ("aio", *(f"adapters.{adapter}" for adapter in ADAPTERS)):
        surface.add_module(import_module(f"keepwell.{name}"))
    surface.add_command("keepwell", typer.main.get_command(build_app()))
    surface.add_routes(create_app(store))
    return surface.facts()


def _spelled_out(fact):
    """Release 0.1.0's writes took their options as `**options`, and refused any but these."""
    call, _, offer = fact.partition(": ")
    is_write = call.endswith((".remember", ".propose", ".import_memory"))
    if not is_write or offer != "takes any variadic keyword":
        return [fact]
    options = "kind key pinned ttl confidence sources supersedes valid_from metadata"
    return [f"{call}: takes {name}=" for name in options.split()]


def breaks(released, now):
    """What would stop a program that was written against `released`."""
    offered = {named for fact in released["offers"] for named in _spelled_out(fact)}
    gone = offered - set(now["offers"])
    new_demands = set(now["demands"]) - set(released["demands"])
    return [
        *(f"gone: {fact}" for fact in sorted(gone)),
        *(f"new: {fact}" for fact in sorted(new_demands) if fact.partition(": ")[0] in offered),
    ]
