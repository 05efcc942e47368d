import html
import re
from collections import defaultdict

import pytest
from bs4 import BeautifulSoup
from fastapi.testclient import TestClient

from keepwell.http import create_app


class Visitor(TestClient):
    """A browser without the browser: it keeps cookies and sends each form's token."""

    def __init__(self, app):
        super().__init__(app, base_url="http://localhost")

    def token(self):
        page = self.get("/console/sign-in").text
        return re.search(r'name="form_token" value="([^"]+)"', page)[1]

    def submit(self, path, user="ana", **fields):
        fields = {"form_token": self.token(), **fields}
        return self._read(self.post(f"/console{path}", params={"user": user}, data=fields))

    def open(self, path, user="ana", **query):
        return self._read(self.get(f"/console{path}", params={"user": user, **query}))

    def press(self, page, button, **typed):
        """Send the form on `page` that has this button, as a browser would."""
        document = BeautifulSoup(page.text, "html.parser")
        pressed = next(one for one in document("button") if one.get_text(strip=True) == button)
        form, fields = pressed.find_parent("form"), defaultdict(list)
        for field in [
            *form.select("input:not([type=checkbox]), input[checked], textarea"),
            pressed,
        ]:
            value = field.get_text().removeprefix("\n") if field.name == "textarea" else None
            if field.get("name"):
                fields[field["name"]].append(value or field.get("value", ""))
        for option in form.select("option[selected]"):
            fields[option.parent["name"]] = option["value"]
        return self._read(self.post(pressed.get("formaction", form["action"]), data=fields | typed))

    def follow(self, page, link):
        links = BeautifulSoup(page.text, "html.parser").main("a")
        return self._read(self.get(next(a["href"] for a in links if link in a.get_text())))

    def _read(self, response):
        """Adds `words`: what a person reads in the main part of the page."""
        main = response.text.partition("<main")[2].partition(">")[2]
        response.words = " ".join(html.unescape(re.sub(r"<[^>]*>", "", main)).split())
        return response


@pytest.fixture
def app(store):
    return create_app(store)


@pytest.fixture
def stranger(app):
    return Visitor(app)


@pytest.fixture
def signed_in(app, store):
    """Gives a visitor who has signed in with a new key of some role."""

    def sign_in(role, **options):
        visitor = Visitor(app)
        visitor.key = store.keys.create(role, **options)
        assert visitor.submit("/sign-in", api_key=visitor.key.api_key).status_code == 200
        return visitor

    return sign_in


@pytest.fixture
def admin(signed_in):
    return signed_in("admin")


@pytest.fixture
def disputed(store):
    """Makes two records that contradict each other, and gives them, the older first."""
    both = store.scope(user="ana", project="kite", agent="scout")

    def dispute(older, newer):
        first = both.remember(older, key=older[:12], within=["user", "project"]).record
        second = both.remember(newer, key=older[:12], within=["user", "agent"]).record
        assert second.status == "conflicted"
        return first, second

    return dispute
