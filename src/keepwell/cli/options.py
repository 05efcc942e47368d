"""The options that commands share, and the scope that they name."""

import getpass
import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

import keepwell
from keepwell.cli.output import complain
from keepwell.domain.errors import AccessDenied, ScopeError
from keepwell.domain.scope import GLOBAL, Scope, Within, handle_scope
from keepwell.sessions.project import project_of

Yes = Annotated[bool, typer.Option("--yes", "-y", "--apply", help="Do it without asking.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@dataclass(frozen=True, slots=True, kw_only=True)
class ScopeOptions:
    """The scope options. Decorate a command with `scoped` to receive them as `where`."""

    user: Annotated[
        str | None, typer.Option(help="Whose memory. Default: KEEPWELL_USER, or your login name.")
    ] = None
    project: Annotated[
        str | None, typer.Option(help="The project. Default: the folder's git repository.")
    ] = None
    no_project: Annotated[bool, typer.Option("--no-project", help="Use no project.")] = False
    agent: Annotated[str | None, typer.Option(help="Confine this to one agent.")] = None

    def given(self) -> Scope:
        """The user, and the labels that were spelled out."""
        if self.no_project and self.project is not None:
            raise ScopeError("--project and --no-project contradict each other. Drop one.")
        labels = {"user": self._user(), "project": self.project, "agent": self.agent}
        return handle_scope({name: value for name, value in labels.items() if value is not None})

    def scope(self) -> Scope:
        """`given`, with the working folder's project unless told otherwise."""
        if self.no_project or self.project is not None:
            return self.given()
        return handle_scope({**self.given(), "project": project_of(Path.cwd())})

    def scope_in(self, store: "keepwell.Store") -> Scope:
        """`scope`, once a project that has moved or gained a remote has its memory back."""
        from keepwell.agents.projects import follow_project

        is_of_folder = self.project is None and not self.no_project
        if is_of_folder and (notice := follow_project(store, self._user(), Path.cwd())):
            complain(notice)
        return self.scope()

    @contextmanager
    def memory(self) -> Iterator["keepwell.Memory"]:
        self.given()
        with keepwell.connect() as store:
            yield store.scope(**self.scope_in(store))

    @contextmanager
    def everywhere(self) -> Iterator["keepwell.Memory"]:
        """All of the user's projects and agents, but for those that the options rule out.

        A key that may not inspect gets the working folder's scope.
        """
        with keepwell.connect() as store:
            memory = store.scope(**self.given()).inspect()
            try:
                memory.scopes()
            except AccessDenied:
                memory = store.scope(**self.scope())
            yield memory

    def _user(self) -> str:
        if self.user is not None:
            return self.user
        if "KEEPWELL_USER" in os.environ:
            return os.environ["KEEPWELL_USER"]
        try:
            return getpass.getuser()
        except (KeyError, OSError) as error:
            raise ScopeError("This account has no login name. Pass --user.") from error


def within_labels(given: list[str] | None) -> Within:
    """What repeated `--within` options mean."""
    return GLOBAL if given == ["global"] else given or None


def scoped(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the fields of `ScopeOptions` as options in place of a command's `where` parameter."""
    shared = inspect.signature(ScopeOptions).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "where"]

    @wraps(command)
    def with_where(**given: Any) -> None:
        command(where=ScopeOptions(**{name: given.pop(name) for name in shared}), **given)

    parameters = [*own, *shared.values()]
    with_where.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_where.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_where
