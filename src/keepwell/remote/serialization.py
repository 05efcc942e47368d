"""Arguments as JSON: the type that each hint has on the wire, and how a value gets there."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime, timedelta
from enum import Enum
from functools import reduce
from operator import or_
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import to_jsonable_python

from keepwell.domain.errors import InvalidInput, KeepwellError
from keepwell.domain.scope import GLOBAL, Within
from keepwell.domain.text import MAX_NESTING, as_json
from keepwell.domain.timestamps import timestamp_argument

ERRORS = {error.code: error for error in KeepwellError.__subclasses__()}
ERRORS[KeepwellError.code] = KeepwellError


def _spelled_out(duration: object) -> object:
    if not isinstance(duration, str):  # A bare number would leave the unit to a guess.
        raise ValueError("give a timedelta, which in JSON is an ISO 8601 duration such as P30D")
    return duration


_SIMPLE: dict[object, object] = {
    Any: Any,
    object: Any,
    NoneType: None,
    str: pydantic.StrictStr,
    bool: pydantic.StrictBool,
    int: Annotated[pydantic.StrictInt, Field(gt=-(2**31), lt=2**31)],
    float: pydantic.StrictFloat,
    timedelta: Annotated[timedelta, BeforeValidator(_spelled_out)],
    datetime: Annotated[
        datetime,
        PlainValidator(lambda value, info: timestamp_argument(info.field_name, value)),
        WithJsonSchema({"type": "string", "format": "date-time"}),
    ],
    Within: Annotated[
        list[pydantic.StrictStr] | Literal["global"] | None,
        AfterValidator(lambda within: GLOBAL if within == GLOBAL.value else within),
    ],
}


def wire_type(hint: Any, shape: Any = None) -> Any:
    """The type that checks a JSON value and turns it into an argument with this hint.

    Only plain data has one, so no client can hand the server a path, a function or a model.
    The schema shows a mapping as having the `shape`.
    """
    origin, parts = get_origin(hint) or hint, get_args(hint)
    if hint in _SIMPLE:
        return _SIMPLE[hint]
    if origin in (Union, UnionType):
        return reduce(or_, (wire_type(part, shape) for part in _plainest(parts)))
    if origin is Literal or (isinstance(origin, type) and issubclass(origin, Enum)):
        return hint
    if origin is tuple:
        return _generic(tuple, *(part if part is ... else wire_type(part) for part in parts))
    if _is_mapping(hint):
        mapping = _generic(dict, pydantic.StrictStr, wire_type(parts[1]))
        shown = BeforeValidator(lambda value: value, json_schema_input_type=shape)
        return _generic(Annotated, mapping, shown) if shape else mapping
    if isinstance(origin, type) and issubclass(origin, Iterable):
        # Some calls take one item for a list of one, and the others say why they do not.
        item = wire_type(parts[0], shape)
        return _generic(list, item) | _generic(SkipJsonSchema, item)
    raise TypeError(f"{hint} cannot be sent over HTTP.")


def _plainest(choices: tuple[Any, ...]) -> list[Any]:
    """Where a mapping will do, only that travels, so the handle makes all of its usual checks."""
    if any(map(_is_mapping, choices)):
        return [choice for choice in choices if not is_dataclass(choice)]
    return [choice for choice in choices if not (choice is str and datetime in choices)]


def _is_mapping(hint: Any) -> bool:
    origin = get_origin(hint)
    return isinstance(origin, type) and issubclass(origin, Mapping)


def _generic(kind: Any, *parts: Any) -> Any:
    return kind[parts if len(parts) > 1 else parts[0]]


def sendable(name: str, value: object) -> Any:
    """An argument as JSON. The server checks it, as it would any other client's."""
    if name == "within" and isinstance(value, str):
        return [value]  # A label's name, even if it reads "global".
    try:
        if (
            name == "records"
            and isinstance(value, Iterable)
            and not isinstance(value, str | Mapping)
        ):
            return [_sendable_record(one) for one in value]
        return _as_json(value, 0)
    except InvalidInput as error:
        raise InvalidInput(f"{name}: {error}") from None


def _sendable_record(given: object) -> Any:
    arguments = given if isinstance(given, Mapping) else {"text": given}
    return {str(name): sendable(name, value) for name, value in arguments.items()}


def _as_json(value: object, depth: int) -> Any:
    if isinstance(value, Enum | timedelta):
        return to_jsonable_python(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    is_many = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    if isinstance(value, Iterable) and is_many and depth < MAX_NESTING:
        return [_as_json(item, depth + 1) for item in value]
    return as_json(value, clean=str)
