"""The calls that are served over HTTP. Each one's schema follows from its type hints."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from inspect import Parameter
from types import GenericAlias
from typing import (
    Annotated,
    Any,
    Generic,
    NotRequired,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    StrictStr,
    TypeAdapter,
    with_config,
)
from typing_extensions import TypedDict

from keepwell.domain.errors import InvalidInput
from keepwell.domain.forking import cached_property
from keepwell.domain.scope import LABELS
from keepwell.handles import server_support
from keepwell.handles.base import ScopedHandle
from keepwell.handles.blocks import Blocks
from keepwell.handles.checkpoints import Checkpoints
from keepwell.handles.items import Items
from keepwell.handles.keys import Keys, Roles
from keepwell.handles.policies import Policies
from keepwell.handles.session import Session
from keepwell.handles.transport import Route
from keepwell.memory import Memory
from keepwell.remote.inputs import ITEM_SHAPES
from keepwell.remote.serialization import sendable, wire_type
from keepwell.store import Store

DEFAULT_PAGE_SIZE = 100
MAX_PAGE_SIZE = 1000

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Page(Generic[_Item]):
    """Part of a list.

    Attributes:
        items: This page of the list.
        next_cursor: Send this as `cursor` to get the next page. Null at the end.
    """

    items: list[_Item]
    next_cursor: str | None


def _shape(name: str, fields: Mapping[str, Any]) -> Any:
    define: Any = TypedDict
    return with_config(ConfigDict(extra="forbid"))(define(name, dict(fields)))


def _optional(kind: Any, about: str, **limits: Any) -> Any:
    return NotRequired[Annotated[kind, Field(description=about, **limits)]]


# Beside a call's own arguments, a request says which handle makes it, and which page it wants.
_LABELS = {name: StrictStr if name == "user" else NotRequired[StrictStr] for name in LABELS}
_OF_ANY = {"narrow_to": _optional(StrictStr, "Use only the rights that this role has too.")}
_OF_SCOPED = {
    "scope": _shape("Scope", _LABELS),
    "look_down": _optional(StrictBool, "Also see narrower scopes. This requires `inspect`."),
    "in_run": _optional(StrictStr, "The id of the run that this belongs to, from runs/start."),
}
_OF_SESSION = {
    "session_id": StrictStr,
    "temporary": _optional(StrictBool, "Whether its turns are never recalled or promoted."),
}
_OF_PAGED = {
    "page_size": _optional(StrictInt, f"{DEFAULT_PAGE_SIZE} unless given.", ge=1, le=MAX_PAGE_SIZE),
    "cursor": _optional(StrictStr | None, "The `next_cursor` of the page before."),
}


@dataclass(frozen=True, kw_only=True)
class Operation(Route):
    """A route, and the `function` that serves it, which takes a `handle` first."""

    handle: type
    function: Callable[..., Any]

    @property
    def is_scoped(self) -> bool:
        return issubclass(self.handle, ScopedHandle)

    @property
    def is_lazy(self) -> bool:
        return get_origin(self._hints["return"]) is Iterator

    @property
    def is_paged(self) -> bool:
        """A write never is, since asking for a second page would make it again."""
        return not self.writes and (self.is_lazy or get_origin(self._hints["return"]) is list)

    @property
    def needs_body(self) -> bool:
        return self.is_scoped or any(
            get_origin(t) is not NotRequired for t in self._arguments.values()
        )

    @cached_property
    def request(self) -> TypeAdapter[dict[str, Any]]:
        envelope = {
            **_OF_ANY,
            **(_OF_SCOPED if self.is_scoped else {}),
            **(_OF_SESSION if self.handle is Session else {}),
            **(_OF_PAGED if self.is_paged else {}),
        }
        if both := envelope.keys() & self._arguments.keys():
            raise TypeError(f"{self.path} has an argument {min(both)!r}, which requests reserve.")
        return TypeAdapter(_shape(f"{self.name}Request", {**self._arguments, **envelope}))

    @cached_property
    def response(self) -> TypeAdapter[Any]:
        result = self._hints["return"]
        page: Any = Page
        return TypeAdapter(page[get_args(result)[0]] if self.is_paged else result)

    @property
    def name(self) -> str:
        """The path as the name of a type, such as `SessionAppend`."""
        return self.path.title().replace("/", "").replace("_", "")

    def takes(self, parameter: str) -> bool:
        return parameter in self._signature.parameters

    def body_for(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """A client's arguments by name, as JSON. Raises `TypeError` as the call itself would."""
        given = dict(self._signature.bind(*args, **kwargs).arguments)
        for name in self.withheld:
            if given.pop(name, None) is not None:
                raise InvalidInput(f"A server cannot be sent the {name}. Leave it out.")
        return {name: sendable(name, value) for name, value in given.items()}

    def make(self, handle: object, body: Mapping[str, Any]) -> Any:
        """Make the call with the arguments in a checked request."""
        given = {name: body[name] for name in self._arguments if name in body}
        leading: list[Any] = []
        for position, (name, parameter) in enumerate(self._signature.parameters.items()):
            if parameter.kind is Parameter.VAR_POSITIONAL:
                leading = [given.pop(one) for one in list(self._signature.parameters)[:position]]
                leading += given.pop(name)
        return self.function(handle, *leading, **given)

    @cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self.function)

    @cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.Signature(list(inspect.signature(self.function).parameters.values())[1:])

    @cached_property
    def _arguments(self) -> dict[str, Any]:
        arguments: dict[str, Any] = {}
        for name, parameter in self._signature.parameters.items():
            if name in self.withheld:
                continue
            if self.function is Memory.remember_many:
                record = _shape("NewRecord", OPERATIONS["remember"]._arguments)
                kind: Any = GenericAlias(list, Annotated[record, BeforeValidator(_as_record)])
            else:
                kind = wire_type(self._hints[name], ITEM_SHAPES.get(name))
            if parameter.kind is Parameter.VAR_POSITIONAL:
                arguments[name] = GenericAlias(list, kind)
            elif parameter.default is Parameter.empty:
                arguments[name] = kind
            else:
                shown = Field(json_schema_extra={"default": sendable(name, parameter.default)})
                arguments[name] = NotRequired[Annotated[kind, shown]]
        return arguments


def _as_record(given: object) -> object:
    return {"text": given} if isinstance(given, str) else given


def _operations_of(handle: type) -> Iterator[Operation]:
    for _, method in inspect.getmembers(handle, lambda member: hasattr(member, "route")):
        # Over HTTP, the file that messages were read from travels beside them.
        function = server_support.append if method is Session.append else method
        yield Operation(**asdict(method.route), handle=handle, function=function)


# The attribute of the store, or of the memory, that gives each of these handles.
PARTS: dict[type, str] = {
    Blocks: "blocks",
    Items: "items",
    Checkpoints: "checkpoints",
    Policies: "policy",
    Keys: "keys",
    Roles: "roles",
}
OPERATIONS = {
    operation.path: operation
    for handle in (Memory, Session, Store, *PARTS)
    for operation in _operations_of(handle)
}
