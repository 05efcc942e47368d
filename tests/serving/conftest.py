"""One server for these tests. `store` is a remote one, and `direct` is the same tenant's own."""

import httpx
import pytest

import keepwell
from keepwell.http import Settings, create_app, in_background


@pytest.fixture(scope="session")
def url(server, new_tenant):
    with (
        keepwell.connect(home=server.home.path, api_key=new_tenant()) as own,
        in_background(create_app(own)) as url,
    ):
        yield url


@pytest.fixture
def store(url, api_key):
    with keepwell.connect(url, api_key=api_key) as store:
        yield store


@pytest.fixture
def direct(server, api_key):
    with keepwell.connect(home=server.home.path, api_key=api_key) as store:
        yield store


@pytest.fixture
def post(url, api_key):
    """Makes a call in plain HTTP, for ana unless `scope` says otherwise."""
    with httpx.Client(timeout=60) as client:

        def post(path, *, at=url, bearer=api_key, once=None, **body):
            headers = {"Authorization": f"Bearer {bearer}"}
            headers |= {} if once is None else {"Idempotency-Key": once}
            if not path.startswith(("store/", "keys/", "roles/", "policy/")):
                body.setdefault("scope", {"user": "ana", "project": "kite"})
            return client.post(f"{at}/v1/{path}", json=body, headers=headers)

        yield post


@pytest.fixture
def serving(direct):
    """Starts another server, on this test's tenant and with these settings."""
    return lambda **settings: in_background(create_app(direct, Settings(**settings)))
