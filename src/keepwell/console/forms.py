"""What pages share in reading a request: fields, scopes and page numbers."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, TypeVar

from fastapi import Form
from pydantic import AfterValidator

from keepwell.domain.browsing import Window, window_start
from keepwell.domain.scope import LABELS, Scope

PAGE_SIZE = 30

# Browsers send every line break as CRLF, which would show as a change to each line.
Text = Annotated[str, Form(), AfterValidator(lambda text: text.replace("\r\n", "\n"))]
Ticked = Annotated[Sequence[str], Form()]
Flag = Annotated[bool, Form()]
Item = TypeVar("Item")


def page_of(items: Sequence[Item], page: int) -> Window[Item]:
    start = window_start(len(items), page, PAGE_SIZE)
    return Window(items[start : start + PAGE_SIZE], start, len(items))


def labels_in_use(scopes: Iterable[Scope]) -> dict[str, list[str]]:
    """The values that each label but `user` has in `scopes`."""
    pairs = sorted({pair for scope in scopes for pair in scope.items()})
    return {
        label: [value for name, value in pairs if name == label]
        for label in LABELS
        if label != "user"
    }


def filled_in(fields: Mapping[str, object], known: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The labels that a form gives, spelled as those in use are. An empty field gives none."""
    typed = {name: str(fields.get(name, "")) for name in known}
    return {name: as_known(value, known[name]) for name, value in typed.items() if value.strip()}


def as_known(typed: str, known: Sequence[str]) -> str:
    """The label in use that `typed` means: in any letter case, or by a repository's own name."""
    wanted = typed.strip().casefold()
    alike = [one for one in known if one.strip().casefold() == wanted]
    named = [one for one in known if one.casefold().removesuffix("/.git").endswith(f"/{wanted}")]
    if typed in known:
        return typed
    return alike[0] if alike else named[0] if len(named) == 1 else typed.strip()
