"""What pages share in reading a request: fields, scopes and page numbers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Annotated, Generic, TypeVar

from fastapi import Form
from pydantic import AfterValidator

from keepwell.domain.scope import LABELS, Scope

PAGE_SIZE = 30

# Browsers send every line break as CRLF, which would show as a change to each line.
Text = Annotated[str, Form(), AfterValidator(lambda text: text.replace("\r\n", "\n"))]
Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Listing(Generic[Item]):
    items: Sequence[Item]
    number: int
    last: int
    total: int


def page_of(items: Sequence[Item], number: int) -> Listing[Item]:
    """A page past the end is the last one: a queue shrinks as it is worked through."""
    last = max(1, ceil(len(items) / PAGE_SIZE))
    number = min(max(number, 1), last)
    return Listing(items[(number - 1) * PAGE_SIZE : number * PAGE_SIZE], number, last, len(items))


def labels_in_use(scopes: Iterable[Scope]) -> dict[str, list[str]]:
    """The values that each label but `user` has in `scopes`."""
    pairs = sorted({pair for scope in scopes for pair in scope.items()})
    return {
        label: [value for name, value in pairs if name == label]
        for label in LABELS
        if label != "user"
    }


def filled_in(labels: Mapping[str, str]) -> dict[str, str]:
    """The labels that a form gives. A field left empty is a label left out."""
    return {name: labels[name] for name in LABELS if name != "user" and labels.get(name)}
