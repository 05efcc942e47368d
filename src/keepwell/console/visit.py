"""One request by someone who has signed in: their key's store, and whose memory they look at."""

import secrets
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.responses import RedirectResponse

from keepwell.console import forms
from keepwell.console.rendering import address, own_address, render, status_of
from keepwell.console.screen import Screen, read_screen, stamps
from keepwell.console.sessions import Notice, sessions_of
from keepwell.console.wording import sentence
from keepwell.domain.access import Right
from keepwell.domain.errors import AccessDenied, KeepwellError
from keepwell.domain.scope import handle_scope
from keepwell.handles.browsing import Browser
from keepwell.memory import Memory
from keepwell.store import Store


class Redirect(Exception):
    """Another page has to come first."""

    def __init__(self, address: str) -> None:
        self.address = address


@dataclass(kw_only=True)
class Visit:
    request: Request
    store: Store
    form_token: str
    role: str
    rights: frozenset[str]
    is_own_view: bool  # The key is bound to `user`.
    user: str | None
    is_name_typed: bool  # Neither the key nor the sign-in vouches for `user`.
    screen: Screen

    @cached_property
    def memory(self) -> Memory:
        return self.memory_in(self.store)

    @cached_property
    def browser(self) -> Browser:
        return Browser.of(self.memory)

    @property
    def chosen_user(self) -> str:
        if self.user is None:
            raise Redirect(self.url("/users"))
        return self.user

    @cached_property
    def labels(self) -> dict[str, list[str]]:
        return forms.labels_in_use(self.browser.labels())

    @cached_property
    def here(self) -> str:
        """The page that a form on this one returns to."""
        if self.request.method != "GET":
            return self.screen.address or self.url("/")
        return f"{self.request.url.path}?{self.request.url.query}".removesuffix("?")

    @cached_property
    def back(self) -> str | None:
        """The list that led here, at its row."""
        return own_address(self.request, self.request.query_params.get("back", ""))

    @cached_property
    def kinds(self) -> dict[str, str]:
        """The kinds that the policy allows, as a menu."""
        return {kind: sentence(kind) for kind in self.store.policy.show().settings.kinds.allowed}

    def memory_in(self, store: Store) -> Memory:
        """The user's memory, across all projects and agents if the key may inspect them."""
        memory = store.scope(user=self.chosen_user)
        return memory.inspect() if self.may(Right.INSPECT) else memory

    def may(self, *rights: str) -> bool:
        """Whether to offer what takes one of `rights`. The database still decides each call."""
        return not self.rights.isdisjoint(rights)

    def url(self, path: str, **query: object) -> str:
        """The user is in the address, so that two tabs on two users cannot be mixed up."""
        user = None if self.is_own_view else self.user
        return address(self.request, path, **{"user": user, **query})

    def link(self, path: str, row: str = "", **query: object) -> str:
        """The address of a page that leads back to `row` of this one."""
        return self.url(path, **query, back=self.back or f"{self.here}#{row}".removesuffix("#"))

    def page(self, template: str, *, status: int = 200, **values: Any) -> Response:
        sessions = sessions_of(self.request)
        notice = values.pop("notice", None) or sessions.notice_of(self.request)
        if self.user is not None and self.may(Right.READ):
            values["standing"] = self.browser.standing()
            if notice and notice.ended:
                values["also_ended"] = self.browser.mentions(notice.ended).values()
        values |= {"page_id": secrets.token_urlsafe(), "page_size": forms.PAGE_SIZE}
        response = render(
            self.request,
            template,
            status=status,
            visit=self,
            notice=notice,
            stamps=stamps,
            **values,
        )
        if notice:
            sessions.clear_notice(self.request, response)
        return response

    def go(self, notice: Notice, address: str) -> Response:
        """Answer a form by sending the browser to a page, which will say what happened."""
        response = RedirectResponse(address, HTTPStatus.SEE_OTHER)
        sessions_of(self.request).leave_notice(self.request, response, notice)
        return response


def refusal(error: KeepwellError) -> dict[str, Any]:
    """The values with which a page shows why its form was refused."""
    return {"status": status_of(error), "notice": Notice(str(error), is_problem=True)}


def _visit(request: Request, screen: Annotated[Screen, Depends(read_screen)]) -> Visit:
    sessions = sessions_of(request)
    held = sessions.session_of(request)
    here = f"{request.url.path}?{request.url.query}".removesuffix("?")
    back = here if request.method == "GET" and here != address(request, "/") else None
    if held is None or held.api_key is None:
        raise Redirect(address(request, "/sign-in", next=back))
    try:
        store = sessions.store_for(held.api_key)
    except AccessDenied:
        raise Redirect(address(request, "/sign-in", next=back, ended=1)) from None
    who = store.whoami()
    asked = request.query_params.get("user") or None
    if who.user and asked not in (None, who.user):
        raise AccessDenied("Your key is bound to another user. Sign in with another key.")
    user = who.user or asked or held.user
    request.state.visit = visit = Visit(
        request=request,
        store=store,
        form_token=held.form_token,
        role=who.role,
        rights=frozenset(who.rights),
        is_own_view=who.user is not None,
        user=user and handle_scope({"user": user})["user"],
        is_name_typed=user not in (who.user, held.user),
        screen=screen,
    )
    return visit


Visitor = Annotated[Visit, Depends(_visit)]
